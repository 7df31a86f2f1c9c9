//! What a wrapper says of its own run.

use std::fmt;

use serde_json::Value;

use crate::observe::Ending;

#[derive(Debug, PartialEq)]
pub struct Claim {
    pub is_success: bool,
    pub text: Text,
    /// The wrapper's own words for a failure.
    pub error: String,
    /// `None` if it printed a verdict.
    ending: Option<Ending>,
}

/// Where the answer is to be found.
#[derive(Debug, PartialEq)]
pub enum Text {
    /// The verdict's `text`.
    Stated(String),
    /// Somewhere in standard output, if the wrapper prints answers at all.
    Printed(String),
    /// The verdict has no `text`.
    Withheld,
}

impl Claim {
    /// From the last JSON object on `stdout` with a boolean `ok`, or else from the exit code.
    pub fn read(ending: Ending, stdout: &str, stderr: &str) -> Self {
        let stdout = stdout.trim_start_matches('\u{feff}');
        if let Some(verdict) = documents(stdout).rfind(|document| document["ok"].is_boolean()) {
            return Self {
                is_success: verdict["ok"] == true,
                text: verdict["text"].as_str().map_or(Text::Withheld, |text| Text::Stated(text.into())),
                error: verdict["error"].as_str().unwrap_or_default().into(),
                ending: None,
            };
        }
        // A wrapper may pass agy's JSON on, in which the answer is escaped.
        let mut printed = stdout.to_owned();
        documents(stdout).for_each(|document| append_strings(&document, &mut printed));
        Self {
            is_success: ending == Ending::Exit(0),
            text: Text::Printed(printed),
            error: stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().into(),
            ending: Some(ending),
        }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "reported {} (", if self.is_success { "success" } else { "failure" })?;
        match self.ending {
            Some(ending) => write!(formatter, "{ending}")?,
            None => write!(formatter, "\"ok\":{}", self.is_success)?,
        }
        if !self.is_success && !self.error.is_empty() {
            write!(formatter, ": {}", super::in_brief(&self.error))?;
        }
        write!(formatter, ")")
    }
}

/// The lines that are JSON, and last the whole text if it is.
fn documents(text: &str) -> impl DoubleEndedIterator<Item = Value> {
    let whole = Some(text).filter(|text| text.trim().contains('\n'));
    let candidates = text.lines().chain(whole).filter(|line| line.trim_start().starts_with(['{', '[', '"']));
    candidates.filter_map(|line| serde_json::from_str(line).ok())
}

fn append_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend(["\n", string]),
        Value::Array(items) => items.iter().for_each(|item| append_strings(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| append_strings(field, text)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(0, "starting\n{\"ok\":false,\"error\":\"no\"}\nbye\n", false)]
    #[case(3, "{\"ok\":false}\r\n{\"ok\":true}\r\n", true)]
    #[case(0, "\u{feff}{\n  \"ok\": false\n}\n", false)]
    #[case(0, "{\"ok\":\"no\"}", true)]
    #[case(1, "{\"status\":\"SUCCESS\"}", false)]
    fn the_last_verdict_wins_over_the_exit_code(#[case] exit: i32, #[case] stdout: &str, #[case] is_success: bool) {
        assert_eq!(Claim::read(Ending::Exit(exit), stdout, "").is_success, is_success);
    }

    #[test]
    fn an_answer_is_found_through_json_escapes() {
        let claim = Claim::read(Ending::Exit(0), r#"{"result":{"response":"\uc0ac\n\uacfc"}}"#, "");
        assert!(matches!(claim.text, Text::Printed(text) if text.contains("사\n과")));
    }
}
