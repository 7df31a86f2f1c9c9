//! The fake as a program of its own.

fn main() -> std::process::ExitCode {
    fake_agy::main()
}
