//! Which agy the fake is to be, and which script it is to play, from its launch settings.

use std::time::Duration;

use agy_common::launch::{self, Launch, OwnShim};
use agy_common::sequence::Sequence;

use crate::journal::Recorder;
use crate::refusal::Refusal;
use crate::release::Release;

/// What the fake was launched as.
pub struct Emulation {
    /// The name in usage text.
    pub program: String,
    pub release: Release,
    pub sequence: Sequence,
    /// The longest deadline that a timeout situation waits out.
    pub wait_limit: Duration,
}

impl Emulation {
    /// Also starts the journal, if one is asked for.
    pub fn discover(argv: &[String], journal: &mut Recorder) -> Result<Self, Refusal> {
        let OwnShim {
            folder,
            stem,
            in_file,
        } = OwnShim::get().map_err(Refusal::set_up)?;
        let launch = in_file.for_call().map_err(Refusal::set_up)?;
        if launch.situation.is_some() || launch.script.is_some() {
            launch::end_with_shim(folder);
        }
        if let Some(path) = &launch.journal {
            *journal = Recorder::start(path, argv)?;
        }
        let release = Release::named(launch.version.as_deref()).map_err(Refusal::set_up)?;
        journal.call.version = release.to_string();
        let sequence =
            Sequence::open(&launch, folder, &release.to_string()).map_err(Refusal::set_up)?;
        if let Some(situation) = sequence.situation {
            journal.expect(situation.name, situation.outcome);
        }
        Ok(Self {
            program: if stem == "fake-agy" {
                "agy".into()
            } else {
                stem.clone()
            },
            release,
            sequence,
            wait_limit: wait_limit(&launch)?,
        })
    }
}

/// The longest deadline that a timeout situation waits out.
fn wait_limit(launch: &Launch) -> Result<Duration, Refusal> {
    let limit = crate::go::duration::parse(launch.wait_up_to.as_deref().unwrap_or("0"));
    limit.map_err(|error| Refusal::set_up(format!("{}: {error}", launch::WAIT_UP_TO_VARIABLE)))
}
