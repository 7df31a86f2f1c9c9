//! The one binary: the harness, or the fake when its file is named as agy's is.

use std::process::ExitCode;

fn main() -> ExitCode {
    if agy_conform::running::shim::is_current_program() {
        fake_agy::main()
    } else {
        agy_conform::cli::main()
    }
}
