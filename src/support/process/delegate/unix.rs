//! A delegate on Unix. windows.rs has the same items.
//!
//! It stays in our process group, so it keeps the terminal, and a signal to the group reaches it by itself. Only one
//! that was sent to us alone must be passed on. The system does not say which a signal was, so a *witness* does: one
//! more process in the group, which we ask whether it got the signal too. It also kills the delegate if we are killed.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agy_common::process::Ending;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{self, SigHandler, Signal};
use nix::sys::stat::fstat;
use nix::sys::termios::{OutputFlags, tcgetattr};
use nix::unistd::Pid;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::Stream;
use crate::support::process::system::{ending_of, is_ignored};

/// Makes this program a [`WITNESS`] or a [`COPIER`].
const HELPER_VARIABLE: &str = "AGY_CONFORM_HELPER";
const WITNESS: &str = "witness";
/// Copies its input to its output.
const COPIER: &str = "copier";

const PASSED_ON: [Signal; 6] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
];
/// A signal that ended the delegate may reach us after its end. We get this long to pass that end on.
const LAST_WORK: Duration = Duration::from_secs(2);
/// More than a pipe holds, so whatever follows the delegate's end is a descendant's.
const BACKLOG_LIMIT: usize = 2 << 20;

enum Target {
    Delegate { id: Pid, witness: Child },
    DelegateHasEnded,
    Us,
    Nobody,
}

static TARGET: Mutex<Target> = Mutex::new(Target::Us);
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
/// As we inherited them, from `nohup` or from a shell's `&`.
static IGNORED: LazyLock<Vec<Signal>> = LazyLock::new(|| {
    PASSED_ON
        .into_iter()
        .filter(|which| is_ignored(*which))
        .collect()
});

fn target() -> MutexGuard<'static, Target> {
    TARGET.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A process has one at most.
pub struct Delegate {
    pub child: Child,
}

impl Delegate {
    /// Call it on the main thread, with whose end the delegate dies.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // Held meanwhile, so that a signal waits until there is someone to pass it to.
        let mut target = target();
        let ignored = IGNORED.clone();
        let mut arrivals = Signals::new(PASSED_ON.map(|which| which as i32))?;
        std::thread::Builder::new().spawn(move || arrivals.forever().for_each(on_signal))?;
        #[expect(unsafe_code)]
        // SAFETY: `signal` and `prctl` are async-signal-safe, and the closure allocates nothing.
        unsafe {
            command.pre_exec(move || {
                for which in &ignored {
                    signal::signal(*which, SigHandler::SigIgn)?;
                }
                // On Linux a shim's clean-up kills its witness too, perhaps before that can act.
                #[cfg(target_os = "linux")]
                nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
                Ok(())
            })
        };
        let mut witness = helper(WITNESS)?
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let child = command.spawn()?;
        if let Some(pipe) = &mut witness.stdin {
            let _ = writeln!(pipe, "{}", child.id());
        }
        let id = Pid::from_raw(child.id().cast_signed());
        *target = Target::Delegate { id, witness };
        Ok(Self { child })
    }

    pub fn wait(mut self) -> io::Result<Ending> {
        let status = self.child.wait()?;
        let mut target = target();
        if let Target::Delegate { witness, .. } = &mut *target {
            let _ = witness.kill().and_then(|()| witness.wait());
            *target = Target::DelegateHasEnded;
        }
        Ok(ending_of(status))
    }

    /// Kills the one that is running, if any.
    pub fn kill() {
        if let Target::Delegate { id, .. } = *target() {
            let _ = signal::kill(id, Signal::SIGKILL);
        }
    }

    /// Whether our caller has sent a signal.
    pub fn was_signalled() -> bool {
        WAS_SIGNALLED.load(SeqCst)
    }
}

fn on_signal(number: i32) {
    WAS_SIGNALLED.store(true, SeqCst);
    let Ok(which) = Signal::try_from(number) else {
        return;
    };
    let mut target = target();
    match &mut *target {
        Target::Delegate { id, witness } => {
            if !has_seen(witness, number).unwrap_or(false) {
                let _ = signal::kill(*id, which);
            }
        }
        Target::Nobody => {}
        _ if IGNORED.contains(&which) => {}
        Target::Us => drop(emulate_default_handler(number)),
        Target::DelegateHasEnded => {
            drop(target);
            std::thread::sleep(LAST_WORK);
            let _ = emulate_default_handler(number);
        }
    }
}

fn has_seen(witness: &mut Child, number: i32) -> Option<bool> {
    writeln!(witness.stdin.as_mut()?, "{number}").ok()?;
    let mut answer = [0];
    witness.stdout.as_mut()?.read_exact(&mut answer).ok()?;
    Some(answer == [1])
}

/// From now on a signal ends us. Call it when no delegate runs.
pub fn obey_signals() {
    *target() = Target::Us;
}

/// From now on only KILL ends us. Call it after a delegate has ended.
pub fn ignore_signals() {
    *target() = Target::Nobody;
}

pub fn end_as(ending: Ending) -> ! {
    if let Ending::Signal(number) = ending {
        // A dump of our memory would take the place of the delegate's.
        let _ = nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0);
        if emulate_default_handler(number).is_err() {
            let _ = signal::raise(Signal::SIGKILL);
        }
    }
    std::process::exit(ending.exit_code().unwrap_or(1))
}

fn helper(role: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env_clear()
        .env(HELPER_VARIABLE, role)
        .current_dir("/")
        .stderr(Stdio::null());
    Ok(command)
}

/// Never returns in a process that was started as a helper.
pub fn serve_as_helper_if_asked() {
    let served = match std::env::var(HELPER_VARIABLE).as_deref() {
        Ok(WITNESS) => serve_as_witness(),
        Ok(COPIER) => borrowed(Stream::Stdout, |fd| fd.try_clone_to_owned())
            .and_then(|to| io::copy(&mut io::stdin(), &mut File::from(to)).map(drop)),
        _ => return,
    };
    std::process::exit(served.is_err().into())
}

/// Its first line of input is the delegate's id, and each further one the number of a signal to answer for.
fn serve_as_witness() -> io::Result<()> {
    let mut arrivals = Vec::new();
    for which in PASSED_ON {
        let has_arrived = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(which as i32, Arc::clone(&has_arrived))?;
        arrivals.push((which as i32, has_arrived));
    }
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    let mut numbers = lines.filter_map(|line| line.parse::<i32>().ok());
    let Some(delegate) = numbers.next() else {
        return Ok(());
    };
    for asked in numbers {
        let has_seen = arrivals
            .iter()
            .any(|(number, has_arrived)| *number == asked && has_arrived.swap(false, SeqCst));
        let _ = write(Stream::Stdout, &[has_seen.into()]);
    }
    Ok(signal::kill(Pid::from_raw(delegate), Signal::SIGKILL)?)
}

fn borrowed<T>(stream: Stream, work: impl FnOnce(BorrowedFd) -> T) -> T {
    match stream {
        Stream::Stdout => work(io::stdout().as_fd()),
        Stream::Stderr => work(io::stderr().as_fd()),
    }
}

pub fn are_outputs_merged() -> bool {
    let identity = |stream| {
        borrowed(stream, |fd| {
            fstat(fd).map(|file| (file.st_dev, file.st_ino))
        })
    };
    // Some systems give every socket the inode 0.
    identity(Stream::Stdout)
        .is_ok_and(|stdout| stdout.1 != 0 && identity(Stream::Stderr) == Ok(stdout))
}

/// Our end and the delegate's of a pipe, or of a terminal if `stream` is one.
pub fn channel_like(stream: Stream) -> io::Result<(File, File)> {
    if !borrowed(stream, |fd| fd.is_terminal()) {
        let (ours, theirs) = io::pipe()?;
        return Ok((OwnedFd::from(ours).into(), OwnedFd::from(theirs).into()));
    }
    let mut settings = borrowed(stream, |fd| tcgetattr(fd))?;
    // Our own terminal turns line feeds into CRLF, and must be the only one to.
    settings.output_flags.remove(OutputFlags::OPOST);
    let size = console::Term::stdout()
        .size_checked()
        .map(|(rows, columns)| nix::pty::Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        });
    let terminal = nix::pty::openpty(size.as_ref(), Some(&settings))?;
    for end in [&terminal.master, &terminal.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    Ok((terminal.master.into(), terminal.slave.into()))
}

/// Reads to the end, or until `ended` closes and nothing is left. A copier then takes over from us.
pub fn read(
    mut from: File,
    stream: Stream,
    ended: &PipeReader,
    mut pass_on: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    let mut backlog = 0;
    loop {
        let mut waited = [from.as_fd(), ended.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        match poll(&mut waited, PollTimeout::NONE) {
            Err(Errno::EINTR) => continue,
            polled => polled?,
        };
        let [is_readable, has_ended] = waited.map(|fd| fd.any().unwrap_or(true));
        if !is_readable || backlog > BACKLOG_LIMIT {
            let to = borrowed(stream, |fd| fd.try_clone_to_owned())?;
            return helper(COPIER)?.stdin(from).stdout(to).spawn().map(drop);
        }
        // A terminal that nobody has open any more gives an error in place of its end.
        let length = from.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        pass_on(&buffer[..length])?;
        backlog += if has_ended { length } else { 0 };
    }
}

/// Our caller may have made the stream non-blocking, which agy's runtime would wait out.
pub fn write(stream: Stream, mut bytes: &[u8]) -> io::Result<()> {
    borrowed(stream, |fd| {
        while !bytes.is_empty() {
            match nix::unistd::write(fd, bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(Errno::EAGAIN) => {
                    let _ = poll(
                        &mut [PollFd::new(fd, PollFlags::POLLOUT)],
                        PollTimeout::NONE,
                    );
                }
                Err(Errno::EINTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    })
}
