//! The flags that `shim` and `exec` share: what the fake is to play.

use std::path::{PathBuf, absolute};
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use fake_agy::launch::Launch;
use fake_agy::script::{self, Script, Situation};

#[derive(clap::Args)]
pub struct Role {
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
}

pub fn situation(name: &str) -> Result<&'static Situation, String> {
    script::situation(name).map_err(|why| format!("{why}; `agy-conform situations` lists them"))
}

impl Role {
    /// A launch without its version, which works from any folder. The files are checked.
    pub fn launch(&self) -> Result<Launch> {
        self.script.as_deref().map(Script::load).transpose().map_err(Error::msg)?;
        if let Some(path) = &self.journal {
            let is_journal = fake_agy::journal::read(path).is_ok();
            ensure!(is_journal, "{} is not a journal, and is left alone; name another file", path.display());
        }
        Ok(Launch {
            version: None,
            situation: self.situation.map(|situation| situation.name.into()),
            script: self.script.as_ref().map(absolute).transpose()?,
            journal: self.journal.as_ref().map(absolute).transpose()?,
            wait_up_to: self.wait_up_to.map(|limit| format!("{}ms", limit.as_millis())),
        })
    }
}

pub fn parse_wait(text: &str) -> Result<Duration> {
    if humantime::parse_duration(text)?.is_zero() { Ok(Duration::ZERO) } else { super::selection::parse_deadline(text) }
}
