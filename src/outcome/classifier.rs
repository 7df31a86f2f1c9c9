//! Reads output line by line and keeps only what decides the outcome.

use serde_json::Value;

use super::{Outcome, Verdict, noticed_action};
use crate::observe::{Call, Ending, Format};

type Failure = (Outcome, String);

#[derive(Default)]
pub struct Classifier {
    call: Call,
    /// The first turn that failed, by its result.
    failed_turn: Option<Failure>,
    /// A failure that agy mentions on stderr, whatever the result claims.
    notice: Option<Failure>,
    /// The last `error:` line.
    complaint: Option<String>,
    has_agy_error: bool,
    has_answer: bool,
    has_stderr: bool,
    /// A turn has begun and has no result yet.
    in_turn: bool,
}

impl Classifier {
    pub fn new(call: Call) -> Self {
        Self { call, ..Self::default() }
    }

    /// A line of a terminal, where stderr arrives on the same stream.
    pub fn terminal_line(&mut self, line: &str) {
        if !self.read_notice(line) {
            self.stdout_line(line);
        }
    }

    pub fn stdout_line(&mut self, line: &str) {
        if !self.has_answer && line.starts_with("CLI error: bubbletea") {
            self.failed_turn.get_or_insert((Outcome::Empty, "no prompt was given, and there is no terminal".into()));
        } else if self.call.format == Format::Text {
            self.has_answer |= !line.trim().is_empty();
        } else if let Ok(object @ Value::Object(_)) = serde_json::from_str(line) {
            match (self.call.format, object["event"].as_str()) {
                (Format::Json, _) => self.read_result(&object),
                (_, Some("result")) => self.read_result(&object["result"]),
                (_, Some("step_update")) => self.in_turn = true,
                _ => {}
            }
        }
    }

    pub fn stderr_line(&mut self, line: &str) {
        self.has_stderr |= !line.trim().is_empty();
        self.has_agy_error |= line.starts_with("AGY_ERROR: ");
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.notice = Some((Outcome::Crashed, line.into()));
        } else if let Some(text) = line.strip_prefix("error: ").or(line.strip_prefix("Error: ")) {
            self.complaint = Some(text.into());
        }
        self.read_notice(line);
    }

    fn read_notice(&mut self, line: &str) -> bool {
        let notice = if let Some(text) = line.strip_prefix("[agy] print timeout") {
            (Outcome::TimedOut, format!("print timeout{text}"))
        } else if let Some(action) = line.strip_prefix("jetski: ").and_then(noticed_action) {
            denied(action)
        } else {
            return false;
        };
        self.notice.get_or_insert(notice);
        true
    }

    fn read_result(&mut self, result: &Value) {
        self.in_turn = false;
        match self.failure_of(result) {
            Some(failure) => drop(self.failed_turn.get_or_insert(failure)),
            None => self.has_answer = true,
        }
    }

    fn failure_of(&self, result: &Value) -> Option<Failure> {
        let text = |field: &str| result[field].as_str().unwrap_or_default();
        let (status, error) = (text("status"), text("error").lines().next().unwrap_or_default());
        let empty = |cause: &str| Some((Outcome::Empty, cause.into()));
        if text("finished_reason") == "print_timeout" {
            Some((Outcome::TimedOut, "the print timeout expired before the turn ended".into()))
        } else if text("finished_reason") == "interrupted" || status == "INTERRUPTED" {
            Some((Outcome::Interrupted, "interrupted".into()))
        } else if let Some(action) = result["denied_actions"][0]["action"].as_str() {
            Some(denied(action))
        } else if status == "CANCELED" {
            Some((Outcome::Denied, "the turn was cancelled, as after a refused tool".into()))
        } else if status.is_empty() {
            empty("the result has no status")
        } else if status != "SUCCESS" {
            let began = result["num_turns"] != 0 && !error.contains("stream input") && !error.starts_with('/');
            let otherwise = if began { Outcome::ModelError } else { Outcome::RefusedAtStart };
            Some((outcome_in(error).unwrap_or(otherwise), format!("status {status}: {error}")))
        } else if result.get("command").is_some() {
            None
        } else if self.call.has_schema {
            result["structured_output"].is_null().then(|| empty("the result has no structured_output")).flatten()
        } else {
            text("response").trim().is_empty().then(|| empty("the response is empty")).flatten()
        }
    }

    pub fn finish(self, ending: Ending) -> Verdict {
        let (outcome, cause) = self.failure(ending).unwrap_or((Outcome::Answered, String::new()));
        Verdict { outcome, silent: ending == Ending::Exit(0) && outcome != Outcome::Answered, cause }
    }

    fn failure(self, ending: Ending) -> Option<Failure> {
        const SIGINT: i32 = 2;
        const SIGTERM: i32 = 15;
        let code = match ending {
            Ending::Exit(code) => code,
            Ending::Hung => return Some((Outcome::Hung, ending.to_string())),
            Ending::Signal(SIGINT | SIGTERM) => return Some((Outcome::Interrupted, ending.to_string())),
            Ending::Signal(_) | Ending::Flooded => return Some((Outcome::Crashed, ending.to_string())),
        };
        if let Some(failure) = self.notice.or(self.failed_turn) {
            return Some(failure);
        }
        let cause = self.complaint.unwrap_or_else(|| ending.to_string());
        match code {
            _ if self.has_agy_error => Some((outcome_in(&cause).unwrap_or(Outcome::ModelError), cause)),
            0 if self.in_turn => Some((Outcome::Empty, "the stream ends without a result".into())),
            0 if self.has_answer || !self.call.wants_answer() => None,
            0 if self.call.format == Format::Text => Some((Outcome::Empty, "the response is empty".into())),
            0 => Some((Outcome::Empty, "there is no JSON result".into())),
            _ => {
                let is_refusal = matches!(code, 1 | 2) && self.has_stderr && !self.has_answer && !self.in_turn;
                let otherwise = if is_refusal { Outcome::RefusedAtStart } else { Outcome::Crashed };
                Some((outcome_in(&cause).unwrap_or(otherwise), cause))
            }
        }
    }
}

fn denied(action: &str) -> Failure {
    (Outcome::Denied, format!("a tool was refused for lack of the \"{action}\" permission"))
}

/// The outcome that an error text gives away; older releases and the text format have nothing better.
fn outcome_in(error: &str) -> Option<Outcome> {
    const MODEL_ERRORS: [&str; 4] = ["agent executor error", "quota reached", " (code ", "API error"];
    if error.starts_with("timeout waiting for response") || error.starts_with("print timeout") {
        Some(Outcome::TimedOut)
    } else if matches!(error, "interrupted" | "context canceled") {
        Some(Outcome::Interrupted)
    } else if error.contains("permission check failed") {
        Some(Outcome::Denied)
    } else {
        MODEL_ERRORS.iter().any(|words| error.contains(words)).then_some(Outcome::ModelError)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::classify;
    use super::Outcome::*;
    use super::*;

    const JSON: &str = "-p hi --output-format json";
    const STREAM: &str = "-p hi --output-format stream-json";
    const NOTICE: &str = r#"jetski: a tool required the "mcp" permission that headless mode cannot prompt for"#;
    const BLUE: &str = r#"{"status":"SUCCESS","response":"Blue\n"}"#;

    #[rstest]
    #[case::text("-p hi", 0, "Blue\n", "", Answered)]
    #[case::text_that_looks_like_a_result("-p hi", 0, r#"{"status":"ERROR"}"#, "", Answered)]
    #[case::quoted_notice("-p hi", 0, "It said:\n[agy] print timeout after 1s\n", "", Answered)]
    #[case::notice_on_a_terminal("-p hi", 0, "Half\r\n[agy] print timeout after 1s\r\n", "", TimedOut)]
    #[case::blank_text("-p hi", 0, " \n", "", Empty)]
    #[case::help("--help", 0, "", "Usage of agy:", Answered)]
    #[case::json(JSON, 0, BLUE, "", Answered)]
    #[case::partial(JSON, 0, BLUE, "[agy] print timeout after 1s", TimedOut)]
    #[case::old_timeout("-p hi", 1, "", "Error: timeout waiting for response", TimedOut)]
    #[case::notice("-p hi", 0, "", NOTICE, Denied)]
    #[case::listed(JSON, 0, r#"{"status":"SUCCESS","response":"a","denied_actions":[{"action":"x"}]}"#, "", Denied)]
    #[case::cancelled(JSON, 0, r#"{"status":"CANCELED"}"#, "", Denied)]
    #[case::error_with_exit_0(JSON, 0, r#"{"status":"ERROR","response":"a","num_turns":1}"#, "", ModelError)]
    #[case::bad_model(JSON, 1, r#"{"status":"ERROR","error":"invalid model","num_turns":0}"#, "", RefusedAtStart)]
    #[case::bad_flag("-x", 2, "", "flags provided but not defined: -x", RefusedAtStart)]
    #[case::signal(JSON, 1, r#"{"status":"ERROR","error":"interrupted","num_turns":1}"#, "", Interrupted)]
    #[case::no_object("--json-schema s --output-format json", 0, BLUE, "", Empty)]
    #[case::garbage(JSON, 0, "<html>", "", Empty)]
    #[case::cut_stream(STREAM, 0, r#"{"event":"step_update"}"#, "", Empty)]
    #[case::no_terminal("", 0, "CLI error: bubbletea: error opening TTY", "", Empty)]
    #[case::answer_then_failure(JSON, 7, BLUE, "", Crashed)]
    #[case::panic("-p hi", 2, "", "panic: nil map", Crashed)]
    fn classifies(
        #[case] line: &str,
        #[case] code: i32,
        #[case] out: &str,
        #[case] err: &str,
        #[case] expected: Outcome,
    ) {
        let verdict = classify(Call::from_args(&line.split(' ').collect::<Vec<_>>()), Ending::Exit(code), out, err);
        assert_eq!((verdict.outcome, verdict.silent), (expected, code == 0 && expected != Answered));
    }
}
