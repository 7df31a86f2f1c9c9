//! The binary's entry on Linux with glibc. To start the fake sooner, it neither reads `/proc/self/maps` nor needs the
//! system's maths library.
#![expect(unsafe_code)]

use std::os::fd::{AsRawFd, IntoRawFd};
use std::process::ExitCode;

use nix::fcntl::{OFlag, open};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::stat::Mode;

/// What Rust gives after a panic.
const PANICKED: u8 = 101;

/// Does what Rust's own entry does, but for reading `/proc/self/maps`. Only the message at a stack overflow needs that.
// SAFETY: under `no_main` nothing else has this name.
#[unsafe(export_name = "main")]
extern "C" fn entry() -> ! {
    fill_closed_streams();
    // SAFETY: no handler is installed. A write to a closed pipe then fails, and does not kill us.
    let _ = unsafe { signal(Signal::SIGPIPE, SigHandler::SigIgn) };
    let exit = std::panic::catch_unwind(super::main).ok();
    // An `ExitCode` does not tell its number.
    let number = (0..=u8::MAX).find(|number| Some(ExitCode::from(*number)) == exit);
    std::process::exit(number.unwrap_or(PANICKED).into())
}

/// Otherwise the next file to be opened would take a closed stream's place, and get what is printed.
fn fill_closed_streams() {
    const STDERR: i32 = 2;
    while let Ok(null) = open("/dev/null", OFlag::O_RDWR, Mode::empty())
        && null.as_raw_fd() <= STDERR
    {
        let _kept_open = null.into_raw_fd();
    }
}

/// Our dependencies want nothing else of the system's maths library, which then need not be loaded.
// SAFETY: this is the signature and the meaning of C's function of that name.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
