//! Tests a user's own command and set-up, in place of the bundled scenarios.
//!
//! | Step | Module |
//! |---|---|
//! | Read the command, and the user's files, into stand-ins that hold no secret and start no program | `set_up` |
//! | Make a scenario for each situation, rule, MCP server and customisation | `probes` |
//! | Run them, as any scenarios are run | [`OwnUsage::suite`] |
//! | Say what that means for this user | `report` |

mod probes;
mod report;
mod set_up;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use report::{Conclusion, UsageReport};
pub use set_up::UserFolders;

use crate::suite::scenario::Suite;
use crate::suite::scope::Route;
use probes::Probe;
use set_up::SetUp;

pub struct OwnUsage {
    /// The route on which the probes run.
    pub route: Route,
    /// The user's files that were read.
    pub files: Vec<PathBuf>,
    /// By scenario id.
    probes: BTreeMap<String, Probe>,
    not_checked: Vec<String>,
}

impl OwnUsage {
    /// `command` starts with agy. Only where every subject is emulated can an account's route be played.
    pub fn read(command: &[String], folders: UserFolders, only_fakes: bool) -> Result<Self> {
        let set_up = SetUp::read(command, folders, only_fakes)?;
        let mut not_checked = set_up.not_checked.clone();
        Ok(Self {
            probes: probes::all(&set_up, &mut not_checked),
            route: set_up.route,
            files: set_up.read_files,
            not_checked,
        })
    }

    pub fn suite(&self) -> Result<Suite> {
        Suite::from_texts(&self.scenario_texts()?, Path::new(""))
    }

    /// Writes the probes as scenario files, and gives their number.
    pub fn save(&self, folder: &Path) -> Result<usize> {
        let is_free = !folder.exists() || fs_err::read_dir(folder)?.next().is_none();
        ensure!(
            is_free,
            "{} is not empty; --save needs a new or empty folder",
            folder.display()
        );
        for (id, text) in self.scenario_texts()? {
            let path = folder.join(format!("{id}.toml"));
            path.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(path, text)?;
        }
        Ok(self.probes.len())
    }

    fn scenario_texts(&self) -> Result<BTreeMap<String, String>> {
        let mut texts = BTreeMap::new();
        for (id, probe) in &self.probes {
            texts.insert(id.clone(), toml::to_string(&probe.scenario)?);
        }
        Ok(texts)
    }
}
