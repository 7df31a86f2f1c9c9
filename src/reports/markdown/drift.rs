//! Drift as Markdown, for `diff --markdown` and a pull request: the advice first, then each section.

use super::{escape, escape_around_code};
use crate::records::drift::Drift;
use crate::records::record::SubjectKind;
use crate::reports::drift_sections::{ScenarioGroup, cause_lines, scenario_counts, sections};
use crate::reports::summary::EMULATED_NOTICE;
use crate::support::text::{add_line, some_of};

pub fn drift(drift: &Drift) -> String {
    let old = &drift.old;
    let new = &drift.new;
    let mut text = format!(
        "# Drift from agy {} to {}\n\n",
        old.setting.version, new.setting.version
    );
    add_line!(text, "**{}**\n", escape(&drift.advice()));
    add_line!(text, "- Old: {old}");
    add_line!(text, "- New: {new}");
    add_line!(text, "- {}", scenario_counts(drift));
    for caveat in &drift.caveats {
        add_line!(text, "- {}", escape(caveat));
    }
    if old.kind == SubjectKind::Emulated || new.kind == SubjectKind::Emulated {
        add_line!(text, "\n> {EMULATED_NOTICE}");
    }
    let causes = cause_lines(drift);
    if !causes.is_empty() {
        add_line!(text, "\n## Breaking\n");
    }
    for (sentence, scenarios) in causes {
        add_line!(
            text,
            "- {} ({})",
            escape_around_code(sentence),
            escape(&scenarios)
        );
    }
    for section in sections(drift) {
        add_line!(text, "\n## {}\n", section.heading.title());
        for group in &section.groups {
            text += &bullets(group);
        }
    }
    text
}

/// A group's lines, nested under its scenarios if it has any.
fn bullets(group: &ScenarioGroup) -> String {
    let mut text = String::new();
    let mut indent = "";
    if !group.ids.is_empty() {
        add_line!(text, "- **{}**", escape(&some_of(&group.ids)));
        indent = "  ";
    }
    for line in &group.lines {
        add_line!(text, "{indent}- {}", escape_around_code(line));
    }
    text
}
