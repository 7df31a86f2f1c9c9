fn main() {
    // The scenarios are embedded, and cargo does not notice a new file by itself.
    println!("cargo::rerun-if-changed=scenarios");

    // This binary is also the fake, which starts once per test. A fixed address spares each start
    // some 30,000 relocations.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
