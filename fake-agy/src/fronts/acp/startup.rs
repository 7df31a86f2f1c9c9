//! From the words after `acp` to the exit code.

use std::io::BufReader;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::flags::{self, Flags};
use super::input;
use super::process::{Ending, Process};
use super::server::Server;
use super::wire::{Wire, Writer};
use crate::clock::{Cancellation, Clock, Waiter};
use crate::home::Log;
use crate::journal::Recorder;
use crate::model::Pace;
use crate::output::note;
use crate::refusal::Refusal;
use crate::settings::Settings;
use crate::setup::{Emulation, Setup};
use crate::{faults, shim, stamp, sys};

/// A client that does not read must not keep the process from ending.
const FLUSH_AFTER_SIGNAL: Duration = Duration::from_secs(1);

pub fn run(emulation: &Emulation, words: &[String], journal: &mut Recorder) -> Result<u8, Refusal> {
    let Some(flags) = flags::parse(words)? else {
        note(&flags::help(&emulation.program));
        return Ok(0);
    };
    let mut setup = Setup::from_files(emulation, &flags.args)?;
    let log = open_own_folder(&mut setup, &flags)?;
    // Each session holds several files open. Go raises the limit too.
    sys::raise_file_limit();
    let signals = Cancellation::on_signals()?;
    let (wire, writer) = Wire::open();
    let process = Process {
        flags: &flags,
        sequence: &emulation.sequence,
        wire,
        clock: Clock::from_environment(),
        log,
        main_thread: thread::current(),
        journal: Mutex::new(journal),
        script: Mutex::default(),
    };
    let waiter = process.clock.waiter(None, signals);
    let pace = Pace::new(shim::realistic_seed());
    // A signal ends the next wait too.
    let _ = waiter.sleep(pace.start_up());
    let ending = match emulation.sequence.step_before_init()? {
        Some(step) => {
            drop(writer);
            Ending::Replaced(step)
        }
        None => serve(&process, &setup, &waiter, writer).unwrap_or_else(Ending::Refused),
    };
    // A session may have failed while it was being closed.
    let ending = process.take_ending().unwrap_or(ending);
    process.wire.flush(&waiter);
    if waiter.check().is_err() {
        let last_chance = Cancellation::for_this_thread();
        process
            .wire
            .flush(&process.clock.waiter(Some(FLUSH_AFTER_SIGNAL), last_chance));
    }

    let latest_step = process.script().latest_step;
    let mut journal = process.journal();
    match ending {
        Ending::Refused(refusal) => Err(refusal),
        Ending::Replaced(step) => faults::replace_process(step, &setup, &waiter, &mut journal),
        Ending::IgnoresSignals => faults::ignore_signals(&mut journal),
        Ending::Crash => faults::crash(&mut journal),
        Ending::Exit(exit) => {
            let _ = waiter.sleep(pace.exit());
            if let Some(step) = latest_step {
                faults::after_last_result(step, &waiter)?;
            }
            Ok(exit)
        }
    }
}

/// Every session has ended when this returns.
fn serve<'a>(
    process: &Process<'a>,
    setup: &'a Setup<'a>,
    waiter: &Waiter,
    writer: Writer,
) -> Result<Ending<'a>, Refusal> {
    let mut stdin = BufReader::new(process.journal().stdin());
    thread::scope(|scope| {
        let mut server = Server::new(scope, process, setup);
        let first = waiter
            .check()
            .ok()
            .and_then(|()| input::take_waiting(&mut stdin));
        let taken = first.map_or(Ok(()), |message| server.take(message));
        writer.start()?;
        taken?;
        let messages = input::read(stdin)?;
        let next = || match process.take_ending() {
            Some(ending) => Some(Err(ending)),
            None => Some(messages.poll()?.ok_or(Ending::Exit(0))),
        };
        loop {
            match waiter.wait(None, next) {
                Ok(Some(Ok(message))) => server.take(message)?,
                Ok(Some(Err(ending))) => return Ok(ending),
                // How agy takes a signal is not known.
                Ok(None) | Err(_) => return Ok(Ending::Exit(0)),
            }
        }
    })
}

/// Opens the log, and under `--cli_dir_name` reads the settings from there too.
fn open_own_folder(setup: &mut Setup, flags: &Flags) -> Result<Log, Refusal> {
    // Even an absolute name lies below the data folder.
    let parts = Path::new(&flags.cli_folder).components();
    let below: PathBuf = parts
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    let folder = setup.home.app_data.join(below);
    if !flags.cli_folder.is_empty() {
        if setup.home.protects(&folder) {
            return Err(Refusal::not_emulated(format!(
                "access to a real agy's {}",
                folder.display()
            )));
        }
        setup.settings = Settings::load(&setup.home.gemini, &folder, None, setup.release);
    }
    setup.log_by_default_to(
        &folder
            .join("log")
            .join(stamp::time("acp-%Y%m%d_%H%M%S.log")),
    );
    Ok(setup.log())
}
