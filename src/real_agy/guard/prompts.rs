//! Passes standard input on to agy where it holds the prompts, and tells the monitor of each.
//!
//! Anywhere else agy inherits our stdin, since reading ahead would take input from whoever reads next.

use std::io::{self, BufRead, Write};
use std::process::ChildStdin;
use std::thread;

use serde_json::Value;

use super::monitor::Monitor;
use super::system;
use crate::suite::outcome::CommandLine;

/// The most that is held of one prompt. It is far over the length at which agy cuts one.
const MOST_HELD: usize = 4 << 20;

/// Whether agy will read all of stdin as prompts. `takes_agys_flags` is false for a script of unknown habits.
pub fn come_from_stdin(call: &CommandLine, takes_agys_flags: bool) -> bool {
    let has_no_other_prompt = takes_agys_flags && call.prompt.is_none() && !call.has_bare_word;
    call.wants_answer()
        && (call.has_stream_input || has_no_other_prompt)
        && system::stdin_is_pipe_or_file()
}

/// Copies in the background, until either end closes.
pub fn relay(mut agy: ChildStdin, is_stream: bool, monitor: Monitor) {
    thread::spawn(move || {
        let mut prompt = PromptSoFar::default();
        // An error means that agy has closed its end, which its output will explain.
        let _ = copy(&mut agy, |piece| {
            prompt.extend(piece);
            if is_stream && piece.ends_with(b"\n") {
                std::mem::take(&mut prompt).report_event(&monitor);
            }
        });
        if is_stream {
            prompt.report_event(&monitor);
        } else {
            monitor.prompt(&String::from_utf8_lossy(&prompt.start), prompt.length);
        }
        monitor.input_closed();
    });
}

/// `on_piece` sees each line, or part of one, before agy does.
fn copy(agy: &mut ChildStdin, mut on_piece: impl FnMut(&[u8])) -> io::Result<()> {
    let mut stdin = io::BufReader::with_capacity(64 << 10, io::stdin());
    loop {
        let chunk = stdin.fill_buf()?;
        if chunk.is_empty() {
            return Ok(());
        }
        chunk
            .split_inclusive(|byte| *byte == b'\n')
            .for_each(&mut on_piece);
        agy.write_all(chunk)?;
        let length = chunk.len();
        stdin.consume(length);
    }
}

#[derive(Default)]
struct PromptSoFar {
    start: Vec<u8>,
    length: usize,
}

impl PromptSoFar {
    fn extend(&mut self, piece: &[u8]) {
        self.length += piece.len();
        if self.start.len() < MOST_HELD {
            self.start.extend(piece);
        }
    }

    /// For a line of stream input, where the prompt is the text of a `user` event.
    fn report_event(self, monitor: &Monitor) {
        if self.length > self.start.len() {
            return monitor.prompt("", self.length);
        }
        if let Some(text) = prompt_of_event(&self.start) {
            monitor.prompt(&text, text.len());
        }
    }
}

/// The prompt in a line of stream input, if that is a `user` event.
pub fn prompt_of_event(line: &[u8]) -> Option<String> {
    let event: Value = serde_json::from_slice(line).ok()?;
    let content = &event["message"]["content"];
    let blocks = content
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|block| block["text"].as_str());
    (event["event"] == "user").then(|| content.as_str().into_iter().chain(blocks).collect())
}
