//! `run_command`: runs a shell command. One that outlasts its wait goes on in the background.

use std::io;
use std::time::Duration;

use agy_common::machine;

use crate::abort::Abort;
use crate::conversation::CallKind;
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::shell::RunningCommand;
use crate::tools::signature::FieldType::{Boolean, Integer, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

const LINE: &[&str] = &["CommandLine"];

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
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name,
    permission: |call| Some(Request::command(call.text(LINE))),
    run,
};

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::BashAndEditNames) {
        "Bash"
    } else {
        "RunCommand"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let is_daemon = call.is_set("IsDaemon");
    let holds_stdout = is_daemon && !call.release.has(Behaviour::DaemonsEnd);
    let folder = call.path(&["Cwd"]);
    let command = RunningCommand::start(
        call.text(LINE),
        &folder,
        call.conversation,
        call.step_index,
        holds_stdout,
    )
    .map_err(start_error)?;

    let wait_millis = call
        .count("WaitMsBeforeAsync")
        .unwrap_or(0)
        .clamp(500, 10_000);
    let wait = Duration::from_millis(wait_millis as u64);
    match call.waiter.wait(Some(wait), || command.poll()) {
        Ok(Some(code)) => Ok(Effect::Done(command.output(code, call.release))),
        Ok(None) if is_daemon => Ok(Effect::Daemon(command)),
        Ok(None) => Ok(Effect::Task(command)),
        Err(abort) => {
            command.kill();
            Err(abort.into())
        }
    }
}

fn start_error(error: io::Error) -> ToolError {
    if machine::is_refusal(&error) {
        let refusal = io::Error::other(format!("cannot start a command: {error}"));
        return Abort::Machine(refusal).into();
    }
    ToolError::Failed(format!("failed to start the command: {error}"))
}
