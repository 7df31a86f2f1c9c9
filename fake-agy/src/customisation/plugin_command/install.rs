//! `plugin install` from a folder: one plugin, or all those in its `plugins/`.

use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::Plugins;
use super::components::{self, Components};
use crate::discovery::{self, Plugin, Scope};
use crate::go::quote;
use crate::refusal::Refusal;
use crate::release::Behaviour;

/// Where the lines below a plugin's name start.
const INDENT: &str = "          ";

impl Plugins<'_> {
    pub(super) fn install(&self, target: &str) -> Result<String, Refusal> {
        let folder = Path::new(target);
        if !folder.is_dir() {
            if target.contains("://") || target.contains('@') || target.starts_with("github.com/") {
                return Err(Refusal::not_emulated(
                    "installing a plugin from a URL or a marketplace",
                ));
            }
            return Err(Refusal::error(1, "install target must be a directory"));
        }
        let folder = dunce::canonicalize(folder)?;
        let read = |folder: PathBuf| Plugin::read(folder, Scope::Global, self.release);
        if let Some(plugin) = read(folder.clone()) {
            return self.install_one(&plugin);
        }
        let members = discovery::children(&folder.join("plugins")).into_iter();
        let members: Vec<_> = members.filter_map(read).collect();
        if members.is_empty() {
            return Err(Refusal::not_emulated(format!(
                "importing {target}, which has no plugin.json that parses,"
            )));
        }
        let mut report = String::from("Found bulk plugins directory\n");
        for plugin in &members {
            report += &self.install_one(plugin)?;
        }
        Ok(report)
    }

    fn install_one(&self, plugin: &Plugin) -> Result<String, Refusal> {
        let Some(place) = self.place_of(&plugin.name) else {
            return Err(Refusal::not_emulated(format!(
                "installing a plugin named {}, which is no name for a folder,",
                quote(&plugin.name)
            )));
        };
        if plugin.folder.join("commands").is_dir() {
            return Err(Refusal::not_emulated(format!(
                "converting the commands of the plugin {}",
                plugin.name
            )));
        }
        self.require_own(&self.folder())?;
        let all = components::of(plugin, self.release);
        let is_replaced = place.exists();
        replace_with_copy(&place, &plugin.folder)?;
        let present = all.iter().filter(|components| !components.names.is_empty());
        let kinds: Vec<_> = present.map(|components| components.kind).collect();
        self.note_installed(&plugin.name, &kinds)?;

        let mut report = format!("  {}    {}\n", self.in_green("[ok]"), plugin.name);
        for line in all
            .iter()
            .filter_map(|components| self.line_for(components))
        {
            report += &format!("{INDENT}{line}\n");
        }
        if self.release.has(Behaviour::PluginInstallNamesParts) {
            let note = if is_replaced {
                " (replaced existing installation)"
            } else {
                ""
            };
            report += &format!("{INDENT}Installed to {}{note}\n", place.display());
        }
        Ok(report)
    }

    fn line_for(&self, Components { kind, names, .. }: &Components) -> Option<String> {
        let tick = self.in_green("✔");
        match (
            names.len(),
            self.release.has(Behaviour::PluginInstallNamesParts),
        ) {
            (0, true) => None,
            (0, false) => Some(format!("- {kind:12}: skipped (not found)")),
            (count, true) => Some(format!(
                "{tick} {kind:12}: {count} installed ({})",
                names.join(", ")
            )),
            (count, false) => Some(format!("{tick} {kind:12}: {count} processed")),
        }
    }

    /// That older releases colour a pipe is recorded. The codes are our guess.
    fn in_green(&self, text: &str) -> String {
        if self.release.has(Behaviour::PluginOutputColoured) {
            format!("\x1b[32m{text}\x1b[0m")
        } else {
            text.into()
        }
    }
}

/// The copy is whole before the old folder goes, so `source` may be `place` itself.
fn replace_with_copy(place: &Path, source: &Path) -> io::Result<()> {
    // Listed first, since the copy may lie inside the source. A link that is broken or loops is left out.
    let walk = WalkBuilder::new(source)
        .standard_filters(false)
        .follow_links(true)
        .build();
    let mut paths = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) => paths.push(entry.into_path()),
            Err(error) if is_denied(&error) => return Err(io::Error::other(error)),
            Err(_) => {}
        }
    }
    let parent = place.parent().unwrap_or(place);
    fs_err::create_dir_all(parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let copy = staging.path().join("copy");
    for path in paths {
        let target = copy.join(path.strip_prefix(source).unwrap_or(&path));
        if path.is_dir() {
            fs_err::create_dir_all(target)?;
        } else if path.is_file() {
            fs_err::copy(path, target)?;
        }
    }
    if place.symlink_metadata().is_ok() {
        fs_err::rename(place, staging.path().join("replaced"))?;
    }
    fs_err::rename(copy, place)
}

fn is_denied(error: &ignore::Error) -> bool {
    let cause = error.io_error();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
}
