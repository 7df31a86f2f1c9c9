//! Which of a release's files runs here.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use anyhow::{Context, Result};

/// The name of Google's archive for this system.
pub fn asset_name() -> Result<String> {
    name_for(OS, ARCH, !has_glibc(Path::new("/")))
        .with_context(|| format!("Google publishes no agy for {OS} on {ARCH}"))
}

/// Whether Google's build for glibc runs on the system at `root`. Its build for musl is static, and runs anywhere.
///
/// How this program was linked says nothing. Nor does a loader in its usual place: NixOS has a stub there, and Alpine
/// that of gcompat. So the library itself must be found.
fn has_glibc(root: &Path) -> bool {
    let loaders = ["lib64/ld-linux-x86-64.so.2", "lib/ld-linux-aarch64.so.1"];
    let Some(loader) = loaders
        .iter()
        .find_map(|loader| root.join(loader).canonicalize().ok())
    else {
        return false;
    };
    let libraries = [
        loader.with_file_name("libc.so.6"),
        root.join("lib64/libc.so.6"),
    ];
    let Some(library) = libraries
        .iter()
        .find_map(|library| library.canonicalize().ok())
    else {
        return false;
    };
    // gcompat links that name to a library of its own.
    library
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("libc"))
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

    /// Each entry of `files` is a file, or `LINK>FILE`.
    #[cfg(unix)]
    #[rstest]
    #[case::debian("lib64/ld-linux-x86-64.so.2>lib/gnu/ld.so lib/gnu/libc.so.6", true)]
    #[case::red_hat_on_arm("lib/ld-linux-aarch64.so.1 lib64/libc.so.6>lib64/libc-2.28.so", true)]
    #[case::alpine("lib/ld-musl-x86_64.so.1", false)]
    #[case::gcompat(
        "lib64/ld-linux-x86-64.so.2>lib/ld.so lib/libc.so.6>lib/libgcompat.so.0",
        false
    )]
    #[case::nixos("lib64/ld-linux-x86-64.so.2>nix/store/stub-ld", false)]
    fn only_a_real_glibc_counts(#[case] files: &str, #[case] expected: bool) {
        let root = tempfile::tempdir().unwrap();
        for entry in files.split(' ') {
            let paths: Vec<_> = entry
                .rsplit('>')
                .map(|path| root.path().join(path))
                .collect();
            for path in &paths {
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            }
            std::fs::write(&paths[0], "").unwrap();
            if let Some(link) = paths.get(1) {
                std::os::unix::fs::symlink(&paths[0], link).unwrap();
            }
        }
        assert_eq!(super::has_glibc(root.path()), expected);
    }

    #[rstest]
    #[case("linux", "x86_64", false, Some("agy_cli_linux_x64.tar.gz"))]
    #[case("linux", "aarch64", true, Some("agy_cli_linux_arm64_musl.tar.gz"))]
    #[case("macos", "aarch64", false, Some("agy_cli_mac_arm64.tar.gz"))]
    #[case("windows", "x86_64", false, Some("agy_cli_windows_x64.zip"))]
    #[case("linux", "riscv64", false, None)]
    #[case("freebsd", "x86_64", false, None)]
    fn names_googles_file(
        #[case] os: &str,
        #[case] arch: &str,
        #[case] musl: bool,
        #[case] name: Option<&str>,
    ) {
        assert_eq!(super::name_for(os, arch, musl).as_deref(), name);
    }
}
