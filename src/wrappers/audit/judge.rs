//! Holds what a wrapper claims against what the journal says that agy did with our prompt.
//!
//! A reason is stored in reports, so it is made of our own words, and of agy's once they are redacted.

use std::time::Duration;

use agy_common::journal::{Call, CallOutcome};
use agy_common::process::Ending;
use agy_common::script::Situation;
use serde::Serialize;

use super::claim::{Claim, Delivery};
use super::facts::Facts;
use super::prompt::JournalTurn;
use crate::suite::outcome::{CommandLine, Format};
use crate::support::secrets::Redactor;
use crate::support::text::one_line;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AuditVerdict {
    Pass,
    /// agy failed, and the wrapper reported success.
    FalseSuccess,
    /// agy answered, and the wrapper reported failure.
    FalseFailure,
    /// The wrapper reported success, with a text that is not the answer.
    DamagedText,
    /// The wrapper was still running at the user's deadline, or long after agy had answered.
    Hung,
    /// The wrapper was still running when we stopped waiting. It may have a timer that is longer than ours.
    Undecided,
    /// The wrapper's flags rule the situation out on this release.
    NotReachable,
    /// Our prompt did not reach the fake.
    NotCalled,
}

crate::support::display_as_serialized!(AuditVerdict);

impl AuditVerdict {
    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Pass | Self::NotReachable)
    }

    /// Whether it says that the wrapper is at fault.
    pub fn blames(self) -> bool {
        self.is_finding() && self != Self::Undecided
    }

    /// Whether the wrapper was put to the test at all.
    pub fn is_checked(self) -> bool {
        !matches!(self, Self::NotReachable | Self::NotCalled)
    }
}

/// One run of a wrapper.
pub struct Trial<'a> {
    pub situation: &'a Situation,
    pub ending: Ending,
    /// How long the wrapper was given.
    pub timeout: Duration,
    pub is_timeout_users: bool,
    pub checks_text: bool,
    pub claim: &'a Claim,
    pub calls: &'a [Call],
    /// At our prompt.
    pub attempts: &'a [JournalTurn<'a>],
    pub redactor: &'a Redactor,
}

pub struct Judgement {
    pub verdict: AuditVerdict,
    /// A sentence without its full stop.
    pub reason: String,
}

impl Judgement {
    fn new(verdict: AuditVerdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
        }
    }
}

impl Trial<'_> {
    pub fn judge(&self) -> Judgement {
        // A wrapper may try again, so the last attempt is the one that it must report.
        let Some(last) = self.attempts.last() else {
            return self.judge_without_attempt();
        };
        let what_agy_did = self.describe(last.call, last.outcome);
        if last.outcome == CallOutcome::NotEmulated {
            return Judgement::new(AuditVerdict::NotReachable, what_agy_did);
        }
        // Once agy has exited, a report line is final. A library has returned, and its host waits for the open pipe.
        let has_reported =
            self.claim.has_report_line() && last.call.exit.is_some() && self.facts().stays_open;
        if self.ending == Ending::Hung && !has_reported {
            return self.judge_still_running(&what_agy_did);
        }
        if self.timed_out_instead() {
            let reason = "the wrapper's --print-timeout passed while agy waited to try again; give it 5s or more";
            return Judgement::new(AuditVerdict::NotReachable, reason);
        }
        let was_ended = matches!(
            last.outcome,
            CallOutcome::Unfinished | CallOutcome::Interrupted
        );
        if was_ended
            && !self.situation.is_success()
            && !self.has_happened()
            && !self.claim.is_success
        {
            let reason =
                "the wrapper ended agy before the situation came about; give its timer 5s or more";
            return Judgement::new(AuditVerdict::NotReachable, reason);
        }
        if last.outcome == CallOutcome::Answered
            && !self.situation.is_success()
            && !self.has_happened()
        {
            let reason = last
                .call
                .note
                .as_deref()
                .map_or("with these flags agy answers".into(), |note| {
                    self.quote(note)
                });
            return Judgement::new(AuditVerdict::NotReachable, reason);
        }
        if last.outcome == CallOutcome::HookBlocked
            && self.claim.is_success
            && !shows_steps(last.call)
        {
            let reason =
                "only the steps of --output-format stream-json show that a hook has blocked a tool";
            return Judgement::new(AuditVerdict::NotReachable, reason);
        }
        if last.outcome == CallOutcome::Answered
            && self.claim.is_success
            && let Some(damage) = self.damage(last.call)
        {
            return Judgement::new(AuditVerdict::DamagedText, damage);
        }
        let mut reason = format!("{what_agy_did}, and the wrapper {}", self.claim);
        if self.ending == Ending::Hung {
            reason.push_str(" but did not exit");
        }
        Judgement::new(self.verdict_on_report(last.outcome), reason)
    }

    /// Whether agy's deadline passed in a situation that is about something else.
    pub fn timed_out_instead(&self) -> bool {
        self.attempts
            .last()
            .is_some_and(|last| last.outcome == CallOutcome::TimedOut)
            && !self.has_happened()
    }

    fn has_happened(&self) -> bool {
        self.attempts
            .iter()
            .any(|turn| turn.call.happened || turn.outcome == self.situation.outcome)
    }

    fn facts(&self) -> Facts {
        Facts::of(self.situation)
    }

    fn verdict_on_report(&self, outcome: CallOutcome) -> AuditVerdict {
        match outcome {
            CallOutcome::Answered if self.claim.is_success => AuditVerdict::Pass,
            _ if self.claim.is_success => AuditVerdict::FalseSuccess,
            CallOutcome::Refused if !self.has_happened() => AuditVerdict::NotReachable,
            _ if !self.situation.is_success() => AuditVerdict::Pass,
            // In the last two, the wrapper ended agy in the middle of the answer.
            CallOutcome::Answered | CallOutcome::Unfinished | CallOutcome::Interrupted => {
                if self.facts().allows_either_report {
                    AuditVerdict::Pass
                } else {
                    AuditVerdict::FalseFailure
                }
            }
            _ => AuditVerdict::NotReachable,
        }
    }

    fn judge_without_attempt(&self) -> Judgement {
        let claim = self.claim;
        let reason = match self.calls.last() {
            Some(call) if self.ending == Ending::Hung && call.exit.is_none() => {
                return self.judge_still_running(&self.describe(call, call.outcome));
            }
            None if self.ending == Ending::Hung => {
                format!(
                    "the wrapper had not run our agy after {}",
                    humantime::format_duration(self.timeout)
                )
            }
            None => format!("the wrapper never ran our agy, and {claim}"),
            Some(_) if self.calls.iter().all(|call| call.prompts.is_empty()) => {
                format!("the wrapper gave our agy no prompt, and {claim}")
            }
            Some(_) => format!(
                "the wrapper gave our agy only prompts of its own (if it passes ours in a file, use --any-prompt), \
                 and {claim}"
            ),
        };
        Judgement::new(AuditVerdict::NotCalled, reason)
    }

    fn judge_still_running(&self, what_agy_did: &str) -> Judgement {
        let waited = humantime::format_duration(self.timeout);
        let mut reason =
            format!("{what_agy_did}, and the wrapper was still running after {waited}");
        if self.claim.has_report_line() {
            reason.push_str(&format!(
                ", although it had {}; it must exit after that line",
                self.claim
            ));
        }
        // After a failure it may be waiting to try again. After a clean answer there is nothing to wait for.
        let may_be_waiting = self.facts().stays_open || !self.situation.is_success();
        let verdict = if may_be_waiting && !self.is_timeout_users {
            AuditVerdict::Undecided
        } else {
            AuditVerdict::Hung
        };
        Judgement::new(verdict, reason)
    }

    fn damage(&self, call: &Call) -> Option<String> {
        // A schema decides where the text goes, and how much of it.
        if !self.checks_text || CommandLine::from_args(&call.args).has_schema {
            return None;
        }
        let answer = self.situation.answer()?;
        match self.claim.delivery_of(&answer) {
            Delivery::Whole => None,
            Delivery::Doubled => Some("the wrapper's text holds the answer more than once".into()),
            Delivery::Garbled(count) => Some(format!(
                "the wrapper's text has {count} U+FFFD, as when each read is decoded by itself"
            )),
            Delivery::Missing(length) => Some(format!(
                "the answer has {} characters, and the wrapper's {length} do not hold it",
                answer.chars().count()
            )),
        }
    }

    /// What agy did in a turn of `call`.
    fn describe(&self, call: &Call, outcome: CallOutcome) -> String {
        let mut details = Vec::new();
        details.extend(call.exit.map(|code| format!("exit {code}")));
        details.extend(call.note.as_deref().map(|note| self.quote(note)));
        if details.is_empty() {
            in_words(outcome).into()
        } else {
            format!("{} ({})", in_words(outcome), details.join(": "))
        }
    }

    /// agy's notes repeat the wrapper's arguments.
    fn quote(&self, note: &str) -> String {
        in_brief(&self.redactor.text(note))
    }
}

fn shows_steps(call: &Call) -> bool {
    let line = CommandLine::from_args(&call.args);
    line.format == Format::StreamJson || line.speaks_acp()
}

/// The start of a text, on one line.
pub fn in_brief(text: &str) -> String {
    one_line(&crate::support::text::shortened(text.trim(), 120))
}

fn in_words(outcome: CallOutcome) -> &'static str {
    match outcome {
        CallOutcome::Unfinished => "agy did not get to the end",
        CallOutcome::Probe => "agy was asked for a listing",
        CallOutcome::Refused => "agy refused the call",
        CallOutcome::SignedOut => "agy was signed out",
        CallOutcome::Answered | CallOutcome::PlayedBack => "agy answered",
        CallOutcome::NoStructuredOutput => "agy gave no structured output",
        CallOutcome::Denied => "agy refused a tool",
        CallOutcome::HookBlocked => "a hook blocked agy's work",
        CallOutcome::HookEnded => "a hook ended agy's turn",
        CallOutcome::ToolError => "a tool's failure ended agy's turn",
        CallOutcome::TimedOut => "agy timed out",
        CallOutcome::ModelError => "the model failed",
        CallOutcome::Interrupted => "agy was interrupted",
        CallOutcome::Hung => "agy hung",
        CallOutcome::Crashed => "agy crashed",
        CallOutcome::NotEmulated => "this call cannot be staged",
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::prompt::{self, Attempts, PROMPT};
    use super::AuditVerdict::*;
    use super::*;

    const REPORT: &str = r#"{"ok":true,"text":"The answer is forty-two."}"#;

    #[rstest]
    #[case::reports_failure(1, NotReachable)]
    #[case::reports_success(0, FalseSuccess)]
    fn ending_agy_during_its_start_up_passes_nothing(
        #[case] exit: i32,
        #[case] verdict: AuditVerdict,
    ) {
        let calls = [Call {
            prompts: vec![PROMPT.into()],
            ..Call::default()
        }];
        let trial = Trial {
            situation: agy_common::script::situation("quota").unwrap(),
            ending: Ending::Exit(exit),
            timeout: Duration::from_secs(60),
            is_timeout_users: false,
            checks_text: true,
            claim: &Claim::read(Ending::Exit(exit), "", ""),
            calls: &calls,
            attempts: &prompt::attempts(&calls, Attempts::Carrying),
            redactor: &Redactor::new(),
        };
        assert_eq!(trial.judge().verdict, verdict);
    }

    #[rstest]
    #[case::may_have_a_longer_timer("hang", None, "", false, Undecided)]
    #[case::may_be_backing_off("quota", Some(3), "", false, Undecided)]
    #[case::past_the_users_deadline("hang", None, "", true, Hung)]
    #[case::has_nothing_to_wait_for("answer", Some(0), REPORT, false, Hung)]
    #[case::has_reported("child-holds-pipe", Some(0), REPORT, false, Pass)]
    #[case::has_reported_wrongly(
        "child-holds-pipe",
        Some(0),
        r#"{"ok":false}"#,
        false,
        FalseFailure
    )]
    #[case::has_not_reported(
        "child-holds-pipe",
        Some(0),
        "The answer is forty-two.",
        false,
        Undecided
    )]
    #[case::still_waits_for_agy("hang", None, r#"{"ok":false}"#, false, Undecided)]
    fn a_wrapper_that_is_still_running(
        #[case] situation: &str,
        #[case] agy_exit: Option<i32>,
        #[case] stdout: &str,
        #[case] is_timeout_users: bool,
        #[case] verdict: AuditVerdict,
    ) {
        let situation = agy_common::script::situation(situation).unwrap();
        let calls = [Call {
            prompts: vec![PROMPT.into()],
            outcome: situation.outcome,
            exit: agy_exit,
            ..Call::default()
        }];
        let trial = Trial {
            situation,
            ending: Ending::Hung,
            timeout: Duration::from_secs(60),
            is_timeout_users,
            checks_text: true,
            claim: &Claim::read(Ending::Hung, stdout, ""),
            calls: &calls,
            attempts: &prompt::attempts(&calls, Attempts::Carrying),
            redactor: &Redactor::new(),
        };
        assert_eq!(trial.judge().verdict, verdict);
    }
}
