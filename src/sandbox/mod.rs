//! The folders and the environment in which one scenario runs.

pub mod account;
mod environment;
mod stubs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

pub use environment::Network;
pub(crate) use environment::hidden_keyring;
pub use stubs::write_stubs;

use crate::observe::Normaliser;
use crate::process::{Scratch, janitor};
use crate::scenario::Invocation;
use crate::scope::Route;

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

/// Which paths exist, and the text of those that were asked for.
#[derive(Default)]
pub struct Survey {
    pub exists: BTreeMap<String, bool>,
    pub text: BTreeMap<String, String>,
}

impl<'a> Sandbox<'a> {
    /// `gemini` replaces the new HOME's `.gemini`.
    pub fn create(scratch: &'a Scratch, name: &str, gemini: Option<&Path>) -> Result<Self> {
        let root = scratch.path().join(name);
        let [workspace, home, temp, outside] = ["work", "home", "tmp", "outside"].map(|name| root.join(name));
        // agy looks for `.agents` in each parent of the workspace, up to a repository's root.
        let repository = workspace.join(".git");
        let folders = [&root, &workspace, &repository, &home, &temp, &outside];
        janitor::uninterrupted(|| folders.into_iter().try_for_each(fs_err::create_dir))?;
        let gemini = gemini.map_or_else(|| home.join(".gemini"), Path::to_owned);
        Ok(Self { scratch, root, workspace, home, gemini, temp, outside })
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
        folders.into_iter().map(|(name, path)| (name, path.to_string_lossy().into_owned())).collect()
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
        let settings = (Invocation::SETTINGS_FILE.to_owned(), format!("{settings:#}\n"));
        let write = |(path, content): (&String, &String)| {
            let target = PathBuf::from(names.expand(path));
            if path.ends_with('/') {
                return fs_err::create_dir_all(target);
            }
            target.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(target, names.expand(content))
        };
        let mut files = [(&settings.0, &settings.1)].into_iter().chain(&invocation.files);
        janitor::uninterrupted(|| {
            files.try_for_each(write)?;
            invocation.cwd.iter().try_for_each(|folder| fs_err::create_dir_all(names.expand(folder)))
        })
        .context("cannot stage the scenario's files")
    }

    /// Looks at the watched paths, and at every file of the workspace and the outside folder.
    pub fn survey(&self, invocation: &Invocation, names: &mut Normaliser) -> Survey {
        const MOST_FILES: usize = 1000;
        let mut survey = Survey::default();
        for folder in [&self.workspace, &self.outside] {
            let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
            let files = entries
                .filter_entry(|entry| entry.file_name() != ".git")
                .flatten()
                .filter(|entry| !entry.file_type().is_dir());
            let paths = files.take(MOST_FILES).map(|file| names.text(&file.path().to_string_lossy()));
            survey.exists.extend(paths.filter(|path| !invocation.files.contains_key(path)).map(|path| (path, true)));
        }
        for name in &invocation.watch {
            let path = PathBuf::from(names.expand(name));
            survey.exists.insert(name.clone(), path.exists());
            if path.exists() {
                let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
                survey.text.insert(name.clone(), names.clone().text(&String::from_utf8_lossy(&bytes)));
            }
        }
        survey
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
