//! A server that runs as a child process, one message a line.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio as Stream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::client::{Error, Event, Failure, MESSAGE_LIMIT, Setup, decode};
use super::config::Server;
use crate::sys::{self, Tree};

/// How long a server may take to exit once its input has ended.
const GRACE: Duration = Duration::from_secs(1);
const STDERR_KEPT: usize = 16 << 10;
/// Messages that may wait for a server that does not read; later ones are lost.
const BACKLOG: usize = 1024;

pub struct Stdio {
    child: Child,
    /// `None` for a server that is let go.
    tree: Option<Tree>,
    input: Option<SyncSender<String>>,
    hung_up: Option<Instant>,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    stderr_ended: Receiver<()>,
}

impl Stdio {
    pub fn start(server: &Server, setup: &Setup, events: SyncSender<Event>) -> Result<Self, String> {
        let name = &server.command;
        let folder = setup.workspace.join(&server.cwd);
        if !folder.is_dir() {
            return Err(format!("its working folder {} does not exist", folder.display()));
        }
        // Unlike `Command`, this finds `npx.cmd` on Windows.
        let program = which::which_in(name, std::env::var_os("PATH"), &folder)
            .map_err(|_| format!("\"{name}\" is not installed or not on PATH"))?;
        let mut command = Command::new(program);
        command.args(&server.args).envs(&server.env).current_dir(folder);
        command.stdin(Stream::piped()).stdout(Stream::piped()).stderr(Stream::piped());
        let spawn = if setup.let_go { sys::spawn_holding_output } else { sys::spawn_as_leader };
        let mut child = spawn(&mut command).map_err(|error| format!("cannot start \"{name}\": {error}"))?;
        // Windows has no tree for a child that has already exited, which its closed output reports better.
        let tree = if setup.let_go { None } else { Tree::of(&child).ok() };
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are pipes");
        };

        let (input, lines) = mpsc::sync_channel::<String>(BACKLOG);
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || events.send(Event::Failed(None, Error::Broken(read_messages(stdout, &events)))));
        let (ending, stderr_ended) = mpsc::channel();
        let tail = Arc::default();
        let kept = Arc::clone(&tail);
        thread::spawn(move || {
            keep_tail(stderr, &kept);
            drop(ending);
        });
        Ok(Self { child, tree, input: Some(input), hung_up: None, stderr: tail, stderr_ended })
    }

    pub fn send(&self, message: &Value) {
        if let Some(input) = &self.input {
            let _ = input.try_send(format!("{message}\n"));
        }
    }

    pub fn hang_up(&mut self) -> Instant {
        self.input = None;
        *self.hung_up.get_or_insert_with(Instant::now)
    }

    fn await_exit(&mut self) -> Option<ExitStatus> {
        let since = self.hang_up();
        loop {
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < GRACE => thread::sleep(since.elapsed() / 8 + Duration::from_micros(100)),
                status => return status.ok().flatten(),
            }
        }
    }

    fn kill(&mut self) {
        self.tree.take().into_iter().for_each(Tree::kill);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Ends a server that did not connect, and gathers what it left to say.
    pub fn abandon(mut self, why: String) -> Failure {
        let why = match self.await_exit().filter(|status| !status.success()) {
            Some(status) => format!("{why} ({status})"),
            None => why,
        };
        self.kill();
        let _ = self.stderr_ended.recv_timeout(GRACE);
        let tail = self.stderr.lock().map(|tail| Vec::from_iter(tail.iter().copied())).unwrap_or_default();
        Failure { why, stderr: String::from_utf8_lossy(&tail).into_owned() }
    }
}

impl Drop for Stdio {
    fn drop(&mut self) {
        self.await_exit();
        if self.tree.is_some() {
            self.kill();
        }
    }
}

/// Passes messages on until the connection is lost, and says how.
fn read_messages(stdout: impl Read, events: &SyncSender<Event>) -> String {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        match stdout.by_ref().take(MESSAGE_LIMIT).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => return "the server closed its output".into(),
            Ok(length) if length as u64 == MESSAGE_LIMIT => {
                return format!("the server wrote a line over the limit of {} MiB", MESSAGE_LIMIT >> 20);
            }
            Ok(_) if line.trim_ascii().is_empty() => {}
            Ok(_) => match decode(&line) {
                Some(message) => drop(events.send(Event::Message(message))),
                None => return "the server wrote a line to stdout that is not JSON-RPC; logs belong on stderr".into(),
            },
        }
    }
}

/// Keeps the last lines only, and none in part: half a secret would not be recognised as one.
fn keep_tail(mut stderr: impl Read, tail: &Mutex<VecDeque<u8>>) {
    let mut chunk = [0; 4096];
    let mut in_dropped_line = false;
    while let Ok(length @ 1..) = stderr.read(&mut chunk) {
        let Ok(mut tail) = tail.lock() else { return };
        tail.extend(&chunk[..length]);
        while (in_dropped_line || tail.len() > STDERR_KEPT)
            && let Some(byte) = tail.pop_front()
        {
            in_dropped_line = byte != b'\n';
        }
    }
}
