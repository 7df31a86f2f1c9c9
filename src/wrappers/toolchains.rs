//! Keeps a user's toolchains working under a throw-away HOME.
//!
//! They keep their interpreters and packages under HOME, and would not start, or would download everything again, if
//! they looked under the new one. Each has a variable that names its folder.

use std::env;
use std::path::PathBuf;

type Base = fn() -> Option<PathBuf>;

/// The variable, and the folder that it stands for by default.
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

/// The tools that Windows has under LOCALAPPDATA, which moves with HOME, in other folders than those above.
const WINDOWS_TOOL_FOLDERS: [(&str, Base, &str); 6] = [
    ("UV_CACHE_DIR", dirs::cache_dir, "uv/cache"),
    ("POETRY_CACHE_DIR", dirs::cache_dir, "pypoetry/Cache"),
    ("npm_config_cache", dirs::cache_dir, "npm-cache"),
    ("COREPACK_HOME", dirs::cache_dir, "node/corepack"),
    ("VOLTA_HOME", dirs::cache_dir, "Volta"),
    ("MISE_DATA_DIR", dirs::cache_dir, "mise"),
];

/// The variables that the user has not set, each with the folder that they have. Of two for one name, the later wins.
pub fn variables() -> Vec<(&'static str, PathBuf)> {
    let mut tool_folders = TOOL_FOLDERS.to_vec();
    if cfg!(windows) {
        tool_folders.extend(WINDOWS_TOOL_FOLDERS);
    }
    let mut variables = Vec::new();
    for (name, base, relative) in tool_folders {
        let is_set = env::var_os(name).is_some() || env::var_os(name.to_uppercase()).is_some();
        let Some(base) = base() else { continue };
        let folder = base.join(relative);
        if !is_set && folder.is_dir() {
            variables.push((name, folder));
        }
    }
    variables
}

/// Windows keeps it under APPDATA, which stays as it is.
fn python_user_base() -> Option<PathBuf> {
    env::home_dir()
        .filter(|_| cfg!(unix))
        .map(|home| home.join(".local"))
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
    env::var_os(variable)
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(default)))
}
