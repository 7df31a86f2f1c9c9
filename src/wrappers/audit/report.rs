//! The findings of `audit`: as text, as JSON and as JUnit.
//!
//! A wrapper's own output appears only in text for the screen. Files get uploaded and kept.

use std::collections::BTreeMap;

use console::style;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use crate::records::record::SubjectKind;
use crate::reports::summary::EMULATED_NOTICE;
use crate::reports::terminal::table;
use crate::support::text::{add_line, command_line, counted, inert, one_line, some_of};
use crate::wrappers::audit::{AuditVerdict, CaseResult, Concurrency, Findings, GradedCase};

const REAL_NOTICE: &str = "Real results are of an agy with an API key and a scripted model. The shim played its hangs and crashes.";
/// The most columns of verdicts side by side.
const MOST_COLUMNS: usize = 6;

#[derive(Debug, Clone, Copy)]
pub struct TextOptions {
    /// Every case is described, with its calls and output, and not only the findings.
    pub is_detailed: bool,
    pub quotes_wrapper: bool,
}

/// Releases in a row that have the same verdicts.
type ReleaseColumn<'a> = &'a [&'a [GradedCase]];

pub fn text(findings: &Findings, options: TextOptions) -> String {
    let mut text = grid(findings);
    let mut groups = BTreeMap::<_, Vec<&GradedCase>>::new();
    for graded in &findings.cases {
        let case = &graded.case;
        if case.verdict.is_finding() || options.is_detailed {
            // A wrapper that is never called has one fault, not one in each situation.
            let situation =
                (case.verdict != AuditVerdict::NotCalled).then_some(case.situation.name);
            groups
                .entry((!graded.fails(), case.verdict, situation))
                .or_default()
                .push(graded);
        }
    }
    for group in groups.values() {
        describe(&mut text, group, options);
    }
    advise(&mut text, findings);
    add_line!(
        text,
        "{}, with seed {}",
        tally(&findings.cases),
        findings.seed
    );
    let has = |kind| {
        findings
            .cases
            .iter()
            .any(|graded| graded.case.subject.kind() == kind)
    };
    if has(SubjectKind::Emulated) {
        add_line!(text, "{EMULATED_NOTICE}");
    }
    if has(SubjectKind::Real) {
        add_line!(text, "{REAL_NOTICE}");
    }
    text
}

/// A row for each situation, and a column for each run of releases with the same verdicts.
fn grid(findings: &Findings) -> String {
    let releases: Vec<_> = findings.by_release().collect();
    let columns: Vec<ReleaseColumn> = releases
        .chunk_by(|first, second| {
            let are_fakes = first[0].case.subject.is_fake() && second[0].case.subject.is_fake();
            are_fakes && labels(first) == labels(second)
        })
        .collect();
    let longest = releases
        .iter()
        .max_by_key(|release| release.len())
        .copied()
        .unwrap_or_default();
    let mut text = String::new();
    for block in columns.chunks(MOST_COLUMNS) {
        let mut headings = vec![style("situation").bold().to_string()];
        headings.extend(
            block
                .iter()
                .map(|column| style(heading(column)).bold().to_string()),
        );
        let mut rows = vec![headings];
        for graded in longest {
            let name = graded.case.situation.name;
            let mut row = vec![name.to_owned()];
            row.extend(
                block
                    .iter()
                    .map(|column| labels(column[0]).remove(name).unwrap_or("-".into())),
            );
            rows.push(row);
        }
        add_line!(text, "{}", table(&rows));
    }
    text
}

fn heading(column: ReleaseColumn) -> String {
    let versions: Vec<_> = column
        .iter()
        .map(|release| release[0].case.subject.to_string())
        .collect();
    match &versions[..] {
        [first, _, .., last] => format!("{first} to {last}"),
        few => few.join(", "),
    }
}

/// By situation.
fn labels(release: &[GradedCase]) -> BTreeMap<&str, String> {
    release
        .iter()
        .map(|graded| (graded.case.situation.name, label(graded)))
        .collect()
}

fn label(graded: &GradedCase) -> String {
    let word = style(graded.case.verdict.to_string());
    match graded.case.verdict {
        AuditVerdict::Pass => word.green().to_string(),
        AuditVerdict::NotReachable => word.dim().to_string(),
        _ if graded.fails() => word.red().bold().to_string(),
        _ => format!("{} (accepted)", word.yellow()),
    }
}

/// One finding, as it is on the newest release that has it.
fn describe(text: &mut String, group: &[&GradedCase], options: TextOptions) {
    let Some(shown) = group
        .iter()
        .rev()
        .max_by_key(|graded| graded.case.subject.key())
    else {
        return;
    };
    let case = &shown.case;
    let mut versions: Vec<_> = group
        .iter()
        .rev()
        .map(|graded| graded.case.subject.to_string())
        .collect();
    versions.dedup();
    let versions: Vec<_> = versions.iter().map(String::as_str).collect();
    add_line!(
        text,
        "{}: {} on {}",
        label(shown),
        case.situation.name,
        some_of(&versions)
    );
    if let Some(reason) = &shown.accepted {
        add_line!(text, "  {}\n", one_line(reason));
        return;
    }
    add_line!(
        text,
        "  {}.\n  On {}, {}.",
        case.situation.description,
        case.subject,
        case.reason
    );
    let mut details = if options.is_detailed {
        call_lines(case)
    } else {
        Vec::new()
    };
    if options.quotes_wrapper && options.is_detailed {
        details.extend(
            case.output
                .stdout
                .lines()
                .map(|line| format!("stdout: {}", inert(line))),
        );
        details.extend(
            case.output
                .stderr
                .lines()
                .map(|line| format!("stderr: {}", inert(line))),
        );
    } else if options.quotes_wrapper {
        details.extend(
            case.output
                .error
                .iter()
                .map(|error| format!("it said: {error}")),
        );
    }
    for line in details {
        add_line!(text, "  {line}");
    }
    add_line!(text, "  reproduce: {}\n", inert(&shown.reproduce));
}

fn call_lines(case: &CaseResult) -> Vec<String> {
    let mut lines = Vec::new();
    for words in &case.calls {
        lines.push(format!(
            "called: {}",
            one_line(&command_line(words.iter().map(String::as_str)))
        ));
    }
    lines
}

fn advise(text: &mut String, findings: &Findings) {
    let failing: Vec<_> = findings
        .cases
        .iter()
        .filter(|graded| graded.fails())
        .collect();
    if failing
        .iter()
        .any(|graded| graded.case.verdict == AuditVerdict::Undecided)
    {
        add_line!(
            text,
            "An undecided wrapper has no timer, or a long one. Pass a --deadline by which it must end."
        );
    }
    if failing.iter().any(|graded| graded.damages_plain_answer()) {
        add_line!(
            text,
            "If the wrapper is not meant to print the answer, pass --ignore-text."
        );
    }
    match findings.concurrency {
        Concurrency::OneAtATime | Concurrency::SideBySide { not_retried: 0 } => {}
        Concurrency::SideBySide { not_retried } => add_line!(
            text,
            "There was no time to try {} again alone; the others ended the same. --jobs 1 runs every case alone.",
            counted(not_retried, "finding")
        ),
        Concurrency::Disturbed => add_line!(
            text,
            "A case ended otherwise alone than beside others, so these are the verdicts of one run at a time.\n\
             The wrapper's runs may share a file or a port. --jobs 1 saves the first round."
        ),
    }
}

fn tally(cases: &[GradedCase]) -> String {
    let mut counts = BTreeMap::from([(AuditVerdict::Pass, 0)]);
    for graded in cases {
        *counts.entry(graded.case.verdict).or_default() += 1;
    }
    let counts: Vec<_> = counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"))
        .collect();
    match cases
        .iter()
        .filter(|graded| graded.accepted.is_some())
        .count()
    {
        0 => counts.join(", "),
        accepted => format!("{} ({accepted} accepted)", counts.join(", ")),
    }
}

pub fn json(findings: &Findings) -> String {
    let mut entries = Vec::new();
    for GradedCase {
        case,
        accepted,
        reproduce,
    } in &findings.cases
    {
        entries.push(json!({
            "version": case.subject.version,
            "subject": case.subject.name(),
            "kind": case.subject.kind(),
            "situation": case.situation.name,
            "verdict": case.verdict,
            "reason": case.reason,
            "accepted": accepted,
            "reproduce": reproduce,
            "seed": findings.seed,
        }));
    }
    format!("{:#}\n", Value::Array(entries))
}

/// The cases of one release.
pub fn junit(release: &[GradedCase]) -> TestSuite {
    let subject = &release[0].case.subject;
    let name = if subject.is_fake() {
        format!("audit on agy {subject} (emulated)")
    } else {
        format!("audit on {subject}")
    };
    let mut suite = TestSuite::new(&name);
    for graded in release {
        let mut test = TestCase::new(graded.case.situation.name, junit_status(graded));
        test.set_classname(&name);
        suite.add_test_case(test);
    }
    suite
}

fn junit_status(
    GradedCase {
        case,
        accepted,
        reproduce,
    }: &GradedCase,
) -> TestCaseStatus {
    let mut status = match case.verdict {
        AuditVerdict::Pass => TestCaseStatus::success(),
        AuditVerdict::NotReachable => TestCaseStatus::skipped(),
        _ if accepted.is_some() => TestCaseStatus::skipped(),
        AuditVerdict::NotCalled | AuditVerdict::Undecided => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let why = match accepted {
        Some(reason) => format!("the baseline accepts it: {reason}"),
        None => case.reason.clone(),
    };
    status.set_message(inert(&format!("{}: {why}", case.verdict)));
    let mut lines = call_lines(case);
    lines.push(format!("reproduce: {reproduce}"));
    status.set_description(inert(&lines.join("\n")));
    status
}
