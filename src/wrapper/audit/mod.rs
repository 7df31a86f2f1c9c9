//! Puts a wrapper through the situations, and says where it misreports what agy did.

mod claim;
mod judge;
mod patience;
mod usher;

use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fake_agy::launch::Launch;
use fake_agy::script::{Situation, situations};
use semver::Version;

pub use judge::Verdict;

use super::stage::{Stage, Theatre};
use crate::process::{Plan, StdinMode};
use crate::report::text::one_line;
use claim::Claim;
use judge::Trial;
use patience::Patience;
use usher::{Seat, Usher};

/// No shell reads anything into it, quoted or not.
const PROMPT: &str = "What is the answer";
/// PowerShell reads the first as code.
const PLACEHOLDERS: [&str; 2] = ["{prompt}", "@PROMPT@"];
/// The most wrappers at a time. Most of them are waiting.
const MOST_JOBS: usize = 48;
/// How much of each of a wrapper's streams is kept to be shown.
const KEPT_OUTPUT: usize = 4 << 10;

pub struct Audit<'a> {
    pub command: &'a [OsString],
    pub releases: &'a [Version],
    pub situations: &'a [&'static Situation],
    /// The longest `--print-timeout` that is waited out in real time.
    pub wait_up_to: Duration,
    pub deadline: Option<Duration>,
    pub jobs: Option<NonZero<usize>>,
}

/// One situation on one release.
#[derive(Clone)]
pub struct Cell {
    pub version: Version,
    pub situation: &'static Situation,
    pub verdict: Verdict,
    pub reason: String,
    /// The arguments of each call of agy.
    pub calls: Vec<Vec<String>>,
    /// The ends of the wrapper's stdout and stderr.
    pub output: [String; 2],
    /// It succeeded without printing the answer, so its text cannot be checked.
    pub is_mute: bool,
}

/// A cell, and what it shows of the wrapper's habits.
struct Played {
    cell: Cell,
    patience: Patience,
    prints_answers: bool,
}

impl Audit<'_> {
    /// The cells by release and then by situation. `answer` is among them if it was chosen or did not pass.
    pub fn run(&self, own_exe: &Path, on_cell: impl Fn() + Sync) -> Result<Vec<Cell>> {
        let (theatre, usher, answer) = (Theatre::open(own_exe)?, Usher::default(), &situations()[0]);
        let jobs = self.jobs.map_or(MOST_JOBS, NonZero::get);
        let play = |version: &Version, situation, control: Option<&Played>| {
            let seat = usher.admit();
            let stage = theatre.stage(self.launch(version, situation), false)?;
            self.play(seat, &stage, version, situation, control)
        };
        let controls = in_parallel(self.releases, jobs, |version| play(version, answer, None).inspect(|_| on_cell()))?;

        let others = self.situations.iter().filter(|situation| situation.name != answer.name);
        let mut plan: Vec<_> = others.flat_map(|&it| controls.iter().map(move |control| (control, it))).collect();
        plan.sort_by_key(|(_, situation)| !patience::waits(situation));
        let mut cells = in_parallel(&plan, jobs, |&(control, situation)| {
            // It may be calling a real agy, and once is enough.
            let cell = if control.cell.calls.is_empty() {
                Cell { situation, ..control.cell.clone() }
            } else {
                play(&control.cell.version, situation, Some(control))?.cell
            };
            on_cell();
            Ok(cell)
        })?;

        let is_chosen = self.situations.iter().any(|situation| situation.name == answer.name);
        let controls = controls.into_iter().map(|control| control.cell);
        cells.extend(controls.filter(|cell| is_chosen || cell.verdict != Verdict::Pass));
        let place = |cell: &Cell| situations().iter().position(|situation| situation.name == cell.situation.name);
        cells.sort_by_cached_key(|cell| (cell.version.clone(), place(cell)));
        Ok(cells)
    }

    fn launch(&self, version: &Version, situation: &Situation) -> Launch {
        Launch {
            version: Some(version.to_string()),
            situation: Some(situation.name.into()),
            wait_up_to: Some(format!("{}ms", self.wait_up_to.as_millis())),
            ..Launch::default()
        }
    }

    /// `control` is the run with a plain answer on this release, unless this is that run.
    fn play(
        &self,
        seat: Seat,
        stage: &Stage,
        version: &Version,
        situation: &'static Situation,
        control: Option<&Played>,
    ) -> Result<Played> {
        let words: Vec<_> = self.command.iter().map(with_prompt).collect();
        let patience = control.map(|control| control.patience).unwrap_or_default();
        let limit = self.deadline.unwrap_or(patience.deadline(situation));
        let start_up = patience::start_up(self.deadline.filter(|_| control.is_none()));
        let mut plan = Plan::without_input(start_up);
        if words == self.command {
            (plan.stdin_mode, plan.stdin) = (StdinMode::Pipe, format!("{PROMPT}\n").into());
        }
        let started = Instant::now();
        let (finished, has_arrived) = seat.run(stage, stage.command(&words)?, plan, limit);
        let finished = finished.with_context(|| format!("cannot start {}", words[0].display()))?;
        let usual_time = finished.ending.exit_code().map(|_| started.elapsed()).unwrap_or_default();

        let deadline = if has_arrived { limit } else { start_up };
        let claim = Claim::read(finished.ending, &finished.stdout, &finished.stderr);
        let trial = Trial { ending: finished.ending, deadline, claim, calls: stage.calls()? };
        let prints_answers = match control {
            Some(control) => control.prints_answers,
            None => situation.answer().is_some_and(|answer| trial.prints(&answer)),
        };
        let (verdict, reason) = trial.judge(situation, prints_answers);
        let limits = trial.calls.iter().filter_map(|call| Duration::try_from_secs_f64(call.deadline_seconds?).ok());
        let print_timeout = limits.filter(|limit| *limit <= self.wait_up_to).max().unwrap_or_default();
        let tail = |text: String| text[text.ceil_char_boundary(text.len().saturating_sub(KEPT_OUTPUT))..].to_owned();
        let cell = Cell {
            version: version.clone(),
            situation,
            verdict,
            reason,
            calls: trial.calls.into_iter().map(|call| call.args).collect(),
            output: [finished.stdout, finished.stderr].map(tail),
            is_mute: control.is_none() && verdict == Verdict::Pass && !prints_answers,
        };
        Ok(Played { cell, patience: Patience { usual_time, print_timeout }, prints_answers })
    }
}

impl Cell {
    /// Whether a longer deadline might have let the wrapper's own timer end the run.
    pub fn awaits_own_timer(&self) -> bool {
        self.verdict == Verdict::Hung && patience::stalls(self.situation)
    }
}

fn with_prompt(word: &OsString) -> OsString {
    let fill = |word: &str| PLACEHOLDERS.iter().fold(word.to_owned(), |word, mark| word.replace(mark, PROMPT));
    word.to_str().map_or_else(|| word.clone(), |word| fill(word).into())
}

/// The results, in no order. The first error ends the work that has not begun.
fn in_parallel<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let queue = Mutex::new(items.iter());
    let queue = || queue.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let worker = || {
        let results = std::iter::from_fn(|| queue().next()).map(&work).collect::<Result<Vec<R>>>();
        results.inspect_err(|_| *queue() = [].iter())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.min(items.len())).map(|_| scope.spawn(worker)).collect();
        let results = workers.into_iter().map(|worker| worker.join().expect("a worker does not panic"));
        Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

/// The start of a text, on one line.
fn in_brief(text: &str) -> String {
    let start: String = text.trim().chars().take(200).collect();
    console::truncate_str(&one_line(&start), 120, "…").into_owned()
}
