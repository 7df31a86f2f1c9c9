//! The results of `run`.

use console::style;

use super::table;
use crate::records::record::{Grade, Record, ScenarioEntry, Skip, SubjectKind};
use crate::reports::summary::{EMULATED_NOTICE, failure_details, response_in_brief, tally};
use crate::support::text::{add_line, inert, one_line};

/// More subjects than this get a line each, and no column.
const MOST_COLUMNS: usize = 4;

pub struct Column {
    pub label: String,
    pub record: Record,
    /// Failed scenarios that the baseline accepts, with its reasons.
    pub accepted: Vec<(String, String)>,
}

impl Column {
    /// Keeps only what will be shown, so that many subjects take little memory.
    pub fn new(label: String, mut record: Record, accepted: Vec<(String, String)>) -> Self {
        for entry in record.scenarios.values_mut() {
            if entry.result != Grade::Fail
                && entry.wrong_inferences(record.subject.kind).next().is_none()
            {
                entry.runs = Vec::new();
            }
            entry.about = None;
        }
        record.sources.clear();
        Self {
            label,
            record,
            accepted,
        }
    }

    pub fn unaccepted_failures(&self) -> usize {
        self.record.count(Grade::Fail) - self.accepted.len()
    }
}

/// `rerun` gives the command that repeats one scenario on one subject.
pub fn run(columns: &[Column], rerun: impl Fn(&str, &str) -> String) -> String {
    let mut text = if columns.len() <= MOST_COLUMNS {
        side_by_side(columns) + "\n"
    } else {
        String::new()
    };
    for column in columns {
        details(&mut text, column, &rerun);
    }
    let summary = |column: &Column| {
        let accepted = if column.accepted.is_empty() {
            String::new()
        } else {
            format!(" ({} accepted)", column.accepted.len())
        };
        vec![
            one_line(&column.label),
            column.record.subject.to_string(),
            tally(&column.record) + &accepted,
        ]
    };
    text += &table(&columns.iter().map(summary).collect::<Vec<_>>());
    if columns
        .iter()
        .any(|column| column.record.subject.kind == SubjectKind::Emulated)
    {
        add_line!(text, "{EMULATED_NOTICE}");
    }
    text
}

fn side_by_side(columns: &[Column]) -> String {
    let bold = |text: &str| style(text).bold().to_string();
    let response_width = if columns.len() == 1 { 40 } else { 12 };
    let ids = || {
        columns
            .iter()
            .take(1)
            .flat_map(|column| column.record.scenarios.keys())
    };
    let mut blocks = vec![
        [String::new(), bold("scenario")]
            .into_iter()
            .chain(ids().map(|id| one_line(id)))
            .collect::<Vec<_>>(),
    ];
    for column in columns {
        let heading = ["result", "exit", "status", "response"].map(bold).into();
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain(
                column
                    .record
                    .scenarios
                    .values()
                    .map(|entry| cells(entry, response_width)),
            )
            .collect();
        let title = bold(&format!(
            "{} ({})",
            one_line(&column.label),
            column.record.subject.kind
        ));
        blocks.push(
            [title.as_str()]
                .into_iter()
                .chain(table(&rows).lines())
                .map(|line| format!("│ {line}"))
                .collect(),
        );
    }
    table(
        &(0..blocks[0].len())
            .map(|row| blocks.iter().map(|block| block[row].clone()).collect())
            .collect::<Vec<_>>(),
    )
}

fn cells(entry: &ScenarioEntry, response_width: usize) -> Vec<String> {
    let grade = style(entry.result.to_string());
    let grade = match entry.result {
        Grade::Pass => grade.green(),
        Grade::Fail | Grade::Error => grade.red().bold(),
        Grade::Observed => grade.cyan(),
        Grade::Skipped => grade.dim(),
    };
    if entry.outcome.is_none() {
        return vec![grade.to_string()];
    }
    let exit = entry.exit.map_or("-".into(), |code| code.to_string());
    let status = console::truncate_str(&one_line(entry.status.as_deref().unwrap_or("-")), 12, "…")
        .into_owned();
    vec![
        grade.to_string(),
        exit,
        status,
        response_in_brief(entry, response_width),
    ]
}

fn details(text: &mut String, column: &Column, rerun: impl Fn(&str, &str) -> String) {
    let (label, kind) = (one_line(&column.label), column.record.subject.kind);
    let mut errors = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (id, entry) in &column.record.scenarios {
        let heading = one_line(&format!("{id} on {label}"));
        let note = entry.note.as_deref().unwrap_or_default();
        match (
            entry.result,
            column.accepted.iter().find(|(accepted, _)| accepted == id),
        ) {
            (_, Some((_, reason))) => {
                add_line!(
                    text,
                    "{} {heading}: {}\n",
                    style("ACCEPTED").yellow(),
                    one_line(reason)
                )
            }
            (Grade::Fail, None) => {
                add_line!(
                    text,
                    "{} {heading}: {}",
                    style("FAIL").red().bold(),
                    one_line(&entry.title)
                );
                failure_details(entry, kind)
                    .lines()
                    .for_each(|line| add_line!(text, "  {line}"));
                add_line!(text, "  rerun: {}\n", inert(&rerun(&column.label, id)));
            }
            (Grade::Error, None) => errors.entry(note).or_default().push(id),
            (Grade::Skipped, None) if entry.skip == Some(Skip::NotEmulated) => {
                add_line!(
                    text,
                    "{} {heading}: {}\n",
                    style("SKIPPED").cyan(),
                    one_line(note)
                )
            }
            (Grade::Observed, None) if !note.is_empty() => {
                add_line!(text, "{} {heading}: {note}\n", style("NOT JUDGED").cyan())
            }
            _ => {}
        }
    }
    for (id, entry) in &column.record.scenarios {
        for (_, check) in entry.wrong_inferences(kind) {
            let actual = check.actual.as_deref().unwrap_or_default();
            let finding = format!(
                "{id} on {label}: we inferred that {}, and it is {actual} ({}:{})",
                check.expected, entry.file, check.line
            );
            add_line!(
                text,
                "{} {}\n",
                style("OUR MISTAKE").yellow(),
                one_line(&finding)
            );
        }
    }
    for (why, ids) in errors {
        let which = if let [id] = ids[..] {
            id.clone()
        } else {
            format!("{} scenarios", ids.len())
        };
        add_line!(
            text,
            "{} {}\n",
            style("ERROR").red().bold(),
            one_line(&format!("{which} on {label}: {why}"))
        );
    }
}
