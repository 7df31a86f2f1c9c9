//! Which of a release's files runs here.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use anyhow::{Context, Result};

/// The name of Google's archive for this system.
pub fn asset_name() -> Result<String> {
    name_for(OS, ARCH, has_only_musl()).with_context(|| format!("Google publishes no agy for {OS} on {ARCH}"))
}

/// How this program was linked says nothing: a static build runs on either C library.
fn has_only_musl() -> bool {
    let glibc = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];
    Path::new(&format!("/lib/ld-musl-{ARCH}.so.1")).exists() && !glibc.iter().any(|loader| Path::new(loader).exists())
}

fn name_for(os: &str, arch: &str, musl: bool) -> Option<String> {
    let processor = match arch {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        _ => return None,
    };
    let (system, ending) = match os {
        "linux" if musl => ("linux", "_musl.tar.gz"),
        "linux" => ("linux", ".tar.gz"),
        "macos" => ("mac", ".tar.gz"),
        "windows" => ("windows", ".zip"),
        _ => return None,
    };
    Some(format!("agy_cli_{system}_{processor}{ending}"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("linux", "x86_64", false, Some("agy_cli_linux_x64.tar.gz"))]
    #[case("linux", "aarch64", true, Some("agy_cli_linux_arm64_musl.tar.gz"))]
    #[case("macos", "aarch64", false, Some("agy_cli_mac_arm64.tar.gz"))]
    #[case("windows", "x86_64", false, Some("agy_cli_windows_x64.zip"))]
    #[case("linux", "riscv64", false, None)]
    #[case("freebsd", "x86_64", false, None)]
    fn names_googles_file(#[case] os: &str, #[case] arch: &str, #[case] musl: bool, #[case] name: Option<&str>) {
        assert_eq!(super::name_for(os, arch, musl).as_deref(), name);
    }
}
