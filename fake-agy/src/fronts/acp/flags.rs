//! The flags after `acp`, and its help. agy accepts the root flags before `acp`, and ignores them.

use crate::args::Args;
use crate::args::help::{ACP_SUMMARY, columns, dashed};
use crate::go::flags::Kind::{self, Integer, Switch, Text};
use crate::go::{flags, quote};
use crate::refusal::Refusal;

/// Names, order and defaults are agy's, and the descriptions ours.
#[rustfmt::skip]
const FLAGS: &[(&str, Kind, &str)] = &[
    ("add-dir", Text, "Make another folder part of every session's workspace (repeatable) (default [])"),
    ("agent", Text, "The agent to talk to"),
    ("app-data-dir", Text, "The folder of agy's own files (default antigravity-cli)"),
    ("app_data_dir", Text, "Same as --app-data-dir (default antigravity-cli)"),
    ("cli_dir_name", Text, "A folder below that one, for settings and logs"),
    ("cli_log_file", Text, "Same as --log-file"),
    ("cloud_code_endpoint", Text, "The account's server (default https://daily-cloudcode-pa.googleapis.com)"),
    ("dangerously-skip-permissions", Switch, "Run tools without asking for approval"),
    ("disable-telemetry", Switch, "Send no reports"),
    ("disable_telemetry", Switch, "Same as --disable-telemetry"),
    ("gemini-dir", Text, "The folder that stands for ~/.gemini (default .gemini)"),
    ("gemini_dir", Text, "Same as --gemini-dir (default .gemini)"),
    ("h", Switch, "Print this text"),
    ("help", Switch, "Print this text"),
    ("ide-mcp-port", Integer, "Where the editor serves its tools (default 0)"),
    ("ide_mcp_port", Integer, "Same as --ide-mcp-port (default 0)"),
    ("include-default-customizations", Switch, "Offer the built-in skills (default true)"),
    ("is_google3_workspace", Switch, "For use inside Google"),
    ("is_google_internal", Switch, "The earlier name of --is_google3_workspace"),
    ("log-file", Text, "Write the log to this file"),
    ("login", Switch, "Sign in through a browser, and exit"),
    ("override_user_agent_name", Text, "The user agent of requests to the account's server"),
    ("process-per-session", Switch, "Give each session a process of its own"),
    ("sandbox", Switch, "Confine shell commands"),
    ("stdio", Switch, "Speak on standard input and output (default)"),
    ("use_stubby_auth", Switch, "For use inside Google"),
    ("worker", Switch, "Be the process of one session (internal)"),
];

/// The flags that the fake refuses unless they have this value, or are left out.
const NOT_EMULATED: [(&str, &str); 8] = [
    ("cloud_code_endpoint", ""),
    ("ide-mcp-port", "0"),
    ("ide_mcp_port", "0"),
    ("is_google3_workspace", "false"),
    ("is_google_internal", "false"),
    ("stdio", "true"),
    ("use_stubby_auth", "false"),
    ("worker", "false"),
];

pub struct Flags {
    /// Those that print mode has too.
    pub args: Args,
    pub cli_folder: String,
    pub has_process_per_session: bool,
    pub has_built_in_skills: bool,
}

pub fn help(program: &str) -> String {
    let flags = columns(FLAGS.iter().map(|&(name, _, words)| (dashed(name), words)));
    format!("Usage: {program} acp [flags]\n\n{ACP_SUMMARY}\n\nFlags:\n{flags}")
}

/// `None` if the help is asked for.
pub fn parse(words: &[String]) -> Result<Option<Flags>, Refusal> {
    let kind_of = |name: &str| Some(FLAGS.iter().find(|flag| flag.0 == name)?.1);
    let (given, strays) = flags::parse(words, kind_of).map_err(|error| Refusal::error(1, error))?;
    let last = |names: &[&str]| {
        let flag = given.iter().rfind(|flag| names.contains(&flag.name));
        flag.map(|flag| flag.value)
    };
    let text = |names: &[&str]| last(names).unwrap_or_default().to_owned();
    let is_on = |name: &str| last(&[name]) == Some("true");
    if is_on("h") || is_on("help") {
        return Ok(None);
    }
    if let Some(stray) = strays.first() {
        let message = format!("unexpected argument {}", quote(stray));
        return Err(Refusal::error(1, message));
    }
    if is_on("login") {
        return Err(Refusal::not_emulated("sign-in by browser (acp --login)"));
    }
    for (name, harmless) in NOT_EMULATED {
        if let Some(value) = last(&[name]).filter(|value| *value != harmless) {
            return Err(Refusal::not_emulated(format!("acp --{name}={value}")));
        }
    }
    let added = given.iter().filter(|flag| flag.name == "add-dir");
    Ok(Some(Flags {
        args: Args {
            added_folders: added.map(|flag| flag.value.into()).collect(),
            agent: text(&["agent"]),
            app_data_dir: text(&["app-data-dir", "app_data_dir"]),
            gemini_dir: text(&["gemini-dir", "gemini_dir"]),
            log_file: text(&["log-file", "cli_log_file"]),
            sandbox: is_on("sandbox"),
            skip_permissions: is_on("dangerously-skip-permissions"),
            ..Args::default()
        },
        cli_folder: text(&["cli_dir_name"]),
        has_process_per_session: is_on("process-per-session"),
        has_built_in_skills: last(&["include-default-customizations"]) != Some("false"),
    }))
}
