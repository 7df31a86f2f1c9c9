//! What a scenario may not do, whoever wrote it.

use fake_agy::script::Action;

use super::{Assertion, Expectation, Invocation};
use crate::scope::Scope;

const FOLDERS: [&str; 5] = ["{workspace}", "{home}", "{gemini}", "{temp}", "{outside}"];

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
pub fn sandbox_path(path: &str) -> Result<String, String> {
    let has_folder = FOLDERS
        .iter()
        .any(|folder| path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')));
    let whole = if has_folder { path.to_owned() } else { format!("{{workspace}}/{path}") };
    // One `..` from any of the folders still ends inside the sandbox.
    let climbs = whole.split(['/', '\\']).filter(|part| *part == "..").count() > 1;
    if climbs || (!has_folder && (path.starts_with(['/', '\\', '~', '{']) || path.contains(':'))) {
        return Err(format!(
            "`{path}` is outside the sandbox; make it relative, or start it with {}",
            FOLDERS.join(", ")
        ));
    }
    Ok(whole)
}

/// Why an invocation could harm the user, with the key to blame.
pub fn hazard(invocation: &Invocation) -> Option<(&'static str, String)> {
    let call = invocation.call();
    let stdin = String::from_utf8_lossy(&invocation.stdin);
    let is_guarded =
        |name: &&String| GUARDED_VARIABLES.iter().any(|start| name.to_ascii_uppercase().starts_with(start));
    let escapes =
        |action: &Action| if let Action::Write { path, .. } = action { sandbox_path(path).err() } else { None };
    let mut texts = invocation.args.iter().map(|arg| ("args", arg.as_str())).chain([("stdin", &*stdin)]);
    if let Some((key, _)) = texts.find(|(_, text)| text.contains("/logout")) {
        Some((key, "/logout can sign the user out of every agy on the machine; leave it out".into()))
    } else if let Some(name @ ("update" | "install")) = call.subcommand.as_deref().filter(|_| !call.is_probe) {
        Some(("args", format!("`agy {name}` changes the installed agy; leave it out")))
    } else if let Some(name) = invocation.env.keys().find(is_guarded) {
        Some(("env", format!("{name} belongs to the sandbox; leave it out")))
    } else if invocation
        .signal
        .as_ref()
        .is_some_and(|when| when.after_requests == 0 && when.after_stdout.is_empty() && when.after_stderr.is_empty())
    {
        Some(("signal", "say when to send it, with after_requests, after_stdout or after_stderr".into()))
    } else {
        invocation.actions().find_map(escapes).map(|why| ("model", why))
    }
}

/// Two assertions that can apply together and cannot both hold, and where they meet.
pub fn contradiction<'a>(scope: &Scope, all: &'a [Expectation]) -> Option<(&'a Assertion, &'a Assertion, String)> {
    let mut pairs =
        all.iter().enumerate().flat_map(|(index, later)| all[..=index].iter().map(move |earlier| (earlier, later)));
    pairs.find_map(|(earlier, later)| {
        let clash =
            |ours: &'a Assertion| Some((earlier.assertions.iter().find(|theirs| ours.contradicts(theirs))?, ours));
        let (first, second) = later.assertions.iter().find_map(clash)?;
        let release = Scope::first_shared(&[scope, &earlier.basis.scope, &later.basis.scope])?;
        Some((first, second, if release.major == 0 { "the oldest releases".into() } else { release.to_string() }))
    })
}
