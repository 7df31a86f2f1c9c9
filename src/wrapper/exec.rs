//! Runs someone's tests with the fake as their agy.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fake_agy::journal::Call;
use fake_agy::launch::Launch;

use super::stage::Theatre;
use crate::observe::Ending;
use crate::process;

pub struct Execution {
    pub ending: Ending,
    pub time: Duration,
    /// The calls that this run added to the journal.
    pub calls: Vec<Call>,
}

impl Execution {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Exit(0)
    }
}

/// Runs `words` on our own standard streams. Nothing of the run is left when this returns.
pub fn run(own_exe: &Path, launch: Launch, keeps_home: bool, words: &[OsString]) -> Result<Execution> {
    let theatre = Theatre::open(own_exe)?;
    let stage = theatre.stage(launch, keeps_home)?;
    let (command, earlier, started) = (stage.command(words)?, stage.calls()?.len(), Instant::now());
    let ending = process::run_in_foreground(command).with_context(|| format!("cannot start {}", words[0].display()))?;
    Ok(Execution { ending, time: started.elapsed(), calls: stage.calls()?.into_iter().skip(earlier).collect() })
}
