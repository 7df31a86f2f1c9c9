//! Reads output line by line and keeps only what decides the outcome.
//!
//! Feed a [`Classifier`] the lines of both streams in any order, then [`Classifier::finish`] it with the
//! way the process ended. Its memory does not grow with the output.

use agy_common::process::Ending;
use serde_json::Value;

use super::turn::{TurnEnd, TurnSteps};
use super::{Classification, CommandLine, Failure, Format, Outcome, notice};

/// The most bytes of a prompt that reach the model, as measured on 1.2.16 and 1.5.13. agy says nothing of the rest.
const PROMPT_LIMIT: usize = 191_986;
/// Commands that agy answers by itself, with no text at all if there is nothing to list.
const LISTINGS: [&str; 4] = ["/agents", "/hooks", "/permissions", "/skills"];

#[derive(Default)]
pub struct Classifier {
    call: CommandLine,
    turn: TurnSteps,
    results: usize,
    may_compact: bool,
    /// A timeout or a refusal that agy mentions, whatever the result claims.
    notice: Option<Failure>,
    /// A notice inside a code block of the answer. It is a quotation if the block is closed.
    fenced_notice: Option<Failure>,
    is_in_fence: bool,
    /// The first turn that failed, by its result.
    failed_turn: Option<Failure>,
    /// Why even a whole answer is not the work that was asked for.
    unfinished_work: Option<Failure>,
    /// These three explain a failing exit code, and mean nothing without one.
    panic: Option<String>,
    old_error: Option<Failure>,
    complaint: Option<String>,
    has_agy_error: bool,
    has_answer: bool,
    /// Stdout has an `error:` line, which is agy's complaint if it exits non-zero, and else the answer.
    has_error_text: bool,
    has_stderr: bool,
}

impl Classifier {
    pub fn new(call: CommandLine) -> Self {
        let prompt = call.prompt.clone();
        let mut classifier = Self {
            call,
            ..Self::default()
        };
        if let Some(prompt) = prompt {
            classifier.prompt(&prompt, prompt.len());
        }
        classifier
    }

    /// A prompt of `length` bytes, of which `start` is enough to know a slash command.
    pub fn prompt(&mut self, start: &str, length: usize) {
        let command = start
            .split_whitespace()
            .next()
            .filter(|_| !self.call.has_slash_commands_off);
        self.may_compact |= command == Some("/compact");
        self.has_answer |= self.call.format == Format::Text
            && command.is_some_and(|name| LISTINGS.contains(&name));
        if length > PROMPT_LIMIT {
            let cause = format!(
                "the prompt has {length} bytes, and agy gives the model only the first {PROMPT_LIMIT}"
            );
            self.unfinished_work
                .get_or_insert(Failure::new(Outcome::PromptCut, cause));
        }
    }

    /// For a turn whose output was judged elsewhere.
    pub(super) fn note_failed_turn(&mut self, failure: Failure) {
        self.failed_turn.get_or_insert(failure);
    }

    pub fn results(&self) -> usize {
        self.results
    }

    /// Whether a turn has begun and has no result yet.
    pub fn is_in_turn(&self) -> bool {
        self.turn.has_begun
    }

    /// It may also be a line of stderr, if a terminal or a wrapper has merged the two.
    pub fn stdout_line(&mut self, line: &str) {
        if self.call.prompt.is_none()
            && !self.has_answer
            && line.starts_with("CLI error: bubbletea: ")
        {
            let failure = Failure::new(
                Outcome::Empty,
                "no prompt was given, and there is no terminal",
            );
            self.failed_turn.get_or_insert(failure);
        } else if self.call.format == Format::Text {
            self.text_line(line);
        } else if let Ok(object @ Value::Object(_)) = serde_json::from_str(line) {
            self.event(&object);
        } else {
            self.stderr_line(line);
        }
    }

    fn text_line(&mut self, line: &str) {
        if line.starts_with("```") {
            self.is_in_fence = !self.is_in_fence;
            self.fenced_notice = None;
        }
        if let Some(failure) = notice::among_answer(line) {
            if self.is_in_fence {
                self.fenced_notice.get_or_insert(failure);
            } else {
                self.take_notice(failure);
            }
        } else if let Some(text) = notice::complaint(line) {
            self.complaint = Some(text.into());
            self.has_error_text = true;
        } else if !line.trim().is_empty() && !notice::is_remark(line) {
            self.has_answer = true;
        }
    }

    fn event(&mut self, object: &Value) {
        match (self.call.format, object["event"].as_str()) {
            (Format::Json, _) => self.result(object),
            (_, Some("result")) => self.result(&object["result"]),
            (_, Some("step_update")) => self.turn.see(&object["step_update"]),
            (_, Some("init")) => {
                self.may_compact |= object["init"]["expanded_commands"][0]["name"] == "compact"
            }
            _ => {}
        }
    }

    fn result(&mut self, result: &Value) {
        self.results += 1;
        match std::mem::take(&mut self.turn).judge(result, &self.call, self.may_compact) {
            TurnEnd::Answered => self.has_answer = true,
            TurnEnd::AnsweredDespite(failure) => {
                self.has_answer = true;
                self.old_error = Some(failure);
            }
            TurnEnd::Failed(failure) => {
                self.failed_turn.get_or_insert(failure);
            }
        }
    }

    pub fn stderr_line(&mut self, line: &str) {
        self.has_stderr |= !line.trim().is_empty();
        self.has_agy_error |= line.starts_with("AGY_ERROR: ");
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.panic.get_or_insert(line.into());
        } else if let Some(text) = notice::complaint(line) {
            self.complaint = Some(text.into());
        } else if let Some(failure) = notice::on_stderr(line) {
            self.take_notice(failure);
        }
    }

    fn take_notice(&mut self, failure: Failure) {
        // A task is also killed at a timeout, which is then the better name for what happened.
        let place = if failure.outcome == Outcome::TaskKilled {
            &mut self.unfinished_work
        } else {
            &mut self.notice
        };
        place.get_or_insert(failure);
    }

    pub fn finish(self, ending: Ending) -> Classification {
        match self.failure(ending) {
            Some(Failure { outcome, cause }) => Classification {
                outcome,
                silent: ending == Ending::Exit(0),
                cause,
            },
            None => Classification {
                outcome: Outcome::Answered,
                silent: false,
                cause: String::new(),
            },
        }
    }

    fn failure(mut self, ending: Ending) -> Option<Failure> {
        const SIGINT: i32 = 2;
        const SIGTERM: i32 = 15;
        const GO_PANIC: i32 = 2;
        let code = match ending {
            Ending::Exit(code) => code,
            Ending::Hung => return Some(Failure::new(Outcome::Hung, ending.to_string())),
            Ending::Signal(SIGINT | SIGTERM) => {
                return Some(Failure::new(Outcome::Interrupted, ending.to_string()));
            }
            Ending::Signal(_) | Ending::Flooded => {
                return Some(Failure::new(Outcome::Crashed, ending.to_string()));
            }
        };
        if let Some(line) = self.panic.take().filter(|_| code == GO_PANIC) {
            return Some(Failure::new(Outcome::Crashed, line));
        }
        if let Some(failure) = self
            .notice
            .take()
            .or(self.fenced_notice.take())
            .or(self.failed_turn.take())
        {
            return Some(failure);
        }
        let cause = self.complaint.take().unwrap_or_else(|| ending.to_string());
        if self.has_agy_error {
            Some(Failure::new(
                notice::outcome_in(&cause).unwrap_or(Outcome::ModelError),
                cause,
            ))
        } else if code == 0 {
            self.lack_of_answer()
                .map(|lack| Failure::new(Outcome::Empty, lack))
                .or(self.unfinished_work)
        } else {
            let otherwise = if self.is_refusal(code) {
                Outcome::RefusedAtStart
            } else {
                Outcome::Crashed
            };
            self.old_error.or(Some(Failure::new(
                notice::outcome_in(&cause).unwrap_or(otherwise),
                cause,
            )))
        }
    }

    /// For a run that exited 0.
    fn lack_of_answer(&self) -> Option<&'static str> {
        let is_text = self.call.format == Format::Text;
        if self.turn.has_begun {
            Some("the stream ends without a result")
        } else if self.has_answer || self.has_error_text || (is_text && self.may_compact) {
            None
        } else if self.call.is_probe {
            (!self.has_stderr).then_some("nothing was printed")
        } else if !self.call.wants_answer() {
            None
        } else if is_text {
            Some("the response is empty")
        } else {
            Some("there is no JSON result")
        }
    }

    /// Whether agy gave up, with a reason, before it had begun. A subcommand may print its progress first.
    fn is_refusal(&self, code: i32) -> bool {
        let has_begun = self.turn.has_begun || (self.has_answer && self.call.wants_answer());
        matches!(code, 1 | 2) && (self.has_stderr || self.has_error_text) && !has_begun
    }
}
