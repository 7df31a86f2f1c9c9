//! The lines to the client, in the order in which any thread sends them, and the answers to our own requests.
//!
//! One thread writes all but a short first line, so that a client which has stopped reading holds up nothing else.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};

use agy_common::machine;
use serde_json::{Value, json};

use super::rpc::RpcError;
use crate::abort::Abort;
use crate::clock::Waiter;
use crate::go::json;
use crate::output::print;

/// So many bytes can be written at first, whether or not the client reads.
const EMPTY_PIPE_HOLDS: usize = 4096;

pub struct Wire {
    output: Sender<Output>,
    request_count: AtomicU64,
    /// Who waits for the answer to each of our requests, by id.
    askers: Mutex<HashMap<String, Asker>>,
}

enum Output {
    Line(String),
    /// How to write from now on.
    Writer(fn(&[u8])),
    /// Is told once all before it is written.
    Flush(Asker),
}

struct Asker {
    answer: Sender<Value>,
    thread: Thread,
}

/// What another thread will tell this one.
pub struct Answer(Receiver<Value>);

impl Asker {
    fn new() -> (Self, Answer) {
        let (answer, receiver) = mpsc::channel();
        let thread = thread::current();
        (Self { answer, thread }, Answer(receiver))
    }

    fn tell(self, answer: Value) {
        // Nobody listens after a cancellation.
        let _ = self.answer.send(answer);
        self.thread.unpark();
    }
}

impl Answer {
    pub fn wait(self, waiter: &Waiter) -> Result<Value, Abort> {
        let answer = waiter.wait(None, || self.0.try_recv().ok())?;
        Ok(answer.unwrap_or_default())
    }
}

/// The [`Wire`]'s writing thread, before its start.
pub struct Writer(Receiver<Output>);

impl Writer {
    /// Writes a short first line itself, since the client need not wait for a thread to start.
    pub fn start(self) -> io::Result<()> {
        let first = match self.0.try_recv() {
            Ok(Output::Line(line)) if line.len() <= EMPTY_PIPE_HOLDS => {
                print(line.as_bytes());
                None
            }
            other => other.ok(),
        };
        machine::spawn(move || {
            let mut write: fn(&[u8]) = print;
            for output in first.into_iter().chain(self.0) {
                match output {
                    Output::Line(line) => write(line.as_bytes()),
                    Output::Writer(next) => write = next,
                    Output::Flush(asker) => asker.tell(Value::Null),
                }
            }
        })
    }
}

impl Wire {
    pub fn open() -> (Self, Writer) {
        let (output, queue) = mpsc::channel();
        let wire = Self {
            output,
            request_count: AtomicU64::new(0),
            askers: Mutex::default(),
        };
        (wire, Writer(queue))
    }

    pub fn send(&self, frame: &Value) {
        self.queue(Output::Line(json::line(frame)));
    }

    /// No other thread's frame comes between them.
    pub fn send_together(&self, frames: &[Value]) {
        self.queue(Output::Line(frames.iter().map(json::line).collect()));
    }

    /// A line that is no frame, as a script may ask for.
    pub fn send_text(&self, line: &str) {
        self.queue(Output::Line(format!("{line}\n")));
    }

    pub fn reply(&self, id: &Value, result: Value) {
        self.send(&reply_frame(id, result));
    }

    pub fn reply_error(&self, id: &Value, error: &RpcError) {
        self.send(&json!({"jsonrpc": "2.0", "error": error.to_json(), "id": id}));
    }

    /// The frame of a request to the client, which is yet to be sent, and the answer to it.
    pub fn request(&self, method: &str, params: Value) -> (Value, Answer) {
        let id = (self.request_count.fetch_add(1, Ordering::Relaxed) + 1).to_string();
        let frame = json!({"jsonrpc": "2.0", "method": method, "params": params, "id": id});
        let (asker, answer) = Asker::new();
        let mut askers = self.askers.lock().unwrap_or_else(PoisonError::into_inner);
        askers.insert(id, asker);
        (frame, answer)
    }

    /// JSON-RPC has no reply to a response, so one to no request of ours is dropped. Our ids are strings.
    pub fn take_response(&self, id: &Value, result: Value) {
        let mut askers = self.askers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(asker) = id.as_str().and_then(|id| askers.remove(id)) {
            asker.tell(result);
        }
    }

    pub fn write_with(&self, writer: fn(&[u8])) {
        self.queue(Output::Writer(writer));
    }

    /// Waits until all that was sent is written, or until `waiter` is cancelled.
    pub fn flush(&self, waiter: &Waiter) {
        let (asker, written) = Asker::new();
        if self.output.send(Output::Flush(asker)).is_ok() {
            let _ = written.wait(waiter);
        }
    }

    fn queue(&self, output: Output) {
        // Once started, the writing thread lives as long as `self`.
        let _ = self.output.send(output);
    }
}

pub fn reply_frame(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "result": result, "id": id})
}
