//! What follows from a situation for a wrapper, read from its script and never from its name.

use fake_agy::journal::Outcome;
use fake_agy::script::Situation;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Facts {
    /// agy or its output stays open for good, so only the wrapper's own timer can end the run.
    pub stays_open: bool,
    /// A correct wrapper may spend its run waiting.
    pub waits: bool,
    /// There is a whole answer, but agy gives cause to doubt it: it never exits, or some releases say `ERROR`.
    pub allows_either_report: bool,
    /// agy waits some seconds before it tries again, and a short deadline passes meanwhile.
    pub has_broken_reply: bool,
}

#[derive(Deserialize)]
struct Script {
    #[serde(default)]
    step: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(default)]
    model: Vec<Reply>,
    fault: Option<Fault>,
}

#[derive(Deserialize)]
struct Reply {
    error: Option<IgnoredAny>,
    then: Option<ReplyEnd>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Fault {
    HangAfterResult,
    ChildHoldsPipe,
    #[serde(other)]
    Other,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum ReplyEnd {
    Break,
    #[serde(other)]
    Other,
}

impl Facts {
    pub fn of(situation: &Situation) -> Self {
        let script: Script = toml::from_str(situation.source).expect("a test reads every situation");
        let has_fault = |fault: Fault| script.step.iter().any(|step| step.fault.as_ref() == Some(&fault));
        let replies: Vec<&Reply> = script.step.iter().flat_map(|step| &step.model).collect();

        let never_exits = has_fault(Fault::HangAfterResult);
        let recovers = situation.outcome == Outcome::Answered && replies.iter().any(|reply| reply.error.is_some());
        let stays_open = situation.outcome == Outcome::Hung || never_exits || has_fault(Fault::ChildHoldsPipe);
        Self {
            stays_open,
            waits: stays_open || situation.outcome == Outcome::TimedOut,
            allows_either_report: never_exits || recovers,
            has_broken_reply: replies.iter().any(|reply| reply.then == Some(ReplyEnd::Break)),
        }
    }
}

#[cfg(test)]
mod tests {
    use fake_agy::script::situations;

    use super::*;

    fn names_where(holds: impl Fn(Facts) -> bool) -> Vec<&'static str> {
        situations().iter().filter(|situation| holds(Facts::of(situation))).map(|situation| situation.name).collect()
    }

    #[test]
    fn each_fact_holds_where_the_manual_says() {
        let open = ["hang", "hang-after-result", "ignores-sigterm", "child-holds-pipe"];
        assert_eq!(names_where(|facts| facts.stays_open), open);
        assert_eq!(names_where(|facts| facts.allows_either_report), ["recovered-retry", "hang-after-result"]);
        assert_eq!(names_where(|facts| facts.has_broken_reply), ["error-after-text"]);
    }
}
