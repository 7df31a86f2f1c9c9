//! `agy mcp`: edits and lists the global file. An edit keeps comments and unknown keys.

use std::fs::File;
use std::path::Path;

use agy_common::files::write_atomically;
use agy_common::mcp::config::{self, SERVERS_KEY, Syntax};
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp};

use crate::go::flags::{self, Kind};
use crate::release::Release;

const HELP: &str = "\
Usage: agy mcp <subcommand> [flags] [args]

Available subcommands:
  add      Save a server, or change a saved one
  remove   Delete a saved server
  list     Show the saved servers
  enable   Turn a server on
  disable  Turn a server off

Each subcommand takes --help.
";

const ADD_HELP: &str = "\
Usage: agy mcp add [flags] <name> <commandOrUrl> [args...]

Save a server, or change a saved one

Flags:
  -H        Same as --header (default [])
  -e        Same as --env (default [])
  --env     KEY=value for the server's environment; may be repeated (default [])
  -h        Show help
  --header  Key: Value to send over HTTP; may be repeated (default [])
  --help    Show help
  -t        Same as --type (default stdio)
  --type    stdio or http; a URL implies http (default stdio)

Flags go before <name>. Put -- before a command that starts with a dash.
";

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// The only error that agy prints without `Error: `.
    #[error("{0}\n{ADD_HELP}")]
    Flags(flags::FlagError),
    #[error("usage: mcp {0}")]
    Usage(String),
    #[error("unknown mcp subcommand {0:?}")]
    UnknownSubcommand(String),
    #[error("flag {0} must come before the server name")]
    LateFlag(String),
    #[error("{kind} server type does not accept {what}")]
    NotAccepted {
        kind: &'static str,
        what: &'static str,
    },
    #[error("invalid server type {0:?} (want stdio or http)")]
    UnknownType(String),
    #[error("{flag} takes a name, then '{separator}', then a value")]
    NotAPair { flag: &'static str, separator: char },
    #[error("MCP server {0:?} not found")]
    NoSuchServer(String),
    #[error(transparent)]
    Entry(#[from] config::EntryError),
    #[error(transparent)]
    Read(#[from] config::FileError),
    #[error(transparent)]
    Write(#[from] std::io::Error),
}

/// Runs `agy mcp ARGUMENTS`. Gives its standard output.
pub fn command(
    arguments: &[String],
    gemini_dir: &Path,
    release: Release,
) -> Result<String, CommandError> {
    let file = GlobalFile {
        path: &config::global_file(gemini_dir),
        syntax: super::syntax_of(release),
    };
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    match words[..] {
        [] | ["help" | "-h" | "-help" | "--help", ..] => Ok(HELP.into()),
        ["add", ..] => add(&arguments[1..], &file),
        ["list", "-h" | "--help"] => Ok("Usage: agy mcp list\n".into()),
        [verb @ ("enable" | "disable" | "remove"), "-h" | "--help"] => {
            Ok(format!("Usage: agy mcp {verb} <name>\n"))
        }
        ["list"] => file.list(),
        ["enable", name] => file.change(name, "Enabled", |entry| set_disabled(entry, false)),
        ["disable", name] => file.change(name, "Disabled", |entry| set_disabled(entry, true)),
        ["remove", name] => file.change(name, "Removed", |entry| {
            entry.remove();
            Ok(())
        }),
        ["list", ..] => Err(CommandError::Usage("list".into())),
        [verb @ ("enable" | "disable" | "remove"), ..] => {
            Err(CommandError::Usage(format!("{verb} <name>")))
        }
        [other, ..] => Err(CommandError::UnknownSubcommand(other.into())),
    }
}

impl CommandError {
    /// As agy prints it, before it exits 1.
    pub fn printed(&self) -> String {
        match self {
            Self::Flags(_) => self.to_string(),
            _ => format!("Error: {self}\n"),
        }
    }
}

struct AddFlags<'a> {
    env: Vec<&'a str>,
    headers: Vec<&'a str>,
    kind: Vec<&'a str>,
}

fn add(arguments: &[String], file: &GlobalFile) -> Result<String, CommandError> {
    let kind_of = |name: &str| match name {
        "h" | "help" => Some(Kind::Switch),
        "e" | "env" | "H" | "header" | "t" | "type" => Some(Kind::Text),
        _ => None,
    };
    let (given, operands) = flags::parse(arguments, kind_of).map_err(CommandError::Flags)?;
    let values = |names: [&str; 2]| -> Vec<_> {
        given
            .iter()
            .filter(|flag| names.contains(&flag.name))
            .map(|flag| flag.value)
            .collect()
    };
    if !values(["h", "help"]).is_empty() {
        return Ok(ADD_HELP.into());
    }
    let flags = AddFlags {
        env: values(["e", "env"]),
        headers: values(["H", "header"]),
        kind: values(["t", "type"]),
    };
    save(
        &flags,
        &operands.iter().map(String::as_str).collect::<Vec<_>>(),
        file,
    )
}

fn save(flags: &AddFlags, operands: &[&str], file: &GlobalFile) -> Result<String, CommandError> {
    let (name, target, args) = match *operands {
        [name, "--", target, ref args @ ..] => (name, target, args),
        [_, flag, ..] if flag.starts_with('-') => return Err(CommandError::LateFlag(flag.into())),
        [name, target, ref args @ ..] if !name.is_empty() => (name, target, args),
        _ => {
            return Err(CommandError::Usage(
                "add [flags] <name> <commandOrUrl> [args...]".into(),
            ));
        }
    };
    let is_url = target.starts_with("http://") || target.starts_with("https://");
    let kind = flags
        .kind
        .last()
        .copied()
        .unwrap_or(if is_url { "http" } else { "stdio" });
    let keys = match kind {
        "http" if !args.is_empty() => {
            return Err(CommandError::NotAccepted {
                kind: "http",
                what: "command arguments",
            });
        }
        "http" if !flags.env.is_empty() => {
            return Err(CommandError::NotAccepted {
                kind: "http",
                what: "--env",
            });
        }
        "http" => vec![
            ("serverUrl", Some(target.into())),
            ("headers", pairs(&flags.headers, ':', "--header")?),
        ],
        "stdio" if !flags.headers.is_empty() => {
            return Err(CommandError::NotAccepted {
                kind: "stdio",
                what: "--header",
            });
        }
        "stdio" => {
            let args = (!args.is_empty())
                .then(|| CstInputValue::Array(args.iter().map(|&arg| arg.into()).collect()));
            vec![
                ("command", Some(target.into())),
                ("args", args),
                ("env", pairs(&flags.env, '=', "--env")?),
            ]
        }
        other => return Err(CommandError::UnknownType(other.into())),
    };
    file.edit(|servers| {
        let entry = servers.object_value_or_set(name);
        for old in ["command", "args", "env", "serverUrl", "headers", "disabled"] {
            if let Some(key) = entry.get(old) {
                key.remove();
            }
        }
        for (key, value) in keys.into_iter().chain([("disabled", Some(false.into()))]) {
            if let Some(value) = value {
                entry.append(key, value);
            }
        }
        Ok(format!("Added MCP server {name:?} ({kind})\n"))
    })
}

/// The object for a repeated flag, unless it was never given.
fn pairs(
    given: &[&str],
    separator: char,
    flag: &'static str,
) -> Result<Option<CstInputValue>, CommandError> {
    let mut object: Vec<(String, CstInputValue)> = Vec::new();
    for pair in given {
        let split = pair
            .split_once(separator)
            .filter(|(key, _)| !key.trim().is_empty());
        let (key, value) = split.ok_or(CommandError::NotAPair { flag, separator })?;
        object.retain(|(earlier, _)| earlier != key.trim());
        object.push((
            key.trim().into(),
            if separator == ':' {
                value.trim()
            } else {
                value
            }
            .into(),
        ));
    }
    Ok((!object.is_empty()).then_some(CstInputValue::Object(object)))
}

fn set_disabled(entry: CstObjectProp, disabled: bool) -> Result<(), CommandError> {
    let entry = entry
        .object_value()
        .ok_or(config::EntryError::NotAnObject)?;
    match entry.get("disabled") {
        Some(key) => key.set_value(disabled.into()),
        None => drop(entry.append("disabled", disabled.into())),
    }
    Ok(())
}

struct GlobalFile<'a> {
    path: &'a Path,
    syntax: Syntax,
}

impl GlobalFile<'_> {
    fn edit(
        &self,
        change: impl FnOnce(&CstObject) -> Result<String, CommandError>,
    ) -> Result<String, CommandError> {
        // Two edits at once would lose one. Only Unix can lock a folder, which leaves no file behind.
        let folder = self.path.parent().unwrap_or(self.path);
        let _lock = std::fs::create_dir_all(folder)
            .and_then(|()| File::open(folder))
            .inspect(|open| drop(open.lock()));
        let root = config::open(self.path, self.syntax)?.root;
        let report = change(&root.object_value_or_set().object_value_or_set(SERVERS_KEY))?;
        write_atomically(self.path, root.to_string().as_bytes())?;
        Ok(report)
    }

    fn change(
        &self,
        name: &str,
        done: &str,
        change: impl FnOnce(CstObjectProp) -> Result<(), CommandError>,
    ) -> Result<String, CommandError> {
        self.edit(|servers| {
            change(
                servers
                    .get(name)
                    .ok_or_else(|| CommandError::NoSuchServer(name.into()))?,
            )?;
            Ok(format!("{done} MCP server {name:?}\n"))
        })
    }

    fn list(&self) -> Result<String, CommandError> {
        let row = |entry: config::ServerEntry| {
            let server = entry.server.ok()?;
            let status = if server.disabled {
                "disabled"
            } else {
                "enabled"
            };
            let (kind, target) = match server.address() {
                Some(address) => ("http", address.to_owned()),
                None => (
                    "stdio",
                    [vec![server.command], server.args].concat().join(" "),
                ),
            };
            Some([entry.name, kind.into(), status.into(), target])
        };
        let entries = config::open(self.path, self.syntax)?.entries;
        let mut rows: Vec<[String; 4]> = entries.into_iter().filter_map(row).collect();
        if rows.is_empty() {
            return Ok("No MCP servers configured.\n".into());
        }
        rows.sort();
        rows.insert(
            0,
            ["NAME", "TYPE", "STATUS", "COMMAND/URL"].map(String::from),
        );
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths = [width(0), width(1), width(2)];
        let mut table = String::new();
        for row in &rows {
            for (cell, width) in row.iter().zip(widths) {
                table += &format!("{cell:width$}  ");
            }
            table += &format!("{}\n", row[3]);
        }
        Ok(table)
    }
}
