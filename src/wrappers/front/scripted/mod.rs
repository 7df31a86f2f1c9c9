//! A real agy behind the shim, on the scripted route: no account, no network, and the fake's scripts and journal.
//!
//! Each call starts a lab of its own, so a shim needs no server and outlives the command that wrote it.
//!
//! | Module | Job |
//! |---|---|
//! | `limits` | What cannot be staged, or not safely, and is refused with exit 70 |
//! | `home` | The HOME that agy gets, with the settings that choose the route |
//! | `print`, `acp` | Where turns begin and end, and what the journal says of them |
//! | `stage`, `turn` | Which step each prompt gets, and what the model answers |
//! | `screen` | What the caller is shown of agy's output |
//! | `faults` | What the shim does in agy's place: hangs, crashes, raw output |
//! | `mcp_server` | The server of a script's `mcp_tools` |

mod acp;
mod faults;
mod home;
mod limits;
mod mcp_server;
mod print;
mod screen;
mod stage;
mod turn;

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use agy_common::journal::Recorder;
use agy_common::launch::{self, Launch, OwnShim, RealAgy};
use agy_common::process::Ending;
use agy_common::script::Response;
use agy_common::sequence::Sequence;
use anyhow::{Context, Result};
use serde_json::Value;

pub use home::mark_throw_away;
pub use limits::check_script;

use crate::real_agy::guard::prompts_come_from_stdin;
use crate::running::lab::Lab;
use crate::running::sandbox::{Isolation, Network};
use crate::suite::outcome::{CommandLine, Format};
use crate::support::process::delegate::{Delegate, Outputs, Stream};
use crate::wrappers::flags;
use acp::AcpDialogue;
use faults::Event;
use print::PrintDialogue;
use stage::{Dialogue, Stage};

/// Answers a request when no script does.
pub type UsualModel = fn(&Value) -> Response;

/// What a long deadline is cut to, where a script has it pass. A real agy's cannot be made to pass at once.
const SHORT_DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE_FLAG: &str = "print-timeout";
/// The only variables of the caller's that agy gets, besides PATH.
const INHERITED: [&str; 7] = [
    "LANG",
    "LC_ALL",
    "NO_COLOR",
    "PWD",
    "TERM",
    "TZ",
    crate::support::process::MARK,
];

pub(super) fn run(
    real: &RealAgy,
    shim: &OwnShim,
    args: &[OsString],
    usual_model: UsualModel,
) -> Result<Ending> {
    let folder = shim.folder.as_path();
    faults::hold_pipe_if_asked(folder);
    mcp_server::serve_if_asked(args);
    let mut launch = shim.in_file.for_call()?;
    // A variable cannot make a real agy another release.
    launch.version.clone_from(&shim.in_file.version);
    launch::end_with_shim(folder);
    let words = super::as_text(args);
    let mut journal = match &launch.journal {
        Some(path) => Recorder::start(path, &words)?,
        None => Recorder::default(),
    };
    let version = launch.version.clone().unwrap_or_default();
    journal.call.version.clone_from(&version);
    let call = CommandLine::from_args(&words);
    let deadline = deadline(real, &words, &call);
    journal.call.deadline_seconds = deadline.map(|limit| limit.as_secs_f64());

    let opened = Sequence::open(&launch, folder, &format!("real-{version}"));
    let (sequence, mistake) = match opened {
        Ok(sequence) => (sequence, None),
        Err(error) => (Sequence::default(), Some(error)),
    };
    // Threads use this, the stage and the dialogue until the process ends.
    let sequence: &'static Sequence = Box::leak(Box::new(sequence));
    let (events, arrivals) = mpsc::channel();
    let is_acp =
        call.subcommand.as_deref() == Some("acp") && !call.wants_answer() && !call.is_probe;
    let shows_deltas = is_acp || call.format == Format::StreamJson;
    let homes = launch.protected_homes.clone();
    let stage = Stage::new(sequence, homes, shows_deltas, journal, usual_model, events);
    let staged = StagedCall {
        real,
        launch: &launch,
        folder,
        words: &words,
        call: &call,
        is_acp,
        stage: Box::leak(Box::new(stage)),
    };
    let ending = match mistake {
        Some(mistake) => Err(mistake.into()),
        None => staged.play(args, deadline, &arrivals),
    };
    staged.stage.finish(&ending);
    ending
}

/// The `--print-timeout` in force.
fn deadline(real: &RealAgy, words: &[String], call: &CommandLine) -> Option<Duration> {
    if !call.wants_answer() {
        None
    } else if flags::find(words, DEADLINE_FLAG).is_some() {
        call.print_timeout
    } else {
        Duration::try_from_secs_f64(real.default_deadline_seconds?).ok()
    }
}

struct StagedCall<'a> {
    real: &'a RealAgy,
    launch: &'a Launch,
    folder: &'a Path,
    words: &'a [String],
    call: &'a CommandLine,
    is_acp: bool,
    stage: &'static Stage,
}

impl StagedCall<'_> {
    fn play(
        &self,
        args: &[OsString],
        deadline: Option<Duration>,
        arrivals: &mpsc::Receiver<Event>,
    ) -> Result<Ending> {
        let stage = self.stage;
        let reads_lines = self.is_acp || self.call.has_stream_input;
        let reads_stdin = self.is_acp || prompts_come_from_stdin(self.call, true);
        check_script(&stage.sequence.script)?;
        let asks_for_api_key = limits::check_call(self.call, self.words, reads_stdin)?;
        let is_signed_out = stage.sequence.script.signed_out && !asks_for_api_key;
        let dialogue: &'static dyn Dialogue = if self.is_acp {
            Box::leak(Box::new(AcpDialogue::new(stage, is_signed_out)))
        } else {
            Box::leak(Box::new(PrintDialogue::new(
                stage,
                self.call.clone(),
                is_signed_out,
            )?))
        };
        if reads_lines && let Some(step) = stage.sequence.step_before_init()? {
            return faults::replace_process(step, stage);
        }

        // Stopping it would wait for a request that a gate holds up.
        let lab = Box::leak(Box::new(Lab::start()?));
        lab.answer_all(move |request| {
            dialogue.respond(request).unwrap_or_else(|refusal| {
                stage.send(Event::Refused(refusal));
                Response::Silence.into()
            })
        });
        let mut command = self.command(lab, is_signed_out)?;
        command.args(self.with_short_deadline(args, deadline)?);
        if reads_stdin {
            command.stdin(Stdio::piped());
        }
        let outputs = Outputs::attach(&mut command)?;
        let mut agy = Delegate::spawn(command)
            .with_context(|| format!("cannot start {}", self.real.program.display()))?;
        if let Some(stdin) = agy.child.stdin.take() {
            std::thread::spawn(move || pass_stdin(stdin, reads_lines, dialogue, stage));
        }
        let readers = outputs.read(move |stream, bytes| match stream {
            Stream::Stdout => dialogue.see_stdout(bytes),
            Stream::Stderr => {
                dialogue.see_stderr(bytes);
                stream.write(bytes)
            }
        })?;
        std::thread::spawn(move || {
            let ending = agy.wait();
            readers.finish();
            stage.send(Event::Ended(ending));
        });
        faults::see_through(stage, dialogue, arrivals)
    }

    fn command(&self, lab: &Lab, is_signed_out: bool) -> Result<Command> {
        let home = home::prepare(
            self.real,
            self.launch,
            self.folder,
            self.words,
            is_signed_out,
        )?;
        mcp_server::register(&self.stage.sequence.script, &home.gemini)?;
        if let Some(remark) = home
            .remark
            .filter(|_| self.call.wants_answer() || self.is_acp)
        {
            self.stage.journal().call.note = Some(remark);
        }
        // A launcher script may look for `agy` on PATH, and must not find us again.
        let path = crate::wrappers::front::path_without(crate::running::shim::is_in);
        let isolation = Isolation {
            home: &home.path,
            temp: &home.temp,
            path,
        };
        let proxy = lab.proxy_url();
        let mut command =
            isolation.command(&self.real.program, &Network::Refused { proxy: &proxy })?;
        for name in INHERITED {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
            .env("GOOGLE_GEMINI_BASE_URL", lab.url())
            .envs((!is_signed_out).then_some(("GEMINI_API_KEY", "scripted-key")))
            // In a new HOME a real agy is signed out. A fake in its place has to be told.
            .env(launch::SITUATION_VARIABLE, "signed-out");
        Ok(command)
    }

    /// The arguments, with a deadline that is short enough to wait for if the script is to use it up.
    fn with_short_deadline(
        &self,
        args: &[OsString],
        deadline: Option<Duration>,
    ) -> Result<Vec<OsString>> {
        let is_used_up = match &self.call.prompt {
            Some(prompt) if !self.call.has_stream_input => self
                .stage
                .sequence
                .peek(prompt)?
                .is_some_and(|step| step.expire_deadline),
            _ => self
                .stage
                .sequence
                .script
                .steps
                .iter()
                .any(|step| step.expire_deadline),
        };
        let wait_limit =
            humantime::parse_duration(self.launch.wait_up_to.as_deref().unwrap_or("0s"))
                .context(launch::WAIT_UP_TO_VARIABLE)?;
        let mut args = args.to_vec();
        if is_used_up && deadline.is_some_and(|limit| limit > wait_limit.max(SHORT_DEADLINE)) {
            let place = flags::find(self.words, DEADLINE_FLAG).map_or(0..0, |flag| flag.words);
            let flag = format!("--{DEADLINE_FLAG}={}s", SHORT_DEADLINE.as_secs());
            args.splice(place, [flag.into()]);
        }
        Ok(args)
    }
}

/// Passes each line on, or all the input, once it is whole and known to be harmless.
fn pass_stdin(mut agy: ChildStdin, is_by_line: bool, dialogue: &dyn Dialogue, stage: &Stage) {
    let mut stdin = BufReader::new(stage.journal().stdin());
    loop {
        let mut bytes = Vec::new();
        let read = if is_by_line {
            stdin.read_until(b'\n', &mut bytes)
        } else {
            stdin.read_to_end(&mut bytes)
        };
        if read.is_err() || bytes.is_empty() {
            return;
        }
        match dialogue.pass_input(bytes) {
            Ok(bytes) if agy.write_all(&bytes).is_ok() && is_by_line => {}
            Ok(_) => return,
            Err(refusal) => {
                stage.send(Event::Refused(refusal));
                // Before its input ends.
                return Delegate::kill();
            }
        }
    }
}
