//! The subcommands: `models`, `agents`, `mcp`, `plugin`, `update`, `changelog` and `help` are emulated.
//! The rest are refused by name.

use std::io;

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use crate::args::{Args, Format, help};
use crate::customisation::plugin_command;
use crate::fronts::acp;
use crate::fronts::print::{Printer, command_result};
use crate::go::flags::{self, Kind};
use crate::go::quote;
use crate::home::{Home, Log};
use crate::journal::Recorder;
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release};
use crate::setup::{Emulation, Setup};
use crate::{mcp, sys};

pub fn run(
    emulation: &Emulation,
    args: &Args,
    name: &str,
    rest: &[String],
    journal: &mut Recorder,
) -> Result<(), Refusal> {
    let release = emulation.release;
    match name {
        "help" => return help_on(emulation, args, rest.first()),
        "mcp" => return mcp(emulation, args, rest),
        "plugin" | "plugins" => return plugin(emulation, args, name, rest),
        _ => {}
    }
    let parsed = flags::parse(rest, |flag| {
        matches!(flag, "h" | "help").then_some(Kind::Switch)
    });
    if parsed.as_ref().is_ok_and(|(given, _)| !given.is_empty()) {
        if name == "update" {
            return Err(Refusal::new(2, "Usage of update:"));
        }
        return print_usage(emulation, name);
    }
    if !matches!(name, "models" | "agent" | "agents" | "update" | "changelog") {
        return Err(Refusal::not_emulated(format!("the subcommand {name}")));
    }
    let (_, strays) = parsed.map_err(|error| Refusal::error(1, error))?;
    if let Some(stray) = strays.first() {
        return Err(Refusal::error(
            1,
            format!("unexpected argument {}", quote(stray)),
        ));
    }
    match name {
        "changelog" => print(help::changelog(release).as_bytes()),
        // A test's release must stay the one that it chose.
        "update" => print(
            format!("⟳ Checking for updates... (current version {release})\n✓ You are already on the latest version.\n").as_bytes(),
        ),
        _ => {
            let setup = Setup::load_for_listing(emulation, args)?;
            drain_stdin_if_due(release, journal)?;
            // No message is known from these subcommands, but they leave a log.
            Log::open(&setup.home, &args.log_file);
            if name == "models" {
                list_models(&setup, journal)?;
            } else {
                list_agents(&setup);
            }
        }
    }
    Ok(())
}

fn help_on(emulation: &Emulation, args: &Args, topic: Option<&String>) -> Result<(), Refusal> {
    match topic.map(String::as_str) {
        None => note(&help::root(&emulation.program, emulation.release)),
        Some("mcp") if emulation.release.has(Behaviour::McpSubcommand) => {
            mcp(emulation, args, &["--help".into()])?;
        }
        Some("acp") if emulation.release.has(Behaviour::RemoteAgentAndAcp) => {
            note(&acp::help(&emulation.program));
        }
        Some(name) => print_usage(emulation, name)?,
    }
    Ok(())
}

fn print_usage(emulation: &Emulation, name: &str) -> Result<(), Refusal> {
    let Some(usage) = help::subcommand(&emulation.program, name, emulation.release) else {
        return Err(Refusal::error(1, format!("unknown subcommand: {name}")));
    };
    note(&usage);
    Ok(())
}

fn mcp(emulation: &Emulation, args: &Args, rest: &[String]) -> Result<(), Refusal> {
    let home = Home::from_flags(&args.gemini_dir, &args.app_data_dir)?;
    let text = mcp::command(rest, &home.gemini, emulation.release)
        .map_err(|error| Refusal::new(1, error.printed()))?;
    print(text.as_bytes());
    Ok(())
}

fn plugin(emulation: &Emulation, args: &Args, name: &str, rest: &[String]) -> Result<(), Refusal> {
    let asks_for_help = |verb: &str| matches!(verb, "help" | "-h" | "-help" | "--help");
    let Some((verb, rest)) = rest.split_first().filter(|(verb, _)| !asks_for_help(verb)) else {
        return print_usage(emulation, name);
    };
    let home = Home::from_flags(&args.gemini_dir, &args.app_data_dir)?;
    print(plugin_command::run(verb, rest, &home, emulation.release)?.as_bytes());
    Ok(())
}

fn drain_stdin_if_due(release: Release, journal: &mut Recorder) -> io::Result<()> {
    if release.has(Behaviour::ListingsReadStdin) && !sys::stdin_is_device() {
        // The journal shows why a caller that keeps the pipe open gets no answer.
        journal.call.note =
            Some("this release reads standard input to its end before it lists".into());
        journal.reach(CallOutcome::Probe);
        io::copy(&mut journal.stdin(), &mut io::sink())?;
    }
    Ok(())
}

fn list_agents(setup: &Setup) {
    let names = setup.agent_names();
    let rows = names.iter().map(|name| format!("{name}\n")).collect();
    print_listing(setup, "agents", rows, json!(names));
}

fn list_models(setup: &Setup, journal: &mut Recorder) -> Result<(), Refusal> {
    let progress = "Fetching available models...";
    if setup.release.has(Behaviour::StructuredListings) {
        note(progress);
    } else {
        print(format!("{progress}\n").as_bytes());
    }
    if setup.is_signed_out() {
        journal.reach(CallOutcome::SignedOut);
        let message =
            "Please sign in to view available models. Launch the CLI without arguments to sign in.";
        return Err(Refusal::error(1, message));
    }
    let mut rows = String::new();
    let mut models = Vec::new();
    for model in setup.catalogue().models {
        if setup.release.has(Behaviour::ModelLabels) {
            rows += &format!("{}\t{}\n", model.id, model.label);
        } else {
            rows += &format!("{}\n", model.id);
        }
        models.push(json!({"id": model.id, "label": model.label}));
    }
    print_listing(setup, "models", rows, models.into());
    Ok(())
}

fn print_listing(setup: &Setup, name: &str, rows: String, items: Value) {
    let format = if setup.release.has(Behaviour::StructuredListings) {
        setup.args.format
    } else {
        Format::Text
    };
    let result = command_result(name, rows, json!({name: items}));
    Printer::new(format, setup.release).result(&result);
}
