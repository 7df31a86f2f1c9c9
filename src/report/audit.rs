//! The results of `audit`: for a terminal, as JSON and as JUnit.

use std::collections::BTreeMap;

use console::style;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::terminal::table;
use super::text::{EMULATED_NOTICE, command_line, inert, one_line, some_of};
use crate::wrapper::audit::{Cell, Verdict};

/// The most columns of verdicts side by side.
const MOST_COLUMNS: usize = 6;

pub struct Graded {
    pub cell: Cell,
    /// The baseline's reason.
    pub accepted: Option<String>,
    /// The command that runs this cell alone.
    pub reproduce: String,
}

impl Graded {
    pub fn fails(&self) -> bool {
        self.cell.verdict.is_finding() && self.accepted.is_none()
    }
}

pub fn by_release(cells: &[Graded]) -> impl Iterator<Item = &[Graded]> {
    cells.chunk_by(|a, b| a.cell.version == b.cell.version)
}

/// `shows_output` adds each finding's calls and output.
pub fn terminal(cells: &[Graded], shows_output: bool) -> String {
    let mut text = grid(cells);
    let mut findings = BTreeMap::<_, Vec<&Graded>>::new();
    for graded in cells.iter().filter(|graded| graded.cell.verdict.is_finding() || shows_output) {
        // A wrapper that is never called has one fault, not one in each situation.
        let name = Some(graded.cell.situation.name).filter(|_| !graded.cell.calls.is_empty());
        findings.entry((!graded.fails(), graded.cell.verdict, name)).or_default().push(graded);
    }
    for alike in findings.values() {
        finding(&mut text, alike, shows_output);
    }
    if cells.iter().any(|graded| graded.fails() && graded.cell.awaits_own_timer()) {
        add_line!(
            text,
            "Only the wrapper's own timer can end a hang. If it has one, shorten it or pass a longer --deadline."
        );
    }
    if cells.iter().any(|graded| graded.cell.is_mute) {
        add_line!(text, "The wrapper does not print the answer, so its text was not checked.");
    }
    add_line!(text, "{}\n{EMULATED_NOTICE}", tally(cells));
    text
}

/// A row for each situation, and a column for each run of releases with the same verdicts.
fn grid(cells: &[Graded]) -> String {
    let releases: Vec<_> = by_release(cells).collect();
    let column =
        |release: &[Graded]| -> Vec<_> { release.iter().map(|it| (it.cell.situation.name, label(it))).collect() };
    let groups: Vec<_> = releases.chunk_by(|a, b| column(a) == column(b)).collect();
    let longest = releases.iter().max_by_key(|release| release.len()).copied().unwrap_or_default();
    let block = |groups: &[&[&[Graded]]]| {
        let heading = groups.iter().map(|group| {
            let names: Vec<_> = group.iter().map(|release| release[0].cell.version.to_string()).collect();
            match &names[..] {
                [first, _, .., last] => format!("{first} to {last}"),
                few => few.join(", "),
            }
        });
        let heading = ["situation".into()].into_iter().chain(heading).map(|text| style(text).bold().to_string());
        let rows = longest.iter().map(|graded| graded.cell.situation.name).map(|name| {
            let found = groups.iter().map(|group| group[0].iter().find(|it| it.cell.situation.name == name));
            [name.into()].into_iter().chain(found.map(|graded| graded.map_or("-".into(), label))).collect()
        });
        table(&[heading.collect()].into_iter().chain(rows).collect::<Vec<_>>()) + "\n"
    };
    groups.chunks(MOST_COLUMNS).map(block).collect()
}

fn label(graded: &Graded) -> String {
    let word = style(graded.cell.verdict.to_string());
    match graded.cell.verdict {
        Verdict::Pass => word.green().to_string(),
        Verdict::NotReachable => word.dim().to_string(),
        _ if graded.fails() => word.red().bold().to_string(),
        _ => format!("{} (accepted)", word.yellow()),
    }
}

fn finding(text: &mut String, alike: &[&Graded], shows_output: bool) {
    let mut versions: Vec<_> = alike.iter().rev().map(|graded| graded.cell.version.to_string()).collect();
    versions.dedup();
    let Some(shown) = alike.iter().find(|graded| graded.cell.version.to_string() == versions[0]) else { return };
    let (cell, versions) = (&shown.cell, some_of(&Vec::from_iter(versions.iter().map(String::as_str))));
    add_line!(text, "{}: {} on {versions}", label(shown), cell.situation.name);
    if let Some(reason) = &shown.accepted {
        return add_line!(text, "  {}\n", one_line(reason));
    }
    add_line!(text, "  {}.\n  On {}, {}.", cell.situation.description, cell.version, cell.reason);
    if shows_output {
        transcript(cell).lines().for_each(|line| add_line!(text, "  {line}"));
    }
    add_line!(text, "  reproduce: {}\n", inert(&shown.reproduce));
}

fn transcript(cell: &Cell) -> String {
    let mut text = String::new();
    for args in &cell.calls {
        add_line!(
            text,
            "called: {}",
            one_line(&command_line(["agy"].into_iter().chain(args.iter().map(String::as_str))))
        );
    }
    for (name, output) in ["stdout", "stderr"].into_iter().zip(&cell.output) {
        output.lines().for_each(|line| add_line!(text, "{name}: {}", inert(line)));
    }
    text
}

fn tally(cells: &[Graded]) -> String {
    let mut counts = BTreeMap::from([(Verdict::Pass, 0)]);
    cells.iter().for_each(|graded| *counts.entry(graded.cell.verdict).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    match cells.iter().filter(|graded| graded.accepted.is_some()).count() {
        0 => counts.join(", "),
        accepted => format!("{} ({accepted} accepted)", counts.join(", ")),
    }
}

pub fn json(cells: &[Graded]) -> String {
    let entry = |Graded { cell, accepted, reproduce }: &Graded| {
        json!({
            "version": cell.version,
            "situation": cell.situation.name,
            "verdict": cell.verdict,
            "reason": cell.reason,
            "accepted": accepted,
            "reproduce": reproduce,
        })
    };
    format!("{:#}\n", Value::from_iter(cells.iter().map(entry)))
}

/// The cells of one release.
pub fn junit(release: &[Graded]) -> TestSuite {
    let name = format!("audit on agy {} (emulated)", release[0].cell.version);
    let mut suite = TestSuite::new(&name);
    for Graded { cell, accepted, reproduce } in release {
        let mut status = match (cell.verdict, accepted) {
            (Verdict::Pass, _) => TestCaseStatus::success(),
            (Verdict::NotReachable, _) | (_, Some(_)) => TestCaseStatus::skipped(),
            (Verdict::NotCalled, _) => TestCaseStatus::non_success(NonSuccessKind::Error),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        let why = accepted.as_ref().map_or(cell.reason.clone(), |reason| format!("the baseline accepts it: {reason}"));
        status.set_message(inert(&format!("{}: {why}", cell.verdict)));
        status.set_description(inert(&format!("{}reproduce: {reproduce}", transcript(cell))));
        let mut case = TestCase::new(cell.situation.name, status);
        case.set_classname(&name);
        suite.add_test_case(case);
    }
    suite
}
