//! What follows from a situation for a wrapper, read from its script and never from its name.

use agy_common::journal::CallOutcome;
use agy_common::script::{Action, Fault, Reply, Situation, Then};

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

impl Facts {
    pub fn of(situation: &Situation) -> Self {
        let steps = situation.script().steps;
        let has_fault = |fault: Fault| steps.iter().any(|step| step.fault == Some(fault));
        let actions = || {
            steps
                .iter()
                .flat_map(|step| &step.model)
                .flat_map(Reply::actions)
        };

        let never_exits = has_fault(Fault::HangAfterResult);
        let recovers = situation.outcome == CallOutcome::Answered
            && actions().any(|action| matches!(action, Action::Fail(_)));
        let stays_open = situation.outcome == CallOutcome::Hung
            || never_exits
            || has_fault(Fault::ChildHoldsPipe);
        Self {
            stays_open,
            waits: stays_open || situation.outcome == CallOutcome::TimedOut,
            allows_either_report: never_exits || recovers,
            has_broken_reply: actions().any(|action| {
                matches!(
                    action,
                    Action::Say {
                        then: Some(Then::Break),
                        ..
                    }
                )
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use agy_common::script::situations;

    use super::*;

    fn names_where(holds: impl Fn(Facts) -> bool) -> Vec<&'static str> {
        situations()
            .iter()
            .filter(|situation| holds(Facts::of(situation)))
            .map(|situation| situation.name)
            .collect()
    }

    #[test]
    fn each_fact_holds_where_the_manual_says() {
        let open = [
            "hang",
            "hang-after-result",
            "ignores-sigterm",
            "child-holds-pipe",
        ];
        assert_eq!(names_where(|facts| facts.stays_open), open);
        assert_eq!(
            names_where(|facts| facts.allows_either_report),
            ["recovered-retry", "hang-after-result"]
        );
        assert_eq!(
            names_where(|facts| facts.has_broken_reply),
            ["error-after-text"]
        );
    }
}
