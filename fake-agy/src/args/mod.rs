//! agy's command line, read into what the caller asks for.

pub mod help;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use crate::go::flags::{self, Given};
use crate::go::{duration, quote};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release};

pub use table::{efforts, modes};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    StreamJson,
}

/// The root flags. An empty string is a flag that was not given, as in Go.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Args {
    pub prompt: Option<String>,
    pub interactive: bool,
    pub format: Format,
    pub stream_input: bool,
    pub schema: String,
    /// `None` is no limit.
    pub timeout: Option<Duration>,
    pub model: String,
    pub effort: String,
    pub agent: String,
    pub mode: String,
    pub resume_latest: bool,
    pub conversation: String,
    pub added_folders: Vec<PathBuf>,
    pub skip_permissions: bool,
    pub sandbox: bool,
    pub no_slash_commands: bool,
    pub project: String,
    pub log_file: String,
    pub settings: String,
    pub gemini_dir: String,
    pub app_data_dir: String,
    /// The first of `remote-control` and `remote-agent` that is set.
    pub remote: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub enum Parsed {
    Help,
    Version,
    Subcommand {
        args: Args,
        name: String,
        rest: Vec<String>,
    },
    Print(Args),
}

pub fn parse(argv: &[String], program: &str, release: Release) -> Result<Parsed, Refusal> {
    let parsed = flags::parse(argv, |name| table::kind(name, release));
    let subcommand = parsed
        .as_ref()
        .ok()
        .and_then(|(_, rest)| rest.split_first());
    let subcommand =
        subcommand.filter(|(name, _)| table::subcommands(release).any(|(known, _)| known == *name));
    // These two win anywhere, even as a flag's value, except among a subcommand's own arguments.
    for arg in &argv[..argv.len() - subcommand.map_or(0, |(_, rest)| rest.len())] {
        match arg.as_str() {
            "--help" | "-help" | "-h" | "--h" => return Ok(Parsed::Help),
            "--version" | "-version" => return Ok(Parsed::Version),
            _ => {}
        }
    }
    let (given, rest) = parsed
        .map_err(|error| Refusal::new(2, format!("{error}\n{}", help::root(program, release))))?;
    if release.has(Behaviour::StrictPrompt) {
        refuse_swallowed_flag(&given, release)?;
        if let (Some(stray), None) = (rest.first(), subcommand) {
            let why = "Prompts are read only from -p/--print, -i/--prompt-interactive, or stdin, so this argument \
                       would have been ignored.";
            return Err(Refusal::error(
                2,
                format!("unexpected argument {}.\n{why}", quote(stray)),
            ));
        }
    }
    let args = collect(&given, release)?;
    Ok(match subcommand {
        Some((name, rest)) => Parsed::Subcommand {
            args,
            name: name.clone(),
            rest: rest.to_vec(),
        },
        None => Parsed::Print(refuse_conflicts(args, release)?),
    })
}

const PRINT: &[&str] = &["p", "print", "prompt"];
const INTERACTIVE: &[&str] = &["i", "prompt-interactive"];

fn refuse_swallowed_flag(given: &[Given], release: Release) -> Result<(), Refusal> {
    let is_flag = |value: &str| {
        let name = value
            .strip_prefix("--")
            .or(value.strip_prefix('-'))
            .and_then(|flag| flag.split('=').next());
        name.and_then(|name| table::kind(name, release)).is_some()
    };
    let carries_prompt =
        |flag: &&Given| PRINT.contains(&flag.name) || INTERACTIVE.contains(&flag.name);
    let Some(Given {
        spelling, value, ..
    }) = given
        .iter()
        .filter(carries_prompt)
        .find(|flag| is_flag(flag.value))
    else {
        return Ok(());
    };
    let message = format!(
        "{spelling} took {} as its prompt, so the intended prompt was left as an argument and ignored.\n\
         Attach the prompt to the flag ({spelling}='your prompt') and move {value} elsewhere on the command line.",
        quote(value)
    );
    Err(Refusal::error(2, message))
}

fn collect(given: &[Given], release: Release) -> Result<Args, Refusal> {
    let last = |names: &[&str]| {
        given
            .iter()
            .rfind(|flag| names.contains(&flag.name))
            .map(|flag| flag.value)
    };
    let text = |name| last(&[name]).unwrap_or_default().to_owned();
    let on = |names: &[&str]| last(names) == Some("true");
    let timeout = last(&["print-timeout"]).and_then(|value| duration::parse(value).ok());
    let timeout = timeout.unwrap_or(table::default_timeout(release));
    Ok(Args {
        prompt: last(PRINT).map(str::to_owned),
        interactive: last(INTERACTIVE).is_some(),
        format: match last(&["output-format"]) {
            Some("json") => Format::Json,
            Some("stream-json") => Format::StreamJson,
            _ => Format::Text,
        },
        stream_input: match last(&["input-format"]) {
            None | Some("" | "text") => false,
            Some("stream-json") => true,
            Some(other) => {
                let message = format!(
                    "unknown --input-format {} (want text or stream-json)",
                    quote(other)
                );
                return Err(Refusal::error(2, message));
            }
        },
        schema: text("json-schema"),
        timeout: Some(timeout)
            .filter(|limit| !(limit.is_zero() && release.has(Behaviour::NoDefaultTimeout))),
        model: text("model"),
        effort: text("effort"),
        agent: text("agent"),
        mode: text("mode"),
        resume_latest: on(&["c", "continue"]),
        conversation: text("conversation"),
        added_folders: given
            .iter()
            .filter(|flag| flag.name == "add-dir")
            .map(|flag| flag.value.into())
            .collect(),
        skip_permissions: on(&["dangerously-skip-permissions"]),
        sandbox: on(&["sandbox"]),
        no_slash_commands: on(&["disable-slash-commands"]),
        project: text("project"),
        log_file: text("log-file"),
        settings: text("settings"),
        gemini_dir: text("gemini_dir"),
        app_data_dir: text("app_data_dir"),
        remote: ["remote-control", "remote-agent"]
            .into_iter()
            .find(|name| on(&[name])),
    })
}

fn refuse_conflicts(args: Args, release: Release) -> Result<Args, Refusal> {
    if args.interactive && args.prompt.is_some() {
        let exit = if release.has(Behaviour::BothPromptsFail) {
            2
        } else {
            0
        };
        let message = "error: --print and --prompt-interactive are mutually exclusive";
        return Err(Refusal::new(
            exit,
            if release.has(Behaviour::StartupWarnings) {
                message
            } else {
                ""
            },
        ));
    }
    if args.stream_input && args.format != Format::StreamJson {
        return Err(Refusal::error(
            2,
            "--input-format stream-json requires --output-format stream-json",
        ));
    }
    if args.stream_input
        && args
            .prompt
            .as_ref()
            .is_some_and(|prompt| !prompt.is_empty())
    {
        let message = "--input-format stream-json reads prompts from stdin, so a prompt given on the command line would be ignored";
        return Err(Refusal::error(2, message));
    }
    Ok(args)
}

#[cfg(test)]
mod tests;
