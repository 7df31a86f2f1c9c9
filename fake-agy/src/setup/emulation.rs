//! Which agy the fake is to be, and which script it is to play, from its launch settings.

use std::path::Path;
use std::time::Duration;

use agy_common::journal;
use agy_common::launch::{self, Launch};
use agy_common::script::{self, Script};

use crate::journal::Recorder;
use crate::refusal::Refusal;
use crate::release::Release;
use crate::sequence::Sequence;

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
        let (folder, stem) = crate::shim::place()?;
        let launch = crate::shim::settings(&folder).map_err(Refusal::set_up)?;
        if launch.situation.is_some() || launch.script.is_some() {
            crate::shim::end_with_shim(&folder);
        }
        if let Some(path) = &launch.journal {
            *journal = Recorder::start(path, argv)?;
        }
        let release = Release::named(launch.version.as_deref()).map_err(Refusal::set_up)?;
        journal.call.version = release.to_string();
        let script = match (&launch.situation, &launch.script) {
            (Some(_), Some(_)) => {
                return Err(Refusal::set_up("give a situation or a script, not both"));
            }
            (Some(name), None) => {
                let situation = script::situation(name).map_err(Refusal::set_up)?;
                journal.expect(situation);
                situation.script()
            }
            (None, Some(path)) => Script::load(path).map_err(Refusal::set_up)?,
            (None, None) => Script::default(),
        };
        Ok(Self {
            program: if stem == "fake-agy" {
                "agy".into()
            } else {
                stem
            },
            release,
            sequence: sequence(script, &launch, &folder, release),
            wait_limit: wait_limit(&launch)?,
        })
    }
}

/// Steps are counted beside the journal, or else in the shim's folder, or else beside the script.
/// Writing the script or the shim again starts the count again.
fn sequence(script: Script, launch: &Launch, folder: &Path, release: Release) -> Sequence {
    let Some(path) = &launch.script else {
        return Sequence {
            script,
            ..Sequence::default()
        };
    };
    let shim = folder.join(launch::FILE_NAME);
    let written = |file: &Path| {
        file.metadata()
            .ok()?
            .modified()
            .ok()?
            .duration_since(std::time::UNIX_EPOCH)
            .ok()
    };
    let newest = written(&shim)
        .max(written(path))
        .unwrap_or_default()
        .as_nanos();
    Sequence {
        owner: format!("{release}-{:x}-{newest:x}", script.fingerprint),
        tally: journal::tally_path(launch.journal.as_ref().unwrap_or(if shim.exists() {
            &shim
        } else {
            path
        })),
        script,
    }
}

/// The longest deadline that a timeout situation waits out.
fn wait_limit(launch: &Launch) -> Result<Duration, Refusal> {
    let limit = crate::go::duration::parse(launch.wait_up_to.as_deref().unwrap_or("0"));
    limit.map_err(|error| Refusal::set_up(format!("{}: {error}", launch::WAIT_UP_TO_VARIABLE)))
}
