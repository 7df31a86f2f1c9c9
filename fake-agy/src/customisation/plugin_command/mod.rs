//! `agy plugin`: `install` from a folder, `list`, `enable`, `disable` and `uninstall`.
//!
//! | File | Does |
//! |---|---|
//! | `install.rs` | Copies a plugin into `config/plugins/`, and reports it |
//! | `list.rs` | Prints the plugins that are there |
//! | `components.rs` | Names what a plugin holds, for both of these |
//! | `state.rs` | Edits `config.json` and `import_manifest.json` |

mod components;
mod install;
mod list;
mod state;

use std::path::{Component, Path, PathBuf};

use agy_common::roots::global_root;

pub use state::note_first_run;

use crate::discovery::{Discovery, Plugin};
use crate::go::quote;
use crate::home::Home;
use crate::refusal::Refusal;
use crate::release::Release;

/// The plugins of one home.
struct Plugins<'a> {
    home: &'a Home,
    release: Release,
}

/// What the verb prints on standard output.
pub fn run(verb: &str, rest: &[String], home: &Home, release: Release) -> Result<String, Refusal> {
    let plugins = Plugins { home, release };
    match (verb, rest) {
        ("list", []) => Ok(plugins.list_as_text()),
        ("list", [flag]) if flag == "--json" => Ok(plugins.list_as_json()),
        ("install", [target]) => plugins.install(target),
        ("uninstall", [name]) => plugins.uninstall(name),
        ("enable", [name]) => plugins.switch(name, true),
        ("disable", [name]) => plugins.switch(name, false),
        ("list" | "install" | "uninstall" | "enable" | "disable", _) => Err(Refusal::not_emulated(
            format!("`plugin {verb}` with the arguments {rest:?}"),
        )),
        _ => Err(Refusal::not_emulated(format!("`plugin {verb}`"))),
    }
}

impl Plugins<'_> {
    /// Those copied in by hand too.
    fn installed(&self) -> Vec<Plugin> {
        let discovery = Discovery::new(&self.home.gemini, &[], self.release);
        discovery.plugins().to_vec()
    }

    fn folder(&self) -> PathBuf {
        global_root(&self.home.gemini).join("plugins")
    }

    /// Where `install` puts the plugin of this name. `None` for a name that would lead elsewhere.
    fn place_of(&self, name: &str) -> Option<PathBuf> {
        let parts: Vec<_> = Path::new(name).components().collect();
        matches!(parts[..], [Component::Normal(part)] if part == name)
            .then(|| self.folder().join(name))
    }

    /// The folder of plugins, or a file beside it, may be a link into a real agy's home.
    fn require_own(&self, path: &Path) -> Result<(), Refusal> {
        if self.home.protects(path) {
            return Err(Refusal::set_up(format!(
                "{} belongs to a real agy, and is left as it is",
                path.display()
            )));
        }
        Ok(())
    }

    /// agy prints the same for a plugin that was never installed.
    fn uninstall(&self, name: &str) -> Result<String, Refusal> {
        self.require_own(&self.folder())?;
        self.forget(name)?;
        if let Some(place) = self.place_of(name).filter(|place| place.is_dir()) {
            fs_err::remove_dir_all(place)?;
        }
        Ok(format!("Uninstalled plugin {}\n", quote(name)))
    }

    /// The exit codes are agy's. Its words are not recorded.
    fn switch(&self, name: &str, is_enabled: bool) -> Result<String, Refusal> {
        if !self.installed().iter().any(|plugin| plugin.name == name) {
            let message = format!("plugin {} is not installed", quote(name));
            return Err(Refusal::error(1, message));
        }
        self.choose(name, is_enabled)?;
        let done = if is_enabled { "Enabled" } else { "Disabled" };
        Ok(format!("{done} plugin {}\n", quote(name)))
    }
}
