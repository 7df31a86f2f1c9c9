//! Carries out a script's step: its files, its replies, and its process faults.

use std::env;
use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::setup::Setup;
use crate::agent::Agent;
use crate::clock::{self, Clock};
use crate::journal::{Outcome, Recorder};
use crate::model::{Model, example};
use crate::output::Printer;
use crate::permission::Mode;
use crate::refusal::Refusal;
use crate::script::{Action, Ending, Fault, Player, Reply, Step};
use crate::{files, home, launch, sys};

/// Marks the child that keeps the caller's pipes open.
const HOLDER_VARIABLE: &str = "FAKE_AGY_HOLD_PIPE";
const HOLDING_TIME: Duration = Duration::from_secs(600);
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

pub fn hold_pipe_if_asked() {
    if env::var_os(HOLDER_VARIABLE).is_some() {
        if let Ok((folder, _)) = launch::place() {
            launch::end_with_shim(&folder);
        }
        std::thread::sleep(HOLDING_TIME);
        std::process::exit(0);
    }
}

pub fn write_files(step: &Step, setup: &Setup) -> Result<(), Refusal> {
    for (path, content) in &step.files {
        let path = setup.cwd.join(path);
        if setup.home.protects(&path) {
            return Err(Refusal::not_emulated(format!("access to a real agy's {}", path.display())));
        }
        files::write_atomically(&path, content.as_bytes())?;
    }
    Ok(())
}

/// Plays raw output or a record, or hangs without a word.
pub fn replace_process(step: &Step, setup: &Setup, clock: &Clock, journal: &mut Recorder) -> Result<u8, Refusal> {
    journal.reach(if step.playback.is_some() { Outcome::PlayedBack } else { Outcome::Hung });
    write_files(step, setup)?;
    let (Some(playback), Ok(())) = (&step.playback, clock.pass(step.gate.as_deref())) else { hang(clock) };
    let folders = [
        ("workspace", setup.cwd.clone()),
        ("home", home::user_home().unwrap_or_default()),
        ("gemini", setup.home.gemini.clone()),
        ("temp", env::temp_dir()),
        ("outside", setup.cwd.with_file_name("outside")),
    ];
    let [stdout, stderr] = playback.streams(&folders);
    let splits_utf8 = step.fault == Some(Fault::SplitUtf8);
    Printer { splits_utf8, ..Printer::new(setup.args.format, setup.release) }.write(&stdout);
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
        Ending::Hung | Ending::Flooded => hang(clock),
    }
}

/// Hands the agent a step's replies, and whatever else the step changes about a turn.
pub fn brief(agent: &mut Agent, step: &Step, setup: &Setup, journal: &mut Recorder) {
    let limit = setup.args.timeout;
    let mut replies = step.model.clone();
    if step.expire_deadline && limit.is_none() {
        journal.call.note = Some("no timeout: the call has no deadline".into());
        replies.retain(|reply| !reply.action().hangs());
    }
    if let (true, Some(schema), Some(last)) = (step.fit_schema, &agent.schema, replies.last_mut())
        && let Action::Say { text, then: None } = last.action()
    {
        *last = Reply::finish(example(&schema.parameters(), text));
    }
    let times_out = step.expire_deadline && limit.is_some();
    if times_out {
        // The caller's own timer may fire first.
        journal.reach(Outcome::TimedOut);
    }
    if !step.model.is_empty() {
        let expires_deadline = (times_out && limit > Some(setup.role.patience)) || step.fault == Some(Fault::Crash);
        agent.model = Model::Scripted { player: Player::new(replies, setup.cwd.clone()), expires_deadline };
    }
    if step.auto_refuses && agent.tools.policy.mode == Mode::Auto {
        agent.tools.policy.mode = Mode::AcceptEdits;
    }
    if agent.tools.stand_ins != step.mcp_tools {
        agent.tools.stand_ins = step.mcp_tools.clone();
        agent.declare_tools();
    }
}

pub fn crash(journal: &mut Recorder) -> ! {
    journal.reach(Outcome::Crashed);
    die(SIGKILL)
}

/// Acts out a fault that comes after the last result.
pub fn linger(fault: Option<Fault>, clock: &Clock) -> io::Result<()> {
    match fault {
        Some(Fault::HangAfterResult) => hang(clock),
        Some(Fault::ChildHoldsPipe) => {
            let mut holder = Command::new(env::current_exe()?);
            holder.env(HOLDER_VARIABLE, "1").current_dir(env::temp_dir()).stdin(Stdio::null()).spawn().map(drop)
        }
        _ => Ok(()),
    }
}

fn hang(clock: &Clock) -> ! {
    clock.stall();
    die(SIGTERM)
}

fn die(signal: i32) -> ! {
    sys::die(signal);
    clock::hang()
}
