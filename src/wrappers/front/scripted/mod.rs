//! A real agy behind the shim, on the scripted route: no account, no network, and the fake's scripts and journal.
//!
//! Each call starts a lab of its own, so a shim needs no server and outlives the command that wrote it.
//!
//! | Module | Job |
//! |---|---|
//! | `limits` | What cannot be staged, or not safely, and is refused with exit 70 |
//! | `home` | The HOME that agy gets, with the settings that choose the route |
//! | `session`, `turn` | Which step each prompt gets, what the model answers, and what the journal says |
//! | `screen` | What the caller is shown of agy's output |
//! | `faults` | What the shim does in agy's place: hangs, crashes, raw output |
//! | `mcp_server` | The server of a script's `mcp_tools` |

mod faults;
mod home;
mod limits;
mod mcp_server;
mod screen;
mod session;
mod turn;

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use agy_common::journal::{CallOutcome, Recorder};
use agy_common::launch::{self, Launch, RealAgy};
use agy_common::process::Ending;
use agy_common::script::Response;
use agy_common::sequence::Sequence;
use anyhow::{Context, Result};
use serde_json::Value;

pub use home::mark_throw_away;
pub use limits::check_script;

use crate::real_agy::guard::{prompt_of_event, prompts_come_from_stdin};
use crate::running::lab::Lab;
use crate::running::sandbox::{Isolation, Network};
use crate::suite::outcome::CommandLine;
use crate::support::process::delegate::{Delegate, Outputs};
use crate::wrappers::flags;
use faults::Event;
use session::Session;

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
    folder: &Path,
    args: &[OsString],
    usual_model: UsualModel,
) -> Result<Ending> {
    faults::hold_pipe_if_asked(folder);
    mcp_server::serve_if_asked(args);
    let mut launch = Launch::for_call(folder)?;
    // A variable cannot make a real agy another release.
    launch.version = Launch::read(folder)?.version;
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
    // The lab's threads use it until the process ends.
    let sequence: &'static Sequence = Box::leak(Box::new(sequence));
    let (events, arrivals) = mpsc::channel();
    let session = Arc::new(Session::new(
        sequence,
        call.clone(),
        launch.protected_homes.clone(),
        journal,
        usual_model,
        events.clone(),
    ));
    let staged = StagedCall {
        real,
        launch: &launch,
        folder,
        words: &words,
        call: &call,
        sequence,
        session: &session,
    };
    let ending = match mistake {
        Some(mistake) => Err(mistake.into()),
        None => staged.play(args, deadline, events, &arrivals),
    };
    session.finish(&ending);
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
    sequence: &'static Sequence,
    session: &'a Arc<Session>,
}

impl StagedCall<'_> {
    fn play(
        &self,
        args: &[OsString],
        deadline: Option<Duration>,
        events: mpsc::Sender<Event>,
        arrivals: &mpsc::Receiver<Event>,
    ) -> Result<Ending> {
        let session = self.session;
        let reads_stdin = prompts_come_from_stdin(self.call, true);
        check_script(&self.sequence.script)?;
        let asks_for_api_key = limits::check_call(self.call, self.words, reads_stdin)?;
        let is_signed_out = self.sequence.script.signed_out && !asks_for_api_key;
        if let Some(prompt) = &self.call.prompt {
            session.give(prompt)?;
        }
        if self.call.has_stream_input
            && let Some(step) = self.sequence.step_before_init()?
        {
            return faults::replace_process(step, session);
        }

        let lab = Lab::start()?;
        let answering = Arc::clone(session);
        lab.answer_all(move |request| answering.respond(request));
        let mut command = self.command(&lab, is_signed_out)?;
        command.args(self.with_short_deadline(args, deadline)?);
        if reads_stdin {
            command.stdin(Stdio::piped());
        }
        if is_signed_out {
            session.sign_out();
        }
        let outputs = Outputs::attach(&mut command)?;
        let mut agy = Delegate::spawn(command)
            .with_context(|| format!("cannot start {}", self.real.program.display()))?;
        if let Some(stdin) = agy.child.stdin.take() {
            let session = Arc::clone(session);
            let is_stream = self.call.has_stream_input;
            std::thread::spawn(move || pass_stdin(stdin, is_stream, &session));
        }
        let showing = Arc::clone(session);
        let readers = outputs.read(move |stream, bytes| showing.see_output(stream, bytes))?;
        std::thread::spawn(move || {
            let ending = agy.wait();
            readers.finish();
            events.send(Event::Ended(ending))
        });
        let ending = faults::see_through(session, arrivals);
        // Stopping it would wait for a request that a gate holds up.
        std::mem::forget(lab);
        ending
    }

    fn command(&self, lab: &Lab, is_signed_out: bool) -> Result<Command> {
        let home = home::prepare(
            self.real,
            self.launch,
            self.folder,
            self.words,
            is_signed_out,
        )?;
        mcp_server::register(&self.sequence.script, &home.gemini)?;
        if let Some(remark) = home.remark.filter(|_| self.call.wants_answer()) {
            self.session
                .with_journal(|journal| journal.call.note = Some(remark));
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
            .env("GEMINI_API_KEY", "scripted-key")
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
                .sequence
                .peek(prompt)?
                .is_some_and(|step| step.expire_deadline),
            _ => self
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

/// Passes each prompt on once it is whole and known to be harmless.
fn pass_stdin(mut agy: ChildStdin, is_stream: bool, session: &Session) {
    let mut stdin = BufReader::new(session.with_journal(|journal| journal.stdin()));
    loop {
        let mut bytes = Vec::new();
        let read = if is_stream {
            stdin.read_until(b'\n', &mut bytes)
        } else {
            stdin.read_to_end(&mut bytes)
        };
        if read.is_err() || bytes.is_empty() {
            return;
        }
        let prompt = if is_stream {
            prompt_of_event(&bytes)
        } else {
            Some(String::from_utf8_lossy(&bytes).trim().to_owned())
        };
        if let Some(Err(refusal)) = prompt.map(|prompt| session.give(&prompt)) {
            session.send(Event::Refused(refusal));
            // Before its input ends.
            return Delegate::kill();
        }
        if agy.write_all(&bytes).is_err() || !is_stream {
            return;
        }
    }
}

impl Session {
    /// Ends the journal's line. A call that died by a signal has no exit code.
    fn finish(&self, ending: &Result<Ending>) {
        self.with_journal(|journal| match ending {
            Ok(ending) => ending
                .exit_code()
                .into_iter()
                .for_each(|code| journal.finish(code)),
            Err(refusal) => {
                journal.call.outcome = CallOutcome::NotEmulated;
                journal.call.note = Some(format!("{refusal:#}"));
                journal.finish(launch::NOT_EMULATED.into());
            }
        });
    }
}
