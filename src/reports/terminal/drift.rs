//! The results of `diff`.

use console::style;

use crate::records::drift::{Changes, Drift, Severity, grouped};
use crate::support::text::{add_line, counted, one_line, some_of};

pub fn drift(drift: &Drift) -> String {
    let mut text = format!("old: {}\nnew: {}\n", drift.old, drift.new);
    drift
        .caveats
        .iter()
        .for_each(|caveat| add_line!(text, "{}", one_line(caveat)));
    // What breaks comes last, next to the verdict and in view.
    section(
        &mut text,
        &style("Flaky (only one of two runs showed it)")
            .cyan()
            .bold()
            .to_string(),
        &drift.flaky,
        None,
    );
    if !drift.accepted.is_empty() {
        add_line!(text, "\n{}", style("Accepted by the baseline").bold());
        for (id, (change, reason)) in drift
            .accepted
            .iter()
            .flat_map(|(id, all)| all.iter().map(move |one| (id, one)))
        {
            add_line!(
                text,
                "  {}",
                one_line(&format!("{id}: {} ({reason})", change.text))
            );
        }
    }
    if !drift.coverage.not_compared.is_empty() {
        add_line!(text, "\n{}", style("Not compared").bold());
        for (why, ids) in drift.coverage.by_reason() {
            add_line!(text, "  {}: {}", some_of(&ids), one_line(why));
        }
    }
    section(
        &mut text,
        &style("Notable").yellow().bold().to_string(),
        &drift.changes,
        Some(Severity::Notable),
    );
    section(
        &mut text,
        &style("Breaking").red().bold().to_string(),
        &drift.changes,
        Some(Severity::Breaking),
    );
    let (changed, unchanged) = (
        counted(drift.changes.len(), "scenario"),
        drift.unchanged.len(),
    );
    if !drift.undated.is_empty() {
        add_line!(text, "\n{}", style("Date not known").bold());
        drift
            .undated
            .iter()
            .for_each(|sentence| add_line!(text, "  - {sentence}"));
    }
    add_line!(
        text,
        "\n{changed} changed, {unchanged} unchanged, {} not compared.",
        drift.coverage.not_compared.len()
    );
    add_line!(text, "{}", style(drift.advice()).bold());
    text
}

fn section(text: &mut String, title: &str, changes: &Changes, only: Option<Severity>) {
    let mut groups = grouped(changes);
    groups.retain(|(_, changes)| only.is_none_or(|severity| changes[0].severity == severity));
    if !groups.is_empty() {
        add_line!(text, "\n{title}");
    }
    for (ids, changes) in groups {
        add_line!(text, "  {}", style(some_of(&ids)).bold());
        changes
            .iter()
            .for_each(|change| add_line!(text, "    - {}", one_line(&change.text)));
    }
}
