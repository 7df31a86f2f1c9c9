fn main() {
    // The scenarios are embedded, and cargo does not notice a new file by itself.
    println!("cargo::rerun-if-changed=scenarios");
}
