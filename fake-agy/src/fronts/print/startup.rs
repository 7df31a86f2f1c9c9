//! From the flags of a run to its first prompt: every check that agy makes on the way, in its order.

use std::io::{self, IsTerminal, Read};
use std::time::{Duration, Instant};

use agy_common::journal::CallOutcome;

use super::events::Envelope;
use super::opening::Started;
use super::printer::Printer;
use super::prompt::Prompt;
use super::report::TurnReport;
use super::session::PrintSession;
use super::slash::{self, SlashAnswer};
use crate::args::Args;
use crate::clock::{self, Cancellation, Clock};
use crate::go::quote;
use crate::home::Log;
use crate::journal::Recorder;
use crate::model::{ListedModel, Pace};
use crate::output::{note, print};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Route};
use crate::schema::Schema;
use crate::setup::{Emulation, Setup};
use crate::{faults, shim, sys};

const SIGN_IN_WAIT: Duration = Duration::from_secs(60);
const SIGN_IN_PROMPT: &str = "Authentication required. Please visit the URL to log in:\n  \
    https://accounts.google.com/o/oauth2/auth?access_type=offline&client_id=fake-agy&response_type=code\n\n\
    Waiting for authentication (timeout 60s)...\nOr, paste the authorization code here and press Enter:";

/// How a call ends before its session begins.
enum NoSession {
    /// With a result, in the format that was asked for.
    Result(Box<Envelope>, Box<TurnReport>),
    Refusal(Refusal),
}

impl NoSession {
    fn failed(report: TurnReport) -> Self {
        Self::Result(Box::default(), Box::new(report))
    }

    fn refused(error: impl Into<String>) -> Self {
        Self::failed(TurnReport::failure(CallOutcome::Refused, 1, error))
    }
}

impl From<Refusal> for NoSession {
    fn from(refusal: Refusal) -> Self {
        Self::Refusal(refusal)
    }
}

pub fn run(emulation: &Emulation, args: &Args, journal: &mut Recorder) -> Result<u8, Refusal> {
    journal.call.deadline_seconds = args.timeout.map(|limit| limit.as_secs_f64());
    let schema = Schema::from_args(args, emulation.release)?;
    let setup = Setup::load(emulation, args)?;
    refuse_what_is_missing(&setup)?;
    let prompt = match &args.prompt {
        _ if args.stream_input => None,
        Some(prompt) => Some(Prompt::given(prompt.clone())),
        None => match piped_prompt(journal)? {
            None => return Ok(0),
            piped => piped,
        },
    };
    let log = setup.log();
    log_start(&log, args, prompt.as_ref());
    let clock = Clock::from_environment();
    let mode = setup.mode();
    let chosen = match admit(&setup, prompt.as_ref(), &clock, &log, journal) {
        Ok(chosen) => chosen,
        Err(NoSession::Refusal(refusal)) => return Err(refusal),
        Err(NoSession::Result(result, report)) => {
            if report.exit != 0 {
                log.error(&report.error);
                journal.call.note = report.error.lines().next().map(String::from);
                journal.reach(report.outcome);
            }
            return Ok(Printer::new(args.format, setup.release).conclude(*result, *report));
        }
    };
    if let Some(prompt) = &prompt {
        journal.hear(prompt.text());
    }

    let pace = Pace::new(shim::realistic_seed());
    std::thread::sleep(pace.start_up());
    let signals = Cancellation::on_signals()?;
    let step = match &prompt {
        Some(prompt) => emulation.sequence.step_for(prompt.text())?,
        None => emulation.sequence.step_before_init()?,
    };
    if let Some(step) = step.filter(|step| step.replaces_process()) {
        return faults::replace_process(step, &setup, &clock.waiter(None, signals), journal);
    }
    if let Some(step) = step {
        faults::print_lines(&step.before);
    }
    let session = PrintSession::open(
        Started {
            setup: &setup,
            chosen: &chosen,
            mode,
            schema,
            clock,
            pace,
            signals,
            log,
        },
        prompt.as_ref(),
        journal,
    )?;
    match prompt {
        Some(prompt) => session.answer(&prompt, step),
        None => session.serve_stream(),
    }
}

fn log_start(log: &Log, args: &Args, prompt: Option<&Prompt>) {
    let length = prompt.map_or(0, |prompt| prompt.whole.len());
    let model = quote(&args.model);
    let conversation = quote(&args.conversation);
    let starting = format!(
        "Print mode: starting (promptLength={length}, model={model}, conversationID={conversation})"
    );
    log.info("printmode.go:108", &starting);
}

/// Checks the sign-in, the agent, the model and the prompt, and returns the model.
fn admit(
    setup: &Setup,
    prompt: Option<&Prompt>,
    clock: &Clock,
    log: &Log,
    journal: &mut Recorder,
) -> Result<ListedModel, NoSession> {
    if setup.is_signed_out() {
        journal.reach(CallOutcome::SignedOut);
        return Err(NoSession::failed(ask_to_sign_in(clock)));
    }
    if setup.release.route == Route::Account {
        log.signed_in();
    }
    setup
        .check_agent()
        .map_err(|error| NoSession::refused(error.to_string()))?;
    let args = setup.args;
    let chosen = setup
        .catalogue()
        .select(&args.model, &args.effort, setup.settings.model().as_deref())
        .map_err(|error| NoSession::refused(error.to_string()))?
        .clone();
    if let Some(prompt) = prompt {
        check_prompt(setup, &chosen, prompt.text())?;
    }
    Ok(chosen)
}

/// Lets through only a prompt that is for the model.
fn check_prompt(setup: &Setup, chosen: &ListedModel, prompt: &str) -> Result<(), NoSession> {
    let began = Instant::now();
    if prompt.trim().is_empty() {
        let result = Envelope {
            duration_seconds: began.elapsed().as_secs_f64().max(1e-6),
            ..Envelope::default()
        };
        let error = r#"Error: empty prompt. Usage: agy --print "your prompt here""#;
        let report = TurnReport::failure(CallOutcome::Refused, 1, error);
        return Err(NoSession::Result(Box::new(result), Box::new(report)));
    }
    match slash::answer(setup, chosen, prompt)? {
        Some(SlashAnswer::Answered(result)) => Err(NoSession::Result(result, Box::default())),
        Some(SlashAnswer::Refused(report)) => Err(NoSession::failed(*report)),
        None => Ok(()),
    }
}

fn refuse_what_is_missing(setup: &Setup) -> Result<(), Refusal> {
    match setup.args.remote {
        Some(flag) if setup.release.has(Behaviour::RemoteFlagsRefused) => Err(Refusal::error(
            2,
            format!("--{flag} is not available with a Gemini API key"),
        )),
        Some(flag) => Err(Refusal::not_emulated(format!("--{flag}"))),
        None if setup.args.interactive => Err(Refusal::not_emulated(
            "the interactive screen (--prompt-interactive)",
        )),
        None => Ok(()),
    }
}

/// With no prompt there, agy opens its interactive screen: for good on a terminal, and in vain without one.
fn piped_prompt(journal: &mut Recorder) -> io::Result<Option<Prompt>> {
    if io::stdin().is_terminal() {
        journal.reach(CallOutcome::Hung);
        note(
            "fake-agy: no prompt was given, so agy would open its interactive screen here and wait",
        );
        clock::hang();
    }
    let mut bytes = Vec::new();
    journal.stdin().read_to_end(&mut bytes)?;
    if bytes.is_empty() {
        journal.reach(CallOutcome::Refused);
        let line = format!(
            "CLI error: bubbletea: error opening TTY: bubbletea: could not open TTY: {}\n",
            sys::NO_TERMINAL
        );
        print(line.as_bytes());
        return Ok(None);
    }
    Ok(Some(Prompt::piped(String::from_utf8_lossy(&bytes).into())))
}

/// agy offers a sign-in unless standard input is a pipe or a file.
fn ask_to_sign_in(clock: &Clock) -> TurnReport {
    let notice = if sys::stdin_is_device() {
        note(SIGN_IN_PROMPT);
        // There is no deadline yet, and signals still end the process.
        let _ = clock
            .waiter(None, Cancellation::for_this_thread())
            .pause(SIGN_IN_WAIT);
        "Error: authentication timed out."
    } else {
        "Error: authentication required. Run 'agy' to log in, then retry."
    };
    let report = TurnReport::failure(
        CallOutcome::SignedOut,
        1,
        "authentication failed or timed out",
    );
    TurnReport {
        notices: vec![notice.into()],
        ..report
    }
}
