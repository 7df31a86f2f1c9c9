//! What a scenario may not do, whoever wrote it: leave its sandbox, harm the user, or contradict itself.
//!
//! The loader calls these on every scenario, so a file that loads is safe to run.

use agy_common::script::{Action, Reply};

use super::problem::{KeyProblem, Problem};
use super::{Assertion, Expectation, Invocation};
use crate::suite::fixtures::can_be_stubbed;
use crate::suite::scope::Scope;

pub(super) const FOLDERS: [&str; 5] = ["{workspace}", "{home}", "{gemini}", "{temp}", "{outside}"];

/// The variables that keep a subject in its sandbox, by prefix.
const GUARDED_VARIABLES: [&str; 17] = [
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "XDG_",
    "AGY_CLI_DISABLE_AUTO_UPDATE",
    "AGY_LLM_GATEWAY",
    "AGY_ADC",
    "AGY_CONFORM",
    "FAKE_AGY",
    "GOOGLE_",
    "GEMINI_API_KEY",
    "SSH_CONNECTION",
    "DBUS_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// Starts a relative path at the workspace, and refuses one that leaves the sandbox.
pub fn sandbox_path(path: &str) -> Result<String, Problem> {
    let first_part = path.split('/').next().unwrap_or_default();
    let has_folder = FOLDERS.contains(&first_part);
    let is_absolute =
        !has_folder && (path.starts_with(['/', '\\', '~', '{']) || path.contains(':'));
    // One `..` from any of the folders still ends inside the sandbox.
    let climbs_out = path.split(['/', '\\']).filter(|part| *part == "..").count() > 1;
    if is_absolute || climbs_out {
        return Err(Problem::OutsideSandbox(path.into()));
    }
    Ok(if has_folder {
        path.to_owned()
    } else {
        format!("{{workspace}}/{path}")
    })
}

/// Refuses an invocation that could harm the user.
pub fn require_harmless(invocation: &Invocation) -> Result<(), KeyProblem> {
    if invocation.args.iter().any(|arg| arg.contains("/logout")) {
        return Err(Problem::SignsOut.at("args"));
    }
    let input = invocation.input_text();
    let input_key = if invocation.dialogue.is_empty() {
        "stdin"
    } else {
        "dialogue"
    };
    if input.contains("/logout") {
        return Err(Problem::SignsOut.at(input_key));
    }
    let call = invocation.call();
    if call.speaks_acp() {
        if invocation
            .args
            .iter()
            .any(|arg| arg.trim_start_matches('-').starts_with("login"))
        {
            return Err(Problem::ChangesSignIn.at("args"));
        }
        if input.lines().any(changes_sign_in) {
            return Err(Problem::ChangesSignIn.at(input_key));
        }
    }
    if let Some(name @ ("update" | "install")) =
        call.subcommand.as_deref().filter(|_| !call.is_probe)
    {
        return Err(Problem::ChangesInstalledAgy(name.into()).at("args"));
    }
    if let Some(name) = invocation.env.keys().find(|name| is_guarded(name)) {
        return Err(Problem::GuardedVariable(name.clone()).at("env"));
    }
    if let Some(name) = invocation.stubs.iter().find(|name| !can_be_stubbed(name)) {
        return Err(Problem::BadStub(name.clone()).at("stubs"));
    }
    if let Some(when) = &invocation.signal
        && when.after_requests == 0
        && when.after_stdout.is_empty()
        && when.after_stderr.is_empty()
    {
        return Err(Problem::SignalWithoutCondition.at("signal"));
    }
    if invocation.replies().any(Reply::has_canned_result) {
        return Err(Problem::CannedResult.at("model"));
    }
    for action in invocation.actions() {
        if let Action::Write { path, .. } = action {
            sandbox_path(path).map_err(|problem| problem.at("model"))?;
        }
    }
    Ok(())
}

/// Of a line for `agy acp`.
fn changes_sign_in(line: &str) -> bool {
    let frame: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    match frame["method"].as_str() {
        Some("authenticate") => frame["params"]["methodId"] != "gemini-api-key",
        // A kept value could make it any method.
        Some(method) => method == "logout" || method.contains("${"),
        None => line.contains("logout") || line.contains("authenticate"),
    }
}

fn is_guarded(variable: &str) -> bool {
    let variable = variable.to_ascii_uppercase();
    GUARDED_VARIABLES
        .iter()
        .any(|start| variable.starts_with(start))
}

/// Two assertions that can apply together and cannot both hold, as a problem with the later one's line.
pub fn contradiction(scope: &Scope, expectations: &[Expectation]) -> Option<(usize, Problem)> {
    for (index, later) in expectations.iter().enumerate() {
        for earlier in &expectations[..=index] {
            let Some((first, second)) = clash(earlier, later) else {
                continue;
            };
            let Some(release) =
                Scope::first_shared(&[scope, &earlier.basis.scope, &later.basis.scope])
            else {
                continue;
            };
            let problem = Problem::Contradiction {
                later: second.to_string(),
                earlier: first.to_string(),
                line: first.line,
                release: if release.major == 0 {
                    "the oldest releases".into()
                } else {
                    release.to_string()
                },
            };
            return Some((second.line, problem));
        }
    }
    None
}

fn clash<'a>(
    earlier: &'a Expectation,
    later: &'a Expectation,
) -> Option<(&'a Assertion, &'a Assertion)> {
    later.assertions.iter().find_map(|second| {
        let first = earlier
            .assertions
            .iter()
            .find(|first| second.contradicts(first))?;
        Some((first, second))
    })
}
