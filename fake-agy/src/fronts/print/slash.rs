//! The slash commands that print mode answers by itself, or refuses.

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use super::events::Envelope;
use super::report::TurnReport;
use crate::model::{Catalogue, ListedModel};
use crate::release::Behaviour::*;
use crate::release::{Behaviour, Route};
use crate::setup::Setup;
use crate::stamp;

const ANSWERED: [(&str, Behaviour, &str); 11] = [
    (
        "changelog",
        ConfigCommands,
        "Print what each release changed",
    ),
    ("config", ConfigCommands, "Print the settings"),
    ("credits", StatusCommands, "Print the credits left"),
    ("effort", StatusCommands, "Print the effort level"),
    ("help", ConfigCommands, "Print these commands"),
    ("hooks", ConfigCommands, "Print the hooks"),
    ("model", StatusCommands, "Print the model"),
    ("permissions", ConfigCommands, "Print the permission rules"),
    ("quota", StatusCommands, "Same as /usage"),
    ("skills", StatusCommands, "Print the skills"),
    ("usage", StatusCommands, "Print the quota left"),
];

const INTERACTIVE: [(&str, &str); 8] = [
    ("clear", "it resets the interactive session"),
    ("context", "it opens the interactive context breakdown"),
    ("exit", "it closes the interactive session"),
    ("logout", "it needs the interactive session"),
    ("mcp", "it opens an interactive screen"),
    ("rename", "it needs the interactive session"),
    ("resume", "it opens an interactive picker"),
    ("rewind", "it opens an interactive picker"),
];

pub enum SlashAnswer {
    Answered(Box<Envelope>),
    Refused(Box<TurnReport>),
}

/// The result of a command that agy answers by itself.
pub fn command_result(name: &str, response: String, data: Value) -> Envelope {
    Envelope {
        response,
        command: Some(json!({"name": name, "data": data})),
        ..Envelope::default()
    }
}

/// `None` for a prompt that goes to the model.
pub fn run(setup: &Setup, chosen: &ListedModel, prompt: &str) -> Option<SlashAnswer> {
    let mut words = prompt
        .trim()
        .strip_prefix('/')
        .filter(|_| setup.takes_slash_commands())?
        .split(char::is_whitespace);
    let name = words.next()?;
    let release = setup.release;
    let refuse = |exit, why: String| {
        Some(SlashAnswer::Refused(Box::new(TurnReport::failure(
            CallOutcome::Refused,
            exit,
            why,
        ))))
    };
    if let Some((_, why)) = INTERACTIVE
        .iter()
        .find(|(known, _)| *known == name && release.has(StatusCommands))
    {
        let remedy =
            format!("pass --disable-slash-commands to send /{name} to the model as literal text");
        return refuse(
            2,
            format!("/{name} is not available in print mode ({why}); {remedy}"),
        );
    }
    ANSWERED
        .iter()
        .find(|(known, since, _)| *known == name && release.has(*since))?;
    match name {
        _ if setup.args.stream_input => refuse(
            2,
            format!(
                "/{name} is answered by the CLI itself and is unavailable with --input-format stream-json; run it as \
                 its own --print /{name} invocation"
            ),
        ),
        _ if words.next().is_some() => refuse(2, format!("/{name} takes no arguments")),
        "usage" | "quota" | "credits" if release.has(QuotaCommandsRefused) => {
            refuse(2, format!("/{name} is not available with a Gemini API key"))
        }
        // The fake's account has no credits, like the one account from which this was captured.
        "credits" if release.route == Route::Account => refuse(
            1,
            "/credits failed: retrieving credits: no credits info found".into(),
        ),
        _ => {
            let (rows, data) = report(setup, chosen, name);
            Some(SlashAnswer::Answered(Box::new(command_result(
                if name == "quota" { "usage" } else { name },
                rows,
                data,
            ))))
        }
    }
}

fn report(setup: &Setup, chosen: &ListedModel, name: &str) -> (String, Value) {
    let release = setup.release;
    let ListedModel {
        id,
        label,
        base,
        effort,
    } = chosen;
    match name {
        "model" => {
            let is_default = Catalogue::of(release).default_model() == chosen;
            (
                format!("{id}\t{label}\n"),
                json!({"id": id, "label": label, "effort": effort, "is_default": is_default}),
            )
        }
        "effort" => {
            let levels = Catalogue::of(release).levels(base);
            let data =
                json!({"adjustable": levels.len() > 1, "current": effort, "available": levels});
            (format!("{effort}\t{}\n", levels.join(", ")), data)
        }
        "config" => {
            let (rows, config) = setup.settings.config();
            (rows, json!({"config": config}))
        }
        "permissions" => {
            let rules = setup.settings.rules();
            let lists = [
                ("allow", &rules.allow),
                ("ask", &rules.ask),
                ("deny", &rules.deny),
            ];
            let rows = lists.iter().flat_map(|(list, rules)| {
                rules.iter().map(move |rule| format!("{list}\t{rule}\n"))
            });
            (
                rows.collect(),
                lists
                    .into_iter()
                    .map(|(list, rules)| (list, json!(rules)))
                    .collect(),
            )
        }
        "help" => {
            let known = || ANSWERED.iter().filter(|(_, since, _)| release.has(*since));
            let commands: Value = known()
                .map(|(name, _, words)| json!({"name": name, "description": words}))
                .collect();
            (
                known()
                    .map(|(name, _, words)| format!("/{name}\t{words}\n"))
                    .collect(),
                json!({"commands": commands}),
            )
        }
        "usage" | "quota" if release.route == Route::Account => {
            let group = "Gemini Models";
            let bucket = "Weekly Limit Remaining";
            let reset = stamp::rfc3339();
            let buckets = json!([
                {"id": "gemini-weekly", "name": bucket, "window": "weekly", "remaining_fraction": 1, "reset_time": reset}
            ]);
            (
                format!("{group}\t{bucket}\t100%\t{reset}\n"),
                json!({"groups": [{"name": group, "buckets": buckets}]}),
            )
        }
        "usage" | "quota" => (String::new(), json!({"groups": []})),
        "credits" => ("0\n".into(), json!({"remaining_credits": 0})),
        "changelog" => (
            format!("{release}\tfake-agy carries no release notes\n"),
            json!({"changelog": []}),
        ),
        _ => (String::new(), json!({name: []})),
    }
}
