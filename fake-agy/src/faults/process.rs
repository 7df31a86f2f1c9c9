//! What a script does to the process around a turn: files, extra lines, raw output, hangs and crashes.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, io};

use agy_common::files;
use agy_common::journal::CallOutcome;
use agy_common::launch;
use agy_common::process::Ending;
use agy_common::script::{ExtraLines, Fault, ScriptStep};

use super::writer::writer;
use crate::clock::{self, Waiter};
use crate::journal::Recorder;
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::setup::Setup;
use crate::{home, sys};

/// Marks the child that keeps the caller's pipes open.
const HOLDER_VARIABLE: &str = "FAKE_AGY_HOLD_PIPE";
const HOLDING_TIME: Duration = Duration::from_secs(600);
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

pub fn hold_pipe_if_asked() {
    if env::var_os(HOLDER_VARIABLE).is_some() {
        if let Ok(shim) = launch::OwnShim::get() {
            launch::end_with_shim(&shim.folder);
        }
        std::thread::sleep(HOLDING_TIME);
        std::process::exit(0);
    }
}

pub fn write_files(step: &ScriptStep, setup: &Setup) -> Result<(), Refusal> {
    for (path, content) in &step.files {
        let path = setup.cwd.join(path);
        if setup.home.protects(&path) {
            return Err(Refusal::not_emulated(format!(
                "access to a real agy's {}",
                path.display()
            )));
        }
        files::write_atomically(&path, content.as_bytes())?;
    }
    Ok(())
}

pub fn print_lines(lines: &ExtraLines) {
    for line in &lines.stdout {
        print(format!("{line}\n").as_bytes());
    }
    for line in &lines.stderr {
        note(line);
    }
}

/// Plays raw output or a record, or hangs without a word.
pub fn replace_process(
    step: &ScriptStep,
    setup: &Setup,
    waiter: &Waiter,
    journal: &mut Recorder,
) -> Result<u8, Refusal> {
    journal.reach(if step.playback.is_some() {
        CallOutcome::PlayedBack
    } else {
        CallOutcome::Hung
    });
    write_files(step, setup)?;
    print_lines(&step.before);
    let Some(playback) = &step.playback else {
        hang(waiter)
    };
    if step
        .gate
        .as_ref()
        .is_some_and(|gate| waiter.await_file(gate).is_err())
    {
        hang(waiter);
    }
    let folders = [
        ("workspace", setup.cwd.clone()),
        ("home", home::user_home().unwrap_or_default()),
        ("gemini", setup.home.gemini.clone()),
        ("temp", env::temp_dir()),
        ("outside", setup.cwd.with_file_name("outside")),
    ];
    let [stdout, stderr] = super::placeholders::fill(playback, &folders);
    writer(step.fault)(&stdout);
    let _ = io::Write::write_all(&mut io::stderr(), &stderr);
    match playback.ending {
        Ending::Exit(code) => {
            // A code from Windows does not fit a byte.
            u8::try_from(code).or_else(|_| {
                journal.finish(code);
                std::process::exit(code)
            })
        }
        Ending::Signal(signal) => die(signal),
        Ending::Hung | Ending::Flooded => hang(waiter),
    }
}

/// Signals are caught by now, and nothing heeds them.
pub fn ignore_signals(journal: &mut Recorder) -> ! {
    journal.reach(CallOutcome::Hung);
    clock::hang()
}

pub fn crash(journal: &mut Recorder) -> ! {
    journal.reach(CallOutcome::Crashed);
    die(SIGKILL)
}

/// Acts out what the latest turn's step has for the time between the last result and the exit.
pub fn after_last_result(step: &ScriptStep, waiter: &Waiter) -> io::Result<()> {
    if let Some(delay) = step.exit_delay {
        // A signal only cuts the wait short: the result is out.
        let _ = waiter.sleep(delay.into());
    }
    match step.fault {
        Some(Fault::HangAfterResult) => hang(waiter),
        Some(Fault::ChildHoldsPipe) => {
            let mut holder = Command::new(env::current_exe()?);
            // The file may be `agy-conform`, which is the fake only under this name.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::arg0(&mut holder, "agy");
            holder
                .env(HOLDER_VARIABLE, "1")
                .current_dir(env::temp_dir())
                .stdin(Stdio::null())
                .spawn()
                .map(drop)
        }
        _ => Ok(()),
    }
}

fn hang(waiter: &Waiter) -> ! {
    waiter.stall();
    die(SIGTERM)
}

fn die(signal: i32) -> ! {
    sys::die(signal);
    clock::hang()
}
