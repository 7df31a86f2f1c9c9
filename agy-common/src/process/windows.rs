//! Job objects.

use std::io;
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

/// The errors for a full table of files or of sockets, which have no `io::ErrorKind`.
pub const TOO_MANY_FILES: [i32; 2] = [4, 10024];

/// Whether children get the handles of our stdout and stderr, as they do unasked, and so keep a caller waiting.
fn pass_on_output(inheritable: bool) {
    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[expect(unsafe_code)]
    // SAFETY: this is kernel32's signature, and it fails on a bad handle without touching memory.
    unsafe extern "system" {
        safe fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, inheritable.into());
    }
}

/// Prepares `command` so that its child can be given to [`ProcessTree::of`].
pub fn as_leader(command: &mut Command) -> &mut Command {
    pass_on_output(false);
    command
}

/// Starts a child that holds our standard output open for as long as it lives.
pub fn spawn_holding_output(command: &mut Command) -> io::Result<Child> {
    pass_on_output(true);
    command.spawn()
}

/// Its processes live on unless it is killed.
pub struct ProcessTree(ManuallyDrop<Job>);

impl ProcessTree {
    pub fn of(child: &Child) -> io::Result<Self> {
        let job = Job::create()?;
        // This fails for a child that has ended already.
        let _ = job.assign_process(child.as_raw_handle() as isize);
        Ok(Self(ManuallyDrop::new(job)))
    }

    /// Has Windows end the tree when its handle closes, as it does if we are killed.
    pub fn end_with_us(&self) -> io::Result<()> {
        Ok(self
            .0
            .set_extended_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?)
    }

    pub fn kill(self) {
        let _ = self.end_with_us();
        drop(ManuallyDrop::into_inner(self.0));
    }
}
