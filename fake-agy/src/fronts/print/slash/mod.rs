//! The slash commands that print mode answers by itself, or refuses.
//!
//! [`answer`] sees each prompt before the model does. A command is a row of [`COMMANDS`], whose function gives its
//! [`Listing`].

mod listings;
mod usage;

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use super::events::Envelope;
use super::report::TurnReport;
use crate::model::ListedModel;
use crate::refusal::Refusal;
use crate::release::Behaviour::{self, *};
use crate::setup::Setup;

struct Command {
    name: &'static str,
    alias: Option<&'static str>,
    since: Behaviour,
    /// Its line in `/help`.
    description: &'static str,
    list: Lister,
}

type Lister = fn(&Setup, &ListedModel) -> Result<Listing, Refusal>;

/// What a command prints: rows of text, and the same as `command.data`.
struct Listing {
    rows: String,
    data: Value,
}

const fn command(
    name: &'static str,
    alias: Option<&'static str>,
    since: Behaviour,
    list: Lister,
    description: &'static str,
) -> Command {
    Command {
        name,
        alias,
        since,
        description,
        list,
    }
}

#[rustfmt::skip]
const COMMANDS: [Command; 12] = [
    command("agents", None, AgentsAndPluginCommands, listings::agents, "List available custom agents"),
    command("changelog", None, ConfigCommands, listings::changelog, "Show release notes and changes"),
    command("config", Some("settings"), ConfigCommands, listings::config, "Open settings panel"),
    command("credits", None, StatusCommands, usage::credits, "Show remaining G1 credits and purchase link"),
    command("effort", None, StatusCommands, listings::effort, "Set the reasoning effort"),
    command("help", None, ConfigCommands, listings::help, "Show available commands and keybindings"),
    command("hooks", None, ConfigCommands, listings::hooks, "Manage hook configurations for tool events"),
    command("model", None, StatusCommands, listings::model, "Set a model, or run a single prompt on another model"),
    command("permissions", None, ConfigCommands, listings::permissions, "Manage tool permissions"),
    command("plugin", None, AgentsAndPluginCommands, listings::plugin, "Manage, discover, install, uninstall, enable, and disable plugins"),
    command("skills", None, StatusCommands, listings::skills, "List available skills"),
    command("usage", Some("quota"), StatusCommands, usage::quota, "View model quota usage"),
];

/// The commands that need the interactive screen, and why.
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
pub fn answer(
    setup: &Setup,
    chosen: &ListedModel,
    prompt: &str,
) -> Result<Option<SlashAnswer>, Refusal> {
    let release = setup.release;
    let Some(line) = prompt.trim().strip_prefix('/') else {
        return Ok(None);
    };
    if !setup.takes_slash_commands() || !release.has(StatusCommands) {
        return Ok(None);
    }
    let (typed, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if let Some((_, why)) = INTERACTIVE.iter().find(|(name, _)| *name == typed) {
        let error = format!(
            "/{typed} is not available in print mode ({why}); pass --disable-slash-commands to send /{typed} to the \
             model as literal text"
        );
        return Ok(Some(refused(2, error)));
    }
    let found =
        commands_of(setup).find(|command| command.name == typed || command.alias == Some(typed));
    let Some(command) = found else {
        return Ok(None);
    };

    let answer = match command.name {
        _ if setup.args.stream_input => refused(
            2,
            format!(
                "/{typed} is answered by the CLI itself and is unavailable with --input-format stream-json; run it as \
                 its own --print /{typed} invocation"
            ),
        ),
        name if !arguments.is_empty() && name != "plugin" => {
            refused(2, format!("/{typed} takes no arguments"))
        }
        "usage" | "credits" if release.has(QuotaCommandsRefused) => refused(
            2,
            format!("/{typed} is not available with a Gemini API key"),
        ),
        "credits" if release.has(NoCreditsRecord) => refused(
            1,
            "/credits failed: retrieving credits: no credits info found".into(),
        ),
        name => {
            let Listing { rows, data } = (command.list)(setup, chosen)?;
            SlashAnswer::Answered(Box::new(command_result(name, rows, data)))
        }
    };
    Ok(Some(answer))
}

fn commands_of(setup: &Setup) -> impl Iterator<Item = &'static Command> {
    let release = setup.release;
    COMMANDS
        .iter()
        .filter(move |command| release.has(command.since))
}

fn refused(exit: u8, error: String) -> SlashAnswer {
    SlashAnswer::Refused(Box::new(TurnReport::failure(
        CallOutcome::Refused,
        exit,
        error,
    )))
}
