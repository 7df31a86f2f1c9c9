//! The sentences about a hook, a skill, a rule file, an agent or a plugin.

use semver::Version;

use super::sentences::Sentence;
use crate::real_agy::own_usage::probes::Decision;
use crate::real_agy::own_usage::set_up::customisation::{Item, Kind, LONGEST_RULE};
use crate::suite::observation::Output;

/// Short enough for a list.
pub fn name(item: &Item) -> String {
    let name = &item.name;
    match &item.kind {
        Kind::Hook { .. } => format!("the hook `{name}` {}", occasion(item)),
        Kind::HookFile | Kind::Rule { .. } => item.origin.clone(),
        Kind::Skill { .. } => format!("the skill `{name}`"),
        Kind::Command => format!("`/{name}`"),
        Kind::Agent => format!("the agent `{name}`"),
        Kind::Plugin { .. } => format!("the plugin `{name}`"),
    }
}

/// Such as "for writes" or "at `Stop`".
fn occasion(item: &Item) -> String {
    match &item.kind {
        Kind::Hook {
            event,
            tool: Some(tool),
            ..
        } if event == "PostToolUse" => format!("after {}", tool.phrase()),
        Kind::Hook {
            tool: Some(tool), ..
        } => format!("for {}", tool.phrase()),
        Kind::Hook { event, .. } => format!("at `{event}`"),
        _ => String::new(),
    }
}

/// `output` is of the run on `release`, in which the item came to `now`. With `before`, that has changed.
pub fn decision(
    item: &Item,
    before: Option<Decision>,
    now: Decision,
    release: &Version,
    output: &Output,
) -> Sentence {
    let occasion = occasion(item);
    let fires = [
        format!("does not fire {occasion}"),
        format!("no longer fires {occasion}"),
        format!("now fires {occasion}"),
    ];
    let [fails, fails_now, works_now] = match item.kind {
        Kind::Hook { .. } => fires.each_ref().map(String::as_str),
        Kind::HookFile => [
            "is ignored whole",
            "is now ignored whole",
            "is no longer ignored",
        ],
        Kind::Command => [
            "goes to the model as plain text",
            "now goes to the model as plain text",
            "is now expanded",
        ],
        Kind::Rule { size } if size <= LONGEST_RULE => [
            "does not reach the model",
            "no longer reaches the model",
            "now reaches the model",
        ],
        Kind::Rule { .. } => [
            "does not reach the model whole",
            "no longer reaches the model whole",
            "now reaches the model",
        ],
        Kind::Skill { .. } | Kind::Agent | Kind::Plugin { .. } => {
            ["is skipped", "is now skipped", "is no longer skipped"]
        }
    };
    let has_fired = !output.observation.hooks.is_empty();
    let cause = item
        .cause_on(release)
        .filter(|_| now == Decision::Stopped && !has_fired);
    let what = match (before, now) {
        (_, Decision::Done) => works_now.into(),
        (_, Decision::Impossible) => {
            format!("has nothing to fire {occasion}: the model is offered no such tool")
        }
        _ if has_fired => format!("fires {occasion}, but its denial does not stop them"),
        (Some(Decision::Done), _) => fails_now.into(),
        _ => fails.into(),
    };
    let because = cause.map_or(String::new(), |cause| format!(", because {cause}"));
    Sentence {
        text: format!("Your {item} {what}{because}."),
        // One cause may hide items of several kinds.
        kind: cause.map_or(what, String::from),
    }
}
