//! A server and all that it starts, as a job object.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

/// Kills the job when dropped.
pub struct Tree {
    _job: Job,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.spawn()?;
        // This fails for a child that has already exited, which its closed output reports better.
        let _ = job.assign_process(child.as_raw_handle() as isize);
        Ok((child, Self { _job: job }))
    }

    /// Starts a child that holds our standard output open, as any does that inherits handles.
    pub fn spawn_loose(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }
}
