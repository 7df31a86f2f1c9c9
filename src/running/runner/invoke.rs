//! The one way of running a subject, real or fake.
//!
//! [`Runner::sandboxed`] puts a subject into a new sandbox, where each of a scenario's invocations then runs.

use std::sync::atomic::Ordering;
use std::time::Duration;

use agy_common::launch::{SCRIPT_VARIABLE, SITUATION_VARIABLE};
use agy_common::script::{Player, Reply};
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Runner;
use super::dialogue::DialoguePlayer;
use crate::running::lab::{Traffic, hook};
use crate::running::sandbox::account::AccountFolder;
use crate::running::sandbox::{Network, Sandbox, expand_input};
use crate::running::subject::Subject;
use crate::suite::hook_stub;
use crate::suite::observation::Normaliser;
use crate::suite::scenario::Invocation;
use crate::suite::scope::Route;
use crate::support::process::{Finished, Plan, Running, Speaker, StdinMode};

/// A sandbox with a subject in it.
pub(super) struct SandboxedSubject<'a> {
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

    pub(super) fn sandboxed<'a>(
        &'a self,
        subject: &'a Subject,
        id: &str,
    ) -> Result<SandboxedSubject<'a>> {
        let account = self.account.get().filter(|_| self.uses_account(subject));
        account.map(AccountFolder::reset).transpose()?;
        let readable: String = id
            .chars()
            .take(40)
            .map(|letter| {
                if letter.is_ascii_alphanumeric() {
                    letter
                } else {
                    '-'
                }
            })
            .collect();
        let name = format!(
            "{}-{readable}",
            self.sandboxes.fetch_add(1, Ordering::Relaxed)
        );
        let sandbox = Sandbox::create(&self.scratch, &name, account.map(AccountFolder::path))?;
        let mut names = sandbox.placeholders();
        names.extend([
            ("{lab}", self.own_exe.to_string_lossy().into_owned()),
            ("{lab_url}", self.lab.url()),
        ]);
        let mut names = Normaliser::new(names, self.options.route == Route::Account);
        if !subject.is_bundled {
            names.replace_in_output("{subject}", &subject.path.to_string_lossy());
            if let Some(home) = std::env::home_dir().filter(|home| home.parent().is_some()) {
                names.replace_in_output("{user_home}/", &home.join("").to_string_lossy());
            }
        }
        Ok(SandboxedSubject {
            runner: self,
            subject,
            account,
            sandbox,
            names,
        })
    }
}

impl SandboxedSubject<'_> {
    /// The traffic is known on the scripted route only.
    pub fn invoke(
        &self,
        invocation: &Invocation,
        deadline: Duration,
    ) -> Result<(Finished, Option<Traffic>)> {
        let lab = &self.runner.lab;
        let route = self.runner.options.route;
        let names = &self.names;
        self.sandbox.stage(invocation, route, names)?;
        let proxy = lab.proxy_url();
        let network = if self.account.is_some() {
            Network::Open
        } else {
            Network::Refused { proxy: &proxy }
        };
        let mut command = self.sandbox.command(&self.subject.path, &network)?;
        let account_flag = self.account.map(AccountFolder::flag);
        command
            .args(&account_flag)
            .args(invocation.args.iter().map(|arg| expand_input(arg, names)));
        // `agy acp` ignores the flags before it.
        command.args(account_flag.filter(|_| invocation.call().speaks_acp()));
        command.envs(
            invocation
                .env
                .iter()
                .map(|(name, value)| (name, names.expand(value))),
        );
        command.envs(self.subject.env.iter().cloned());
        command
            .env(hook::PROGRAM_VARIABLE, &self.runner.own_exe)
            .env(hook::FOLDER_VARIABLE, names.expand(hook_stub::FOLDER));
        if let Some(folder) = &invocation.cwd {
            command.current_dir(names.expand(folder));
        }

        let replies = expand_all(json!(invocation.model), names);
        let running = Running::default();
        let script = match route {
            Route::Scripted => {
                let replies: Vec<Reply> = serde_json::from_value(replies)?;
                let script = lab.play(
                    Player::new(replies, self.sandbox.workspace.clone()),
                    running.request_reporter(),
                );
                // In a new HOME a real agy is signed out. The fake has to be told.
                command
                    .env("GOOGLE_GEMINI_BASE_URL", lab.url())
                    .env(SITUATION_VARIABLE, "signed-out");
                command
                    .envs((!invocation.no_api_key).then(|| ("GEMINI_API_KEY", script.api_key())));
                Some(script)
            }
            Route::Account => {
                // A real agy ignores this and asks its model; the fake plays it.
                let file = self.sandbox.root.join("script.json");
                fs_err::write(
                    &file,
                    json!({"model": replies, "signed_out": invocation.signed_out}).to_string(),
                )?;
                command.env(SCRIPT_VARIABLE, file);
                None
            }
        };

        let stdin = str::from_utf8(&invocation.stdin).map_or_else(
            |_| invocation.stdin.clone(),
            |text| expand_input(text, names).into(),
        );
        let stdin_mode = invocation.stdin_mode.unwrap_or(StdinMode::Null);
        let player =
            || Box::new(DialoguePlayer::new(&invocation.dialogue, names)) as Box<dyn Speaker>;
        let plan = Plan {
            stdin_mode,
            stdin,
            speaker: (!invocation.dialogue.is_empty()).then(player),
            deadline,
            trigger: invocation.signal.clone(),
        };
        let finished = running
            .finish(command, plan)
            .context("cannot run the subject")?;
        Ok((finished, script.map(|script| script.traffic())))
    }
}

/// Fills in the placeholders of every string of the model's replies.
fn expand_all(value: Value, names: &Normaliser) -> Value {
    let expand_field = |(key, field): (String, Value)| {
        let expanded = match field {
            Value::String(command) if key == "run" || key == "CommandLine" => {
                names.expand_command(&command).into()
            }
            other => expand_all(other, names),
        };
        (key, expanded)
    };
    match value {
        Value::String(text) => names.expand(&text).into(),
        Value::Array(items) => items
            .into_iter()
            .map(|item| expand_all(item, names))
            .collect(),
        Value::Object(fields) => fields.into_iter().map(expand_field).collect(),
        other => other,
    }
}
