//! What a real agy behind the shim is never asked: it cannot be staged, or it could reach the user's account or files.

use agy_common::script::{Reply, Script};
use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::home::{PROVIDER, PROVIDER_KEY};
use crate::suite::outcome::CommandLine;
use crate::wrappers::flags;

/// They replace agy's file, change the user's shell, or open a door from outside.
const UNSAFE_SUBCOMMANDS: [&str; 4] = ["install", "mic-serve", "remote-control", "update"];
/// The first signs in, and the second has agy read settings that we have not prepared.
const UNSAFE_ACP_FLAGS: [&str; 2] = ["login", "cli_dir_name"];

/// Fails, with the reason, if a script needs what only the fake can do.
pub fn check_script(script: &Script) -> Result<()> {
    let steps = || script.steps.iter();
    let replies = steps().flat_map(|step| &step.model).chain(&script.model);
    let needed = if replies
        .flat_map(Reply::with_subagents)
        .any(Reply::has_canned_result)
    {
        "a call's `result`, `failure` or `unfinished`, since a real agy would run the tool"
    } else if steps().any(|step| {
        step.playback
            .as_ref()
            .is_some_and(|playback| playback.has_placeholders)
    }) {
        "`replay`"
    } else if steps().any(|step| step.refused_step.is_some()) {
        "`refused_step`, which a real agy chooses by chance"
    } else if steps().any(|step| !step.hooks.is_empty()) {
        "a step's `hooks`"
    } else if !script.extra_models.is_empty() {
        "`extra_models`"
    } else {
        return Ok(());
    };
    bail!("only the fake can play {needed}")
}

/// Fails, with the reason, if the call must not reach agy. Returns whether its own flags choose the API key.
pub fn check_call(call: &CommandLine, words: &[String], reads_stdin: bool) -> Result<bool> {
    match call
        .subcommand
        .as_deref()
        .filter(|_| !call.wants_answer() && !call.is_probe)
    {
        Some("acp") => {
            let unsafe_flag = UNSAFE_ACP_FLAGS
                .iter()
                .find(|name| flags::find(words, name).is_some());
            if let Some(name) = unsafe_flag {
                bail!(
                    "`agy acp --{name}` is not passed on to a real release, which could then look for a sign-in"
                );
            }
            // It ignores `--settings`.
            return Ok(false);
        }
        Some(name) if UNSAFE_SUBCOMMANDS.contains(&name) => {
            bail!("`agy {name}` is not passed on to a real release")
        }
        _ => {}
    }
    let has_prompt =
        call.prompt.is_some() || call.has_stream_input || call.has_bare_word || reads_stdin;
    let is_interactive = ["i", "prompt-interactive"]
        .iter()
        .any(|name| flags::find(words, name).is_some());
    ensure!(
        !call.wants_answer()
            || !(is_interactive || (!has_prompt && crate::support::process::has_terminal())),
        "this call would open agy's interactive screen, which is not staged on a real release"
    );
    chooses_api_key(words)
}

pub fn check_prompt(prompt: &str) -> Result<()> {
    let command = prompt.split_whitespace().next().unwrap_or_default();
    ensure!(
        !command.eq_ignore_ascii_case("/logout"),
        "/logout is not passed on to a real release, where it could end your own sign-in"
    );
    Ok(())
}

/// `--settings` wins over the file in which we choose the route. Go reads a key in any case.
fn chooses_api_key(words: &[String]) -> Result<bool> {
    let text = flags::json_text(words, "settings", ".".as_ref()).unwrap_or_default();
    let chosen: Vec<Value> = match serde_json::from_str(&text) {
        Ok(Value::Object(settings)) => settings
            .into_iter()
            .filter(|(key, _)| key.eq_ignore_ascii_case(PROVIDER_KEY))
            .map(|(_, value)| value)
            .collect(),
        _ if text.to_lowercase().contains(&PROVIDER_KEY.to_lowercase()) => vec![Value::Null],
        _ => Vec::new(),
    };
    ensure!(
        chosen.iter().all(|provider| provider == PROVIDER),
        "--settings has a {PROVIDER_KEY} that is not \"{PROVIDER}\", with which a real release would look for a sign-in"
    );
    Ok(!chosen.is_empty())
}
