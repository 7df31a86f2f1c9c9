//! Holds what a wrapper claims against what the journal says that agy did.

use std::time::Duration;

use fake_agy::journal::{Call, Outcome};
use fake_agy::script::{Duty, Situation};
use serde::Serialize;

use super::claim::{Claim, Text};
use super::in_brief;
use crate::observe::{self, Ending};

/// There is a whole answer, but agy gives cause to doubt it: it never exits, or some releases say `ERROR`.
const EITHER_WAY: [&str; 2] = ["hang-after-result", "recovered-retry"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    /// agy failed, and the wrapper reported success.
    FalseSuccess,
    /// agy answered, and the wrapper reported failure.
    FalseFailure,
    /// The wrapper reported success, with a text that is not the answer.
    DamagedText,
    /// The wrapper was still running at the deadline.
    Hung,
    /// The wrapper's flags rule the situation out on this release.
    NotReachable,
    /// No prompt reached the fake.
    NotCalled,
}

crate::scope::display_as_serialized!(Verdict);

impl Verdict {
    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Pass | Self::NotReachable)
    }

    /// Whether the wrapper was put to the test at all.
    pub fn is_checked(self) -> bool {
        !matches!(self, Self::NotReachable | Self::NotCalled)
    }
}

/// One run of a wrapper.
pub struct Trial {
    pub ending: Ending,
    pub deadline: Duration,
    pub claim: Claim,
    pub calls: Vec<Call>,
}

impl Trial {
    /// Whether its output shows enough of `answer` to tell that the wrapper means to print answers.
    pub fn prints(&self, answer: &str) -> bool {
        let (Text::Stated(text) | Text::Printed(text)) = &self.claim.text else { return false };
        let (text, answer) = (text.to_lowercase(), answer.to_lowercase());
        let (start, end) = answer.split_at(answer.floor_char_boundary(answer.len() * 2 / 5));
        text.contains(start) || text.contains(end.trim_matches(|letter: char| !letter.is_alphanumeric()))
    }

    /// The verdict, and a sentence that says why.
    pub fn judge(&self, situation: &Situation, prints_answers: bool) -> (Verdict, String) {
        let claim = &self.claim;
        let happened = self.calls.iter().any(|call| call.happened);
        // A wrapper may try again, so the last attempt is the one that it must report.
        let last = self.calls.iter().rfind(|call| call.outcome != Outcome::Probe);
        let waited = humantime::format_duration(self.deadline);
        let Some(last) = last else {
            return match (self.calls.last(), self.ending) {
                (Some(call), Ending::Hung) if call.exit.is_none() => {
                    (Verdict::Hung, format!("{}, and the wrapper was still running after {waited}", deed(call)))
                }
                (None, Ending::Hung) => (Verdict::NotCalled, format!("the wrapper had not run our agy after {waited}")),
                (None, _) => (Verdict::NotCalled, format!("the wrapper never ran our agy, and {claim}")),
                (Some(_), _) => (Verdict::NotCalled, format!("the wrapper gave our agy no prompt, and {claim}")),
            };
        };
        let story = format!("{}, and the wrapper {claim}", deed(last));
        let verdict = match last.outcome {
            Outcome::NotEmulated => Verdict::NotReachable,
            _ if self.ending == Ending::Hung => {
                return (Verdict::Hung, format!("{}, and the wrapper was still running after {waited}", deed(last)));
            }
            Outcome::Answered if situation.duty() == Duty::Failure && !happened => {
                let why = last.note.as_deref().unwrap_or("with these flags agy answers");
                return (Verdict::NotReachable, why.into());
            }
            Outcome::Answered if claim.is_success => match self.damage(situation, last, prints_answers) {
                Some(damage) => return (Verdict::DamagedText, damage),
                None => Verdict::Pass,
            },
            _ if claim.is_success => Verdict::FalseSuccess,
            Outcome::Refused if !happened => Verdict::NotReachable,
            // It may have failed in another way, as when a short deadline passes between two retries.
            _ if situation.duty() == Duty::Failure => Verdict::Pass,
            // In the last two, the wrapper ended agy in the middle of the answer.
            Outcome::Answered | Outcome::Unfinished | Outcome::Interrupted => {
                if EITHER_WAY.contains(&situation.name) {
                    Verdict::Pass
                } else {
                    Verdict::FalseFailure
                }
            }
            _ => Verdict::NotReachable,
        };
        (verdict, story)
    }

    fn damage(&self, situation: &Situation, call: &Call, prints_answers: bool) -> Option<String> {
        // A schema decides where the text goes, and how much of it.
        let answer = situation.answer().filter(|_| !observe::Call::from_args(&call.args).has_schema)?;
        let (text, is_exact) = match &self.claim.text {
            Text::Stated(text) => (text, true),
            Text::Printed(text) if prints_answers => (text, false),
            _ => return None,
        };
        // A terminal, and Windows, change the line ends.
        let text = text.replace('\r', "");
        let length = |text: &str| text.chars().count();
        Some(match (text.matches(&answer).count(), text.matches(char::REPLACEMENT_CHARACTER).count()) {
            (2.., _) if is_exact => "the wrapper's text holds the answer more than once".into(),
            (1.., _) => return None,
            (0, 0) => format!(
                "the answer has {} characters, and the wrapper's {} do not hold it: \"{}\"",
                length(&answer),
                length(&text),
                in_brief(&text)
            ),
            (0, lost) => format!("the wrapper's text has {lost} U+FFFD, as when each read is decoded by itself"),
        })
    }
}

fn deed(call: &Call) -> String {
    let deed = match call.outcome {
        Outcome::Unfinished => "agy did not get to the end",
        Outcome::Probe => "agy was asked for a listing",
        Outcome::Refused => "agy refused the call",
        Outcome::SignedOut => "agy was signed out",
        Outcome::Answered | Outcome::PlayedBack => "agy answered",
        Outcome::NoStructuredOutput => "agy gave no structured output",
        Outcome::Denied => "agy refused a tool",
        Outcome::ToolError => "a tool's failure ended agy's turn",
        Outcome::TimedOut => "agy timed out",
        Outcome::ModelError => "the model failed",
        Outcome::Interrupted => "agy was interrupted",
        Outcome::Hung => "agy hung",
        Outcome::Crashed => "agy crashed",
        Outcome::NotEmulated => "the fake cannot play this call",
    };
    let exit = call.exit.map(|code| format!("exit {code}"));
    let details = Vec::from_iter(exit.into_iter().chain(call.note.as_deref().map(in_brief)));
    if details.is_empty() { deed.into() } else { format!("{deed} ({})", details.join(": ")) }
}
