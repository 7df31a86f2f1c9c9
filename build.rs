//! Makes cargo notice new scenarios, and chooses how the binary is linked.
//!
//! The binary is also the fake, which starts once per test, so each choice here shortens its start.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const START_UP_SCRIPT: &str = "linker/start-up.ld";

fn main() {
    // The scenarios are embedded, and cargo does not notice a new file by itself.
    println!("cargo::rerun-if-changed=scenarios");
    println!("cargo::rerun-if-changed={START_UP_SCRIPT}");

    // A static build is left alone: rustc links it with -static-pie, which with -no-pie gives a crash.
    let is_glibc = variable("TARGET").ends_with("-linux-gnu");
    let features = variable("CARGO_CFG_TARGET_FEATURE");
    let is_static = features.split(',').any(|feature| feature == "crt-static");
    if !is_glibc || is_static {
        return;
    }
    // A fixed address spares each start some 30,000 relocations. The price is that the program's own code is not
    // placed at random; its stack, heap and libraries still are.
    link_with("-no-pie");
    // With the unwinder built in, each start loads one shared library less.
    link_with("-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");

    // The script is for lld alone. GNU ld does not finish it in ten minutes.
    if variable("PROFILE") == "release"
        && let Some(folder) = folder_of_default_lld()
    {
        link_with(&format!("-B{}", folder.display()));
        link_with("-fuse-ld=lld");
        let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join(START_UP_SCRIPT);
        link_with(&format!("-T{}", script.display()));
    }
}

/// The lld that comes with Rust, on the target where Rust uses it, unless the user has chosen how to link.
fn folder_of_default_lld() -> Option<PathBuf> {
    let has_chosen = !variable("RUSTC_LINKER").is_empty()
        || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if has_chosen || variable("TARGET") != "x86_64-unknown-linux-gnu" {
        return None;
    }
    let printed = Command::new(variable("RUSTC"))
        .args(["--print", "sysroot"])
        .output()
        .ok()?;
    let sysroot = String::from_utf8(printed.stdout).ok()?;
    let folder = Path::new(sysroot.trim()).join("lib/rustlib/x86_64-unknown-linux-gnu/bin/gcc-ld");
    folder.join("ld.lld").exists().then_some(folder)
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
