//! The items of skills, rule files and agents.

use std::path::Path;

use anyhow::Result;
use serde_yaml_ng::{Mapping, Value};

use super::markdown::{MARKER, Markdown};
use super::search::{Root, Search};
use super::{Cause, Item, Kind};
use crate::real_agy::own_usage::set_up::mask::harmless_words;

pub(super) const SKILL_FILES: [&str; 2] = ["SKILL.md", "skill.md"];
pub(super) const PLAIN_RULE_FILES: [&str; 2] = ["AGENTS.md", "GEMINI.md"];

const TRIGGERS: [&str; 4] = ["always_on", "model_decision", "glob", "manual"];
const MODEL_TIERS: [&str; 4] = ["inherit", "flash", "pro", "flash_lite"];
/// Those of an agent whose value is a name or a switch. The first is left out when the agent itself is probed.
const AGENT_KEYS: [&str; 8] = [
    "mainAgent",
    "name",
    "tools",
    "model",
    "subagent",
    "inheritCustomizations",
    "inheritMcp",
    "excludeDefaultComponents",
];
/// These may start programs, so no stand-in has them.
const UNSTAGED_AGENT_KEYS: [&str; 7] = [
    "mcpServers",
    "hooks",
    "skills",
    "rules",
    "agents",
    "plugins",
    "commandExecutionPolicy",
];

/// agy cuts a rule at this many bytes, and its stand-in need not be much longer.
pub const LONGEST_RULE: usize = 24_000;
const LONGEST_FILLER: usize = 30_000;

impl Search<'_> {
    /// `file` is a `SKILL.md`, or what was meant as a skill.
    pub(super) fn add_skill(&mut self, file: &Path, root: &Root) -> Result<()> {
        let Some(text) = self.read(file)? else {
            return Ok(());
        };
        let markdown = Markdown::new(&text);
        let is_in_a_folder = SKILL_FILES.iter().any(|name| file.ends_with(name));
        if !is_in_a_folder && !markdown.has_front_matter() {
            return Ok(());
        }
        let own_path = if is_in_a_folder {
            file.parent().unwrap_or(file)
        } else {
            file
        };
        let (keys, mistake) = markdown.keys(&["name"]);
        let mut setting = root.setting.clone();
        setting.causes.extend(
            (!is_in_a_folder).then(|| Cause::always("a skill is a folder with a SKILL.md in it")),
        );
        setting.causes.extend(mistake);
        let given_name = text_at(&keys, "name");
        let name = root.qualified(&given_name.map_or_else(|| stem_of(own_path), String::from));

        // Whether the model may choose it is the user's affair. Whether it is loaded is asked here.
        let path = self.layout.place(file);
        let listed = setting.with_file(path.clone(), markdown.stand_in(&["name"], MARKER));
        let folder = self.layout.place(own_path);
        self.add(&name, file, Kind::Skill { folder }, listed);

        if let Some(command) = self
            .command
            .filter(|command| name.rsplit(':').next() == Some(command) || name == *command)
        {
            let stand_in = markdown.stand_in(&["name", "disable-slash-command"], MARKER);
            let mut called = setting.with_file(path, stand_in);
            let causes = &mut called.causes;
            causes.extend(
                (name != command)
                    .then(|| Cause::always(format!("a plugin's skill is called as `/{name}`"))),
            );
            causes.extend(
                given_name
                    .is_none()
                    .then(|| Cause::on("<1.5.17", "it has no `name`, and so is called `SKILL`")),
            );
            causes.extend(
                markdown
                    .has_key("disable-slash-command")
                    .then(|| Cause::on(">=1.1.12", "it has `disable-slash-command`")),
            );
            self.add(command, file, Kind::Command, called);
        }
        Ok(())
    }

    /// With `needs_trigger` it is a file of a `rules` folder, and otherwise an `AGENTS.md` or the like.
    pub(super) fn add_rule(&mut self, file: &Path, root: &Root, needs_trigger: bool) -> Result<()> {
        let Some(text) = self.read(file)? else {
            return Ok(());
        };
        let markdown = Markdown::new(&text);
        let size = markdown.body.len().min(LONGEST_FILLER);
        if size == 0 {
            return Ok(());
        }
        let mut setting = root.setting.clone();
        let mut stand_in = markdown.stand_in(&["trigger"], &filler(size, MARKER));
        if needs_trigger {
            let (keys, mistake) = markdown.keys(&["trigger"]);
            setting.causes.extend(mistake);
            setting
                .causes
                .extend(markdown.has_bom.then(|| root.bom_cause()));
            match text_at(&keys, "trigger").filter(|trigger| TRIGGERS.contains(trigger)) {
                // Its occasion cannot be staged, so only whether it is loaded is asked.
                Some(trigger) => stand_in = with_trigger_always_on(&stand_in, trigger),
                None => setting.causes.push(Cause::always(format!(
                    "it has no `trigger` of {}",
                    TRIGGERS.join(", ")
                ))),
            }
        }
        if size > LONGEST_RULE {
            let cut = format!(
                "it has {} bytes, and agy cuts it at {LONGEST_RULE}",
                markdown.body.len()
            );
            setting.causes.push(Cause::always(cut));
        }
        let setting = setting.with_file(self.layout.place(file), stand_in);
        self.add(&stem_of(file), file, Kind::Rule { size }, setting);
        Ok(())
    }

    pub(super) fn add_agent(&mut self, file: &Path, root: &Root) -> Result<()> {
        let Some(text) = self.read(file)? else {
            return Ok(());
        };
        let markdown = Markdown::new(&text);
        let (keys, mistake) = markdown.keys(&AGENT_KEYS);
        let mut setting = root.setting.clone();
        setting.causes.extend(mistake);
        setting
            .causes
            .extend(markdown.has_bom.then(|| root.bom_cause()));
        setting
            .causes
            .extend(agent_mistake(&keys).map(Cause::always));
        let own_path = file
            .parent()
            .filter(|_| file.ends_with("agent.md"))
            .unwrap_or(file);
        let name = text_at(&keys, "name").map_or_else(|| stem_of(own_path), String::from);

        if self.agent == Some(&name) && self.chosen_agent.is_none() {
            self.chosen_agent = Some(markdown.stand_in(&AGENT_KEYS, "Work."));
            self.agent_inherits = keys.get("inheritCustomizations").and_then(Value::as_bool);
        }
        for key in UNSTAGED_AGENT_KEYS
            .iter()
            .filter(|key| markdown.has_key(key))
        {
            self.not_checked
                .push(format!("`{key}` of the agent `{name}`"));
        }
        let setting = setting.with_file(
            self.layout.place(file),
            markdown.stand_in(&AGENT_KEYS[1..], MARKER),
        );
        self.add(&name, file, Kind::Agent, setting);
        Ok(())
    }
}

/// Rules share a budget, so where they are large, the probe of each stages the others too.
pub(super) fn stage_large_rules_together(items: &mut [Item]) {
    const SAFELY_WITHIN_BUDGET: usize = 40_000;
    const SURELY_OVER_BUDGET: usize = 160_000;
    let mut rules: Vec<_> = items
        .iter_mut()
        .filter_map(|item| match item.kind {
            Kind::Rule { size } => Some((size, item)),
            _ => None,
        })
        .collect();
    rules.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let mut total = 0;
    let mut others = super::Files::new();
    for (size, rule) in &rules {
        if total < SURELY_OVER_BUDGET {
            total += size;
            others.extend(
                rule.setting
                    .files
                    .iter()
                    .map(|(path, text)| (path.clone(), text.replace(MARKER, "word"))),
            );
        }
    }
    for (_, rule) in rules.iter_mut().filter(|_| total > SAFELY_WITHIN_BUDGET) {
        let own = std::mem::replace(&mut rule.setting.files, others.clone());
        rule.setting.files.extend(own);
        let shrunk =
            "your rules are over the 20,000 tokens that they share, and the largest are only named";
        rule.setting.causes.push(Cause::on(">=1.2.7", shrunk));
    }
}

fn agent_mistake(keys: &Mapping) -> Option<String> {
    if let Some(key) = ["name", "description"]
        .into_iter()
        .find(|key| text_at(keys, key).is_none())
    {
        return Some(format!("it has no `{key}`"));
    }
    if keys.get("tools").is_some_and(Value::is_string) {
        return Some("its `tools` is a text, and must be a YAML list".into());
    }
    let model = text_at(keys, "model").filter(|model| !MODEL_TIERS.contains(model))?;
    Some(format!(
        "its `model` is `{model}`, and must be one of {}",
        MODEL_TIERS.join(", ")
    ))
}

fn text_at<'a>(keys: &'a Mapping, key: &str) -> Option<&'a str> {
    keys.get(key)?.as_str().filter(|text| !text.is_empty())
}

fn stem_of(path: &Path) -> String {
    let stem = if path.is_dir() {
        path.file_name()
    } else {
        path.file_stem()
    };
    harmless_words(&stem.unwrap_or_default().to_string_lossy())
}

fn with_trigger_always_on(stand_in: &str, trigger: &str) -> String {
    let (before, from_key) = stand_in.split_at(stand_in.find("trigger").unwrap_or_default());
    format!("{before}{}", from_key.replacen(trigger, TRIGGERS[0], 1))
}

/// Lines of about `size` bytes in all, and then `last`.
fn filler(size: usize, last: &str) -> String {
    const LINE: &str = "Keep each change small, and say what it is for.\n";
    LINE.repeat(size / LINE.len()) + last
}
