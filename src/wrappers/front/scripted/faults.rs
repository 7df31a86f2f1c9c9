//! What the shim does in a real agy's place, since no model can make it: hangs, crashes, extra lines and raw output.
//!
//! Other threads send an [`Event`], and [`see_through`] acts on them until the call's end is known.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::launch;
use agy_common::process::Ending;
use agy_common::script::{Fault, ScriptStep};
use anyhow::{Context, Result, ensure};

use super::stage::{Dialogue, Stage};
use crate::support::process::delegate::{self, Delegate, Stream};

/// Marks the child that keeps the caller's pipes open.
const HOLDER_VARIABLE: &str = "AGY_CONFORM_HOLD_PIPE";
const HOLDING_TIME: Duration = Duration::from_secs(600);
const GATE_POLL: Duration = Duration::from_millis(10);
/// How long agy gets to print the text before a crash: where a stream will show it, and where nothing may.
const WAIT_FOR_DELTA: Duration = Duration::from_secs(10);
const WAIT_UNSEEN: Duration = Duration::from_millis(300);
const KILLED: Ending = Ending::Signal(9);

pub enum Event {
    /// agy has ended, and all its output is passed on.
    Ended(io::Result<Ending>),
    /// The call needs what cannot be staged.
    Refused(anyhow::Error),
    /// The step stands in for the process from here on.
    TakeOver(&'static ScriptStep),
    /// The model has stalled in a step that crashes.
    CrashSoon {
        has_text: bool,
    },
    TextShown,
    /// The session ends with this step's turn, whatever input is left.
    LastTurn(&'static ScriptStep),
}

pub fn hold_pipe_if_asked(shim_folder: &Path) {
    if std::env::var_os(HOLDER_VARIABLE).is_some() {
        launch::end_with_shim(shim_folder);
        std::thread::sleep(HOLDING_TIME);
        std::process::exit(0);
    }
}

/// Does what `step` has before the first reply. Returns whether agy is to go on.
pub fn begin(step: &'static ScriptStep, workspace: &Path, stage: &Stage) -> Result<bool> {
    if step.replaces_process() {
        stage.screen().mute();
        stage.send(Event::TakeOver(step));
        return Ok(false);
    }
    prepare(step, workspace, stage)?;
    stage.screen().release();
    if step.fault == Some(Fault::IgnoreSigterm) {
        stage.send(Event::TakeOver(step));
        return Ok(false);
    }
    await_gate(step);
    Ok(true)
}

fn prepare(step: &ScriptStep, workspace: &Path, stage: &Stage) -> Result<()> {
    for (path, content) in &step.files {
        let path = &workspace.join(path);
        ensure!(
            !super::home::is_users(&stage.protected_homes, path),
            "a script may not write {}, which is a real agy's",
            path.display()
        );
        agy_common::files::write_atomically(path, content.as_bytes())?;
    }
    let mut screen = stage.screen();
    screen.splits_characters = step.fault == Some(Fault::SplitUtf8);
    screen.print_lines(&step.before);
    Ok(())
}

fn await_gate(step: &ScriptStep) {
    while step.gate.as_ref().is_some_and(|gate| !gate.exists()) {
        std::thread::sleep(GATE_POLL);
    }
}

/// For a turn of a session, whose result has just been shown.
pub fn after_result(step: &'static ScriptStep, stage: &Stage) {
    let mut screen = stage.screen();
    screen.print_lines(&step.after);
    if step.exit_after_turn.is_some() || step.fault == Some(Fault::Crash) {
        screen.mute();
        stage.send(Event::LastTurn(step));
    }
}

pub fn see_through(
    stage: &Stage,
    dialogue: &dyn Dialogue,
    events: &Receiver<Event>,
) -> Result<Ending> {
    let end_agy = || {
        Delegate::kill();
        events.iter().any(|event| matches!(event, Event::Ended(_)));
    };
    loop {
        match events.recv().context("agy's end was lost")? {
            Event::Ended(ending) => return after_agy(ending?, dialogue, stage),
            Event::Refused(refusal) => {
                end_agy();
                return Err(refusal);
            }
            Event::TakeOver(step) => {
                end_agy();
                return replace_process(step, stage);
            }
            Event::CrashSoon { has_text } => {
                let is_shown = has_text && stage.shows_deltas;
                let next = events.recv_timeout(if is_shown {
                    WAIT_FOR_DELTA
                } else {
                    WAIT_UNSEEN
                });
                if !matches!(next, Ok(Event::Ended(_))) {
                    end_agy();
                }
                return Ok(crash(stage));
            }
            Event::LastTurn(step) => {
                end_agy();
                return after_last_result(step, Ending::Exit(0), stage);
            }
            Event::TextShown => {}
        }
    }
}

fn after_agy(ending: Ending, dialogue: &dyn Dialogue, stage: &Stage) -> Result<Ending> {
    let Some(step) = dialogue.conclude(ending) else {
        return Ok(ending);
    };
    if Delegate::was_signalled() {
        return Ok(ending);
    }
    after_last_result(step, ending, stage)
}

fn after_last_result(step: &ScriptStep, ending: Ending, stage: &Stage) -> Result<Ending> {
    delegate::obey_signals();
    if step.fault == Some(Fault::Crash) {
        return Ok(crash(stage));
    }
    std::thread::sleep(step.exit_delay.unwrap_or_default().into());
    match step.fault {
        Some(Fault::HangAfterResult) => hang(),
        Some(Fault::ChildHoldsPipe) => {
            let mut holder = Command::new(std::env::current_exe()?);
            holder
                .env(HOLDER_VARIABLE, "1")
                .current_dir(std::env::temp_dir())
                .stdin(Stdio::null());
            drop(holder.spawn()?);
        }
        _ => {}
    }
    Ok(step
        .exit_after_turn
        .map_or(ending, |code| Ending::Exit(code.into())))
}

/// Plays raw output, or hangs without a word. No agy is running.
pub fn replace_process(step: &ScriptStep, stage: &Stage) -> Result<Ending> {
    if step.fault == Some(Fault::IgnoreSigterm) {
        delegate::ignore_signals();
    } else {
        delegate::obey_signals();
        prepare(step, ".".as_ref(), stage)?;
    }
    let Some(playback) = &step.playback else {
        stage.journal().reach(CallOutcome::Hung);
        hang()
    };
    stage.journal().reach(CallOutcome::PlayedBack);
    await_gate(step);
    let [stdout, stderr] = &playback.streams;
    let _ = stage.screen().print(stdout);
    let _ = Stream::Stderr.write(stderr);
    Ok(playback.ending)
}

fn crash(stage: &Stage) -> Ending {
    stage.journal().reach(CallOutcome::Crashed);
    KILLED
}

fn hang() -> ! {
    loop {
        std::thread::park();
    }
}
