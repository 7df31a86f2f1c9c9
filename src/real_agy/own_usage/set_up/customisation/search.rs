//! Walks the places where agy looks for customisations, and a few where people put them by mistake.

use std::path::{Path, PathBuf};

use agy_common::hooks::FILE_NAME as HOOKS_FILE;
use agy_common::roots::{FOLDER_NAMES, global_root, workspace_and_parents};
use anyhow::Result;
use serde_json::Value;

use super::contents::Folder;
use super::documents::stage_large_rules_together;
use super::{Cause, Customisations, Item, Kind, Layout, Setting};
use crate::real_agy::own_usage::set_up::UserFolders;
use crate::real_agy::own_usage::set_up::command::{Role, UserCommand};
use crate::real_agy::own_usage::set_up::document;
use crate::real_agy::own_usage::set_up::mask::harmless_words;
use crate::support::text::some_of;

/// Each is a run of agy. Past that many, only hooks are still looked for, since they come first.
const MOST_ITEMS: usize = 400;

pub(super) struct Search<'a> {
    pub folders: &'a UserFolders,
    pub gemini: &'a Path,
    pub layout: Layout,
    /// The name that the prompt starts with, after its slash.
    pub command: Option<&'a str>,
    /// The value of `--agent`.
    pub agent: Option<&'a str>,
    pub chosen_agent: Option<String>,
    /// Its `inheritCustomizations`.
    pub agent_inherits: Option<bool>,
    pub items: Vec<Item>,
    /// Those whose matchers name no tool that we can try.
    pub unprobed_hooks: Vec<String>,
    pub not_checked: Vec<String>,
    is_complete: bool,
    read_files: Vec<PathBuf>,
}

/// A folder of customisations, with what all in it share.
#[derive(Clone)]
pub(super) struct Root {
    pub path: PathBuf,
    /// The name of the plugin that it is.
    pub plugin: Option<String>,
    pub setting: Setting,
}

/// `settings_hooks` is the key `hooks` of each settings file, with that file's name.
pub fn read(
    folders: &UserFolders,
    gemini: &Path,
    command: &UserCommand,
    settings_hooks: &[(String, Value)],
) -> Result<Customisations> {
    let mut search = Search {
        folders,
        gemini,
        layout: Layout::new(folders, gemini, &command.added_folders),
        command: command.slash_command.as_deref().map(|name| &name[1..]),
        agent: command.value_of(Role::Agent),
        chosen_agent: None,
        agent_inherits: None,
        items: Vec::new(),
        unprobed_hooks: Vec::new(),
        not_checked: Vec::new(),
        is_complete: true,
        read_files: Vec::new(),
    };
    for (origin, hooks) in settings_hooks {
        search.add_hooks_of_settings(hooks, origin);
    }
    let searched = search.add_workspaces(&command.added_folders)?;
    search.add_global_places(&searched)?;
    Ok(search.finish())
}

impl Root {
    fn plain(path: PathBuf) -> Self {
        Self {
            path,
            plugin: None,
            setting: Setting::default(),
        }
    }

    fn at(&self, path: PathBuf) -> Self {
        Self {
            path,
            ..self.clone()
        }
    }

    pub fn with_cause(mut self, cause: Cause) -> Self {
        self.setting.causes.push(cause);
        self
    }

    pub fn bom_cause(&self) -> Cause {
        let fixed_in = if self.plugin.is_some() {
            "1.3.1"
        } else {
            "1.5.8"
        };
        Cause::on(
            &format!("<{fixed_in}"),
            format!("a byte order mark hides its file before {fixed_in}"),
        )
    }

    /// A skill's name, as a prompt must write it.
    pub fn qualified(&self, name: &str) -> String {
        match &self.plugin {
            Some(plugin) => format!("{plugin}:{name}"),
            None => name.into(),
        }
    }
}

impl Search<'_> {
    /// Gives the folders that it has searched.
    fn add_workspaces(&mut self, added: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let of_added: Vec<_> = added
            .iter()
            .flat_map(|folder| workspace_and_parents(folder))
            .collect();
        let mut searched = Vec::new();
        for folder in workspace_and_parents(&self.folders.workspace)
            .iter()
            .chain(&of_added)
        {
            if searched.contains(folder) {
                continue;
            }
            searched.push(folder.clone());
            let mut root = Root::plain(folder.clone());
            if !of_added.contains(folder) {
                let ignored =
                    "releases before 1.2.11 look in the launch folder only if `--add-dir` names it";
                root = root.with_cause(Cause::on("<1.2.11", ignored));
            }
            self.add_plain_rules(&root)?;
            for name in FOLDER_NAMES {
                self.add_root(&root.at(folder.join(name)))?;
            }
            if *folder != self.folders.home {
                let misplaced = folder.join(".gemini").join(HOOKS_FILE);
                self.add_hook_file(
                    &misplaced,
                    &root,
                    Some("a workspace's hooks.json belongs in .agents"),
                )?;
            }
        }
        Ok(searched)
    }

    fn add_global_places(&mut self, searched: &[PathBuf]) -> Result<()> {
        let gemini = Root::plain(self.gemini.into());
        self.add_root(&gemini.at(global_root(self.gemini)))?;
        self.add_plain_rules(&gemini)?;
        self.add_hook_file(
            &self.gemini.join(HOOKS_FILE),
            &gemini,
            Some("the global hooks.json belongs in config/"),
        )?;
        self.add_contents(
            Folder::Skills,
            &self.gemini.join("antigravity-cli").join("skills"),
            &gemini,
            |_| true,
        )?;

        // Other programs keep their skills in these two, which the user may not mean for agy.
        let mut shared = gemini;
        shared.setting.is_optional = true;
        self.add_contents(Folder::Skills, &self.gemini.join("skills"), &shared, |_| {
            true
        })?;
        if !searched.contains(&self.folders.home) {
            let shared = shared.with_cause(Cause::on(
                "<1.5.17",
                "agy looks in ~/.agents only from 1.5.17",
            ));
            self.add_contents(
                Folder::Skills,
                &self.folders.home.join(".agents").join("skills"),
                &shared,
                |_| true,
            )?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, name: &str, path: &Path, kind: Kind, setting: Setting) {
        self.items.push(Item {
            name: name.into(),
            origin: harmless_words(&self.folders.shown(path)),
            kind,
            setting,
        });
    }

    /// agy takes these files as bytes, so none is refused for its encoding.
    pub(super) fn read(&mut self, file: &Path) -> Result<Option<String>> {
        if !file.is_file() {
            return Ok(None);
        }
        self.read_files.push(file.into());
        let bytes = document::read_bytes(file)?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(super) fn is_full_of_hooks(&self) -> bool {
        self.items.iter().filter(|item| item.is_hook()).count() > MOST_ITEMS
    }

    pub(super) fn is_full(&self) -> bool {
        self.items.len() > MOST_ITEMS
    }

    pub(super) fn leave_out(&mut self, what: String) {
        self.is_complete = false;
        self.not_checked.push(what);
    }

    fn finish(mut self) -> Customisations {
        if self.is_full() {
            self.items.sort_by_key(|item| !item.is_hook());
            self.items.truncate(MOST_ITEMS);
            self.leave_out(format!("your hooks, agents, rule files, skills and plugins after the first {MOST_ITEMS} probes"));
        }
        self.unprobed_hooks.dedup();
        if !self.unprobed_hooks.is_empty() {
            let names = some_of(&Vec::from_iter(
                self.unprobed_hooks.iter().map(String::as_str),
            ));
            self.not_checked
                .push(format!("hooks for tools that no probe calls: {names}"));
        }
        stage_large_rules_together(&mut self.items);
        if self.chosen_agent.is_some() && self.agent_inherits != Some(true) {
            self.note_agent_without_inheritance();
        }
        Customisations {
            layout: self.layout,
            items: self.items,
            chosen_agent: self.chosen_agent,
            is_complete: self.is_complete,
            read_files: self.read_files,
            not_checked: self.not_checked,
        }
    }

    /// Whoever turns inheritance off means to lose skills and rules, and seldom to lose a guard.
    fn note_agent_without_inheritance(&mut self) {
        let is_chosen = self.agent_inherits == Some(false);
        let cause = if is_chosen {
            Cause::on(
                ">=1.1.14",
                "your `--agent` has `inheritCustomizations: false`",
            )
        } else {
            Cause::on(
                "<1.1.25",
                "before 1.1.25 your `--agent` needs `inheritCustomizations: true`",
            )
        };
        for item in self
            .items
            .iter_mut()
            .filter(|item| !matches!(item.kind, Kind::Agent))
        {
            item.setting.causes.push(cause.clone());
            item.setting.is_optional |=
                is_chosen && !matches!(item.kind, Kind::Hook { .. } | Kind::Command);
        }
    }
}
