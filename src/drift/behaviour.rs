//! Changes in what a run does: how it ends, what it is allowed, what it leaves behind.

use std::collections::BTreeSet;

use super::Change;
use crate::observe::{Ending, Output};
use crate::outcome::Outcome;

pub fn changes(old: &Output, new: &Output) -> Vec<Change> {
    let mut found = Vec::new();
    let (before, after) = (old.observation, new.observation);
    match (before.ending, after.ending) {
        (was, is) if was == is => {}
        (Ending::Exit(was), Ending::Exit(is)) => {
            let effect = match (was, is) {
                (0, _) => "a caller that checks it now sees a failure",
                (_, 0) if new.verdict.silent => "a caller that checks it no longer sees the failure",
                (_, 0) => "a caller that checks it now sees success",
                _ => "a caller that tells failures apart by it will mistake this one",
            };
            found.push(Change::breaking("exit", format!("the exit code goes from {was} to {is}: {effect}")));
        }
        (was, is) => found.push(Change::breaking("exit", format!("the run's end goes from `{was}` to `{is}`"))),
    }
    if let (Some(was), Some(is)) = (old.result_text("status"), new.result_text("status"))
        && was != is
    {
        found.push(Change::breaking("status", format!("the status goes from {was} to {is}")));
    }
    if old.verdict.outcome != new.verdict.outcome {
        let (was, is) = (old.verdict.outcome, new.verdict.outcome);
        let silence = if new.verdict.silent { ", in silence (exit 0)" } else { "" };
        found.push(Change::breaking("outcome", format!("the outcome goes from {was} to {is}{silence}")));
    }
    found.extend(refusals(old, new));
    match (before.pipe_held, after.pipe_held) {
        (false, true) => found.push(Change::breaking(
            "pipe",
            "a child now holds the output pipe: a caller that reads to its end hangs".into(),
        )),
        (true, false) => found.push(Change::notable("pipe", "no child holds the output pipe any more".into())),
        _ => {}
    }
    for path in before.files.keys().chain(after.files.keys()).collect::<BTreeSet<_>>() {
        let (what, is_users) = (format!("file:{path}"), !path.starts_with("{gemini}") && !path.starts_with("{home}"));
        match (before.files.get(path) == Some(&true), after.files.get(path) == Some(&true)) {
            (true, false) => found.push(Change::breaking(what, format!("{path} is no longer there afterwards"))),
            (false, true) if is_users => found.push(Change::breaking(what, format!("{path} is now there afterwards"))),
            (false, true) => found.push(Change::notable(what, format!("{path} is now there afterwards"))),
            _ => {}
        }
    }
    // How far a turn gets before its deadline is a matter of luck.
    if new.verdict.outcome != Outcome::TimedOut {
        found.extend(model_use(old, new));
    }
    found
}

fn refusals(old: &Output, new: &Output) -> Vec<Change> {
    let refused = |output: &Output| -> BTreeSet<String> {
        // A deny rule lets the turn go on, so it shows only in the text of a step or of the answer.
        let by_rule = output.observation.stdout.contains("Matches user-configured deny rule");
        let unapproved = output.refused_actions().into_iter().map(|action| format!("the `{action}` action"));
        unapproved.chain(by_rule.then(|| "an action under a deny rule".into())).collect()
    };
    let (was, is) = (refused(old), refused(new));
    let lifted = was.difference(&is).map(|action| format!("{action} was refused and no longer is"));
    let imposed = is.difference(&was).map(|action| format!("{action} is now refused"));
    lifted.chain(imposed).map(|text| Change::breaking("permission", text)).collect()
}

fn model_use(old: &Output, new: &Output) -> Vec<Change> {
    let (Some(was), Some(is)) = (&old.observation.model, &new.observation.model) else { return Vec::new() };
    let mut found = Vec::new();
    if was.requests != is.requests {
        found.push(Change::notable(
            "model:requests",
            format!("requests to the model go from {} to {}", was.requests, is.requests),
        ));
    }
    if was.requests > 0 && is.requests > 0 {
        if was.name != is.name {
            found.push(Change::notable(
                "model:name",
                format!("the model that is asked goes from {} to {}", was.name, is.name),
            ));
        }
        let (before, after): (Vec<_>, Vec<_>) = (was.tools.split(' ').collect(), is.tools.split(' ').collect());
        let difference = super::wording::list_difference(&before, &after);
        found.extend(difference.map(|text| Change::notable("model:tools", format!("the model's set of tools {text}"))));
    }
    found
}
