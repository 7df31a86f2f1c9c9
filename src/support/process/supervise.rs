//! Runs a program to its end or a deadline, and captures what it prints.
//!
//! Threads send what happens as [`ProcessEvent`]s, and [`Running::finish`] handles them in one loop.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use agy_common::process::Ending;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChildTree, Signal, system};

/// The most that is captured of each stream, in bytes. A program that prints more is killed.
pub const OUTPUT_LIMIT: usize = 16 << 20;

/// How long after the program's end its streams may stay open, before a descendant is blamed.
const PIPE_GRACE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StdinMode {
    /// The null device.
    Null,
    /// A pipe, closed after the input.
    Pipe,
    /// A pipe that is never closed.
    Open,
    /// A pseudo-terminal, which takes stdout and stderr too.
    Terminal,
}

/// A signal, sent once all its conditions hold. Events, not timers, so that load changes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub send: Signal,
    /// The scripted model has had this many requests.
    #[serde(default)]
    pub after_requests: usize,
    /// Stdout holds this text.
    #[serde(default)]
    pub after_stdout: String,
    /// Stderr holds this text.
    #[serde(default)]
    pub after_stderr: String,
}

/// Decides what to write to a program, from what has happened so far.
pub trait Speaker {
    /// What is to be written now. `stdout` is all of it so far, and `requests` the number that the model has had.
    fn go_on(&mut self, stdout: &[u8], requests: usize) -> String;

    /// Whether it will never write again.
    fn is_over(&self) -> bool;

    /// The step, from 1, that it could not get past.
    fn stopped_at(&self) -> Option<usize>;
}

pub struct Plan {
    pub stdin_mode: StdinMode,
    pub stdin: Vec<u8>,
    /// Writes after `stdin`. A pipe stays open until it is over.
    pub speaker: Option<Box<dyn Speaker>>,
    pub deadline: Duration,
    pub trigger: Option<Trigger>,
}

impl Plan {
    pub fn without_input(deadline: Duration) -> Self {
        Self {
            stdin_mode: StdinMode::Null,
            stdin: Vec::new(),
            speaker: None,
            deadline,
            trigger: None,
        }
    }
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub pipe_held: bool,
    /// The time from the start to the first request that [`Running::request_reporter`] reported.
    pub first_request: Option<Duration>,
    /// What the [`Speaker`] wrote, and where it stopped if not at its end.
    pub spoken: String,
    pub speaker_stopped_at: Option<usize>,
}

struct Streams {
    input: Option<File>,
    /// Stdout and stderr, or the terminal alone.
    outputs: Vec<Arc<File>>,
}

impl Streams {
    fn spawn(mut command: Command, mode: StdinMode) -> io::Result<(ChildTree, Child, Self)> {
        if mode == StdinMode::Terminal {
            let (tree, child, terminal) = ChildTree::spawn_on_terminal(command)?;
            return Ok((
                tree,
                child,
                Self {
                    input: Some(terminal.try_clone()?),
                    outputs: vec![terminal.into()],
                },
            ));
        }
        let stdin = if mode == StdinMode::Null {
            Stdio::null()
        } else {
            Stdio::piped()
        };
        command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (tree, mut child) = ChildTree::spawn(command)?;
        let outputs = [
            child.stdout.take().map(system::into_file),
            child.stderr.take().map(system::into_file),
        ];
        let input = child.stdin.take().map(system::into_file);
        Ok((
            tree,
            child,
            Self {
                input,
                outputs: outputs.into_iter().flatten().map(Arc::new).collect(),
            },
        ))
    }
}

enum ProcessEvent {
    Printed(usize, Vec<u8>),
    Closed,
    Ended(Ending),
    Requested,
    DueIn(Duration),
}

/// A run that can be told of model requests from before its start.
pub struct Running {
    sender: SyncSender<ProcessEvent>,
    events: Receiver<ProcessEvent>,
}

impl Default for Running {
    fn default() -> Self {
        let (sender, events) = sync_channel(256);
        Self { sender, events }
    }
}

impl Running {
    pub fn request_reporter(&self) -> impl Fn() + Send + 'static {
        let sender = self.sender.clone();
        move || drop(sender.try_send(ProcessEvent::Requested))
    }

    /// A function that moves the deadline to some time from now.
    pub fn rescheduler(&self) -> impl Fn(Duration) + Send + 'static {
        let sender = self.sender.clone();
        move |time| drop(sender.send(ProcessEvent::DueIn(time)))
    }

    /// Runs `command`. Its whole tree is dead when this returns.
    pub fn finish(self, command: Command, plan: Plan) -> io::Result<Finished> {
        let (tree, mut child, streams) = Streams::spawn(command, plan.stdin_mode)?;
        let started = Instant::now();
        let mut open_streams = streams.outputs.len();
        for (index, output) in streams.outputs.iter().cloned().enumerate() {
            self.in_background(move |sender| forward(index, &*output, sender))?;
        }
        self.in_background(move |sender| {
            let ending = child.wait().map_or(Ending::Exit(-1), system::ending_of);
            let _ = sender.send(ProcessEvent::Ended(ending));
        })?;
        // The handle keeps what the thread returns, and so an open pipe lives as long as this call.
        let (lines, lines_to_write) = mpsc::channel::<String>();
        let feed = |mut input: File| {
            std::thread::Builder::new().spawn(move || {
                let _ = input.write_all(&plan.stdin);
                for line in lines_to_write {
                    let _ = input.write_all(line.as_bytes());
                }
                (plan.stdin_mode != StdinMode::Pipe).then_some(input)
            })
        };
        let _input = streams.input.map(feed).transpose()?;

        let mut printed = [Vec::new(), Vec::new()];
        let mut requests = 0;
        let mut first_request = None;
        let mut ending = None;
        let mut trigger = plan.trigger;
        let mut deadline = started + plan.deadline;
        let mut speaker = plan.speaker;
        let mut lines = speaker.is_some().then_some(lines);
        let mut spoken = String::new();
        while ending.is_none() || open_streams > 0 {
            if let (Some(speaker), Some(sender)) = (&mut speaker, &lines) {
                let text = speaker.go_on(&printed[0], requests);
                spoken += &text;
                // The program may have ended this very moment.
                let _ = sender.send(text);
                lines.take_if(|_| speaker.is_over());
            }
            match self
                .events
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(ProcessEvent::Printed(index, bytes)) => printed[index].extend(bytes),
                Ok(ProcessEvent::Closed) => open_streams -= 1,
                Ok(ProcessEvent::Ended(how)) => {
                    ending = Some(how);
                    deadline = Instant::now() + PIPE_GRACE;
                }
                Ok(ProcessEvent::Requested) => {
                    requests += 1;
                    first_request.get_or_insert(started.elapsed());
                }
                Ok(ProcessEvent::DueIn(time)) if ending.is_none() => {
                    deadline = Instant::now() + time
                }
                Ok(ProcessEvent::DueIn(_)) => {}
                // On a loaded machine it may be our own threads that are late, so the system is asked.
                Err(_)
                    if ending.is_some()
                        && !streams
                            .outputs
                            .iter()
                            .any(|output| system::has_idle_writer(output)) =>
                {
                    deadline = Instant::now() + PIPE_GRACE;
                }
                Err(_) => break,
            }
            if printed.iter().any(|bytes| bytes.len() > OUTPUT_LIMIT) {
                ending = Some(Ending::Flooded);
                open_streams = 0;
            }
            if let Some(due) =
                trigger.take_if(|trigger| ending.is_none() && trigger.is_due(requests, &printed))
            {
                // It may have ended this very moment, which the next event tells.
                let _ = tree.signal(due.send);
            }
        }
        let [stdout, stderr] = printed.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let pipe_held = ending.is_some() && open_streams > 0;
        Ok(Finished {
            ending: ending.unwrap_or(Ending::Hung),
            stdout,
            stderr,
            pipe_held,
            first_request,
            spoken,
            speaker_stopped_at: speaker.and_then(|speaker| speaker.stopped_at()),
        })
    }

    fn in_background(
        &self,
        work: impl FnOnce(&SyncSender<ProcessEvent>) + Send + 'static,
    ) -> io::Result<()> {
        let sender = self.sender.clone();
        std::thread::Builder::new()
            .stack_size(256 << 10)
            .spawn(move || work(&sender))
            .map(drop)
    }
}

impl Trigger {
    fn is_due(&self, requests: usize, [stdout, stderr]: &[Vec<u8>; 2]) -> bool {
        let holds = |bytes: &[u8], text: &str| String::from_utf8_lossy(bytes).contains(text);
        requests >= self.after_requests
            && holds(stdout, &self.after_stdout)
            && holds(stderr, &self.after_stderr)
    }
}

fn forward(index: usize, mut stream: impl Read, sender: &SyncSender<ProcessEvent>) {
    let mut buffer = [0; 16 << 10];
    loop {
        match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(count @ 1..)
                if sender
                    .send(ProcessEvent::Printed(index, buffer[..count].to_vec()))
                    .is_ok() => {}
            // A terminal reports its closing as an error.
            _ => return drop(sender.send(ProcessEvent::Closed)),
        }
    }
}
