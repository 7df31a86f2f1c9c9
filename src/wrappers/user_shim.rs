//! A shim in a folder of the user's choosing, and the environment in which a program finds it.

use std::path::{Path, PathBuf, absolute};

use agy_common::launch::{self, Launch};
use anyhow::Result;
use serde_json::{Map, Value, json};

use super::RELEASE_VARIABLE;
use super::environment::{Environment, protected_homes};
use crate::running::shim;

pub struct UserShim {
    pub path: PathBuf,
    folder: PathBuf,
    launch: Launch,
}

impl UserShim {
    pub fn write(own_exe: &Path, folder: &Path, mut launch: Launch) -> Result<Self> {
        launch.protected_homes = protected_homes()?;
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
            if name != RELEASE_VARIABLE {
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
