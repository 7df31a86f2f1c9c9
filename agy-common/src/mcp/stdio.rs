//! A server that runs as a child process, and speaks JSON-RPC on its standard input and output.
//!
//! Three threads serve its pipes, so that a server that stops reading or writing never blocks the client. Dropping the
//! transport closes the server's input, waits a moment, and then kills it with all its children.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::config::Server;
use super::error::{ClientError, ConnectError};
use super::message::{self, SIZE_LIMIT};
use super::transport::{self, ConnectOptions, Event};
use crate::process::{self, ProcessTree};

/// How long a server may take to exit once its input has ended.
const GRACE: Duration = Duration::from_secs(1);
const STDERR_KEPT: usize = 16 << 10;
/// Messages that may wait for a server that does not read; later ones are lost.
const BACKLOG: usize = 1024;

pub struct StdioTransport {
    child: Child,
    /// `None` for a server that outlives the client.
    tree: Option<ProcessTree>,
    /// What [`ConnectOptions::on_start`] returned.
    _registration: Option<Box<dyn Send>>,
    input: Option<SyncSender<String>>,
    input_closed_at: Option<Instant>,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects at the end of the server's standard error.
    stderr_ended: Receiver<()>,
}

impl StdioTransport {
    pub fn start(
        server: &Server,
        options: &ConnectOptions,
        events: SyncSender<Event>,
    ) -> Result<Self, ClientError> {
        let mut child = start_process(server, options)?;
        let mut stdin = child.stdin.take().expect("it is a pipe");
        let stdout = child.stdout.take().expect("it is a pipe");
        let stderr = child.stderr.take().expect("it is a pipe");
        let (input, lines) = mpsc::sync_channel::<String>(BACKLOG);
        let (stderr_open, stderr_ended) = mpsc::channel();
        // Made before the threads, so that the server is ended if one of them is refused.
        let started = Self {
            // Windows has no tree for a child that has already exited, which its closed output reports better.
            tree: if options.outlives_client {
                None
            } else {
                ProcessTree::of(&child).ok()
            },
            _registration: options.on_start.map(|on_start| on_start(&child)),
            child,
            input: Some(input),
            input_closed_at: None,
            stderr: Arc::default(),
            stderr_ended,
        };
        transport::spawn(move || {
            drop(
                lines
                    .iter()
                    .try_for_each(|line| stdin.write_all(line.as_bytes())),
            )
        })?;
        transport::spawn(move || drop(events.send(Event::ConnectionLost(relay(stdout, &events)))))?;
        let tail = Arc::clone(&started.stderr);
        transport::spawn(move || {
            keep_tail(stderr, &tail);
            drop(stderr_open);
        })?;
        Ok(started)
    }

    pub fn send(&self, message: &Value) {
        if let Some(input) = &self.input {
            let _ = input.try_send(format!("{message}\n"));
        }
    }

    /// Gives the time at which the input was first closed.
    pub fn close_input(&mut self) -> Instant {
        self.input = None;
        *self.input_closed_at.get_or_insert_with(Instant::now)
    }

    fn await_exit(&mut self) -> Option<ExitStatus> {
        let since = self.close_input();
        loop {
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < GRACE => {
                    thread::sleep(since.elapsed() / 8 + Duration::from_micros(100))
                }
                status => return status.ok().flatten(),
            }
        }
    }

    fn kill(&mut self) {
        if let Some(tree) = self.tree.take() {
            tree.kill();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Ends a server that did not connect, and adds its exit status and last words to `error`.
    pub fn end_and_explain(mut self, error: &mut ConnectError) {
        error.exit = self.await_exit().filter(|status| !status.success());
        self.kill();
        let _ = self.stderr_ended.recv_timeout(GRACE);
        if let Ok(mut tail) = self.stderr.lock() {
            error.stderr = String::from_utf8_lossy(tail.make_contiguous()).into_owned();
        }
    }
}

impl Drop for StdioTransport {
    fn drop(&mut self) {
        self.await_exit();
        if self.tree.is_some() {
            self.kill();
        }
    }
}

fn start_process(server: &Server, options: &ConnectOptions) -> Result<Child, ClientError> {
    let folder = options.workspace.join(&server.cwd);
    if !folder.is_dir() {
        return Err(ClientError::NoFolder(server.cwd.display().to_string()));
    }
    // Unlike `Command`, this finds `npx.cmd` on Windows.
    let program = which::which_in(&server.command, std::env::var_os("PATH"), &folder)
        .map_err(|_| ClientError::NoProgram(server.command.clone()))?;
    let mut command = Command::new(program);
    command
        .args(&server.args)
        .envs(&server.env)
        .current_dir(folder);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let started = if options.outlives_client {
        process::spawn_holding_output(&mut command)
    } else {
        process::as_leader(&mut command).spawn()
    };
    started.map_err(ClientError::CannotStart)
}

/// Passes messages on until the connection is lost, and says how.
fn relay(stdout: impl Read, events: &SyncSender<Event>) -> ClientError {
    let mut stdout = BufReader::new(stdout);
    loop {
        let messages = match next_value(&mut stdout) {
            Ok(Value::Array(batch)) if !batch.is_empty() => batch,
            Ok(message) => vec![message],
            Err(error) => return error,
        };
        if !messages.iter().all(message::is_valid) {
            return ClientError::StrayOutput;
        }
        // As agy does, this looks only at what has already arrived.
        if stdout
            .buffer()
            .first()
            .is_some_and(|next| !b"\r\n".contains(next))
        {
            return ClientError::TrailingOutput;
        }
        for message in messages {
            // A client that has stopped listening must not block the server.
            let _ = events.send(Event::Message(message));
        }
    }
}

/// Reads one JSON value, over however many lines, and nothing after it.
fn next_value(stdout: &mut impl BufRead) -> Result<Value, ClientError> {
    let mut recorder = CopyingReader {
        source: stdout.take(SIZE_LIMIT),
        bytes: Vec::new(),
    };
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut recorder)) {
        Ok(_) => message::first_value(&recorder.bytes).ok_or(ClientError::StrayOutput),
        Err(_) if recorder.source.limit() == 0 => Err(ClientError::TooLarge),
        Err(error) if error.is_eof() || error.is_io() => Err(ClientError::Closed),
        Err(_) => Err(ClientError::StrayOutput),
    }
}

/// A reader that keeps a copy of what was read.
struct CopyingReader<R> {
    source: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for CopyingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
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
