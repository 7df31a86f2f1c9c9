//! Process groups, terminals and signals on Unix. windows.rs has the same items.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use agy_common::process::{Ending, ProcessTree};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, UsageWho, getrlimit, getrusage, setrlimit};
use nix::sys::signal;
use nix::sys::signal::Signal::SIGKILL;
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;

use super::Signal;

/// The tree of a child that was started after [`prepare_for_group`].
pub fn adopt(child: &Child) -> io::Result<ProcessTree> {
    ProcessTree::of(child)
}

pub fn kill_group(leader: u32) {
    ProcessTree::led_by(leader).kill();
}

pub fn has_terminal() -> bool {
    File::open("/dev/tty").is_ok()
}

/// Gives up `/dev/tty` for good, so that [`detach`] need not fork. Our streams stay on the terminal, and Ctrl+C
/// still arrives.
pub fn leave_terminal() {
    // A session's leader would hang up on all the others.
    #[cfg(target_os = "linux")]
    if nix::unistd::getsid(None).is_ok_and(|leader| leader != Pid::this())
        && let Ok(terminal) = File::open("/dev/tty")
    {
        use std::os::fd::AsRawFd;
        #[expect(unsafe_code)]
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe {
            nix::libc::ioctl(terminal.as_raw_fd(), nix::libc::TIOCNOTTY)
        };
    }
}

/// Puts the child in a group of its own, out of reach of the user's terminal and its Ctrl+C.
pub fn detach(command: &mut Command) {
    // A new session costs a fork, where a new group can use the much faster posix_spawn.
    if has_terminal() {
        #[expect(unsafe_code)]
        // SAFETY: setsid is async-signal-safe, and the closure allocates nothing.
        unsafe {
            command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?))
        };
    } else {
        command.process_group(0);
    }
}

pub use detach as prepare_for_group;

/// Puts the three streams on a new terminal, in a session of its own, and returns our end.
pub fn attach_terminal(command: &mut Command) -> io::Result<File> {
    let terminal = nix::pty::openpty(None, None)?;
    for end in [&terminal.master, &terminal.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    command
        .stdin(terminal.slave.try_clone()?)
        .stdout(terminal.slave.try_clone()?)
        .stderr(terminal.slave);
    #[expect(unsafe_code)]
    // SAFETY: setsid and ioctl are async-signal-safe, and descriptor 0 is the terminal by now.
    unsafe {
        command.pre_exec(|| {
            nix::unistd::setsid()?;
            Ok(
                nix::errno::Errno::result(nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0))
                    .map(drop)?,
            )
        })
    };
    Ok(terminal.master.into())
}

pub fn into_file(pipe: impl Into<OwnedFd>) -> File {
    pipe.into().into()
}

/// Whether someone still has the other end of `stream` open, with nothing left to read.
pub fn has_idle_writer(stream: &File) -> bool {
    poll(
        &mut [PollFd::new(stream.as_fd(), PollFlags::POLLIN)],
        PollTimeout::ZERO,
    ) == Ok(0)
}

pub fn send(process: u32, which: Signal) -> io::Result<()> {
    let which = match which {
        Signal::Int => signal::SIGINT,
        Signal::Term => signal::SIGTERM,
    };
    Ok(signal::kill(Pid::from_raw(process.cast_signed()), which)?)
}

/// Calls `handler` on Ctrl+C, TERM and HUP.
pub fn on_interrupt(handler: fn()) -> io::Result<()> {
    on_signals(
        &[signal::SIGINT, signal::SIGTERM, signal::SIGHUP],
        move |_| handler(),
    )
}

/// Calls `handler`, on a thread of its own, for each of `signals`. Under `nohup`, HUP stays ignored, for children too.
pub fn on_signals(
    signals: &[signal::Signal],
    handler: impl Fn(signal::Signal) + Send + 'static,
) -> io::Result<()> {
    let wanted = signals
        .iter()
        .filter(|which| **which != signal::SIGHUP || !is_ignored(signal::SIGHUP));
    let mut arrivals = signal_hook::iterator::Signals::new(wanted.map(|which| *which as i32))?;
    let watch = move || {
        arrivals
            .forever()
            .filter_map(|number| number.try_into().ok())
            .for_each(handler)
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

#[expect(unsafe_code)]
pub fn is_ignored(which: signal::Signal) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and with no new action the call only fills it in.
    unsafe {
        let mut action: nix::libc::sigaction = std::mem::zeroed();
        nix::libc::sigaction(which as i32, std::ptr::null(), &mut action);
        action.sa_sigaction == nix::libc::SIG_IGN
    }
}

pub fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or_else(
        || Ending::Signal(status.signal().unwrap_or(0)),
        Ending::Exit,
    )
}

/// Kills what has left its group but still has `variable` in its environment, or runs a program in `folder`.
/// Only Linux can tell.
pub fn kill_marked(variable: &[u8], folder: &Path) {
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = process
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok())
        else {
            continue;
        };
        // It is the kernel's or another user's, and its environment cannot be read either.
        let Ok(program) = process.path().join("exe").read_link() else {
            continue;
        };
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        let mut variables = environment.split(|byte| *byte == 0);
        if program.starts_with(folder) || variables.any(|entry| entry == variable) {
            let _ = signal::kill(Pid::from_raw(id), SIGKILL);
        }
    }
}

/// Each run holds a few pipes and a socket, and macOS allows 256 open files unless asked.
pub fn allow_many_files() {
    const ENOUGH: u64 = 4096;
    if let Ok((soft @ ..ENOUGH, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, hard.min(ENOUGH).max(soft), hard);
    }
}

/// A folder in memory that is not the temp folder, if it has room to spare and can hold programs.
pub fn memory_folder() -> Option<&'static Path> {
    #[cfg(target_os = "linux")]
    {
        use nix::sys::statvfs::{FsFlags, statvfs};
        let folder = Path::new("/dev/shm");
        let system = statvfs(folder).ok()?;
        let has_room = system
            .blocks_available()
            .saturating_mul(system.fragment_size())
            >= 1 << 30;
        let is_writable = nix::unistd::access(folder, nix::unistd::AccessFlags::W_OK).is_ok();
        (has_room && is_writable && !system.flags().contains(FsFlags::ST_NOEXEC)).then_some(folder)
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// The processor time that this process's finished children have used.
pub fn children_cpu_time() -> Option<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    Some(Duration::from_micros(
        (usage.user_time() + usage.system_time())
            .num_microseconds()
            .try_into()
            .ok()?,
    ))
}

/// The most memory that one of them has used, in bytes.
pub fn children_peak_memory() -> Option<u64> {
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    u64::try_from(usage.max_rss() * unit).ok()
}
