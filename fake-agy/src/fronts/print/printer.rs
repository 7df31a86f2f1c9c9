//! Standard output and standard error, in the three formats.

use super::events::{Envelope, Event, StepUpdate};
use super::report::TurnReport;
use crate::args::Format;
use crate::conversation::Step;
use crate::go::json;
use crate::output::{note, print};
use crate::release::{Behaviour, Release};

#[derive(Debug, Clone, Copy)]
pub struct Printer {
    format: Format,
    release: Release,
    /// Writes to standard output.
    pub write: fn(&[u8]),
}

impl Printer {
    pub fn new(format: Format, release: Release) -> Self {
        Self {
            format,
            release,
            write: print,
        }
    }

    /// Prints an event, if the format has events.
    pub fn event(&self, event: &Event) {
        if self.format == Format::StreamJson {
            (self.write)(json::line(event).as_bytes());
        }
    }

    pub fn step(&self, conversation_id: &str, step: &Step, new_text: &str) {
        let update = StepUpdate::of(conversation_id, step, new_text);
        let cut = if self.release.has(Behaviour::DamagedDeltas) {
            inside_a_character(new_text)
        } else {
            None
        };
        let Some(cut) = cut else {
            return self.event(&Event::StepUpdate {
                step_update: &update,
            });
        };
        // These releases cut deltas by bytes, and then mend each half on its own.
        let head = String::from_utf8_lossy(&new_text.as_bytes()[..cut]);
        let tail = String::from_utf8_lossy(&new_text.as_bytes()[cut..]);
        let first = StepUpdate {
            state: "ACTIVE",
            text_delta: &head,
            duration_seconds: None,
            usage: None,
            ..update.clone()
        };
        self.event(&Event::StepUpdate {
            step_update: &first,
        });
        self.event(&Event::StepUpdate {
            step_update: &StepUpdate {
                text_delta: &tail,
                ..update
            },
        });
    }

    pub fn result(&self, result: &Envelope) {
        if let Some(command) = &result.command {
            self.event(&Event::CommandResult { command });
        }
        match self.format {
            Format::Text => (self.write)(result.response.as_bytes()),
            Format::Json => (self.write)(json::line(result).as_bytes()),
            Format::StreamJson => self.event(&Event::Result { result }),
        }
    }

    /// Prints the end of a turn or of a refused start, and returns its exit code.
    pub fn conclude(&self, mut result: Envelope, report: TurnReport) -> u8 {
        report.notices.iter().for_each(|line| note(line));
        result.status = report.status;
        result.error = report.error;
        result.finished_reason = report
            .reason
            .filter(|_| self.release.has(Behaviour::FinishedReason));
        self.result(&result);
        match report.complaint {
            Some(text) if self.release.has(Behaviour::ErrorMarker) => {
                note(&format!("error: {text}"))
            }
            Some(text) if self.format == Format::Text => {
                note(&format!("Error: {}", text.trim_start_matches("Error: ")))
            }
            _ => {}
        }
        if let Some(agy_error) = report.agy_error {
            note(&format!("AGY_ERROR: {}", json::to_string(&agy_error)));
        }
        report.exit
    }
}

/// An offset just after the first byte of a longer character, in the second half of the text if it has one there.
fn inside_a_character(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let lead_from = |start| (start..bytes.len()).find(|&offset| bytes[offset] >= 0xc0);
    let lead = lead_from(bytes.len() / 2).or(lead_from(0))?;
    Some(lead + 1)
}
