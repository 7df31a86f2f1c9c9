fn main() -> std::process::ExitCode {
    fake_agy::main()
}
