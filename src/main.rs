use std::process::ExitCode;

fn main() -> ExitCode {
    if agy_conform::running::shim::is_current_program() {
        fake_agy::main()
    } else {
        agy_conform::cli::main()
    }
}
