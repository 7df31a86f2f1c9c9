//! The folders and the environment in which one scenario runs.
//!
//! For each invocation a [`Sandbox`] stages the files, builds the command, and surveys what was left.

pub mod account;
mod environment;
mod stubs;
mod survey;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

pub(crate) use environment::hidden_keyring;
pub use environment::{Isolation, Network};
pub use stubs::write_stubs;

use crate::suite::observation::Normaliser;
use crate::suite::scenario::Invocation;
use crate::suite::scope::Route;
use crate::support::process::{self, Scratch};

/// Removed on drop, unless its scratch folder is kept.
pub struct Sandbox<'a> {
    scratch: &'a Scratch,
    pub root: PathBuf,
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub gemini: PathBuf,
    pub temp: PathBuf,
    pub outside: PathBuf,
}

impl<'a> Sandbox<'a> {
    /// `gemini` replaces the new HOME's `.gemini`.
    pub fn create(scratch: &'a Scratch, name: &str, gemini: Option<&Path>) -> Result<Self> {
        let root = scratch.path().join(name);
        let [workspace, home, temp, outside] =
            ["work", "home", "tmp", "outside"].map(|name| root.join(name));
        // agy looks for `.agents` in each parent of the workspace, up to a repository's root.
        let repository = workspace.join(".git");
        let folders = [&root, &workspace, &repository, &home, &temp, &outside];
        process::uninterrupted(|| folders.into_iter().try_for_each(fs_err::create_dir))?;
        let gemini = gemini.map_or_else(|| home.join(".gemini"), Path::to_owned);
        Ok(Self {
            scratch,
            root,
            workspace,
            home,
            gemini,
            temp,
            outside,
        })
    }

    pub fn placeholders(&self) -> Vec<(&'static str, String)> {
        let folders = [
            ("{workspace}", &self.workspace),
            ("{home}", &self.home),
            ("{gemini}", &self.gemini),
            ("{temp}", &self.temp),
            ("{outside}", &self.outside),
            ("{sandbox}", &self.root),
        ];
        folders
            .into_iter()
            .map(|(name, path)| (name, path.to_string_lossy().into_owned()))
            .collect()
    }

    /// Writes an invocation's settings and files. agy rewrites its settings, so this is done each time.
    pub fn stage(&self, invocation: &Invocation, route: Route, names: &Normaliser) -> Result<()> {
        let mut settings = invocation.settings.clone().unwrap_or_default();
        let pinned = match route {
            Route::Scripted => (!invocation.signed_out).then_some(("modelProvider", "gemini")),
            Route::Account => (!invocation.unpinned_mode).then_some(("agentMode", "")),
        };
        if let Some((key, value)) = pinned {
            settings.entry(key).or_insert(value.into());
        }
        // In agy's own layout, which saves it a rewrite.
        let mut settings = Value::Object(settings);
        settings.sort_all_objects();
        let settings = (
            Invocation::SETTINGS_FILE.to_owned(),
            format!("{settings:#}\n"),
        );
        let write = |(path, content): (&String, &String)| {
            let target = PathBuf::from(names.expand(path));
            if path.ends_with('/') {
                return fs_err::create_dir_all(target);
            }
            target.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(target, expand_file(path, content, names))
        };
        let mut files = [(&settings.0, &settings.1)]
            .into_iter()
            .chain(&invocation.files);
        process::uninterrupted(|| {
            files.try_for_each(write)?;
            invocation
                .stubs
                .iter()
                .try_for_each(|program| self.add_stub(program))?;
            invocation
                .cwd
                .iter()
                .try_for_each(|folder| fs_err::create_dir_all(names.expand(folder)))
        })
        .context("cannot stage the scenario's files")
    }
}

/// A file's content as it is staged.
fn expand_file(path: &str, content: &str, names: &Normaliser) -> String {
    if path.ends_with(".json") {
        names.expand_json(content)
    } else {
        expand_input(content, names)
    }
}

/// Fills in the placeholders of an argument, a file or standard input, any of which may be JSON.
pub fn expand_input(text: &str, names: &Normaliser) -> String {
    let inside_braces = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .strip_prefix('{');
    let is_json = inside_braces.is_some_and(|rest| rest.trim_start().starts_with('"'));
    if is_json {
        names.expand_json(text)
    } else {
        names.expand(text)
    }
}

impl Drop for Sandbox<'_> {
    fn drop(&mut self) {
        if !self.scratch.is_kept() {
            // What resists now goes with the scratch folder.
            let _ = std::fs::remove_dir_all(&self.root);
        }
    }
}
