//! Standard output and standard error, in the three formats.

mod verdict;

use std::io::{self, Write};
use std::time::Duration;

pub use verdict::{Circumstances, Verdict};

use crate::args::Format;
use crate::event::{Envelope, Event, State, Step};
use crate::go::json;
use crate::release::{Behaviour, Release};

/// A write is cut this many times at most, with this pause, which lets a reader see each piece alone.
const CUTS: usize = 6;
const CUT_PAUSE: Duration = Duration::from_millis(15);

/// Writes a line to standard error. A closed stream is the caller's business.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn print(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(bytes).and_then(|()| stdout.flush());
}

#[derive(Debug, Clone, Copy)]
pub struct Printer {
    pub format: Format,
    pub release: Release,
    /// Cut writes inside characters.
    pub splits_utf8: bool,
}

impl Printer {
    pub fn new(format: Format, release: Release) -> Self {
        Self { format, release, splits_utf8: false }
    }

    pub fn write(&self, mut bytes: &[u8]) {
        for _ in 0..if self.splits_utf8 { CUTS } else { 0 } {
            let Some(lead) = bytes.iter().position(|&byte| byte >= 0xc0) else { break };
            print(&bytes[..=lead]);
            bytes = &bytes[lead + 1..];
            std::thread::sleep(CUT_PAUSE);
        }
        print(bytes);
    }

    /// Prints an event, if the format has events.
    pub fn event(&self, event: &Event) {
        if self.format == Format::StreamJson {
            self.write(json::line(event).as_bytes());
        }
    }

    pub fn step(&self, step: &Step) {
        let text = step.text_delta.as_bytes();
        let lead = |from| (from..text.len()).find(|&at| text[at] >= 0xc0);
        let cut = self.release.has(Behaviour::DamagedDeltas).then(|| lead(text.len() / 2).or(lead(0))).flatten();
        let Some(lead) = cut else { return self.event(&Event::StepUpdate { step_update: step }) };
        // These releases cut deltas by bytes, and then mend each half on its own.
        let [head, tail] = [&text[..=lead], &text[lead + 1..]].map(|half| String::from_utf8_lossy(half).into_owned());
        let first =
            Step { state: State::Active, text_delta: head, duration_seconds: None, usage: None, ..step.clone() };
        self.event(&Event::StepUpdate { step_update: &first });
        self.event(&Event::StepUpdate { step_update: &Step { text_delta: tail, ..step.clone() } });
    }

    pub fn result(&self, result: &Envelope) {
        if let Some(command) = &result.command {
            self.event(&Event::CommandResult { command });
        }
        match self.format {
            Format::Text => self.write(result.response.as_bytes()),
            Format::Json => self.write(json::line(result).as_bytes()),
            Format::StreamJson => self.event(&Event::Result { result }),
        }
    }

    /// Prints the end of a turn or of a refused start, and returns its exit code.
    pub fn conclude(&self, mut result: Envelope, verdict: Verdict) -> u8 {
        verdict.notices.iter().for_each(|line| note(line));
        result.status = verdict.status;
        result.error = verdict.error;
        result.finished_reason = verdict.reason.filter(|_| self.release.has(Behaviour::FinishedReason));
        self.result(&result);
        match verdict.complaint {
            Some(text) if self.release.has(Behaviour::ErrorMarker) => note(&format!("error: {text}")),
            Some(text) if self.format == Format::Text => {
                note(&format!("Error: {}", text.trim_start_matches("Error: ")))
            }
            _ => {}
        }
        if let Some(report) = verdict.report {
            note(&format!("AGY_ERROR: {}", json::to_string(&report)));
        }
        verdict.exit
    }
}
