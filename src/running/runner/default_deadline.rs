//! The `--print-timeout` that a subject has when none is given, as its own help states it.

use std::time::Duration;

use anyhow::Result;

use super::Runner;
use crate::running::subject::Subject;
use crate::suite::scenario::Invocation;

const HELP_TIMEOUT: Duration = Duration::from_secs(60);

impl Runner {
    /// `None` if it has no limit, or states none.
    pub fn default_deadline(&self, subject: &Subject) -> Result<Option<Duration>> {
        let help = Invocation {
            args: vec!["--help".into()],
            ..Default::default()
        };
        let (finished, _) = self
            .sandboxed(subject, "help")?
            .invoke(&help, HELP_TIMEOUT)?;
        Ok(stated_default(&(finished.stderr + &finished.stdout)))
    }
}

fn stated_default(help: &str) -> Option<Duration> {
    let line = help
        .lines()
        .find(|line| line.trim_start().starts_with("--print-timeout"))?;
    let (_, rest) = line.rsplit_once("(default ")?;
    let limit = humantime::parse_duration(rest.split(')').next()?).ok()?;
    (!limit.is_zero()).then_some(limit)
}
