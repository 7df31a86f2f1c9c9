//! Finds the commands of a turn that went on in the background. No step says so, but the model's replies give them away.

use std::collections::BTreeSet;

use super::run::{Call, CallEnd, Step};
use crate::suite::outcome::Outcome;

/// Indices of steps.
#[derive(Default)]
pub struct Tasks {
    pub commands: BTreeSet<usize>,
    /// The answers after which the turn waited for one.
    pub waits: BTreeSet<usize>,
}

/// A turn goes on after an answer only if it waits for something. That is taken to be the command that took longest.
pub fn find(steps: &[Step], outcome: Outcome) -> Tasks {
    let mut tasks = Tasks::default();
    let calls = || {
        steps
            .iter()
            .enumerate()
            .filter_map(|(index, step)| match step {
                Step::Call(call) => Some((index, call)),
                _ => None,
            })
    };
    // These wake the model too.
    if calls().any(|(_, call)| matches!(call.name.as_str(), "invoke_subagent" | "schedule")) {
        return tasks;
    }
    for (index, step) in steps.iter().enumerate() {
        if !matches!(step, Step::Reply(reply) if reply.has_ended && !reply.text().is_empty()) {
            continue;
        }
        let is_earlier_command = |(earlier, call): &(usize, &Call)| {
            *earlier < index && call.name == "run_command" && !tasks.commands.contains(earlier)
        };
        let commands = calls().filter(is_earlier_command);
        let awaited: Vec<_> = match steps.get(index + 1) {
            Some(Step::Reply(_)) => {
                let ended = commands.filter(|(_, call)| matches!(call.end, CallEnd::Output(_)));
                Vec::from_iter(
                    ended
                        .max_by(|(_, first), (_, second)| first.seconds.total_cmp(&second.seconds)),
                )
            }
            None if outcome == Outcome::TimedOut => commands
                .filter(|(_, call)| call.end == CallEnd::Unfinished)
                .collect(),
            _ => continue,
        };
        if !awaited.is_empty() {
            tasks.waits.insert(index);
            tasks
                .commands
                .extend(awaited.iter().map(|(command, _)| command));
        }
    }
    tasks
}
