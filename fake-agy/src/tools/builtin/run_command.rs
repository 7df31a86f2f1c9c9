//! `run_command`: runs a shell command. One that outlasts its wait goes on in the background.

use std::time::Duration;

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::stamp;
use crate::tools::command::canned::split_result;
use crate::tools::command::{RunningCommand, output};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::signature::FieldType::{Boolean, Integer, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

const LINE: &[&str] = &["CommandLine"];
pub const BYPASS_SANDBOX: &str = "BypassSandbox";

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "run_command",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("CommandLine", Text).shown(),
                required("Cwd", Text),
                required("WaitMsBeforeAsync", Integer),
                optional("IsDaemon", Boolean),
                optional(BYPASS_SANDBOX, Boolean).with_sandbox(),
            ],
        },
        Signature {
            name: "run_command",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("CommandLine", Text).shown(),
                required("toolSummary", Text),
                required("WaitMsBeforeAsync", Integer),
                optional("IsDaemon", Boolean),
                optional(BYPASS_SANDBOX, Boolean).with_sandbox(),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name,
    permission: |call| Some(Request::command(call.text(LINE))),
    run,
    canned,
};

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::BashAndEditNames) {
        "Bash"
    } else {
        "RunCommand"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    if !call.is_set(BYPASS_SANDBOX)
        && let Some(error) = call.policy.sandbox_error()
    {
        return Ok(Effect::Done(Output::for_both(error.to_string())));
    }
    let folder = call.path(&["Cwd"]);
    if !folder.is_dir() {
        return Err(ToolError::in_step(
            "RUN_COMMAND",
            format!("{}: no such directory", folder.display()),
        ));
    }
    let is_daemon = call.is_set("IsDaemon");
    let holds_stdout = is_daemon && !call.release.has(Behaviour::DaemonsEnd);
    let command = RunningCommand::start(call, call.text(LINE), &folder, holds_stdout)?;

    let wait_millis = call
        .count("WaitMsBeforeAsync")
        .unwrap_or(0)
        .clamp(500, 10_000);
    let wait = Duration::from_millis(wait_millis as u64);
    match call.waiter.wait(Some(wait), || command.exit_code()) {
        Ok(Some(code)) => Ok(Effect::Done(command.output(code, call.release))),
        Ok(None) if is_daemon => Ok(Effect::Daemon(command)),
        Ok(None) => Ok(Effect::Task(command)),
        Err(abort) => {
            command.kill();
            Err(abort.into())
        }
    }
}

fn canned(call: &ToolRun, result: &str) -> Output {
    let (code, printed) = split_result(result);
    let ended = output::Ended {
        code,
        printed: &output::with_line_ends(printed, call.release),
        created: &stamp::rfc3339(),
        log_uri: None,
    };
    ended.output(call.release)
}
