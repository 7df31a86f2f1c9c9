//! A shim in a folder of the user's choosing, and the environment in which a program finds it.

use std::path::{Path, PathBuf, absolute};

use agy_common::launch::{self, Launch};
use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::environment::{self, Environment, REAL_SHIM_VARIABLE};
use super::{RELEASE_VARIABLE, subjects};
use crate::running::shim;

/// `launch`, for the agy that `subject` names. Without one it is that of `exec --as`, or else the newest fake.
pub fn launch_for(own_exe: &Path, subject: Option<&str>, launch: Launch) -> Result<Launch> {
    let launch = match (subject, launch::path_variable(REAL_SHIM_VARIABLE)) {
        (None, Some(folder)) => {
            let Launch { version, real, .. } = Launch::read(&folder)?;
            ensure!(
                real.is_some(),
                "{REAL_SHIM_VARIABLE} names no shim of a real agy"
            );
            Launch {
                version,
                real,
                ..launch
            }
        }
        _ => {
            let inherited = std::env::var(RELEASE_VARIABLE)
                .ok()
                .filter(|name| !name.is_empty());
            let name = subject.or(inherited.as_deref()).unwrap_or("latest");
            subjects::choose_one(own_exe, name)?.launch(launch)
        }
    };
    subjects::check_playable(&launch)?;
    Ok(launch)
}

pub struct UserShim {
    pub path: PathBuf,
    folder: PathBuf,
    launch: Launch,
}

impl UserShim {
    /// `home` is to be the HOME of the program that calls it.
    pub fn write(
        own_exe: &Path,
        folder: &Path,
        home: Option<&Path>,
        mut launch: Launch,
    ) -> Result<Self> {
        environment::place(&mut launch, home)?;
        // Under `exec`, the calls of a test's own shim show that the fake was used.
        launch.call_counter = launch::path_variable(launch::CALL_COUNTER_VARIABLE);
        let folder = absolute(folder)?;
        let path = shim::write(own_exe, &folder, &launch)?;
        Ok(Self {
            path,
            folder,
            launch,
        })
    }

    /// The path, the version, and the variables to set (`null`: to remove). `home` is prepared as the caller's HOME.
    pub fn describe(&self, home: Option<&Path>) -> Result<Value> {
        let mut environment = Environment::new(&self.folder, &self.launch)?;
        if let Some(home) = home {
            environment.move_home(&absolute(home)?)?;
        }
        let mut variables = Map::new();
        for (name, value) in environment.changes() {
            // The next shim of the same test must not take this one's release for its default.
            if name != RELEASE_VARIABLE && name != REAL_SHIM_VARIABLE {
                variables.insert(
                    name.into(),
                    json!(value.map(|value| value.to_string_lossy())),
                );
            }
        }
        Ok(
            json!({"path": self.path.to_string_lossy(), "version": self.launch.version, "env": variables}),
        )
    }
}
