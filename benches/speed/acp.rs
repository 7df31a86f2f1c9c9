//! `agy acp`: how soon it answers `initialize`, and what many sessions in one process cost.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::fixture::{Fixture, python};
use crate::measure::{heading, medians, ratio, row, shown};

struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        // The peer does not read it, and may be gone.
        let _ = self
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\n").as_bytes());
        for line in (&mut self.output).lines() {
            let mut frame: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if frame["id"] == 1 {
                assert!(frame["result"].is_object(), "{frame}");
                return frame["result"].take();
            }
        }
        panic!("there is no reply to {method}")
    }

    fn finish(mut self) {
        assert!(self.child.wait().unwrap().success());
    }
}

pub fn print(fixture: &Fixture) {
    heading(&["What", "agy-conform", "Peer", "Ratio"]);
    fixture.bench.write(
        "line.py",
        r#"print('{"jsonrpc":"2.0","result":{},"id":1}')"#,
    );
    let mut peer = fixture.program(python(), &["line.py"]);
    let mut fake = fixture.program(&fixture.agy, &["acp"]);
    let [ours, peer] = medians(
        300,
        [&mut || until_initialized(&mut fake), &mut || {
            until_initialized(&mut peer)
        }],
    );
    row(&[
        "The fake: from its start to the reply to `initialize`",
        &shown(ours),
        &format!("{}: Python printing one line", shown(peer)),
        &format!("{} faster", ratio(peer, ours)),
    ]);
    let [few, many] = medians(
        9,
        [&mut || sessions(fixture, 10), &mut || {
            sessions(fixture, 100)
        }],
    );
    row(&[
        "The fake: 100 ACP sessions open in one process, with a turn each",
        &shown(many),
        &format!("{}: 10 sessions", shown(few)),
        &format!("{} their time", ratio(many, few)),
    ]);
}

fn until_initialized(command: &mut Command) -> Duration {
    let started = Instant::now();
    let mut client = Client::start(command);
    client.call("initialize", json!({"protocolVersion": 1}));
    let elapsed = started.elapsed();
    client.finish();
    elapsed
}

/// From the start to the exit.
fn sessions(fixture: &Fixture, count: usize) -> Duration {
    let started = Instant::now();
    let mut client = Client::start(&mut fixture.program(&fixture.agy, &["acp"]));
    client.call("initialize", json!({"protocolVersion": 1}));
    for _ in 0..count {
        let session = client.call(
            "session/new",
            json!({"cwd": fixture.bench.root(), "mcpServers": []}),
        );
        let prompt = json!([{"type": "text", "text": "Reply with exactly the word: ok"}]);
        client.call(
            "session/prompt",
            json!({"sessionId": session["sessionId"], "prompt": prompt}),
        );
    }
    client.finish();
    started.elapsed()
}
