//! The one way of running a subject, real or fake.

use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use fake_agy::launch::{SCRIPT_VARIABLE, SITUATION_VARIABLE};
use fake_agy::script::{Player, Reply};
use serde_json::{Value, json};

use super::Runner;
use crate::lab::Traffic;
use crate::observe::Normaliser;
use crate::process::{Finished, Plan, Running, StdinMode};
use crate::sandbox::account::AccountFolder;
use crate::sandbox::{Network, Sandbox};
use crate::scenario::Invocation;
use crate::scope::Route;
use crate::subject::Subject;

/// A sandbox with a subject in it.
pub(super) struct Session<'a> {
    runner: &'a Runner,
    subject: &'a Subject,
    account: Option<&'a AccountFolder>,
    pub sandbox: Sandbox<'a>,
    pub names: Normaliser,
}

impl Runner {
    /// Whether this subject could spend the user's tokens.
    pub(super) fn uses_account(&self, subject: &Subject) -> bool {
        self.options.route == Route::Account && !subject.is_bundled
    }

    pub(super) fn session<'a>(&'a self, subject: &'a Subject, id: &str) -> Result<Session<'a>> {
        let account = self.account.get().filter(|_| self.uses_account(subject));
        account.map(AccountFolder::reset).transpose()?;
        let readable: String =
            id.chars().take(40).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' }).collect();
        let name = format!("{}-{readable}", self.sandboxes.fetch_add(1, Ordering::Relaxed));
        let sandbox = Sandbox::create(&self.scratch, &name, account.map(AccountFolder::path))?;
        let mut names = sandbox.placeholders();
        names.extend([("{lab}", self.own_exe.to_string_lossy().into_owned()), ("{lab_url}", self.lab.url())]);
        let names = Normaliser::new(names, self.options.route == Route::Account);
        Ok(Session { runner: self, subject, account, sandbox, names })
    }
}

impl Session<'_> {
    /// The traffic is known on the scripted route only.
    pub fn invoke(&self, invocation: &Invocation, deadline: Duration) -> Result<(Finished, Option<Traffic>)> {
        let (lab, route, names) = (&self.runner.lab, self.runner.options.route, &self.names);
        self.sandbox.stage(invocation, route, names)?;
        let proxy = lab.proxy_url();
        let network = if self.account.is_some() { Network::Open } else { Network::Refused { proxy: &proxy } };
        let mut command = self.sandbox.command(&self.subject.path, &network)?;
        command.args(self.account.map(AccountFolder::flag)).args(invocation.args.iter().map(|arg| names.expand(arg)));
        command.envs(invocation.env.iter().map(|(name, value)| (name, names.expand(value))));
        command.envs(self.subject.env.iter().cloned());
        if let Some(folder) = &invocation.cwd {
            command.current_dir(names.expand(folder));
        }

        let replies = expand_all(json!(invocation.model), names);
        let running = Running::default();
        let script = match route {
            Route::Scripted => {
                let replies: Vec<Reply> = serde_json::from_value(replies)?;
                let script = lab.play(Player::new(replies, self.sandbox.workspace.clone()), running.request_reporter());
                // In a new HOME a real agy is signed out. The fake has to be told.
                command.env("GOOGLE_GEMINI_BASE_URL", lab.url()).env(SITUATION_VARIABLE, "signed-out");
                command.envs((!invocation.no_api_key).then(|| ("GEMINI_API_KEY", script.api_key())));
                Some(script)
            }
            Route::Account => {
                // A real agy ignores this and asks its model; the fake plays it.
                let file = self.sandbox.root.join("script.json");
                fs_err::write(&file, json!({"model": replies, "signed_out": invocation.signed_out}).to_string())?;
                command.env(SCRIPT_VARIABLE, file);
                None
            }
        };

        let stdin = str::from_utf8(&invocation.stdin)
            .map_or_else(|_| invocation.stdin.clone(), |text| names.expand(text).into());
        let stdin_mode = invocation.stdin_mode.unwrap_or(StdinMode::Null);
        let plan = Plan { stdin_mode, stdin, deadline, trigger: invocation.signal.clone() };
        let finished = running.finish(command, plan).with_context(|| format!("cannot run {}", self.subject.label))?;
        Ok((finished, script.map(|script| script.traffic())))
    }
}

fn expand_all(value: Value, names: &Normaliser) -> Value {
    match value {
        Value::String(text) => names.expand(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| expand_all(item, names)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (key, expand_all(field, names))).collect(),
        other => other,
    }
}
