//! A record as Markdown: a table of every result, and then each failure and each mistake of ours.
//!
//! `run --out` writes it beside the record, and the site has it under `results/`.

use std::borrow::Borrow;

use super::{escape, fenced};
use crate::records::record::{Grade, Record, ScenarioEntry, SubjectKind};
use crate::reports::best_evidence::BestEvidence;
use crate::reports::summary::{
    EMULATED_NOTICE, expected_and_actual, failure_details, grade_counts, response_in_brief,
};
use crate::support::text::{add_line, counted};

const TABLE_HEAD: &str = "\
| Scenario | Result | Outcome | Exit | Status | Response | Evidence |
|---|---|---|---|---|---|---|
";
const RESPONSE_WIDTH: usize = 40;

pub fn record<Entry: Borrow<ScenarioEntry>>(record: &Record<Entry>) -> String {
    let kind = record.subject.kind;
    let mut text = format!("# {}\n\n", record.subject);
    if kind == SubjectKind::Emulated {
        add_line!(text, "> {EMULATED_NOTICE}\n");
    }
    let silent = record.entries().filter(|entry| entry.silent);
    add_line!(
        text,
        "{}. {} ended in silence: exit 0, though something went wrong.\n",
        grade_counts(record.entries()),
        counted(silent.count(), "scenario")
    );

    text += TABLE_HEAD;
    for (id, entry) in record.scenarios.keys().zip(record.entries()) {
        add_line!(text, "| {} |", table_row(id, entry, record).join(" | "));
    }

    for (id, entry) in record.scenarios.keys().zip(record.entries()) {
        if entry.result == Grade::Fail {
            add_line!(text, "\n## Failed: {}\n", escape(id));
            text += &fenced(&failure_details(entry, kind));
        }
        for (_, check) in entry.wrong_inferences(kind) {
            let mistake = format!("We inferred that {}.", expected_and_actual(check));
            add_line!(text, "\n## Our mistake: {}\n", escape(id));
            add_line!(text, "{}", escape(&mistake));
        }
    }
    text
}

fn table_row<Entry>(id: &str, entry: &ScenarioEntry, record: &Record<Entry>) -> [String; 7] {
    let outcome = match entry.outcome {
        Some(outcome) if entry.silent => format!("{outcome}, **silent**"),
        Some(outcome) => outcome.to_string(),
        None => String::new(),
    };
    let response = if entry.runs.is_empty() || entry.ran_outgrown() {
        String::new()
    } else {
        response_in_brief(entry, RESPONSE_WIDTH)
    };
    let evidence = if let Some(note) = &entry.note {
        note.clone()
    } else if let Some(best) = BestEvidence::of(entry, record) {
        best.to_string()
    } else {
        "none".into()
    };
    [
        escape(id),
        entry.result.to_string(),
        outcome,
        entry.exit.map(|code| code.to_string()).unwrap_or_default(),
        escape(entry.status.as_deref().unwrap_or_default()),
        escape(&response),
        escape(&evidence),
    ]
}
