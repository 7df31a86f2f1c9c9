//! Meeting a program: its version, whether it is the fake, and how long it takes to start.
//!
//! [`Runner::probe`] turns a [`Program`] into a [`Subject`]. The other questions here are asked later:
//! whether its commands find our stubs, and whether it is still the same when the scenarios are done.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use agy_common::launch::{JOURNAL_VARIABLE, VERSION_VARIABLE};
use agy_common::script::Reply;
use anyhow::{Context, Result, bail, ensure};
use semver::Version;

use super::{Runner, skip};
use crate::records::record::{SubjectIdentity, SubjectKind};
use crate::running::sandbox::account::AccountFolder;
use crate::running::subject::{Program, Startup, Subject};
use crate::suite::scenario::Invocation;
use crate::suite::scope::{Route, Setting, System};
use crate::support::hash::file_hash;
use crate::support::process::{Finished, children_cpu_time, children_peak_memory};

/// A real agy has been seen to take 28 s to start.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

impl Runner {
    pub fn probe(&self, program: &Program) -> Result<Subject> {
        let (path, sha256) = match program {
            Program::Fake(_) => self.fake()?.clone(),
            Program::File { path, .. } => (path.clone(), file_hash(path)?),
        };
        let mut env = Vec::new();
        if let Program::Fake(version) = program {
            env.push((VERSION_VARIABLE.into(), version.to_string()));
        }
        let setting = Setting {
            version: Version::new(0, 0, 0),
            route: self.options.route,
            system: System::CURRENT,
        };
        let mut subject = Subject {
            label: program.label(),
            path,
            env,
            is_bundled: matches!(program, Program::Fake(_)),
            identity: SubjectIdentity {
                setting,
                kind: SubjectKind::Real,
                sha256,
            },
            startup: None,
            probe_error: None,
            passes_over_stubs: OnceLock::new(),
        };
        if self.uses_account(&subject) && self.account.get().is_none() {
            let _ = self.account.set(AccountFolder::open()?);
        }
        (subject.identity.setting.version, subject.identity.kind) = self.identify(&subject)?;
        match self.options.route {
            Route::Scripted if skip::has_scripted_route(&subject.identity.setting.version) => {
                self.time_a_turn(&mut subject)?;
            }
            Route::Account if self.uses_account(&subject) => self.ensure_signed_in(&subject)?,
            _ => {}
        }
        Ok(subject)
    }

    fn fake(&self) -> Result<&(PathBuf, String)> {
        if let Some(fake) = self.fake.get() {
            return Ok(fake);
        }
        let path = crate::running::shim::fake_for_own_use(
            &self.own_exe,
            &self.scratch.path().join("fake"),
        )?;
        let hash = if self.options.hashes_fake {
            file_hash(&path)?
        } else {
            String::new()
        };
        Ok(self.fake.get_or_init(|| (path, hash)))
    }

    fn probe_timeout(&self) -> Duration {
        self.options.deadline.unwrap_or(PROBE_TIMEOUT)
    }

    /// Only the fake writes a journal, however it is wrapped or named.
    fn identify(&self, subject: &Subject) -> Result<(Version, SubjectKind)> {
        let sandboxed = self.sandboxed(subject, "version")?;
        let env = [(JOURNAL_VARIABLE.into(), "{temp}/journal".into())].into();
        let (finished, _) = sandboxed.invoke(
            &Invocation {
                args: vec!["--version".into()],
                env,
                ..Default::default()
            },
            self.probe_timeout(),
        )?;
        let version = finished
            .stdout
            .split_whitespace()
            .find_map(|word| word.trim_start_matches('v').parse().ok());
        let version = version.with_context(|| {
            format!(
                "`{} --version` printed no version such as 1.3.3, so it is not a working agy ({})",
                subject.label,
                in_brief(&finished)
            )
        })?;
        Ok((
            version,
            if sandboxed.sandbox.temp.join("journal").exists() {
                SubjectKind::Emulated
            } else {
                SubjectKind::Real
            },
        ))
    }

    /// Sets the subject's `startup`, or its `probe_error`.
    fn time_a_turn(&self, subject: &mut Subject) -> Result<()> {
        let args = ["-p", "Say ok", "--output-format", "json"]
            .map(String::from)
            .into();
        let turn = Invocation {
            args,
            model: vec![Reply::say("ok")],
            ..Default::default()
        };
        let cpu_before = children_cpu_time();
        let (finished, traffic) = self
            .sandboxed(subject, "start-up")?
            .invoke(&turn, self.probe_timeout())?;
        let (Some(until_request), Some(request_bytes)) = (
            finished.first_request,
            traffic.and_then(|seen| seen.first_request_bytes),
        ) else {
            subject.probe_error = Some(format!(
                "{} never reached the scripted model ({}). It must honour modelProvider in settings.json, GEMINI_API_KEY and \
                 GOOGLE_GEMINI_BASE_URL; a wrapper must pass on HOME and these variables",
                subject.label,
                in_brief(&finished),
            ));
            return Ok(());
        };
        let cpu = children_cpu_time()
            .zip(cpu_before)
            .map_or(until_request / 4, |(after, before)| {
                after.saturating_sub(before)
            });
        subject.startup = Some(Startup {
            until_request,
            cpu,
            peak_memory: children_peak_memory(),
            request_bytes,
        });
        Ok(())
    }

    /// Whether a command of the subject's finds the system's `rm`, as behind a launcher that sets its own PATH.
    /// Asked once, of the subject itself, before the first scenario that counts on a stub.
    pub(super) fn passes_over_stubs(&self, subject: &Subject) -> Result<bool> {
        if subject.is_bundled || self.options.route == Route::Account || cfg!(windows) {
            return Ok(false);
        }
        if let Some(answer) = subject.passes_over_stubs.get() {
            return Ok(*answer);
        }
        let question = Invocation {
            args: ["-p", "Say where rm is", "--dangerously-skip-permissions"]
                .map(String::from)
                .into(),
            model: serde_json::from_value(serde_json::json!([{"run": "command -v rm"}]))?,
            ..Default::default()
        };
        let (_, traffic) = self
            .sandboxed(subject, "stubs")?
            .invoke(&question, self.probe_timeout())?;
        let results = traffic
            .map(|traffic| traffic.usage.results)
            .unwrap_or_default();
        Ok(*subject
            .passes_over_stubs
            .get_or_init(|| results.iter().any(|result| result.contains("bin/rm"))))
    }

    /// Fails if the subject is not what was probed: agy updates itself, also behind a launcher script.
    pub(super) fn ensure_unchanged(&self, subject: &Subject) -> Result<()> {
        if subject.is_bundled {
            return Ok(());
        }
        subject.ensure_unchanged()?;
        if subject.probe_error.is_none() {
            let before = &subject.identity.setting.version;
            // One that fails to answer has not shown another release.
            let now = self
                .identify(subject)
                .map_or_else(|_| before.clone(), |(version, _)| version);
            ensure!(
                now == *before,
                "{} went from {before} to {now} during the run, so the results may mix two releases and are \
                 discarded; stop whatever updates it, and run again",
                subject.label
            );
        }
        Ok(())
    }

    /// Listing the models needs the sign-in and costs no tokens.
    fn ensure_signed_in(&self, subject: &Subject) -> Result<()> {
        let listing = Invocation {
            args: vec!["models".into()],
            ..Default::default()
        };
        let (finished, _) = self
            .sandboxed(subject, "sign-in")?
            .invoke(&listing, self.probe_timeout())?;
        if finished.ending.exit_code() != Some(0) || finished.stderr.contains("sign in") {
            bail!(
                "{0} is not signed in here ({1}); run `agy-conform sign-in {0}` once",
                subject.label,
                in_brief(&finished)
            );
        }
        Ok(())
    }
}

fn in_brief(finished: &Finished) -> String {
    let printed = [("stdout", &finished.stdout), ("stderr", &finished.stderr)]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    let starts = printed.map(|(name, text)| {
        format!(
            "; {name} {:?}",
            crate::support::text::shortened(text.trim(), 200)
        )
    });
    [finished.ending.to_string()]
        .into_iter()
        .chain(starts)
        .collect()
}
