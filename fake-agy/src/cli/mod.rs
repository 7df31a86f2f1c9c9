//! One call of the fake, from its arguments to its exit code.

mod subcommand;

use std::env;

use crate::args::{self, Invocation, help};
use crate::journal::{Outcome, Recorder};
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::setup::Emulation;
use crate::{faults, fronts, launch};

pub fn run() -> u8 {
    faults::hold_pipe_if_asked();
    let argv: Vec<String> = env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let mut journal = Recorder::default();
    let exit = match dispatch(&argv, &mut journal) {
        Ok(exit) => exit,
        Err(refusal) => report(refusal, &mut journal),
    };
    journal.finish(exit.into());
    exit
}

fn dispatch(argv: &[String], journal: &mut Recorder) -> Result<u8, Refusal> {
    let emulation = Emulation::discover(argv, journal)?;
    match args::parse(argv, &emulation.program, emulation.release)? {
        Invocation::Help => note(&help::root(&emulation.program, emulation.release)),
        Invocation::Version => print(format!("{}\n", emulation.release).as_bytes()),
        Invocation::Subcommand { args, name, rest } => subcommand::run(&emulation, &args, &name, &rest, journal)?,
        Invocation::Print(args) => return fronts::print::run(&emulation, &args, journal),
    }
    Ok(0)
}

fn report(refusal: Refusal, journal: &mut Recorder) -> u8 {
    if refusal.exit == launch::NOT_EMULATED {
        journal.call.outcome = Outcome::NotEmulated;
    } else if journal.call.outcome != Outcome::SignedOut {
        journal.call.outcome = Outcome::Refused;
    }
    journal.call.note = refusal.message.lines().next().map(String::from);
    if !refusal.message.is_empty() {
        note(refusal.message.trim_end());
    }
    refusal.exit
}
