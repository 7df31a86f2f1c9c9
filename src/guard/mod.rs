//! Passes a run of agy through untouched, and judges it on the way.

mod lines;
mod relay;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::observe::{Call, Ending, Format};
use crate::outcome::{Classifier, Verdict};
use crate::process::ending_of;
use lines::Lines;
use relay::Relay;

/// How long agy may take to wind down once the deadline has passed.
const GRACE: Duration = Duration::from_secs(3);

pub struct Guarded {
    pub ending: Ending,
    pub verdict: Verdict,
    /// agy's standard error ended in the middle of a line.
    pub stderr_is_mid_line: bool,
}

/// Runs `program` on our own standard input, and ends it at the deadline.
pub fn run(program: &OsStr, arguments: &[OsString], deadline: Option<Duration>) -> Result<Guarded> {
    let deadline = deadline.and_then(|limit| Instant::now().checked_add(limit));
    let call = Call::from_args(&arguments.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>());
    let stdout_lines = Lines::new(call.format != Format::Text);
    let classifier = Arc::new(Mutex::new(Classifier::new(call)));
    let feed = |read: fn(&mut Classifier, &str)| {
        let classifier = Arc::clone(&classifier);
        move |line: &str| read(&mut classifier.lock().unwrap_or_else(PoisonError::into_inner), line)
    };

    let name = program.display();
    let path =
        which::which(program).ok().with_context(|| format!("{name} is not an executable file, or not on PATH"))?;
    let mut command = Command::new(path);
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (family, mut child) = system::Family::spawn(command).with_context(|| format!("cannot start {name}"))?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("the child has no pipes")?;
    let stdout = Relay::start(stdout, io::stdout(), stdout_lines, feed(Classifier::stdout_line));
    let stderr = Relay::start(stderr, io::stderr(), Lines::new(false), feed(Classifier::stderr_line));
    let (sender, exited) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));

    let mut ending = match receive(&exited, deadline) {
        Some(status) => {
            family.release();
            ending_of(status?)
        }
        None => {
            family.ask_to_end();
            let _ = exited.recv_timeout(GRACE);
            family.kill();
            Ending::Hung
        }
    };
    let last_moment = deadline.map(|deadline| deadline.max(Instant::now() + GRACE));
    let (stdout, stderr) = (stdout.finish(last_moment), stderr.finish(last_moment));
    match stdout.fault {
        Some(error) if error.kind() == io::ErrorKind::TimedOut => ending = Ending::Hung,
        Some(error) if ending == Ending::Exit(0) => return Err(error).context("cannot pass the output on"),
        _ => {}
    }
    let classifier = std::mem::take(&mut *classifier.lock().unwrap_or_else(PoisonError::into_inner));
    Ok(Guarded { ending, verdict: classifier.finish(ending), stderr_is_mid_line: stderr.is_mid_line })
}

fn receive<T>(receiver: &Receiver<T>, deadline: Option<Instant>) -> Option<T> {
    match deadline {
        Some(deadline) => receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
        None => receiver.recv().ok(),
    }
}
