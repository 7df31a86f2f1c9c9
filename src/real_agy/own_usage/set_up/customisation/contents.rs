//! What one root holds: its own folders of each kind, and those that a list such as `skills.json` adds.

use std::path::{Path, PathBuf};

use agy_common::hooks::FILE_NAME as HOOKS_FILE;
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::Cause;
use super::documents::{PLAIN_RULE_FILES, SKILL_FILES};
use super::plugins::MANIFESTS;
use super::search::{Root, Search};
use crate::real_agy::own_usage::set_up::document::BOM;
use crate::real_agy::own_usage::set_up::mask::harmless_words;

/// How far below its folder an item is looked for. agy looks only one level down.
const DEEPEST: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Folder {
    Agents,
    Skills,
    Rules,
    Plugins,
}

/// A `skills.json` or the like.
#[derive(Default, Deserialize)]
#[serde(default)]
struct List {
    entries: Vec<ListEntry>,
    inherits: Vec<Value>,
    exclude: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListEntry {
    path: PathBuf,
    include_only: Vec<String>,
    exclude: Vec<String>,
}

impl Search<'_> {
    pub(super) fn add_root(&mut self, root: &Root) -> Result<()> {
        self.add_hook_file(&root.path.join(HOOKS_FILE), root, None)?;
        let mut folders = vec![
            (Folder::Agents, "agents"),
            (Folder::Rules, "rules"),
            (Folder::Skills, "skills"),
        ];
        if root.plugin.is_none() {
            self.add_plain_rules(root)?;
            folders.push((Folder::Plugins, "plugins"));
        }
        for (kind, name) in folders {
            let list_file = root.path.join(format!("{name}.json"));
            let text = self.read(&list_file)?.unwrap_or("{}".into());
            let list: List =
                serde_json::from_str(text.trim_start_matches(BOM)).unwrap_or_else(|_| {
                    self.leave_out(format!(
                        "{}, which is no valid list",
                        self.folders.shown(&list_file)
                    ));
                    List::default()
                });
            self.add_contents(kind, &root.path.join(name), root, |name| {
                !list.exclude.contains(name)
            })?;
            self.add_list(kind, &list, &list_file, root, text.starts_with(BOM))?;
        }
        Ok(())
    }

    /// Each entry is staged in a list of its own, with an absolute path.
    fn add_list(
        &mut self,
        kind: Folder,
        list: &List,
        file: &Path,
        root: &Root,
        has_bom: bool,
    ) -> Result<()> {
        let shown = self.folders.shown(file);
        if !list.inherits.is_empty() {
            self.leave_out(format!("the lists that {shown} inherits"));
        }
        let is_global = root.path.starts_with(self.gemini);
        let holder = root
            .path
            .parent()
            .filter(|_| !is_global)
            .unwrap_or(&root.path);
        for entry in &list.entries {
            let folder = holder.join(&entry.path);
            if !folder.is_dir() {
                let path = harmless_words(&self.folders.abbreviated(&entry.path.to_string_lossy()));
                self.leave_out(format!(
                    "the entry `{path}` of {shown}, which we cannot find"
                ));
                continue;
            }
            let place = self.layout.place(&folder);
            let bom = String::from_iter(has_bom.then_some(BOM));
            let stand_in = json!({"entries": [{"path": place}]});
            let mut listed = root.clone();
            listed.setting = root
                .setting
                .with_file(self.layout.place(file), format!("{bom}{stand_in}"));
            let causes = &mut listed.setting.causes;
            causes.extend(has_bom.then(|| root.bom_cause()));
            if !is_global && holder != self.folders.workspace {
                causes.push(Cause::on(
                    "<1.2.16",
                    "the lists of a parent folder are read only from 1.2.16",
                ));
            }
            if !is_global
                && matches!(kind, Folder::Skills | Folder::Plugins)
                && !place.starts_with("{workspace}")
            {
                causes.push(Cause::on(
                    ">=1.5.2",
                    format!("from 1.5.2 {shown} may not lead out of the repository"),
                ));
            }
            let is_admitted = |name: &String| {
                let is_included =
                    entry.include_only.is_empty() || entry.include_only.contains(name);
                is_included && !entry.exclude.contains(name) && !list.exclude.contains(name)
            };
            self.add_contents(kind, &folder, &listed, is_admitted)?;
        }
        Ok(())
    }

    pub(super) fn add_plain_rules(&mut self, root: &Root) -> Result<()> {
        for name in PLAIN_RULE_FILES {
            self.add_rule(&root.path.join(name), root, false)?;
        }
        Ok(())
    }

    /// `is_admitted` gets the name of each folder, or the stem of each file, directly in `folder`.
    pub(super) fn add_contents(
        &mut self,
        kind: Folder,
        folder: &Path,
        root: &Root,
        is_admitted: impl Fn(&String) -> bool,
    ) -> Result<()> {
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .min_depth(1)
            .max_depth(DEEPEST);
        let mut entries = walk.sort_by_file_name().into_iter();
        while let Some(entry) = entries
            .next()
            .filter(|_| kind == Folder::Plugins || !self.is_full())
        {
            // A link that loops, or leads nowhere, is nothing to agy either.
            let Ok(entry) = entry else {
                continue;
            };
            let is_folder = entry.file_type().is_dir();
            let own_name = if is_folder {
                entry.path().file_name()
            } else {
                entry.path().file_stem()
            };
            let name = own_name.unwrap_or_default().to_string_lossy().into_owned();
            let is_passed_over = name.starts_with('.')
                || name.eq_ignore_ascii_case("readme")
                || (entry.depth() == 1 && !is_admitted(&name));
            let mut here = root.clone();
            if entry.depth() > 1 {
                here = here.with_cause(Cause::always("it is more than one level below its folder"));
            }
            let is_item =
                !is_passed_over && self.add_if_item(kind, entry.path(), entry.depth(), &here)?;
            if is_folder && (is_item || is_passed_over) {
                entries.skip_current_dir();
            }
        }
        Ok(())
    }

    /// Whether `path` is an item of this kind, or was meant as one.
    fn add_if_item(
        &mut self,
        kind: Folder,
        path: &Path,
        depth: usize,
        root: &Root,
    ) -> Result<bool> {
        let is_markdown = path.is_file() && path.extension().is_some_and(|ending| ending == "md");
        let inner = |names: &[&str]| {
            names
                .iter()
                .map(|name| path.join(name))
                .find(|file| file.is_file())
        };
        match kind {
            Folder::Skills => match inner(&SKILL_FILES) {
                Some(file) => self.add_skill(&file, root)?,
                None if is_markdown && depth == 1 => self.add_skill(path, root)?,
                None => return Ok(false),
            },
            Folder::Agents => match inner(&["agent.md"]) {
                Some(file) => self.add_agent(&file, root)?,
                None if is_markdown => self.add_agent(path, root)?,
                None => return Ok(false),
            },
            Folder::Rules if is_markdown => {
                let is_plain = root.plugin.is_some()
                    && PLAIN_RULE_FILES.iter().any(|name| path.ends_with(name));
                self.add_rule(path, root, !is_plain)?;
            }
            Folder::Plugins if inner(&MANIFESTS).is_some() || has_parts_of_a_plugin(path) => {
                self.add_plugin(path, root)?
            }
            Folder::Rules | Folder::Plugins => return Ok(false),
        }
        Ok(true)
    }
}

fn has_parts_of_a_plugin(folder: &Path) -> bool {
    let parts = ["skills", "agents", "rules", HOOKS_FILE, ".claude-plugin"];
    parts.iter().any(|part| folder.join(part).exists())
}
