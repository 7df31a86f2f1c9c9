//! The one binary: the harness, or a shim when its file is named as agy's is. A shim is the fake unless it stands in
//! front of another agy.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
mod quick_start;

use std::process::ExitCode;

fn main() -> ExitCode {
    agy_conform::support::process::delegate::serve_as_helper_if_asked();
    if agy_conform::running::shim::is_current_program() {
        agy_conform::wrappers::front::serve_if_asked(fake_agy::built_in_answer);
        fake_agy::main()
    } else {
        agy_conform::cli::main()
    }
}
