//! Passes a run of agy through untouched, and judges it on the way.
//!
//! [`run`] starts agy, and a thread for each stream copies it (`relay`) and shows its lines to the
//! [`Monitor`]. That holds the classifier, and says when agy has run for too long.

mod lines;
mod monitor;
mod prompts;
mod relay;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use agy_common::process::Ending;
use anyhow::{Context, Result};

use crate::suite::outcome::{Classification, CommandLine, Format, Outcome};
use crate::support::process::ending_of;
pub(crate) use lines::Lines;
use monitor::{Monitor, Overdue};
pub(crate) use prompts::{come_from_stdin as prompts_come_from_stdin, prompt_of_event};
use relay::Relay;
use system::AgyProcess;

/// How long agy may take to wind down once it has been asked to end.
const GRACE: Duration = Duration::from_secs(3);
/// How often the monitor is asked.
const TICK: Duration = Duration::from_millis(50);

pub struct Guarded {
    /// The code with which `guard` exits.
    pub exit_code: i32,
    pub classification: Classification,
    /// agy's standard error ended in the middle of a line.
    pub stderr_is_mid_line: bool,
}

/// Runs `program` on our own standard input. `own_exe` is the `agy-conform` binary.
pub fn run(
    own_exe: &Path,
    program: &OsStr,
    arguments: &[OsString],
    deadline: Option<Duration>,
) -> Result<Guarded> {
    let is_agy_itself = [program]
        .into_iter()
        .chain(arguments.iter().map(OsString::as_os_str))
        .any(is_name_of_agy);
    let mut call = CommandLine::from_args(
        &arguments
            .iter()
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>(),
    );
    if !is_agy_itself {
        // To a wrapper script, a word such as `update` may be part of the prompt.
        call.subcommand = None;
    }
    let relays_stdin = prompts::come_from_stdin(&call, is_agy_itself || !arguments.is_empty());
    let monitor = Monitor::new(call.clone(), deadline, relays_stdin);

    let name = program.display();
    let path = which::which(program)
        .ok()
        .with_context(|| format!("{name} is not an executable file, or not on PATH"))?;
    let mut command = Command::new(path);
    command
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    if relays_stdin {
        command.stdin(Stdio::piped());
    }
    let (agy, mut child) =
        AgyProcess::spawn(own_exe, command).with_context(|| format!("cannot start {name}"))?;
    if let Some(stdin) = child.stdin.take() {
        prompts::relay(stdin, call.has_stream_input, monitor.clone());
    }
    let stdout = child.stdout.take().context("the child has no stdout")?;
    let stderr = child.stderr.take().context("the child has no stderr")?;
    let stdout = Relay::start(
        stdout,
        io::stdout(),
        Lines::new(call.format != Format::Text),
        monitor.stdout_reader(),
    );
    let stderr = Relay::start(
        stderr,
        io::stderr(),
        Lines::new(false),
        monitor.stderr_reader(),
    );

    let mut ending = wait(agy, child, &monitor, &stdout)?;
    let last_moment = monitor
        .fixed_deadline()
        .map(|deadline| deadline.max(Instant::now() + GRACE));
    let stdout = stdout.finish(last_moment);
    let stderr = stderr.finish(last_moment);
    match stdout.fault {
        Some(error) if error.kind() == io::ErrorKind::TimedOut => ending = Ending::Hung,
        Some(error) if ending == Ending::Exit(0) => {
            return Err(error).context("cannot pass the output on");
        }
        _ => {}
    }
    let classification = monitor.finish(ending);
    Ok(Guarded {
        exit_code: exit_code(ending, &classification),
        classification,
        stderr_is_mid_line: stderr.is_mid_line,
    })
}

fn is_name_of_agy(word: &OsStr) -> bool {
    let stem = Path::new(word).file_stem().unwrap_or_default();
    ["agy", "antigravity", "fake-agy"]
        .iter()
        .any(|name| stem.eq_ignore_ascii_case(name))
}

/// Waits for agy, and ends it when the monitor says so.
fn wait(
    agy: AgyProcess,
    mut child: Child,
    monitor: &Monitor,
    stdout: &Relay,
) -> io::Result<Ending> {
    let (sender, exited) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    let mut was_writing = false;
    loop {
        if let Ok(status) = exited.recv_timeout(TICK) {
            agy.release();
            return status.map(ending_of);
        }
        // A write that lasts from one tick to the next is held up, and not merely under way.
        let is_writing = stdout.is_waiting_for_reader();
        if is_writing && was_writing {
            monitor.restart_timers();
        }
        was_writing = is_writing;
        if let Some(overdue) = monitor.overdue() {
            agy.ask_to_end();
            let _ = exited.recv_timeout(GRACE);
            agy.kill();
            return Ok(match overdue {
                Overdue::AfterResult => Ending::Exit(0),
                Overdue::WithoutResult => Ending::Hung,
            });
        }
    }
}

fn exit_code(ending: Ending, classification: &Classification) -> i32 {
    match ending {
        _ if classification.outcome == Outcome::Answered => 0,
        Ending::Exit(0) | Ending::Hung | Ending::Flooded => 1,
        Ending::Exit(code) => code,
        Ending::Signal(number) => 128 + number,
    }
}
