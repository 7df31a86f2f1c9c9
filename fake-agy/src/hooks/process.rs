//! Runs one hook's command to its end, within bounds on its time and its output.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use agy_common::machine;

use crate::abort::Abort;
use crate::clock::{Mailbox, Waiter};
use crate::sys::hook_shell::{HookShells, KILLED, describe_exit};

/// How much of each stream is kept. A hook whose reply is longer is killed, as at its timeout.
const OUTPUT_LIMIT: usize = 4 << 20;

/// How long the children of a shell that has ended may keep its output open.
const GRACE: Duration = Duration::from_secs(1);

/// What a command printed, or why agy takes no reply from it.
pub(super) type Printed = Result<String, CommandFailure>;

#[derive(Debug, thiserror::Error)]
#[error("command failed: {how}{}", if .stderr.is_empty() { String::new() } else { format!(", stderr: {}", .stderr) })]
pub(super) struct CommandFailure {
    how: String,
    stderr: String,
}

pub(super) fn run(
    shells: &mut HookShells,
    mut command: Command,
    input: String,
    timeout: Duration,
    waiter: &Waiter,
) -> Result<Printed, Abort> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = match shells.start(&mut command) {
        Ok(child) => child,
        Err(error) if machine::is_refusal(&error) => {
            return Err(io::Error::other(format!("cannot start a hook: {error}")).into());
        }
        Err(error) => {
            return Ok(Err(CommandFailure {
                how: crate::go::reason(&error),
                stderr: String::new(),
            }));
        }
    };
    let printed = Running::watch(child, input)
        .map_err(Abort::from)
        .and_then(|running| running.finish(shells, timeout, waiter));
    if printed.is_err() {
        shells.kill_all();
    }
    printed
}

struct Running {
    exit: Mailbox<io::Result<ExitStatus>>,
    stdout: Stream,
    stderr: Stream,
}

impl Running {
    fn watch(mut child: Child, input: String) -> io::Result<Self> {
        let stdout = Stream::watch(child.stdout.take().expect("it is piped"))?;
        let stderr = Stream::watch(child.stderr.take().expect("it is piped"))?;
        let exit = Mailbox::spawn(move |post| {
            if let Some(mut stdin) = child.stdin.take() {
                // A hook need not read its input.
                let _ = stdin.write_all(input.as_bytes());
            }
            post(child.wait());
        })?;
        Ok(Self {
            exit,
            stdout,
            stderr,
        })
    }

    fn finish(
        mut self,
        shells: &mut HookShells,
        timeout: Duration,
        waiter: &Waiter,
    ) -> Result<Printed, Abort> {
        let mut status = None;
        waiter.wait(Some(timeout), || {
            status = self.exit.poll();
            self.stdout.catch_up();
            (status.is_some() || self.stdout.is_over_limit()).then_some(())
        })?;
        if status.is_none() || !self.await_output(waiter)? {
            shells.kill_all();
            // What has left the group may hold the pipes for ever, so this wait has its limit too.
            self.await_output(waiter)?;
        }
        let how = match status.transpose()? {
            Some(status) if !status.success() => describe_exit(status),
            Some(_) if !self.stdout.is_over_limit() => return Ok(Ok(self.stdout.text())),
            _ => KILLED.into(),
        };
        Ok(Err(CommandFailure {
            how,
            stderr: self.stderr.text(),
        }))
    }

    /// Whether both streams ended in time.
    fn await_output(&mut self, waiter: &Waiter) -> Result<bool, Abort> {
        let ended = waiter.wait(Some(GRACE), || {
            self.stdout.catch_up();
            self.stderr.catch_up();
            (self.stdout.has_ended && self.stderr.has_ended).then_some(())
        })?;
        Ok(ended.is_some())
    }
}

struct Stream {
    /// An empty piece is the end.
    pieces: Mailbox<Vec<u8>>,
    bytes: Vec<u8>,
    has_ended: bool,
}

impl Stream {
    fn watch(pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let pieces = Mailbox::spawn(move |post| {
            let mut kept = pipe.take(OUTPUT_LIMIT as u64 + 1);
            let mut buffer = [0; 16 << 10];
            while let Ok(length @ 1..) = kept.read(&mut buffer) {
                post(buffer[..length].to_vec());
            }
            // The rest is read too, so that a hook that logs much is not held up.
            let _ = io::copy(&mut kept.into_inner(), &mut io::sink());
            post(Vec::new());
        })?;
        Ok(Self {
            pieces,
            bytes: Vec::new(),
            has_ended: false,
        })
    }

    fn catch_up(&mut self) {
        while let Some(piece) = self.pieces.poll() {
            self.has_ended = piece.is_empty();
            self.bytes.extend(piece);
        }
    }

    fn is_over_limit(&self) -> bool {
        self.bytes.len() > OUTPUT_LIMIT
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
