//! What must change in the caller's environment for a wrapper to find the fake, and nothing of the user's agy.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fake_agy::launch::{self, Launch};

/// The release in play. `shim` takes it as its default, so the shims of a test suite follow `exec --as`.
pub const RELEASE_VARIABLE: &str = "AGY_CONFORM_RELEASE";
/// The journal of the shim on PATH. The fake does not read this, so other shims keep their own.
pub const JOURNAL_VARIABLE: &str = "AGY_CONFORM_JOURNAL";

type Base = fn() -> Option<PathBuf>;

/// Where toolchains keep their interpreters and packages. They would not start, or would download
/// everything again, if they looked under the new HOME.
const TOOL_FOLDERS: [(&str, Base, &str); 19] = [
    ("CARGO_HOME", env::home_dir, ".cargo"),
    ("RUSTUP_HOME", env::home_dir, ".rustup"),
    ("PYENV_ROOT", env::home_dir, ".pyenv"),
    ("PYTHONUSERBASE", python_user_base, ""),
    ("UV_CACHE_DIR", xdg_cache, "uv"),
    ("UV_PYTHON_INSTALL_DIR", xdg_data, "uv/python"),
    ("POETRY_CACHE_DIR", dirs::cache_dir, "pypoetry"),
    ("npm_config_cache", env::home_dir, ".npm"),
    ("COREPACK_HOME", xdg_cache, "node/corepack"),
    ("NVM_DIR", env::home_dir, ".nvm"),
    ("VOLTA_HOME", env::home_dir, ".volta"),
    ("DENO_DIR", dirs::cache_dir, "deno"),
    ("ASDF_DATA_DIR", env::home_dir, ".asdf"),
    ("MISE_DATA_DIR", xdg_data, "mise"),
    ("MISE_CONFIG_DIR", xdg_config, "mise"),
    ("MISE_STATE_DIR", xdg_state, "mise"),
    ("RBENV_ROOT", env::home_dir, ".rbenv"),
    ("GOPATH", env::home_dir, "go"),
    ("GOCACHE", dirs::cache_dir, "go-build"),
];

/// Variables to set, and with `None` to remove.
#[derive(Debug, Default)]
pub struct Environment(BTreeMap<&'static str, Option<OsString>>);

impl Environment {
    /// Puts `agy` first on PATH, and removes the variables that would win over what `launch` says.
    pub fn new(agy: &Path, launch: &Launch) -> Result<Self> {
        let inherited = env::var_os("PATH");
        let folders = agy.parent().map(Path::to_owned).into_iter().chain(inherited.iter().flat_map(env::split_paths));
        let mut this = Self::default();
        this.set("PATH", env::join_paths(folders).with_context(|| format!("{} cannot be on PATH", agy.display()))?);
        // Some wrappers fall back to the installed agy, which would update itself.
        this.set("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        this.0.insert(RELEASE_VARIABLE, launch.version.clone().map(OsString::from));
        this.0.insert(JOURNAL_VARIABLE, launch.journal.clone().map(OsString::from));
        this.remove([launch::VERSION_VARIABLE, launch::JOURNAL_VARIABLE, launch::WAIT_UP_TO_VARIABLE]);
        this.remove([launch::SITUATION_VARIABLE, launch::SCRIPT_VARIABLE]);
        // The fake spares the account's home by itself, but in a container HOME is often elsewhere.
        if let (None, Some(home)) = (env::var_os(launch::PROTECTED_HOME_VARIABLE), env::home_dir()) {
            this.set(launch::PROTECTED_HOME_VARIABLE, home);
        }
        Ok(this)
    }

    /// Makes `home` the HOME. If it is new, it is made to look like that of someone who has signed in.
    pub fn move_home(&mut self, home: &Path) -> Result<()> {
        fs_err::create_dir_all(home)?;
        if !home.join(".gemini").exists() {
            fake_agy::leave_sign_in(home);
        }
        for (name, base, folder) in TOOL_FOLDERS {
            let folder = base().map(|base| base.join(folder)).filter(|folder| folder.is_dir());
            if let (None, Some(folder)) = (env::var_os(name).or(env::var_os(name.to_uppercase())), folder) {
                self.set(name, folder);
            }
        }
        self.set("HOME", home);
        if cfg!(windows) {
            self.set("USERPROFILE", home);
        }
        self.remove(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"]);
        for (name, value) in crate::sandbox::hidden_keyring(home) {
            self.set(name, value);
        }
        Ok(())
    }

    pub fn changes(&self) -> impl Iterator<Item = (&str, Option<&OsStr>)> {
        self.0.iter().map(|(name, value)| (*name, value.as_deref()))
    }

    /// The program is looked for on the new PATH, so that `agy` is the fake and `npm` may be `npm.cmd`.
    pub fn command(&self, words: &[OsString]) -> Result<Command> {
        let (program, arguments) = words.split_first().context("name the command to run")?;
        let found = which::which_in(program, self.0["PATH"].as_ref(), env::current_dir()?).ok();
        let mut command = Command::new(
            found.with_context(|| format!("{} is not an executable file, or not on PATH", program.display()))?,
        );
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
        self.0.insert(name, Some(value.into()));
    }

    fn remove(&mut self, names: impl IntoIterator<Item = &'static str>) {
        self.0.extend(names.into_iter().map(|name| (name, None)));
    }
}

/// Windows keeps it under APPDATA, which stays as it is.
fn python_user_base() -> Option<PathBuf> {
    env::home_dir().filter(|_| cfg!(unix)).map(|home| home.join(".local"))
}

fn xdg_cache() -> Option<PathBuf> {
    xdg("XDG_CACHE_HOME", ".cache")
}

fn xdg_config() -> Option<PathBuf> {
    xdg("XDG_CONFIG_HOME", ".config")
}

fn xdg_data() -> Option<PathBuf> {
    xdg("XDG_DATA_HOME", ".local/share")
}

fn xdg_state() -> Option<PathBuf> {
    xdg("XDG_STATE_HOME", ".local/state")
}

/// Some tools follow XDG on macOS too.
fn xdg(variable: &str, default: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(default)))
}
