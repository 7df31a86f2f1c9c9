//! A shell on a pseudo-terminal, in a session of its own, on Linux and macOS.
//!
//! Open a [`Terminal`], start a shell on it, and give the [`Shell`] to a thread, which copies
//! what it prints to a log until it ends.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use agy_common::process::spawn_holding_output;
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{SigHandler, Signal, killpg, signal};
use nix::unistd::Pid;

const SIZE: Winsize = Winsize {
    ws_row: 24,
    ws_col: 80,
    ws_xpixel: 0,
    ws_ypixel: 0,
};

/// How often to look whether the shell has ended, while a descendant holds the terminal open.
const EXIT_POLL_MILLIS: u8 = 20;

/// More reads than it takes to empty a terminal. A detached descendant may fill it for ever.
const LAST_READS: usize = 256;

/// How long the children of a shell that has ended get to leave its group, as `setsid -f` does.
const TIME_TO_DETACH: Duration = Duration::from_millis(200);

pub struct Terminal {
    master: File,
    slave: OwnedFd,
}

pub struct Shell {
    pub child: Child,
    master: Arc<File>,
    log: File,
}

/// Types on a shell's terminal, without keeping that open.
#[derive(Clone)]
pub struct Keyboard(Weak<File>);

/// What one look at the terminal found.
#[derive(PartialEq)]
enum Reading {
    Output,
    Nothing,
    /// No process has it open any more.
    Closed,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let pair = openpty(&SIZE, None)?;
        // Unlike the originals, the copies are closed when a child starts.
        Ok(Self {
            master: pair.master.try_clone()?.into(),
            slave: pair.slave.try_clone()?,
        })
    }

    /// The shell that runs one command line.
    pub fn command(line: &str) -> Command {
        let name = if Path::new("/bin/bash").exists() {
            "bash"
        } else {
            "sh"
        };
        let mut command = Command::new(Path::new("/bin").join(name));
        command.arg0(name).args(["-c", line]);
        command
    }

    /// With `holds_stdout` the shell keeps our own standard output open, without writing to it.
    pub fn start(self, mut command: Command, log: File, holds_stdout: bool) -> io::Result<Shell> {
        command.stdin(self.slave);
        #[expect(unsafe_code)]
        // SAFETY: both calls only make system calls that are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                // agy's commands outlive it, but the terminal hangs up when we end.
                signal(Signal::SIGHUP, SigHandler::SigIgn)?;
                Errno::result(libc::login_tty(libc::STDIN_FILENO))?;
                Ok(())
            });
        }
        let child = if holds_stdout {
            spawn_holding_output(&mut command)?
        } else {
            command.spawn()?
        };
        Ok(Shell {
            child,
            master: Arc::new(self.master),
            log,
        })
    }
}

impl Shell {
    pub fn keyboard(&self) -> Option<Keyboard> {
        Some(Keyboard(Arc::downgrade(&self.master)))
    }

    /// Logs its output until it ends, and returns its exit code. Its process group ends with it.
    pub fn run_to_end(mut self) -> io::Result<i32> {
        let status = self.log_until_exit()?;
        self.end_group();
        for _ in 0..LAST_READS {
            if self.log_output(0) != Reading::Output {
                break;
            }
        }
        Ok(match status.signal() {
            Some(number) => 128 + number,
            None => status.code().unwrap_or(-1),
        })
    }

    fn log_until_exit(&mut self) -> io::Result<ExitStatus> {
        while self.log_output(EXIT_POLL_MILLIS) != Reading::Closed {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
        }
        self.child.wait()
    }

    fn log_output(&mut self, wait_millis: u8) -> Reading {
        let mut watched = [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)];
        match poll(&mut watched, wait_millis) {
            Ok(0) => return Reading::Nothing,
            // Look again: there may be output.
            Err(Errno::EINTR) => return Reading::Output,
            Ok(_) | Err(_) => {}
        }
        let mut buffer = [0; 8192];
        match (&*self.master).read(&mut buffer) {
            Ok(0) | Err(_) => Reading::Closed,
            Ok(length) => {
                // A full disk must not block the command.
                let _ = self.log.write_all(&buffer[..length]);
                Reading::Output
            }
        }
    }

    fn end_group(&self) {
        let group = Pid::from_raw(self.child.id().cast_signed());
        let end = Instant::now() + TIME_TO_DETACH;
        while killpg(group, None).is_ok() {
            if Instant::now() >= end {
                let _ = killpg(group, Signal::SIGKILL);
                return;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Keyboard {
    /// Blocks while the terminal is full.
    pub fn send(&self, text: &str) -> io::Result<()> {
        let master = self.0.upgrade().ok_or(io::ErrorKind::BrokenPipe)?;
        (&*master).write_all(text.as_bytes())
    }
}
