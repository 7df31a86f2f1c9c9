//! Job objects and consoles on Windows. unix.rs has the same items.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use agy_common::process::{Ending, ProcessTree};

use super::Signal;

const CREATE_SUSPENDED: u32 = 0x4;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// The tree of a child that was started after [`prepare_for_group`]. This lets the child run.
pub fn adopt(child: &Child) -> io::Result<ProcessTree> {
    let tree = ProcessTree::of(child)?;
    tree.end_with_us()?;
    #[expect(unsafe_code)]
    #[link(name = "ntdll")]
    // SAFETY: this is ntdll's signature, and it fails on a bad handle without touching memory.
    unsafe extern "system" {
        safe fn NtResumeProcess(process: RawHandle) -> i32;
    }
    match NtResumeProcess(child.as_raw_handle()) {
        0 => Ok(tree),
        status => Err(io::Error::other(format!(
            "cannot resume the process: status {status:#x}"
        ))),
    }
}

/// The job object has done it.
pub fn kill_group(_leader: u32) {}

/// No process leaves a job object.
pub fn kill_marked(_variable: &[u8], _folder: &Path) {}

/// A child that shares our console still has a job object of its own.
pub fn has_terminal() -> bool {
    true
}

/// Here a child costs the same with a console as without.
pub fn leave_terminal() {}

/// Gives the child a hidden console, out of reach of the user's and its Ctrl+C.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// Detaches the child, and suspends it until [`adopt`], so that nothing starts outside its job.
pub fn prepare_for_group(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED);
}

pub fn attach_terminal(_command: &mut Command) -> io::Result<File> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "a terminal cannot be staged on Windows",
    ))
}

pub fn into_file(pipe: impl Into<OwnedHandle>) -> File {
    pipe.into().into()
}

/// A pipe cannot be asked while a thread reads it, so the time that has passed decides.
pub fn has_idle_writer(_stream: &File) -> bool {
    true
}

pub fn send(_process: u32, _which: Signal) -> io::Result<()> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "Windows has no signals",
    ))
}

/// Calls `handler` on Ctrl+C, and when the console is closed.
pub fn on_interrupt(handler: fn()) -> io::Result<()> {
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

pub fn ending_of(status: ExitStatus) -> Ending {
    Ending::Exit(status.code().unwrap_or(-1))
}

pub fn allow_many_files() {}

pub fn memory_folder() -> Option<&'static std::path::Path> {
    None
}

pub fn children_cpu_time() -> Option<Duration> {
    None
}

pub fn children_peak_memory() -> Option<u64> {
    None
}
