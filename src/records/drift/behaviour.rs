//! Changes in how a run ends, in what it is refused, and in how it uses the model.

use std::collections::BTreeSet;

use agy_common::process::Ending;

use super::phrases::list_difference;
use super::{Change, Pair, Topic};
use crate::suite::outcome::Outcome;

pub fn changes(pair: &Pair) -> Vec<Change> {
    let Pair { old, new, .. } = pair;
    let mut found = Vec::from_iter(ending_change(pair));
    if let (Some(was), Some(is)) = (old.status(), new.status())
        && was != is
    {
        found.push(Change::breaking(
            Topic::Status,
            format!("the status goes from {was} to {is}"),
        ));
    }
    if !pair.has_same_outcome() {
        let silence = if new.classification.silent {
            ", in silence (exit 0)"
        } else {
            ""
        };
        let text = format!(
            "the outcome goes from {} to {}{silence}",
            old.classification.outcome, new.classification.outcome
        );
        found.push(Change::breaking(Topic::Outcome, text));
    }
    found.extend(refusals(pair));
    if new.observation.pipe_held && !old.observation.pipe_held {
        let text = "a child now holds the output pipe: a caller that reads to its end hangs";
        found.push(Change::breaking(Topic::Pipe, text));
    } else if old.observation.pipe_held && !new.observation.pipe_held {
        found.push(Change::notable(
            Topic::Pipe,
            "no child holds the output pipe any more",
        ));
    }
    // How far a turn gets before its deadline is a matter of luck.
    if new.classification.outcome != Outcome::TimedOut {
        found.extend(model_use(pair));
    }
    found
}

fn ending_change(pair: &Pair) -> Option<Change> {
    let text = match (pair.old.observation.ending, pair.new.observation.ending) {
        (was, is) if was == is => return None,
        (Ending::Exit(was), Ending::Exit(is)) => {
            let effect = match (was, is) {
                (0, _) => "a caller that checks it now sees a failure",
                (_, 0) if pair.new.classification.silent => {
                    "a caller that checks it no longer sees the failure"
                }
                (_, 0) => "a caller that checks it now sees success",
                _ => "a caller that tells failures apart by it will mistake this one",
            };
            format!("the exit code goes from {was} to {is}: {effect}")
        }
        (was, is) => format!("the run's end goes from `{was}` to `{is}`"),
    };
    Some(Change::breaking(Topic::Exit, text))
}

/// Refusals for lack of approval, which agy names. One by a deny rule shows only in its effect: see `payload`.
fn refusals(pair: &Pair) -> Vec<Change> {
    let was = BTreeSet::from_iter(pair.old.refused_actions());
    let is = BTreeSet::from_iter(pair.new.refused_actions());
    let lifted = was
        .difference(&is)
        .map(|action| format!("the `{action}` action was refused and no longer is"));
    let imposed = is
        .difference(&was)
        .map(|action| format!("the `{action}` action is now refused"));
    lifted
        .chain(imposed)
        .map(|text| Change::breaking(Topic::Permission, text))
        .collect()
}

fn model_use(pair: &Pair) -> Vec<Change> {
    let (Some(was), Some(is)) = (&pair.old.observation.model, &pair.new.observation.model) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if was.requests > 0 && is.requests == 0 && pair.has_same_outcome() {
        found.push(Change::breaking(
            Topic::Model("requests"),
            "the model is no longer asked",
        ));
    } else if was.requests != is.requests {
        let text = format!(
            "requests to the model go from {} to {}",
            was.requests, is.requests
        );
        found.push(Change::notable(Topic::Model("requests"), text));
    }
    if was.requests == 0 || is.requests == 0 {
        return found;
    }
    if was.name != is.name {
        let text = format!(
            "the model that is asked goes from {} to {}",
            was.name, is.name
        );
        found.push(Change::notable(Topic::Model("name"), text));
    }
    let old_tools = Vec::from_iter(was.tools.split(' '));
    let new_tools = Vec::from_iter(is.tools.split(' '));
    if let Some(difference) = list_difference(&old_tools, &new_tools) {
        found.push(Change::notable(
            Topic::Model("tools"),
            format!("the model's set of tools {difference}"),
        ));
    }
    found
}
