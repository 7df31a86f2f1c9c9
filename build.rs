//! Makes cargo notice new scenarios, and chooses how the binary is linked.

use std::env;

fn main() {
    // The scenarios are embedded, and cargo does not notice a new file by itself.
    println!("cargo::rerun-if-changed=scenarios");

    // This binary is also the fake, which starts once per test. A fixed address spares each start some 30,000
    // relocations. The price is that its own code is not placed at random; its stack, heap and libraries still are.
    // A static build is left alone: rustc links it with -static-pie, and the two flags together give a crash.
    let is_glibc = env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let is_static = features.split(',').any(|feature| feature == "crt-static");
    if is_glibc && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder built in, each start loads one shared library less.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
