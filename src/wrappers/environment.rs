//! What must change in the caller's environment for a wrapper to find the fake, and nothing of the user's agy.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use agy_common::files::resolve;
use agy_common::launch::{self, Launch, path_variable};
use anyhow::{Context, Result};

use super::{install_path, login_shell, toolchains};
use crate::support::folders;

/// The release in play. `shim` takes it as its default, so the shims of a test suite follow `exec --as`.
pub const RELEASE_VARIABLE: &str = "AGY_CONFORM_RELEASE";
/// The journal of the shim on PATH. The fake does not read this, so other shims keep their own.
pub const JOURNAL_VARIABLE: &str = "AGY_CONFORM_JOURNAL";
/// Under `exec` on a real release, the folder of its shim. `shim` then stands in front of the same agy by default.
pub const REAL_SHIM_VARIABLE: &str = "AGY_CONFORM_REAL_SHIM";
/// The HOME that we made. A shim that is written under it does not take it for the user's.
const THROW_AWAY_HOME_VARIABLE: &str = "AGY_CONFORM_HOME";

/// The homes that may hold the user's own `.gemini`. The fake spares the account's home by itself, but in a container
/// or under `sudo -E` HOME is often elsewhere.
fn protected_homes() -> Result<Vec<PathBuf>> {
    let throw_away_home = path_variable(THROW_AWAY_HOME_VARIABLE);
    let home = env::home_dir().filter(|home| Some(home) != throw_away_home.as_ref());
    let mut homes = Vec::new();
    for home in [path_variable(launch::PROTECTED_HOME_VARIABLE), home]
        .into_iter()
        .flatten()
    {
        homes.push(std::path::absolute(home)?);
    }
    homes.dedup();
    Ok(homes)
}

/// Tells `launch` which homes to spare, and in which folders a real agy's HOME is a test's own. `home` is the one that
/// is prepared for the test.
pub fn place(launch: &mut Launch, home: Option<&Path>) -> Result<()> {
    launch.protected_homes = protected_homes()?;
    if let Some(real) = &mut launch.real {
        let homes = home
            .map(PathBuf::from)
            .into_iter()
            .chain(path_variable(THROW_AWAY_HOME_VARIABLE));
        real.throw_away_folders = homes
            .chain([env::temp_dir()])
            .map(std::path::absolute)
            .collect::<Result<_, _>>()?;
    }
    Ok(())
}

/// The home that the system has on record for this account, whatever HOME says.
#[cfg(unix)]
pub(super) fn account_home() -> Option<PathBuf> {
    use nix::unistd::{Uid, User};
    let account = User::from_uid(Uid::current()).ok()?;
    account.map(|account| account.dir)
}

#[cfg(windows)]
pub(super) fn account_home() -> Option<PathBuf> {
    dirs::home_dir()
}

#[derive(Debug)]
pub struct Environment {
    shim_folder: PathBuf,
    protected_homes: Vec<PathBuf>,
    has_real_agy: bool,
    /// Variables to set, and with `None` to remove.
    changes: BTreeMap<&'static str, Option<OsString>>,
}

impl Environment {
    /// Puts `shim_folder` first on PATH, and removes the variables that would win over what `launch` says.
    pub fn new(shim_folder: &Path, launch: &Launch) -> Result<Self> {
        let mut folders = vec![shim_folder.to_owned()];
        folders.extend(env::var_os("PATH").iter().flat_map(env::split_paths));
        let path = env::join_paths(folders)
            .with_context(|| format!("{} cannot be on PATH", shim_folder.display()))?;

        let mut this = Self {
            shim_folder: shim_folder.into(),
            protected_homes: launch.protected_homes.clone(),
            has_real_agy: launch.real.is_some(),
            changes: BTreeMap::new(),
        };
        this.set("PATH", path);
        // Some wrappers fall back to the installed agy, which would update itself.
        this.set("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        this.changes
            .insert(RELEASE_VARIABLE, launch.version.clone().map(OsString::from));
        this.changes
            .insert(JOURNAL_VARIABLE, launch.journal.clone().map(OsString::from));
        let real_shim = launch.real.as_ref().map(|_| shim_folder.into());
        this.changes.insert(REAL_SHIM_VARIABLE, real_shim);
        this.remove([
            launch::VERSION_VARIABLE,
            launch::JOURNAL_VARIABLE,
            launch::WAIT_UP_TO_VARIABLE,
        ]);
        this.remove([launch::SITUATION_VARIABLE, launch::SCRIPT_VARIABLE]);
        // These two are for the other fakes that the caller may start or write.
        this.changes.insert(
            launch::CALL_COUNTER_VARIABLE,
            launch.call_counter.clone().map(OsString::from),
        );
        if let Some(home) = launch.protected_homes.first() {
            this.set(launch::PROTECTED_HOME_VARIABLE, home);
        }
        Ok(this)
    }

    /// Makes `home` the HOME. Unless it is the user's own, it is made to look like that of someone who has signed in,
    /// who has the shim as their installed agy, and whose shell finds it.
    pub fn move_home(&mut self, home: &Path) -> Result<()> {
        fs_err::create_dir_all(home)?;
        let mut users_homes = self.protected_homes.clone();
        users_homes.extend(account_home());
        let is_users = users_homes
            .iter()
            .any(|users| resolve(users) == resolve(home));
        if !is_users {
            if !home.join(".gemini").exists() {
                fake_agy::leave_sign_in(home);
            }
            if self.has_real_agy {
                super::front::mark_throw_away(&home.join(".gemini"))?;
            }
            if cfg!(unix) {
                login_shell::write_profiles(home, &self.shim_folder)?;
                self.remove(["ZDOTDIR"]);
            } else {
                self.set("LOCALAPPDATA", install_path::local_app_data(home));
            }
            // A test may link `.local` to the user's own, for the tools in it.
            let install_folder = resolve(&install_path::folder_in(home));
            if install_folder.starts_with(resolve(home)) {
                install_path::install(home, &self.shim_folder)?;
            }
            self.set(THROW_AWAY_HOME_VARIABLE, home);
        }
        for (name, folder) in toolchains::variables() {
            self.set(name, folder);
        }
        // It would move with HOME, and each test would download its release again.
        if let Some(cache) = folders::cache_path() {
            self.set(folders::CACHE_VARIABLE, cache);
        }
        self.set("HOME", home);
        if cfg!(windows) {
            self.set("USERPROFILE", home);
        }
        self.remove([
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
            "XDG_CACHE_HOME",
        ]);
        for (name, value) in crate::running::sandbox::hidden_keyring(home) {
            self.set(name, value);
        }
        Ok(())
    }

    /// Leaves HOME and its profiles as they are. A file in the shim's folder leads `bash -l` back to the shim.
    pub fn keep_home(&mut self) -> Result<()> {
        if cfg!(unix) {
            let file = login_shell::write_bash_env(&self.shim_folder)?;
            self.set(login_shell::BASH_ENV, file);
        }
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = (&str, Option<&OsStr>)> {
        self.changes
            .iter()
            .map(|(name, value)| (*name, value.as_deref()))
    }

    /// The program is looked for on the new PATH, so that `agy` is the fake and `npm` may be `npm.cmd`.
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let (program, arguments) = words.split_first().context("name the command to run")?;
        let found = which::which_in(program, self.changes["PATH"].as_ref(), env::current_dir()?)
            .ok()
            .with_context(|| {
                format!(
                    "{} is not an executable file, or not on PATH",
                    program.display()
                )
            })?;
        let mut command = Command::new(found);
        for (name, value) in self.changes() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.args(arguments);
        Ok(command)
    }

    fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.changes.insert(name, Some(value.into()));
    }

    fn remove(&mut self, names: impl IntoIterator<Item = &'static str>) {
        for name in names {
            self.changes.insert(name, None);
        }
    }
}
