//! `agy mcp`: edits and lists the global file. An edit keeps comments and unknown keys.

use std::fs::File;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp};

use super::Quirks;
use super::config::{self, SERVERS_KEY};
use crate::files::write_atomically;
use crate::go::flags::{self, Kind};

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

/// Runs `agy mcp ARGUMENTS`. Gives standard output for exit code 0, or standard error for 1.
pub fn command(arguments: &[String], gemini_dir: &Path, quirks: Quirks) -> Result<String, String> {
    let file = GlobalFile { path: &config::global_file(gemini_dir), quirks };
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    let done = match words[..] {
        [] | ["help" | "-h" | "-help" | "--help", ..] => Ok(HELP.into()),
        ["add", ..] => return add(&arguments[1..], &file),
        ["list", "-h" | "--help"] => Ok("Usage: agy mcp list\n".into()),
        [verb @ ("enable" | "disable" | "remove"), "-h" | "--help"] => Ok(format!("Usage: agy mcp {verb} <name>\n")),
        ["list"] => file.list(),
        ["enable", name] => file.change(name, "Enabled", |entry| set_disabled(entry, false)),
        ["disable", name] => file.change(name, "Disabled", |entry| set_disabled(entry, true)),
        ["remove", name] => file.change(name, "Removed", |entry| {
            entry.remove();
            Ok(())
        }),
        ["list", ..] => Err("usage: mcp list".into()),
        [verb @ ("enable" | "disable" | "remove"), ..] => Err(format!("usage: mcp {verb} <name>")),
        [other, ..] => Err(format!("unknown mcp subcommand {other:?}")),
    };
    done.map_err(as_error)
}

fn as_error(why: String) -> String {
    format!("Error: {why}\n")
}

struct AddFlags<'a> {
    env: Vec<&'a str>,
    headers: Vec<&'a str>,
    kind: Vec<&'a str>,
}

fn add(arguments: &[String], file: &GlobalFile) -> Result<String, String> {
    let kind_of = |name: &str| match name {
        "h" | "help" => Some(Kind::Switch),
        "e" | "env" | "H" | "header" | "t" | "type" => Some(Kind::Text),
        _ => None,
    };
    let (given, operands) = flags::parse(arguments, kind_of).map_err(|why| format!("{why}\n{ADD_HELP}"))?;
    let values = |names: [&str; 2]| -> Vec<_> {
        given.iter().filter(|flag| names.contains(&flag.name)).map(|flag| flag.value).collect()
    };
    if !values(["h", "help"]).is_empty() {
        return Ok(ADD_HELP.into());
    }
    let flags = AddFlags { env: values(["e", "env"]), headers: values(["H", "header"]), kind: values(["t", "type"]) };
    save(&flags, &operands.iter().map(String::as_str).collect::<Vec<_>>(), file).map_err(as_error)
}

fn save(flags: &AddFlags, operands: &[&str], file: &GlobalFile) -> Result<String, String> {
    let (name, target, args) = match *operands {
        [name, "--", target, ref args @ ..] => (name, target, args),
        [_, flag, ..] if flag.starts_with('-') => return Err(format!("flag {flag} must come before the server name")),
        [name, target, ref args @ ..] if !name.is_empty() => (name, target, args),
        _ => return Err("usage: mcp add [flags] <name> <commandOrUrl> [args...]".into()),
    };
    let is_url = target.starts_with("http://") || target.starts_with("https://");
    let kind = flags.kind.last().copied().unwrap_or(if is_url { "http" } else { "stdio" });
    let keys = match kind {
        "http" if !args.is_empty() => return Err("http server type does not accept command arguments".into()),
        "http" if !flags.env.is_empty() => return Err("http server type does not accept --env".into()),
        "http" => vec![("serverUrl", Some(target.into())), ("headers", pairs(&flags.headers, ':', "--header")?)],
        "stdio" if !flags.headers.is_empty() => return Err("stdio server type does not accept --header".into()),
        "stdio" => {
            let args = (!args.is_empty()).then(|| CstInputValue::Array(args.iter().map(|&arg| arg.into()).collect()));
            vec![("command", Some(target.into())), ("args", args), ("env", pairs(&flags.env, '=', "--env")?)]
        }
        other => return Err(format!("invalid server type {other:?} (want stdio or http)")),
    };
    file.edit(|servers| {
        let entry = servers.object_value_or_set(name);
        for old in ["command", "args", "env", "serverUrl", "headers", "disabled"] {
            entry.get(old).into_iter().for_each(CstObjectProp::remove);
        }
        for (key, value) in keys.into_iter().chain([("disabled", Some(false.into()))]) {
            value.map(|value| entry.append(key, value));
        }
        Ok(format!("Added MCP server {name:?} ({kind})\n"))
    })
}

/// The object for a repeated flag, unless it was never given.
fn pairs(given: &[&str], separator: char, flag: &str) -> Result<Option<CstInputValue>, String> {
    let mut object: Vec<(String, CstInputValue)> = Vec::new();
    for pair in given {
        let split = pair.split_once(separator).filter(|(key, _)| !key.trim().is_empty());
        let (key, value) = split.ok_or_else(|| format!("{flag} takes a name, then '{separator}', then a value"))?;
        object.retain(|(earlier, _)| earlier != key.trim());
        object.push((key.trim().into(), if separator == ':' { value.trim() } else { value }.into()));
    }
    Ok((!object.is_empty()).then_some(CstInputValue::Object(object)))
}

fn set_disabled(entry: CstObjectProp, disabled: bool) -> Result<(), String> {
    let entry = entry.object_value().ok_or("the server's entry is not an object")?;
    match entry.get("disabled") {
        Some(key) => key.set_value(disabled.into()),
        None => drop(entry.append("disabled", disabled.into())),
    }
    Ok(())
}

struct GlobalFile<'a> {
    path: &'a Path,
    quirks: Quirks,
}

impl GlobalFile<'_> {
    fn edit(&self, change: impl FnOnce(&CstObject) -> Result<String, String>) -> Result<String, String> {
        // Two edits at once would lose one. Only Unix can lock a folder, which leaves no file behind.
        let folder = self.path.parent().unwrap_or(self.path);
        let _lock = std::fs::create_dir_all(folder).and_then(|()| File::open(folder)).inspect(|open| drop(open.lock()));
        let root = config::open(self.path, self.quirks)?;
        let report = change(&root.object_value_or_set().object_value_or_set(SERVERS_KEY))?;
        write_atomically(self.path, root.to_string().as_bytes()).map_err(|error| error.to_string())?;
        Ok(report)
    }

    fn change(
        &self,
        name: &str,
        done: &str,
        change: impl FnOnce(CstObjectProp) -> Result<(), String>,
    ) -> Result<String, String> {
        self.edit(|servers| {
            change(servers.get(name).ok_or_else(|| format!("MCP server {name:?} not found"))?)?;
            Ok(format!("{done} MCP server {name:?}\n"))
        })
    }

    fn list(&self) -> Result<String, String> {
        let row = |entry: config::Entry| {
            let server = entry.server.ok()?;
            let status = if server.disabled { "disabled" } else { "enabled" };
            let (kind, target) = match server.address() {
                Some(address) => ("http", address.to_owned()),
                None => ("stdio", [vec![server.command], server.args].concat().join(" ")),
            };
            Some([entry.name, kind.into(), status.into(), target])
        };
        let entries = config::entries(&config::open(self.path, self.quirks)?)?;
        let mut rows: Vec<[String; 4]> = entries.into_iter().filter_map(row).collect();
        if rows.is_empty() {
            return Ok("No MCP servers configured.\n".into());
        }
        rows.sort();
        rows.insert(0, ["NAME", "TYPE", "STATUS", "COMMAND/URL"].map(String::from));
        let [a, b, c] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        Ok(rows
            .iter()
            .map(|[name, kind, status, target]| format!("{name:a$}  {kind:b$}  {status:c$}  {target}\n"))
            .collect())
    }
}
