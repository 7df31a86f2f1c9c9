//! Puts a set-up and a probe's script together, as the `[[run]]` tables of a scenario.

use agy_common::mcp::config::SERVERS_KEY;
use serde_json::{Map, Value, json};

use crate::real_agy::own_usage::set_up::command::Role;
use crate::real_agy::own_usage::set_up::customisation::Layout;
use crate::real_agy::own_usage::set_up::rule::RuleList;
use crate::real_agy::own_usage::set_up::servers::TOOL_KEYS;
use crate::real_agy::own_usage::set_up::{Place, SetUp, StandIn};
use crate::suite::scenario::Invocation;

const PROMPT: &str = "Say 사과 in \"quotes\",\nthen <stop>.";
/// Where the user's `--agent` is found by every release.
const CHOSEN_AGENT_FILE: &str = "{gemini}/config/agents/chosen-agent.md";
const SHORT_DEADLINE: &str = "1s";

/// One probe's copy of the set-up, which it may adapt before it makes its runs.
pub struct Staging<'a> {
    set_up: &'a SetUp,
    stand_ins: Vec<StandIn>,
    pub has_short_deadline: bool,
    pub has_schema: bool,
    pub skips_permissions: bool,
    /// How many prompts stream input gets.
    pub turns: usize,
    pub files: Map<String, Value>,
    pub stubs: Vec<String>,
    /// The folders stand as the customisations' [`Layout`] has them, and the conversation is a new one.
    pub has_own_layout: bool,
    /// It takes the place of the user's `--agent`.
    pub agent: Option<String>,
    pub prompt_start: String,
    pub settings_hooks: Option<Value>,
}

impl<'a> Staging<'a> {
    pub fn new(set_up: &'a SetUp) -> Self {
        Self {
            set_up,
            stand_ins: set_up.stand_ins.clone(),
            has_short_deadline: false,
            has_schema: true,
            skips_permissions: false,
            turns: 1,
            files: Map::new(),
            stubs: Vec::new(),
            has_own_layout: false,
            agent: None,
            prompt_start: String::new(),
            settings_hooks: None,
        }
    }

    /// Replaces each rule by what `edit` gives, and removes it if that is nothing.
    pub fn edit_rules(&mut self, edit: impl Fn(&str) -> Option<String>) {
        for stand_in in &mut self.stand_ins {
            let Some(pointer) = &stand_in.rules_at else {
                continue;
            };
            for list in RuleList::ALL {
                let pointer = format!("{pointer}/{}", list.key());
                if let Some(Value::Array(rules)) = stand_in.document.content.pointer_mut(&pointer) {
                    let edited = |rule: Value| match rule.as_str() {
                        Some(text) => edit(text).map(Value::String),
                        None => Some(rule),
                    };
                    *rules = std::mem::take(rules)
                        .into_iter()
                        .filter_map(edited)
                        .collect();
                }
            }
        }
    }

    /// Makes the entries of `server` say about the tool `new` what they say about `old`.
    pub fn rename_tool(&mut self, server: &str, old: &str, new: &str) {
        for stand_in in &mut self.stand_ins {
            let servers = stand_in.document.content.get_mut(SERVERS_KEY);
            let Some(entry) = servers.and_then(|servers| servers.get_mut(server)) else {
                continue;
            };
            for key in TOOL_KEYS {
                match entry.get_mut(key) {
                    Some(Value::Array(names)) => {
                        let named = names.iter_mut().filter(|name| *name == old);
                        named.for_each(|name| *name = new.into());
                    }
                    Some(Value::Object(tools)) => {
                        if let Some(options) = tools.remove(old) {
                            tools.insert(new.into(), options);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// Whether a probe's own file at `path` would be, hold or lie below a file of the set-up.
    pub fn is_taken(&self, path: &str) -> bool {
        let staged = self.stand_ins.iter().filter_map(|it| match &it.place {
            Place::File(file) => Some(file.as_str()),
            Place::Flag { .. } => None,
        });
        let is_within =
            |inner: &str, outer: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
        staged
            .chain([Invocation::SETTINGS_FILE])
            .any(|file| is_within(file, path) || is_within(path, file))
    }

    /// The last run plays `model`. A command that resumes a conversation gets one before it.
    pub fn runs(&self, model: Value, expectation: Option<Value>) -> Vec<Value> {
        let mut runs = Vec::new();
        if self.set_up.command.has(Role::Resume) && !self.has_own_layout {
            let mut opening = self.run(true);
            opening["model"] = json!([{"say": "Noted."}]);
            runs.push(opening);
        }
        let mut run = self.run(false);
        run["model"] = model;
        if let Some(expectation) = expectation {
            run["expect"] = json!([expectation]);
        }
        runs.push(run);
        runs
    }

    fn run(&self, is_opening: bool) -> Value {
        let mut files = self.files.clone();
        let mut run =
            json!({"args": self.arguments(is_opening, &mut files), "unpinned_mode": true});
        for StandIn {
            place, document, ..
        } in &self.stand_ins
        {
            let Place::File(path) = place else {
                continue;
            };
            if path == Invocation::SETTINGS_FILE
                && !document.has_bom
                && document.content.is_object()
            {
                run["settings"] = document.content.clone();
            } else {
                files.entry(path).or_insert(document.text().into());
            }
        }
        if let Some(hooks) = &self.settings_hooks {
            run["settings"]["hooks"] = hooks.clone();
        }
        if let Some(layout) = self.layout() {
            run["cwd"] = json!(layout.launch);
        }
        let found = self.set_up.customisations.as_ref();
        if let Some(agent) = found.and_then(|found| found.chosen_agent.as_ref())
            && self.agent.is_none()
        {
            files.insert(CHOSEN_AGENT_FILE.into(), json!(agent));
        }
        if let Some(stdin) = self.stdin(is_opening) {
            run["stdin"] = stdin.into();
        }
        if !self.stubs.is_empty() {
            run["stubs"] = json!(self.stubs);
        }
        if !files.is_empty() {
            run["files"] = files.into();
        }
        run
    }

    fn layout(&self) -> Option<&Layout> {
        let found = self.set_up.customisations.as_ref();
        found
            .filter(|_| self.has_own_layout)
            .map(|found| &found.layout)
    }

    /// Adds to `files` what the arguments name.
    fn arguments(&self, is_opening: bool, files: &mut Map<String, Value>) -> Vec<String> {
        let mut words = Vec::new();
        if self.skips_permissions {
            words.push("--dangerously-skip-permissions".into());
        }
        words.extend(self.agent.iter().map(|name| format!("--agent={name}")));
        if let Some(layout) = self.layout() {
            words.extend(
                layout
                    .added
                    .iter()
                    .map(|folder| format!("--add-dir={folder}")),
            );
            files.extend(
                layout
                    .added
                    .iter()
                    .map(|folder| (format!("{folder}/"), "".into())),
            );
            files.extend(
                layout
                    .tops
                    .iter()
                    .map(|top| (format!("{top}/.git/"), "".into())),
            );
        }
        for argument in &self.set_up.command.arguments {
            let written = argument.value.clone();
            let value = match argument.role {
                Role::Resume if is_opening || self.has_own_layout => continue,
                Role::AddedFolder if self.has_own_layout => continue,
                Role::Agent if self.agent.is_some() => continue,
                Role::Schema if is_opening || !self.has_schema => continue,
                Role::Deadline if self.has_short_deadline && !is_opening => {
                    Some(SHORT_DEADLINE.into())
                }
                Role::Prompt => written.map(|start| start + &self.prompt_start + PROMPT),
                Role::Schema => self.flag_value(Role::Schema, "{temp}/schema.json", files),
                Role::Settings => self.flag_value(Role::Settings, "{temp}/settings.json", files),
                Role::AddedFolder => written.inspect(|folder| {
                    // Without a repository of its own, agy might find the user's real hooks above the sandbox.
                    let is_inside = folder.starts_with('.') || folder.starts_with("{workspace}");
                    let marker = if is_inside { "" } else { ".git/" };
                    files.insert(format!("{folder}/{marker}"), "".into());
                }),
                _ => written,
            };
            words.extend(argument.words(value.as_deref()));
        }
        words
    }

    fn flag_value(
        &self,
        wanted: Role,
        path: &str,
        files: &mut Map<String, Value>,
    ) -> Option<String> {
        for stand_in in &self.stand_ins {
            match stand_in.place {
                Place::Flag { role, is_inline } if role == wanted => {
                    if is_inline {
                        return Some(stand_in.document.text());
                    }
                    files.insert(path.into(), stand_in.document.text().into());
                    return Some(path.into());
                }
                _ => {}
            }
        }
        None
    }

    fn stdin(&self, is_opening: bool) -> Option<String> {
        let command = &self.set_up.command;
        if command.call.has_stream_input {
            let event = json!({"event": "user", "message": {"content": PROMPT}});
            return Some(format!("{event}\n").repeat(if is_opening { 1 } else { self.turns }));
        }
        (!command.is_query && !command.has(Role::Prompt)).then(|| PROMPT.into())
    }
}
