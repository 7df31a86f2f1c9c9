//! The flags that `shim` and `exec` share: what the fake is to play.

use std::path::{PathBuf, absolute};
use std::time::Duration;

use agy_common::launch::Launch;
use agy_common::script::{self, Script, Situation};
use anyhow::{Error, Result, anyhow};

use super::selection::parse_deadline;
use crate::wrappers::check_journal;

#[derive(clap::Args)]
pub struct LaunchArgs {
    /// Play a ready-made situation; `agy-conform situations` lists them
    #[arg(long, value_name = "NAME", value_parser = situation, conflicts_with = "script")]
    situation: Option<&'static Situation>,
    /// Play this script
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Add a JSON line to this file for each call of agy
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// In a timeout situation, wait out a --print-timeout up to this long; a longer one expires at once
    #[arg(long, value_name = "DURATION", value_parser = parse_wait)]
    wait_up_to: Option<Duration>,
    /// Take time as agy does, and vary from this seed what agy varies by chance
    #[arg(long, value_name = "SEED")]
    realistic: Option<u64>,
}

impl LaunchArgs {
    /// A launch without its version, which works from any folder. The files are checked.
    pub fn to_launch(&self) -> Result<Launch> {
        if let Some(script) = &self.script {
            Script::load(script).map_err(Error::msg)?;
        }
        if let Some(journal) = &self.journal {
            check_journal(journal, self.script.as_deref())?;
        }
        Ok(Launch {
            situation: self.situation.map(|situation| situation.name.into()),
            script: self.script.as_ref().map(absolute).transpose()?,
            journal: self.journal.as_ref().map(absolute).transpose()?,
            wait_up_to: self
                .wait_up_to
                .map(|limit| format!("{}ms", limit.as_millis())),
            realistic: self.realistic,
            ..Launch::default()
        })
    }

    /// The script and the journal.
    pub fn files(&self) -> Vec<PathBuf> {
        self.script.iter().chain(&self.journal).cloned().collect()
    }
}

pub fn situation(name: &str) -> Result<&'static Situation> {
    script::situation(name).map_err(|why| anyhow!("{why}; `agy-conform situations` lists them"))
}

/// Like a deadline, but it may be zero.
pub fn parse_wait(text: &str) -> Result<Duration> {
    if humantime::parse_duration(text)?.is_zero() {
        Ok(Duration::ZERO)
    } else {
        parse_deadline(text)
    }
}
