//! Which step a prompt gets. The uses of steps with `times` are counted in a file, across processes.

use std::io::{self, Write};
use std::path::PathBuf;

use agy_common::script::{Script, ScriptStep};

use crate::home;

#[derive(Debug, Default)]
pub(crate) struct Sequence {
    pub script: Script,
    /// One line per use: `owner` and the step's index.
    pub tally: PathBuf,
    /// Tells our lines from those of another script, release or shim.
    pub owner: String,
}

impl Sequence {
    /// Takes the first step that `fits` and is not used up, provided that it is `wanted`.
    fn take(
        &self,
        fits: impl Fn(&ScriptStep) -> bool,
        wanted: impl Fn(&ScriptStep) -> bool,
    ) -> io::Result<Option<&ScriptStep>> {
        let steps = &self.script.steps;
        let line = |index: usize| format!("{} {index}", self.owner);
        // The lock lasts until the use is written.
        let tally = steps
            .iter()
            .any(|step| step.times.is_some())
            .then(|| home::append_to(&self.tally))
            .transpose()?;
        let uses = tally
            .as_ref()
            .map(|file| file.lock().and_then(|()| io::read_to_string(file)))
            .transpose()?;
        let used = |line: String| {
            uses.iter()
                .flat_map(|text| text.lines())
                .filter(|written| *written == line)
                .count()
        };
        let is_open =
            |index, step: &ScriptStep| step.times.is_none_or(|times| used(line(index)) < times);
        let found = steps
            .iter()
            .enumerate()
            .find(|&(index, step)| fits(step) && is_open(index, step));
        let Some((index, step)) = found.filter(|(_, step)| wanted(step)) else {
            return Ok(None);
        };
        if let (Some(mut file), Some(_)) = (tally, step.times) {
            file.write_all((line(index) + "\n").as_bytes())?;
        }
        Ok(Some(step))
    }

    /// The step for a prompt. `None` if the script has no steps at all.
    pub fn step_for(&self, prompt: &str) -> io::Result<Option<&ScriptStep>> {
        let step = self.take(|step| step.matches(prompt), |_| true)?;
        if step.is_none() && !self.script.steps.is_empty() {
            let shown: String = prompt.chars().take(200).collect();
            let why = match self.script.steps.iter().any(|step| step.matches(prompt)) {
                true => format!(
                    "every step that matches is used up (counted in {})",
                    self.tally.display()
                ),
                false => "no step of the script matches".into(),
            };
            return Err(io::Error::other(format!("{why}; the prompt was {shown:?}")));
        }
        Ok(step)
    }

    /// Under stream input `init` precedes the prompt, so a step that replaces it must be chosen unseen.
    pub fn step_before_init(&self) -> io::Result<Option<&ScriptStep>> {
        self.take(
            |_| true,
            |step| step.takes_any_prompt() && step.replaces_process(),
        )
    }
}
