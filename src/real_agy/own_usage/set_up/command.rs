//! The user's command line, read so that it can be given again with another prompt, inside a sandbox.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::UserFolders;
use super::folders::without_dots;
use super::mask::{harmless_words, masked, masked_arguments};
use crate::suite::outcome::{CommandLine, VALUE_FLAGS};

/// The slash commands that only report. Any other may change an account, or is the user's own.
const STATUS_COMMANDS: [&str; 9] = [
    "/agents",
    "/config",
    "/credits",
    "/effort",
    "/help",
    "/model",
    "/permissions",
    "/quota",
    "/usage",
];
const KNOWN_SWITCHES: [&str; 5] = [
    "dangerously-skip-permissions",
    "disable-slash-commands",
    "new-project",
    "sandbox",
    "version",
];

/// One flag with its value, or one bare word.
#[derive(Debug, Clone)]
pub struct Argument {
    /// As it was written, such as `--print-timeout`; empty for a bare word.
    flag: String,
    /// It was written `--flag=value`.
    is_joined: bool,
    pub value: Option<String>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Given as it is.
    Fixed,
    /// The probe's prompt follows the value.
    Prompt,
    Deadline,
    Schema,
    Settings,
    /// `--model` and `--effort`, whose values depend on the route.
    ModelChoice,
    /// `-c` and `--conversation`, which need an earlier run.
    Resume,
    AddedFolder,
    GeminiFolder,
    Project,
    Agent,
}

impl Argument {
    pub fn words(&self, value: Option<&str>) -> Vec<String> {
        match value {
            None => vec![self.flag.clone()],
            Some(value) if self.flag.is_empty() => vec![value.into()],
            Some(value) if self.is_joined => vec![format!("{}={value}", self.flag)],
            Some(value) => vec![self.flag.clone(), value.into()],
        }
    }

    fn name(&self) -> &str {
        self.flag.trim_start_matches('-')
    }
}

pub struct UserCommand {
    pub arguments: Vec<Argument>,
    pub call: CommandLine,
    /// It asks for a listing or a status, and no model has a part in it.
    pub is_query: bool,
    /// The slash command that the prompt starts with, if it is none of agy's own.
    pub slash_command: Option<String>,
    /// The user's own folders, of each `--add-dir`.
    pub added_folders: Vec<PathBuf>,
    /// The flags that we do not know, and whose value has been replaced.
    pub replaced_flags: Vec<String>,
}

impl UserCommand {
    pub fn read(words: &[String], folders: &UserFolders) -> Result<Self> {
        let Some((program, words)) = words.split_first() else {
            bail!("the command is empty; give it as in: -- agy -p {{prompt}}");
        };
        let name = Path::new(program).file_stem().unwrap_or_default();
        ensure!(
            name.eq_ignore_ascii_case("agy"),
            "the command must be agy with its arguments, each a word of its own, as in: -- agy -p {{prompt}}. \
             To test a wrapper, use `agy-conform audit`"
        );
        let call = CommandLine::from_args(words);
        let mut command = Self {
            arguments: Vec::new(),
            is_query: !call.wants_answer(),
            call,
            slash_command: None,
            added_folders: Vec::new(),
            replaced_flags: Vec::new(),
        };
        if command.is_query && !command.call.is_probe {
            require_listing(words, &command.call)?;
        }
        for argument in split(words) {
            let argument = command.stand_in(argument, folders)?;
            command.arguments.push(argument);
        }
        Ok(command)
    }

    /// The value that counts, which is the last one.
    pub fn value_of(&self, role: Role) -> Option<&str> {
        let mut arguments = self.arguments.iter().rev();
        arguments.find(|it| it.role == role)?.value.as_deref()
    }

    pub fn has(&self, role: Role) -> bool {
        self.arguments.iter().any(|it| it.role == role)
    }

    pub fn remove(&mut self, role: Role) {
        self.arguments.retain(|it| it.role != role);
    }

    fn stand_in(&mut self, mut argument: Argument, folders: &UserFolders) -> Result<Argument> {
        let value = argument.value.clone().unwrap_or_default();
        let (role, value) = match argument.name() {
            "i" | "prompt-interactive" => {
                bail!(
                    "{} opens the interactive screen, which cannot be probed; use -p",
                    argument.flag
                )
            }
            "app_data_dir" => bail!("--app_data_dir cannot be probed; leave it out"),
            "" if self.is_query => (Role::Fixed, masked(&value)),
            "" | "p" | "print" | "prompt" => self.prompt(&value)?,
            "print-timeout" => (Role::Deadline, value),
            "mode" | "output-format" | "input-format" | "v" => (Role::Fixed, value),
            name if KNOWN_SWITCHES.contains(&name) => (Role::Fixed, value),
            "json-schema" if !value.trim().is_empty() => (Role::Schema, value),
            "settings" => (Role::Settings, value),
            "model" | "effort" => (Role::ModelChoice, value),
            "c" | "continue" => (Role::Resume, value),
            "conversation" => (Role::Resume, "{id1}".into()),
            "add-dir" => {
                self.added_folders
                    .push(without_dots(&folders.workspace.join(&value)));
                (Role::AddedFolder, added_folder(&value, folders))
            }
            "log-file" => (Role::Fixed, "{temp}/agy.log".into()),
            "gemini_dir" => (Role::GeminiFolder, value),
            "project" => (Role::Project, value),
            "agent" => (Role::Agent, harmless_words(&value)),
            _ => {
                let mut words = vec![argument.flag.clone()];
                words.extend(argument.value.as_deref().map(|it| folders.moved(it)));
                let mut shown = masked_arguments(&words).into_iter();
                argument.flag = shown.next().unwrap_or_default();
                let harmless = shown.next().unwrap_or_default();
                if harmless != value {
                    self.replaced_flags.push(argument.flag.clone());
                }
                (Role::Fixed, harmless)
            }
        };
        // A flag that lacks its value must still lack it.
        if argument.value.is_some() {
            argument.role = role;
            argument.value = Some(value);
        } else if matches!(argument.name(), "c" | "continue") {
            argument.role = role;
        }
        Ok(argument)
    }

    /// The role of a prompt, and what is kept of it.
    fn prompt(&mut self, text: &str) -> Result<(Role, String)> {
        let first_word = text.split_whitespace().next().unwrap_or_default();
        let flag_name = text.trim_start_matches('-');
        let is_flag = text.starts_with('-')
            && (VALUE_FLAGS.contains(&flag_name) || KNOWN_SWITCHES.contains(&flag_name));
        if text.is_empty() || text == "-" || is_flag {
            return Ok((Role::Fixed, text.into()));
        }
        if !first_word.starts_with('/') || self.call.has_slash_commands_off {
            return Ok((Role::Prompt, String::new()));
        }
        ensure!(
            first_word != "/logout",
            "/logout can sign you out of every agy on the machine, so it is never probed"
        );
        if STATUS_COMMANDS.contains(&first_word) {
            self.is_query = true;
            return Ok((Role::Fixed, first_word.into()));
        }
        if first_word == "/plan" {
            return Ok((Role::Prompt, "/plan ".into()));
        }
        self.slash_command = Some(harmless_words(first_word));
        Ok((Role::Prompt, String::new()))
    }
}

fn added_folder(path: &str, folders: &UserFolders) -> String {
    let moved = masked(&folders.moved_from_workspace(path));
    match moved.strip_prefix("{workspace}") {
        Some(below) if Path::new(path).is_relative() => format!(".{below}"),
        _ => moved,
    }
}

fn require_listing(words: &[String], call: &CommandLine) -> Result<()> {
    let name = call.subcommand.as_deref().unwrap_or_default();
    ensure!(
        name != "acp",
        "what `agy acp` does depends on its client, so your own usage cannot be probed; in place of the command, give \
         `--filter acp` for the bundled ACP scenarios, or `--scenarios` for dialogues of your own"
    );
    let lists_servers = words.array_windows().any(|pair| pair == &["mcp", "list"]);
    ensure!(
        lists_servers || ["agent", "agents", "changelog", "help", "models"].contains(&name),
        "`agy {name}` changes agy's files or keeps running, so it cannot be probed; give a command that uses -p"
    );
    Ok(())
}

/// A flag that we do not know takes the next word, unless that is a flag too.
fn split(words: &[String]) -> Vec<Argument> {
    let mut arguments = Vec::new();
    let mut words = words.iter().cloned().peekable();
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-');
        let is_switch =
            KNOWN_SWITCHES.contains(&name) || ["c", "continue", "h", "help"].contains(&name);
        let mut is_joined = false;
        let (flag, value) = if name.is_empty() || !word.starts_with('-') {
            (String::new(), Some(word))
        } else if let Some((flag, value)) = word.split_once('=') {
            is_joined = true;
            (flag.to_owned(), Some(value.to_owned()))
        } else if VALUE_FLAGS.contains(&name) {
            (word, words.next())
        } else {
            let value = words.next_if(|next| !is_switch && !next.starts_with('-'));
            (word, value)
        };
        arguments.push(Argument {
            flag,
            is_joined,
            value,
            role: Role::Fixed,
        });
    }
    arguments
}
