//! Console events, jobs and the account's home on Windows.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

pub const HOME_VARIABLE: &str = "USERPROFILE";

pub const NO_TERMINAL: &str = "open CONIN$: The handle is invalid.";

/// The account's profile folder, whatever the environment says.
pub fn true_home() -> Option<PathBuf> {
    dirs::home_dir()
}

/// The errors for a full table of files or of sockets, which have no `io::ErrorKind`.
pub const TOO_MANY_FILES: [i32; 2] = [4, 10024];

/// Calls `notify` on another thread at each Ctrl+C or Ctrl+Break.
pub fn on_interrupt(notify: impl Fn() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(notify).map_err(io::Error::other)
}

pub fn stdin_is_device() -> bool {
    io::stdin().is_terminal()
}

/// Ends this process as an access violation does, since there are no signals.
pub fn die(_signal: i32) {
    std::process::exit(0xC000_0005_u32 as i32)
}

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

pub fn shell(line: &str) -> Command {
    pass_on_output(false);
    let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into()));
    let mut command = Command::new(system.join(r"System32\WindowsPowerShell\v1.0\powershell.exe"));
    let script = format!("[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); {line}");
    command.args(["-NoProfile", "-NonInteractive", "-Command", &script]);
    command
}

/// A hard link, since a symbolic one needs a privilege.
pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::fs::hard_link(target, name)
}

/// A user's profile is private already.
pub fn make_private(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Any child can be given to [`Tree::of`].
pub fn spawn_as_leader(command: &mut Command) -> io::Result<Child> {
    pass_on_output(false);
    command.spawn()
}

/// Starts a child that holds our standard output open for as long as it lives.
pub fn spawn_holding_output(command: &mut Command) -> io::Result<Child> {
    pass_on_output(true);
    command.spawn()
}

/// A command from [`shell`] and its descendants. They live on unless killed.
pub struct Tree(ManuallyDrop<Job>);

impl Tree {
    pub fn of(child: &Child) -> io::Result<Self> {
        let job = Job::create()?;
        // This fails for a child that has ended already.
        let _ = job.assign_process(child.as_raw_handle() as isize);
        Ok(Self(ManuallyDrop::new(job)))
    }

    pub fn kill(self) {
        let job = ManuallyDrop::into_inner(self.0);
        // Closing the job then ends whatever is left in it.
        let _ = job.set_extended_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close());
    }
}
