//! The least ACP client with which a test can drive the fake.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::bench::Bench;

pub struct Client {
    pub child: Child,
    output: BufReader<ChildStdout>,
    request_count: u64,
    /// Every frame that has been read.
    pub frames: Vec<Value>,
}

impl Client {
    /// Has sent nothing yet.
    pub fn start(bench: &Bench, flags: &[&str]) -> Self {
        let mut child = bench.start(&[&["acp"], flags].concat());
        Self {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
            request_count: 0,
            frames: Vec::new(),
        }
    }

    pub fn initialized(bench: &Bench, flags: &[&str]) -> Self {
        let mut client = Self::start(bench, flags);
        let capabilities = json!({"elicitation": {"form": {}}});
        client.call(
            "initialize",
            json!({"protocolVersion": 1, "clientCapabilities": capabilities}),
        );
        client
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, mut frame: Value) {
        frame["jsonrpc"] = "2.0".into();
        self.write(format!("{frame}\n").as_bytes());
    }

    /// Returns the request's id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.request_count += 1;
        self.send(json!({"id": self.request_count, "method": method, "params": params}));
        self.request_count
    }

    /// The next frame that is as wanted.
    pub fn next(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            assert!(!line.is_empty(), "the output ends after {:#?}", self.frames);
            let frame: Value = serde_json::from_str(&line).unwrap();
            self.frames.push(frame.clone());
            if wanted(&frame) {
                return frame;
            }
        }
    }

    pub fn reply_to(&mut self, id: u64) -> Value {
        let earlier = self.frames.iter().find(|frame| frame["id"] == id).cloned();
        earlier.unwrap_or_else(|| self.next(|frame| frame["id"] == id))
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.reply_to(id)
    }

    /// In the fake's own folder.
    pub fn new_session(&mut self) -> Value {
        let mut reply = self.call("session/new", json!({"cwd": ".", "mcpServers": []}));
        reply["result"]["sessionId"].take()
    }

    pub fn begin_prompt(&mut self, session: &Value, text: &str) -> u64 {
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        self.request("session/prompt", params)
    }

    pub fn prompt(&mut self, session: &Value, text: &str) -> Value {
        let id = self.begin_prompt(session, text);
        self.reply_to(id)
    }

    pub fn next_update(&mut self, kind: &str) -> Value {
        let mut frame = self.next(|frame| frame["params"]["update"]["sessionUpdate"] == kind);
        frame["params"]["update"].take()
    }

    /// Answers the next request of the fake, and returns it.
    pub fn answer(&mut self, result: Value) -> Value {
        let request = self.next(|frame| frame["id"].is_string());
        self.send(json!({"id": request["id"], "result": result}));
        request
    }

    /// All that the agent of a session has said so far.
    pub fn said(&self, session: &Value) -> String {
        let of_session = self
            .frames
            .iter()
            .filter(|frame| frame["params"]["sessionId"] == *session);
        of_session
            .map(|frame| &frame["params"]["update"])
            .filter(|update| update["sessionUpdate"] == "agent_message_chunk")
            .filter_map(|update| update["content"]["text"].as_str())
            .collect()
    }

    /// Closes the input, and gives the exit code and standard error.
    pub fn finish(mut self) -> (Option<i32>, String) {
        drop(self.child.stdin.take());
        std::io::copy(&mut self.output, &mut std::io::sink()).unwrap();
        let ran = crate::bench::finish(self.child);
        (ran.exit, ran.stderr)
    }
}

pub fn choice(option: &str) -> Value {
    json!({"outcome": {"outcome": "selected", "optionId": option}})
}
