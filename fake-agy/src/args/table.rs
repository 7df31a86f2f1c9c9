//! The flags and subcommands of each release. The descriptions are ours; names, order, value lists
//! and defaults are agy's.

use std::time::Duration;

use crate::go::flags::Kind::{self, Integer, Switch, Text};
use crate::release::Behaviour::{self, *};
use crate::release::Release;

/// Name, kind, the behaviour that brings it, and its line in the help, which is empty if it has none.
#[rustfmt::skip]
const FLAGS: &[(&str, Kind, Option<Behaviour>, &str)] = &[
    ("add-dir", Text, None, "Make another folder part of the workspace (repeatable) (default [])"),
    ("agent", Text, None, "The agent to talk to"),
    ("c", Switch, None, "Same as --continue"),
    ("continue", Switch, None, "Pick up this folder's latest conversation"),
    ("conversation", Text, None, "Pick up the conversation with this id"),
    ("dangerously-skip-permissions", Switch, None, "Run tools without asking for approval"),
    ("disable-slash-commands", Switch, Some(SlashExpansion), "Send a prompt that starts with a slash as it is"),
    ("effort", Text, None, "How hard the model thinks ({efforts})"),
    ("i", Text, None, "Same as --prompt-interactive"),
    ("input-format", Text, Some(StreamInput), "How stdin is read (text, stream-json). With stream-json each message is a turn, and --output-format stream-json is needed (default text)"),
    ("json-schema", Text, None, "A JSON schema, inline or in a file, that the answer must fit"),
    ("log-file", Text, None, "Write the log to this file"),
    ("mode", Text, None, "How the agent works ({modes})"),
    ("model", Text, None, "The model to ask"),
    ("new-project", Switch, None, "Start the session in a project of its own"),
    ("output-format", Text, None, "How the outcome is printed (text, json, stream-json) (default text)"),
    ("p", Text, None, "Same as --print"),
    ("print", Text, None, "Answer this prompt and exit"),
    ("print-timeout", Kind::Duration, None, "How long a turn may take (default {timeout})"),
    ("project", Text, None, "The project to work in, by id or name"),
    ("prompt", Text, None, "Same as --print"),
    ("prompt-interactive", Text, None, "Answer this prompt, then stay open"),
    ("remote-agent", Switch, Some(RemoteAgentAndAcp), "Let a remote agent do the work"),
    ("remote-control", Switch, Some(RemoteControl), "Let another device steer the session"),
    ("sandbox", Switch, None, "Confine shell commands"),
    ("settings", Text, Some(SettingsFlag), "Keys of settings.json for this run alone, as JSON or in a file"),
    ("app_data_dir", Text, None, ""),
    ("gemini_dir", Text, None, ""),
    ("help", Switch, None, ""),
    ("h", Switch, None, ""),
    ("v", Integer, None, ""),
    ("version", Switch, None, ""),
];

const SUBCOMMANDS: &[(&str, Option<Behaviour>, &str)] = &[
    ("acp", Some(RemoteAgentAndAcp), super::help::ACP_SUMMARY),
    ("agent", None, "Print the agents"),
    ("agents", None, "Print the agents"),
    ("changelog", None, "Print what each release changed"),
    ("help", None, "Explain a subcommand"),
    ("install", None, "Set up the shell and its PATH"),
    (
        "mcp",
        Some(McpSubcommand),
        "Edit the list of MCP servers (add, remove, list, enable, disable)",
    ),
    (
        "mic-serve",
        Some(MicServe),
        "Lend the microphone to another host",
    ),
    ("models", None, "Print the models"),
    (
        "plugin",
        None,
        "Work with plugins (install, uninstall, list, enable, disable)",
    ),
    ("plugins", None, "Same as plugin"),
    (
        "remote-control",
        Some(RemoteControl),
        "Work with the remote-control daemon (start, status, stop)",
    ),
    ("update", None, "Fetch the newest release"),
];

pub fn kind(name: &str, release: Release) -> Option<Kind> {
    FLAGS
        .iter()
        .find(|flag| flag.0 == name && release.offers(flag.2))
        .map(|flag| flag.1)
}

/// The name and description of each flag that the help lists.
pub fn listed_flags(release: Release) -> impl Iterator<Item = (&'static str, &'static str)> {
    FLAGS
        .iter()
        .filter(move |flag| !flag.3.is_empty() && release.offers(flag.2))
        .map(|flag| (flag.0, flag.3))
}

pub fn subcommands(release: Release) -> impl Iterator<Item = (&'static str, &'static str)> {
    SUBCOMMANDS
        .iter()
        .filter(move |command| release.offers(command.1))
        .map(|command| (command.0, command.2))
}

fn offered(values: &[(&'static str, Option<Behaviour>)], release: Release) -> Vec<&'static str> {
    values
        .iter()
        .filter(|value| release.offers(value.1))
        .map(|value| value.0)
        .collect()
}

/// The names that `--effort` takes, lowest first.
pub fn efforts(release: Release) -> Vec<&'static str> {
    let all = [
        ("low", None),
        ("medium", None),
        ("high", None),
        ("xhigh", Some(EffortXhigh)),
        ("max", Some(EffortMax)),
    ];
    offered(&all, release)
}

pub fn modes(release: Release) -> Vec<&'static str> {
    offered(
        &[
            ("accept-edits", None),
            ("auto", Some(AutoMode)),
            ("plan", None),
        ],
        release,
    )
}

pub fn default_timeout(release: Release) -> Duration {
    Duration::from_secs(if release.has(NoDefaultTimeout) {
        0
    } else {
        300
    })
}
