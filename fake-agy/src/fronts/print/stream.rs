//! A session under `--input-format stream-json`: a turn for each message, until something ends the input.

use agy_common::journal::CallOutcome;

use super::input::{self, Message};
use super::prompt::Prompt;
use super::report::TurnReport;
use super::session::{PrintSession, Progress};
use super::slash::{self, SlashAnswer};
use crate::engine::TurnOutcome;
use crate::faults;
use crate::go::quote;
use crate::output::note;
use crate::refusal::Refusal;
use crate::release::Behaviour;

impl PrintSession<'_> {
    /// A turn for each message on standard input. The exit code is that of the last.
    pub fn serve_stream(mut self) -> Result<u8, Refusal> {
        let input = input::read(self.journal.stdin())?;
        let mut progress = Progress {
            exit: 0,
            goes_on: true,
        };
        while progress.goes_on {
            let message = self
                .clock
                .waiter(None, self.front.signals.clone())
                .receive(&input);
            progress = match message {
                Ok(None) => break,
                Ok(Some(Message::Unknown(event))) => {
                    note(&format!(
                        "warning: ignoring unsupported stream input message event {}",
                        quote(&event)
                    ));
                    continue;
                }
                Ok(Some(Message::Prompt(prompt))) => self.take_prompt(&Prompt::given(prompt))?,
                Ok(Some(Message::Bad(error))) => self.stop_stream(TurnReport::failure(
                    CallOutcome::Refused,
                    error.exit(),
                    error.to_string(),
                )),
                Err(_) => self.cancel_stream(),
            };
        }
        self.end(progress.exit)
    }

    fn take_prompt(&mut self, prompt: &Prompt) -> Result<Progress, Refusal> {
        if let Some(SlashAnswer::Refused(report)) =
            slash::answer(self.setup, self.chosen, prompt.text())?
        {
            return Ok(self.stop_stream(*report));
        }
        self.journal.hear(prompt.text());
        let step = self.setup.emulation.sequence.step_for(prompt.text())?;
        if let Some(step) = step.filter(|step| !step.replaces_process()) {
            faults::print_lines(&step.before);
        }
        self.turn(prompt, step)
    }

    /// Ends stream input between two turns.
    fn stop_stream(&mut self, report: TurnReport) -> Progress {
        let mut outcome = TurnOutcome::default();
        if self.setup.release.has(Behaviour::BadLineRepeatsAnswer) {
            outcome.response = std::mem::take(&mut self.latest_response);
        }
        self.print_result(outcome, report)
    }

    /// Ends stream input after a signal between two turns.
    fn cancel_stream(&mut self) -> Progress {
        let outcome = TurnOutcome {
            response: std::mem::take(&mut self.latest_response),
            ..TurnOutcome::default()
        };
        // The journal tells of turns, and a finished one is not undone.
        let journalled = match self.journal.call.outcome {
            CallOutcome::Unfinished => CallOutcome::Interrupted,
            of_latest_turn => of_latest_turn,
        };
        let error = "stream input cancelled: context canceled";
        self.print_result(outcome, TurnReport::failure(journalled, 1, error))
    }
}
