//! The subcommands: `models`, `agents`, `mcp` and `help` are emulated, and the rest refused by name.

use std::io;

use agy_common::journal::CallOutcome;
use serde_json::{Value, json};

use crate::args::{Args, Format, help};
use crate::fronts::print::{Printer, command_result};
use crate::go::flags::{self, Kind};
use crate::go::quote;
use crate::home::Home;
use crate::journal::Recorder;
use crate::model::Catalogue;
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::release::Behaviour;
use crate::setup::{Emulation, Setup};
use crate::{mcp, sys};

pub fn run(
    emulation: &Emulation,
    args: &Args,
    name: &str,
    rest: &[String],
    journal: &mut Recorder,
) -> Result<(), Refusal> {
    let usage = |name: &str| {
        let usage = help::subcommand(&emulation.program, name, emulation.release);
        usage
            .map(|text| note(&text))
            .ok_or_else(|| Refusal::error(1, format!("unknown subcommand: {name}")))
    };
    let parsed = flags::parse(rest, |flag| {
        matches!(flag, "h" | "help").then_some(Kind::Switch)
    });
    match (name, parsed) {
        ("help", _) if rest.is_empty() => note(&help::root(&emulation.program, emulation.release)),
        ("help", _) if rest[0] == "mcp" && emulation.release.has(Behaviour::McpSubcommand) => {
            run(emulation, args, "mcp", &["--help".into()], journal)?;
        }
        ("help", _) => usage(&rest[0])?,
        ("mcp", _) => {
            let home = Home::locate(&args.gemini_dir, &args.app_data_dir);
            let text = mcp::command(rest, &home.gemini, emulation.release);
            print(text.map_err(|message| Refusal::new(1, message))?.as_bytes());
        }
        ("update", Ok((given, _))) if !given.is_empty() => {
            return Err(Refusal::new(2, "Usage of update:"));
        }
        (_, Ok((given, _))) if !given.is_empty() => usage(name)?,
        ("models" | "agent" | "agents", parsed) => {
            if let Some(stray) = parsed.map_err(|error| Refusal::error(1, error))?.1.first() {
                return Err(Refusal::error(
                    1,
                    format!("unexpected argument {}", quote(stray)),
                ));
            }
            list(&Setup::load(emulation, args)?, name == "models", journal)?;
        }
        _ => return Err(Refusal::not_emulated(format!("the subcommand {name}"))),
    }
    Ok(())
}

fn list(setup: &Setup, models: bool, journal: &mut Recorder) -> Result<(), Refusal> {
    let release = setup.release;
    if release.has(Behaviour::ListingsReadStdin) && !sys::stdin_is_device() {
        // The journal shows why a caller that keeps the pipe open gets no answer.
        journal.call.note =
            Some("this release reads standard input to its end before it lists".into());
        journal.reach(CallOutcome::Probe);
        io::copy(&mut journal.stdin(), &mut io::sink())?;
    }
    let is_structured = release.has(Behaviour::StructuredListings);
    let printer = Printer::new(
        if is_structured {
            setup.args.format
        } else {
            Format::Text
        },
        release,
    );
    if !models {
        let names = setup.agents()?;
        let data =
            json!({"agents": names.iter().map(|name| json!({"name": name})).collect::<Value>()});
        printer.result(&command_result(
            "agents",
            names.iter().map(|name| format!("{name}\n")).collect(),
            data,
        ));
        return Ok(());
    }
    let progress = "Fetching available models...";
    if is_structured {
        note(progress)
    } else {
        print(format!("{progress}\n").as_bytes())
    }
    if setup.is_signed_out() {
        journal.reach(CallOutcome::SignedOut);
        let message =
            "Please sign in to view available models. Launch the CLI without arguments to sign in.";
        return Err(Refusal::error(1, message));
    }
    let listed = Catalogue::of(release).models;
    let rows = listed
        .iter()
        .map(|model| match release.has(Behaviour::ModelLabels) {
            true => format!("{}\t{}\n", model.id, model.label),
            false => format!("{}\n", model.id),
        });
    let data: Value = listed
        .iter()
        .map(|model| json!({"id": model.id, "label": model.label}))
        .collect();
    printer.result(&command_result(
        "models",
        rows.collect(),
        json!({"models": data}),
    ));
    Ok(())
}
