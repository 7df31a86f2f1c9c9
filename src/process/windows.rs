use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};

use super::Signal;
use crate::observe::Ending;

/// A job object. Windows kills its processes when the handle closes, also if we are killed.
pub struct Group {
    _job: Job,
}

impl Group {
    pub fn of(child: &Child) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        job.assign_process(child.as_raw_handle() as isize)?;
        Ok(Self { _job: job })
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

/// Gives the child a hidden console, out of reach of the user's and its Ctrl+C.
pub fn detach(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NO_WINDOW);
}

pub fn attach_terminal(_command: &mut Command) -> io::Result<File> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "a terminal cannot be staged on Windows"))
}

pub fn into_file(pipe: impl Into<OwnedHandle>) -> File {
    pipe.into().into()
}

/// A pipe cannot be asked while a thread reads it, so the time that has passed decides.
pub fn has_idle_writer(_stream: &File) -> bool {
    true
}

pub fn send(_process: u32, _which: Signal) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "Windows has no signals"))
}

pub fn ending_of(status: ExitStatus) -> Ending {
    Ending::Exit(status.code().unwrap_or(-1))
}

pub fn memory_folder() -> Option<&'static std::path::Path> {
    None
}

pub fn children_cpu_time() -> Option<Duration> {
    None
}
