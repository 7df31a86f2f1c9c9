//! What a wrapper says of its own run: success or failure, and with what text.

use std::collections::BTreeMap;
use std::fmt;

use agy_common::process::Ending;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Claim {
    pub is_success: bool,
    /// The wrapper's own words for a failure. They may hold secrets.
    pub error: String,
    /// `None` if it printed a report line.
    ending: Option<Ending>,
    text: ClaimedText,
}

/// Where the answer is to be found.
#[derive(Debug, Default, PartialEq)]
struct ClaimedText {
    /// The report's `text`, or else the output that is not JSON.
    plain: String,
    /// The JSON in the output. A wrapper may pass agy's on, in which the answer is escaped, and may be there both as
    /// deltas and as a result.
    documents: Vec<Value>,
}

/// What became of an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    Doubled,
    /// With this many U+FFFD.
    Garbled(usize),
    /// The longest text that the wrapper gave has this many characters.
    Missing(usize),
}

impl Claim {
    /// From the report line, which is the last JSON object on `stdout` with a boolean `ok`, or else from the exit code.
    pub fn read(ending: Ending, stdout: &str, stderr: &str) -> Self {
        let output = ClaimedText::parse(stdout.trim_start_matches('\u{feff}'));
        let Some(report) = output
            .documents
            .iter()
            .rfind(|document| document["ok"].is_boolean())
        else {
            return Self {
                is_success: ending == Ending::Exit(0),
                error: stderr
                    .lines()
                    .rfind(|line| !line.trim().is_empty())
                    .unwrap_or_default()
                    .into(),
                ending: Some(ending),
                text: output,
            };
        };
        let is_success = report["ok"] == true;
        let error = report["error"].as_str().unwrap_or_default().into();
        let text = match report.get("text") {
            Some(text) => ClaimedText {
                plain: text.as_str().unwrap_or_default().into(),
                documents: Vec::new(),
            },
            None => output,
        };
        Self {
            is_success,
            error,
            ending: None,
            text,
        }
    }

    pub fn has_report_line(&self) -> bool {
        self.ending.is_none()
    }

    pub fn delivery_of(&self, answer: &str) -> Delivery {
        // A terminal, and Windows, change the line ends.
        let count = |text: &str| text.replace('\r', "").matches(answer).count();
        let mut is_doubled = count(&self.text.plain) > 1;
        // The strings of each field, joined: deltas add up to the answer.
        let mut fields = BTreeMap::<&str, String>::new();
        let mut holders: Vec<&Value> = Vec::new();
        for document in &self.text.documents {
            let mut most = 0;
            for (name, text) in strings("", document) {
                most = most.max(count(text));
                fields.entry(name).or_default().push_str(text);
            }
            if most > 0 {
                is_doubled |= most > 1 || holders.contains(&document);
                holders.push(document);
            }
        }

        let texts: Vec<&String> = fields.values().chain([&self.text.plain]).collect();
        let garbled = texts
            .iter()
            .map(|text| text.matches(char::REPLACEMENT_CHARACTER).count())
            .max()
            .unwrap_or(0);
        if is_doubled {
            Delivery::Doubled
        } else if texts.iter().any(|text| count(text) > 0) {
            Delivery::Whole
        } else if garbled > 0 {
            Delivery::Garbled(garbled)
        } else {
            Delivery::Missing(
                texts
                    .iter()
                    .map(|text| text.trim().chars().count())
                    .max()
                    .unwrap_or(0),
            )
        }
    }
}

/// Holds none of the wrapper's own words.
impl fmt::Display for Claim {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = if self.is_success {
            "success"
        } else {
            "failure"
        };
        match self.ending {
            Some(ending) => write!(formatter, "reported {word} ({ending})"),
            None => write!(formatter, "reported {word} (\"ok\":{})", self.is_success),
        }
    }
}

impl ClaimedText {
    fn parse(output: &str) -> Self {
        let mut text = Self::default();
        let mut rest = output;
        while let Some(line) = rest.split_inclusive('\n').next() {
            if let Some((document, after)) = leading_document(rest) {
                text.documents.push(document);
                rest = after;
            } else {
                text.plain.push_str(line);
                rest = &rest[line.len()..];
            }
        }
        text
    }
}

/// The JSON that takes up the first line or lines of `text`, and the lines after it.
fn leading_document(text: &str) -> Option<(Value, &str)> {
    if !text
        .trim_start_matches([' ', '\t'])
        .starts_with(['{', '[', '"'])
    {
        return None;
    }
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    let document = documents.next()?.ok()?;
    let after = &text[documents.byte_offset()..];
    let (rest_of_line, later_lines) = after.split_once('\n').unwrap_or((after, ""));
    rest_of_line
        .trim()
        .is_empty()
        .then_some((document, later_lines))
}

/// Each string in `value`, with the name of its field.
fn strings<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a str)> {
    match value {
        Value::String(text) => vec![(name, text)],
        Value::Array(items) => items.iter().flat_map(|item| strings(name, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| strings(name, field))
            .collect(),
        _ => Vec::new(),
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
    fn the_last_report_wins_over_the_exit_code(
        #[case] exit: i32,
        #[case] stdout: &str,
        #[case] is_success: bool,
    ) {
        assert_eq!(
            Claim::read(Ending::Exit(exit), stdout, "").is_success,
            is_success
        );
    }

    #[rstest]
    #[case::decorated("Answer:\r\n사\r\n과\r\n(1 call)", Delivery::Whole)]
    #[case::escaped(r#"{"result":{"response":"\uc0ac\n\uacfc"}}"#, Delivery::Whole)]
    #[case::indented_after_a_log(
        "[info] start\n{\n \"response\": \"사\\n과\"\n}\n",
        Delivery::Whole
    )]
    #[case::in_deltas("{\"delta\":\"사\\n\"}\n{\"delta\":\"과\"}", Delivery::Whole)]
    #[case::as_delta_and_result(
        "{\"type\":1,\"text\":\"사\\n과\"}\n{\"type\":2,\"text\":\"사\\n과\"}",
        Delivery::Whole
    )]
    #[case::beside_a_report("사\n과\n{\"ok\":true}", Delivery::Whole)]
    #[case::printed_twice("사\n과\n사\n과\n", Delivery::Doubled)]
    #[case::twice_in_a_field(r#"{"response":"사\n과사\n과"}"#, Delivery::Doubled)]
    #[case::the_same_json_twice(
        "{\"response\":\"사\\n과\"}\n{\"response\":\"사\\n과\"}",
        Delivery::Doubled
    )]
    #[case::garbled("사\n\u{fffd}\u{fffd}", Delivery::Garbled(2))]
    #[case::nothing("", Delivery::Missing(0))]
    #[case::null("null\n", Delivery::Missing(4))]
    #[case::a_report_without_text(r#"{"ok":true}"#, Delivery::Missing(0))]
    #[case::a_report_of_null("사\n과\n{\"ok\":true,\"text\":null}", Delivery::Missing(0))]
    fn what_became_of_the_answer(#[case] stdout: &str, #[case] delivery: Delivery) {
        assert_eq!(
            Claim::read(Ending::Exit(0), stdout, "").delivery_of("사\n과"),
            delivery
        );
    }
}
