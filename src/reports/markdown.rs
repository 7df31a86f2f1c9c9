//! Markdown for a record and for drift.

use crate::records::drift::{Changes, Drift, Severity, grouped};
use crate::records::record::{Grade, Record, ScenarioEntry, SubjectKind};
use crate::reports::summary::{EMULATED_NOTICE, failure_details, response_in_brief, tally};
use crate::support::text::{add_line, counted, one_line};

/// Any text as inline text, also in a table: no markup, link, mention or HTML.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in one_line(text).chars() {
        match letter {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            // GitHub makes mentions of these even when they are escaped.
            '@' | '#' => safe.extend(['\\', letter, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', letter]),
            '/' if previous == ':' => safe += "\\/",
            _ => safe.push(letter),
        }
        previous = letter;
    }
    safe
}

/// [`escape`], but what stands between backticks is shown as code. Not for tables.
fn with_code(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || text.contains("``") {
        return escape(text);
    }
    let shown = parts.iter().enumerate().map(|(index, part)| {
        if index % 2 == 0 {
            escape(part)
        } else {
            format!("`{}`", one_line(part))
        }
    });
    shown.collect()
}

/// Any text as a code block.
pub fn fenced(text: &str) -> String {
    let longest_run = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end())
}

pub fn record(record: &Record) -> String {
    let kind = record.subject.kind;
    let mut text = format!("# {}\n\n", record.subject);
    if kind == SubjectKind::Emulated {
        add_line!(text, "> {EMULATED_NOTICE}\n");
    }
    let silent = record
        .scenarios
        .values()
        .filter(|entry| entry.silent)
        .count();
    add_line!(
        text,
        "{}. {} in silence: exit 0 without a whole answer.\n",
        tally(record),
        counted(silent, "scenario") + " ended"
    );
    text += "| Scenario | Result | Outcome | Exit | Status | Response | Evidence |\n|---|---|---|---|---|---|---|\n";
    for (id, entry) in &record.scenarios {
        let outcome = entry.outcome.map(|outcome| {
            format!(
                "{outcome}{}",
                if entry.silent { ", **silent**" } else { "" }
            )
        });
        let cells = [
            escape(id),
            entry.result.to_string(),
            outcome.unwrap_or_default(),
            entry.exit.map(|code| code.to_string()).unwrap_or_default(),
            escape(entry.status.as_deref().unwrap_or_default()),
            if entry.runs.is_empty() {
                String::new()
            } else {
                escape(&response_in_brief(entry, 40))
            },
            escape(
                &entry
                    .note
                    .clone()
                    .unwrap_or_else(|| best_evidence(entry, record)),
            ),
        ];
        add_line!(text, "| {} |", cells.join(" | "));
    }
    for (id, entry) in &record.scenarios {
        if entry.result == Grade::Fail {
            text += &format!(
                "\n## Failed: {}\n\n{}",
                escape(id),
                fenced(&failure_details(entry, kind))
            );
        }
        for (_, check) in entry.wrong_inferences(kind) {
            let finding = format!(
                "We inferred that {}, and it is {}.",
                check.expected,
                check.actual.as_deref().unwrap_or_default()
            );
            add_line!(
                text,
                "\n## Our mistake: {}\n\n{}",
                escape(id),
                escape(&finding)
            );
        }
    }
    text
}

/// The strongest ground for an entry's expectations, and how far it was carried.
fn best_evidence(entry: &ScenarioEntry, record: &Record) -> String {
    use crate::suite::evidence::Evidence::*;
    let setting = &record.subject.setting;
    let ranked = entry.expectations().map(|checked| {
        let evidence = &checked.basis.evidence;
        let (rank, words) = match evidence {
            _ if checked.carried_back => (6, "inferred from a later release"),
            Measured { .. } if evidence.is_measured_on(&setting.version) => {
                (0, "measured on this release")
            }
            Measured { .. } => (1, "measured on another release"),
            Changelog(_) => (2, "changelog"),
            Documented { .. } => (3, "documented"),
            Reported { .. } => (4, "reported"),
            Required { .. } => (5, "required"),
            Inferred { .. } => (6, "inferred"),
        };
        (rank, evidence.carried_from(setting, &record.sources), words)
    });
    match ranked.min() {
        Some((_, Some(elsewhere), words)) => format!("{words}, carried from {elsewhere}"),
        Some((_, None, words)) => words.into(),
        None => "none".into(),
    }
}

pub fn drift(drift: &Drift) -> String {
    let (old, new) = (&drift.old, &drift.new);
    let mut text = format!(
        "# Drift from agy {} to {}\n\n",
        old.setting.version, new.setting.version
    );
    add_line!(
        text,
        "**{}**\n\n- Old: {old}\n- New: {new}",
        escape(&drift.advice())
    );
    let (changed, unchanged) = (
        counted(drift.changes.len(), "scenario"),
        drift.unchanged.len(),
    );
    add_line!(
        text,
        "- {changed} changed, {unchanged} unchanged, {} not compared.",
        drift.coverage.not_compared.len()
    );
    drift
        .caveats
        .iter()
        .for_each(|caveat| add_line!(text, "- {}", escape(caveat)));
    if old.kind == SubjectKind::Emulated || new.kind == SubjectKind::Emulated {
        add_line!(text, "\n> {EMULATED_NOTICE}");
    }
    section(
        &mut text,
        "Breaking",
        change_rows(&drift.changes, Some(Severity::Breaking)),
    );
    if !drift.undated.is_empty() {
        add_line!(text, "\n## Date not known\n");
        drift
            .undated
            .iter()
            .for_each(|sentence| add_line!(text, "- {}", with_code(sentence)));
    }
    section(
        &mut text,
        "Notable",
        change_rows(&drift.changes, Some(Severity::Notable)),
    );
    section(
        &mut text,
        "Flaky: only one of two runs showed it",
        change_rows(&drift.flaky, None),
    );
    let accepted = drift.accepted.iter().map(|(id, all)| {
        (
            vec![id.as_str()],
            all.iter()
                .map(|(change, reason)| format!("{} ({reason})", change.text))
                .collect(),
        )
    });
    section(&mut text, "Accepted by the baseline", accepted.collect());
    section(
        &mut text,
        "Not compared",
        drift
            .coverage
            .by_reason()
            .into_iter()
            .map(|(why, ids)| (ids, vec![why.into()]))
            .collect(),
    );
    text
}

/// Scenario ids, and what is to be said of them.
type Rows<'a> = Vec<(Vec<&'a str>, Vec<String>)>;

fn change_rows(changes: &Changes, only: Option<Severity>) -> Rows<'_> {
    let groups = grouped(changes)
        .into_iter()
        .filter(|(_, changes)| only.is_none_or(|severity| changes[0].severity == severity));
    groups
        .map(|(ids, changes)| {
            (
                ids,
                changes.iter().map(|change| change.text.clone()).collect(),
            )
        })
        .collect()
}

fn section(text: &mut String, title: &str, rows: Rows) {
    if !rows.is_empty() {
        add_line!(text, "\n## {title}\n");
    }
    for (ids, lines) in rows {
        add_line!(
            text,
            "- **{}**",
            escape(&crate::support::text::some_of(&ids))
        );
        lines
            .iter()
            .for_each(|line| add_line!(text, "  - {}", with_code(line)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("<b>|[a](b)`\n"), r"&lt;b&gt;\|\[a\](b)\`\\n");
        assert_eq!(with_code("`<a>` is <b>"), "`<a>` is &lt;b&gt;");
        assert_eq!(with_code("`a` `<b>"), r"\`a\` \`&lt;b&gt;");
        assert_eq!(fenced("a\n```\nb"), "````text\na\n```\nb\n````\n");
    }
}
