//! One call of the fake, from its arguments to its exit code.

mod subcommand;

use std::env;

use agy_common::journal::CallOutcome;
use agy_common::launch;

use crate::args::{self, Parsed, help};
use crate::journal::Recorder;
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::setup::Emulation;
use crate::{faults, fronts};

pub fn run() -> u8 {
    faults::hold_pipe_if_asked();
    let argv: Vec<String> = env::args_os()
        .skip(1)
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect();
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
        Parsed::Help => note(&help::root(&emulation.program, emulation.release)),
        Parsed::Version => print(format!("{}\n", emulation.release).as_bytes()),
        Parsed::Subcommand { name, rest, .. } if name == "acp" => {
            return fronts::acp::run(&emulation, &rest, journal);
        }
        Parsed::Subcommand { args, name, rest } => {
            subcommand::run(&emulation, &args, &name, &rest, journal)?
        }
        Parsed::Print(args) => return fronts::print::run(&emulation, &args, journal),
    }
    Ok(0)
}

fn report(refusal: Refusal, journal: &mut Recorder) -> u8 {
    if refusal.exit == launch::NOT_EMULATED {
        journal.call.outcome = CallOutcome::NotEmulated;
    } else if journal.call.outcome != CallOutcome::SignedOut {
        journal.call.outcome = CallOutcome::Refused;
    }
    journal.call.note = refusal.message.lines().next().map(String::from);
    if !refusal.message.is_empty() {
        note(refusal.message.trim_end());
    }
    refusal.exit
}
