//! A user's command and files, as stand-ins that are safe to put in a sandbox.
//!
//! [`SetUp::read`] builds each stand-in from what is known to be harmless, and never by removing what is
//! known to be secret. It opens only the files named here, and writes none.

pub mod command;
pub mod customisation;
pub mod document;
mod folders;
mod mask;
pub mod rule;
mod schema;
pub mod servers;
mod settings;

use std::path::{Path, PathBuf};

use agy_common::mcp::config::{global_file, workspace_files};
use agy_common::roots;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub use folders::UserFolders;

use crate::suite::scenario::Invocation;
use crate::suite::scope::Route;
use command::{Role, UserCommand};
use customisation::{Customisations, Kind};
use document::Document;
use rule::Rule;
use servers::UserServer;
use settings::{MODEL_KEY, PRIVATE_KEYS, PROVIDER_KEY, RULES_KEY};

const MOST_RULES: usize = 5000;
const MOST_SERVERS: usize = 100;
const DEFAULT_PROJECT: &str = "default-cli-project";

/// A stand-in for a file, and where it goes.
#[derive(Debug, Clone)]
pub struct StandIn {
    pub place: Place,
    pub document: Document,
    /// The JSON pointer to its rules, if it can have any.
    pub rules_at: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// A path in the sandbox.
    File(String),
    /// The value of a flag, or the file that the flag names.
    Flag { role: Role, is_inline: bool },
}

pub struct SetUp {
    pub command: UserCommand,
    pub route: Route,
    pub stand_ins: Vec<StandIn>,
    pub rules: Vec<Rule>,
    pub servers: Vec<UserServer>,
    /// `None` for a command that asks no model.
    pub customisations: Option<Customisations>,
    /// What the model answers under `--json-schema`.
    pub structured_answer: Option<Value>,
    pub read_files: Vec<PathBuf>,
    pub not_checked: Vec<String>,
    folders: UserFolders,
    /// The key `hooks` of each settings file that has it, with that file's name.
    settings_hooks: Vec<(String, Value)>,
}

impl SetUp {
    pub fn read(words: &[String], folders: UserFolders, only_fakes: bool) -> Result<Self> {
        let command = UserCommand::read(words, &folders)?;
        let gemini = match command.value_of(Role::GeminiFolder) {
            Some(folder) => folders.workspace.join(folder),
            None => folders.home.join(".gemini"),
        };
        let replaced = command.replaced_flags.iter();
        let mut set_up = Self {
            not_checked: replaced
                .map(|flag| format!("the value of `{flag}`, which may be private"))
                .collect(),
            command,
            route: Route::Account,
            stand_ins: Vec::new(),
            rules: Vec::new(),
            servers: Vec::new(),
            customisations: None,
            settings_hooks: Vec::new(),
            structured_answer: None,
            read_files: Vec::new(),
            folders,
        };
        set_up.read_settings(&gemini)?;
        set_up.read_grants(&gemini)?;
        set_up.read_servers(&gemini)?;
        set_up.read_schema()?;
        set_up.choose_route(only_fakes);
        set_up.read_customisations(&gemini)?;
        set_up.command.remove(Role::Project);
        set_up.command.remove(Role::GeminiFolder);
        ensure!(
            set_up.rules.len() <= MOST_RULES,
            "your files have over {MOST_RULES} rules, which is the limit"
        );
        ensure!(
            set_up.servers.len() <= MOST_SERVERS,
            "your files have over {MOST_SERVERS} MCP servers, which is the limit"
        );
        Ok(set_up)
    }

    fn read_settings(&mut self, gemini: &Path) -> Result<()> {
        let saved = self.read_json(&gemini.join("antigravity-cli").join("settings.json"))?;
        let saved = saved.map(|document| (Place::File(Invocation::SETTINGS_FILE.into()), document));
        let given = self.read_flag(Role::Settings, "--settings")?;
        for (place, mut document) in saved.into_iter().chain(given) {
            for key in PRIVATE_KEYS {
                if !document.content[key].is_null() {
                    let origin = &document.origin;
                    self.not_checked
                        .push(format!("`{key}` in {origin}, which may hold secrets"));
                }
            }
            if let Some(hooks) = document.content.get("hooks") {
                self.settings_hooks
                    .push((document.origin.clone(), hooks.clone()));
            }
            document.content = settings::stand_in(&document, &self.folders, &mut self.rules);
            if let Some(provider) = document.content.get(PROVIDER_KEY) {
                self.route = if provider == "gemini" {
                    Route::Scripted
                } else {
                    Route::Account
                };
            }
            self.stand_ins.push(StandIn {
                place,
                document,
                rules_at: Some(format!("/{RULES_KEY}")),
            });
        }
        Ok(())
    }

    /// The rules that the app, and "always allow", save outside `settings.json`.
    fn read_grants(&mut self, gemini: &Path) -> Result<()> {
        let root = roots::global_root(gemini);
        let named = self.command.value_of(Role::Project);
        let name = named.map(Path::new).and_then(Path::file_name);
        let name = name.map_or(DEFAULT_PROJECT.into(), |name| name.to_string_lossy());
        let project_file = root.join("projects").join(format!("{name}.json"));
        if named.is_some() && !project_file.is_file() {
            self.not_checked
                .push("the rules of your `--project`; name it by its id".into());
        }
        let files = [
            (
                root.join("config.json"),
                "config.json".into(),
                ["userSettings", "globalPermissionGrants"],
            ),
            (
                project_file,
                format!("projects/{DEFAULT_PROJECT}.json"),
                ["permissionGrants", "permissionGrants"],
            ),
        ];
        for (file, staged_name, [outer, inner]) in files {
            let Some(mut document) = self.read_json(&file)? else {
                continue;
            };
            let lists = &document.content[outer][inner];
            if lists.is_null() {
                continue;
            }
            let lists = rule::stand_in(lists, &document.origin, &self.folders, &mut self.rules);
            document.content = json!({ outer: { inner: lists } });
            self.stand_ins.push(StandIn {
                place: Place::File(format!("{{gemini}}/config/{staged_name}")),
                document,
                rules_at: Some(format!("/{outer}/{inner}")),
            });
        }
        Ok(())
    }

    fn read_servers(&mut self, gemini: &Path) -> Result<()> {
        let mut files = vec![(global_file(gemini), Invocation::GLOBAL_MCP_FILE.to_owned())];
        // A sandbox's workspace has no parents, so the files of those take the other names of `.agents`.
        let mut free_places = roots::FOLDER_NAMES.iter();
        for file in workspace_files(&self.folders.workspace) {
            match free_places.next() {
                Some(name) => files.push((file, format!("{{workspace}}/{name}/mcp_config.json"))),
                None => self.not_checked.push(self.folders.shown(&file)),
            }
        }
        for (file, staged_path) in files {
            if let Some(text) = self.read_text(&file)? {
                let origin = self.folders.shown(&file);
                self.stand_ins.push(StandIn {
                    place: Place::File(staged_path),
                    document: servers::stand_in(origin, &text, &mut self.servers)?,
                    rules_at: None,
                });
            }
        }
        Ok(())
    }

    fn read_schema(&mut self) -> Result<()> {
        if let Some((place, mut document)) = self.read_flag(Role::Schema, "--json-schema")? {
            schema::clear(&mut document.content);
            if schema::answer(&document.content).is_none() {
                document.content = schema::simple();
                self.not_checked.push(
                    "your schema, which no answer of ours fits; a simple one stands for it".into(),
                );
            }
            self.structured_answer = schema::answer(&document.content);
            self.stand_ins.push(StandIn {
                place,
                document,
                rules_at: None,
            });
        }
        Ok(())
    }

    /// The harness sets the provider, except in a file whose bytes matter.
    fn choose_route(&mut self, only_fakes: bool) {
        let is_foreign = self.route == Route::Account && !only_fakes;
        if is_foreign {
            self.route = Route::Scripted;
            self.command.remove(Role::ModelChoice);
            self.not_checked.push(
                "what needs your account: its models (`--model`, `--effort`), quota and Auto mode. \
                 A real agy is probed with a scripted model"
                    .into(),
            );
        }
        for StandIn {
            place, document, ..
        } in &mut self.stand_ins
        {
            let is_saved = *place == Place::File(Invocation::SETTINGS_FILE.into());
            if !is_saved
                && !matches!(
                    place,
                    Place::Flag {
                        role: Role::Settings,
                        ..
                    }
                )
            {
                continue;
            }
            let holds_provider = document.content[PROVIDER_KEY] == "gemini";
            let lacks_provider = is_saved && self.route == Route::Scripted && !holds_provider;
            if document.has_bom && lacks_provider {
                document.has_bom = false;
                self.not_checked
                    .push(format!("the byte order mark of {}", document.origin));
            }
            let keeps_provider = document.has_bom && holds_provider;
            if let Some(keys) = document.content.as_object_mut() {
                keys.retain(|key, _| match key.as_str() {
                    PROVIDER_KEY => keeps_provider,
                    MODEL_KEY => !is_foreign,
                    _ => true,
                });
            }
        }
    }

    fn read_customisations(&mut self, gemini: &Path) -> Result<()> {
        let mut found =
            customisation::read(&self.folders, gemini, &self.command, &self.settings_hooks)?;
        self.read_files.append(&mut found.read_files);
        if self.command.is_query {
            self.command.remove(Role::Agent);
            if !found.items.is_empty() {
                self.not_checked.push("your hooks, agents, rule files, skills and plugins, since the command asks no model".into());
            }
            return Ok(());
        }
        self.not_checked.append(&mut found.not_checked);
        // If all was searched, an agent that is missing is missing for agy too.
        if self.command.has(Role::Agent) && found.chosen_agent.is_none() && !found.is_complete {
            self.command.remove(Role::Agent);
            self.not_checked
                .push("your `--agent`, which we cannot find".into());
        }
        if let Some(name) = &self.command.slash_command
            && !found
                .items
                .iter()
                .any(|item| matches!(item.kind, Kind::Command))
        {
            self.not_checked
                .push(format!("`{name}`, which is none of your skills"));
        }
        self.customisations = Some(found);
        Ok(())
    }

    /// The JSON that a flag holds or names.
    fn read_flag(&mut self, role: Role, flag: &str) -> Result<Option<(Place, Document)>> {
        let Some(value) = self.command.value_of(role).map(String::from) else {
            return Ok(None);
        };
        let is_inline = value
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with(['{', '[']);
        let document = if is_inline {
            Document::parse(format!("your {flag}"), &value)?
        } else {
            self.read_json(&self.folders.workspace.join(&value))?
                .with_context(|| {
                    format!(
                        "{flag} is neither JSON nor a file that holds any: {}",
                        mask::masked(&value)
                    )
                })?
        };
        Ok(Some((Place::Flag { role, is_inline }, document)))
    }

    fn read_json(&mut self, file: &Path) -> Result<Option<Document>> {
        let text = self.read_text(file)?;
        text.map(|text| Document::parse(self.folders.shown(file), &text))
            .transpose()
    }

    fn read_text(&mut self, file: &Path) -> Result<Option<String>> {
        self.read_files.push(file.to_owned());
        document::read(file)
    }
}
