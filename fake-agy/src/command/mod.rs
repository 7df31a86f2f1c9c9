//! One call of the fake, from its arguments to its exit code.

mod direction;
mod input;
mod quirks;
mod session;
mod setup;
mod slash;
mod startup;
mod subcommand;

use std::env;
use std::path::Path;
use std::time::Duration;

use crate::args::{self, Request, help};
use crate::journal::{self, Outcome, Recorder};
use crate::launch::{self, Launch};
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::release::Release;
use crate::script::{self, Script, Sequence};

/// What the fake was launched as.
struct Role {
    /// The name in usage text.
    program: String,
    release: Release,
    sequence: Sequence,
    /// The longest deadline that a timeout situation waits out.
    patience: Duration,
}

pub fn run() -> u8 {
    direction::hold_pipe_if_asked();
    let argv: Vec<String> = env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let mut journal = Recorder::default();
    let exit = Role::discover(&argv, &mut journal).and_then(|role| role.play(&argv, &mut journal));
    let exit = exit.unwrap_or_else(|Refusal { exit, message }| {
        journal.call.outcome = match journal.call.outcome {
            _ if exit == launch::NOT_EMULATED => Outcome::NotEmulated,
            Outcome::SignedOut => Outcome::SignedOut,
            _ => Outcome::Refused,
        };
        journal.call.note = message.lines().next().map(String::from);
        if !message.is_empty() {
            note(message.trim_end());
        }
        exit
    });
    journal.finish(exit.into());
    exit
}

impl Role {
    fn discover(argv: &[String], journal: &mut Recorder) -> Result<Self, Refusal> {
        let (folder, stem) = launch::place()?;
        let launch = Launch::discover(&folder).map_err(Refusal::set_up)?;
        if launch.situation.is_some() || launch.script.is_some() {
            launch::end_with_shim(&folder);
        }
        if let Some(path) = &launch.journal {
            *journal = Recorder::start(path, argv)?;
        }
        let release = Release::named(launch.version.as_deref()).map_err(Refusal::set_up)?;
        journal.call.version = release.to_string();
        let script = match (&launch.situation, &launch.script) {
            (Some(_), Some(_)) => return Err(Refusal::set_up("give a situation or a script, not both")),
            (Some(name), None) => {
                let situation = script::situation(name).map_err(Refusal::set_up)?;
                journal.expect(situation);
                situation.script()
            }
            (None, Some(path)) => Script::load(path).map_err(Refusal::set_up)?,
            (None, None) => Script::default(),
        };
        Ok(Self {
            program: if stem == "fake-agy" { "agy".into() } else { stem },
            release,
            sequence: sequence(script, &launch, &folder, release),
            patience: launch.wait_limit().map_err(Refusal::set_up)?,
        })
    }

    fn play(&self, argv: &[String], journal: &mut Recorder) -> Result<u8, Refusal> {
        match args::parse(argv, &self.program, self.release)? {
            Request::Help => note(&help::root(&self.program, self.release)),
            Request::Version => print(format!("{}\n", self.release).as_bytes()),
            Request::Subcommand { args, name, rest } => subcommand::run(self, &args, &name, &rest, journal)?,
            Request::Session(args) => return startup::run(self, &args, journal),
        }
        Ok(0)
    }
}

/// Steps are counted beside the journal, or else in the shim's folder, or else beside the script.
/// Writing the script or the shim again starts the count again.
fn sequence(script: Script, launch: &Launch, folder: &Path, release: Release) -> Sequence {
    let Some(path) = &launch.script else { return Sequence { script, ..Sequence::default() } };
    let shim = folder.join(launch::FILE_NAME);
    let written = |file: &Path| file.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok();
    let newest = written(&shim).max(written(path)).unwrap_or_default().as_nanos();
    Sequence {
        owner: format!("{release}-{:x}-{newest:x}", script.fingerprint),
        tally: journal::tally_path(launch.journal.as_ref().unwrap_or(if shim.exists() { &shim } else { path })),
        script,
    }
}
