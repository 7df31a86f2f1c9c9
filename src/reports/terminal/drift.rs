//! The output of `diff`: the two sides, a sentence for each cause of breaking drift, and last the advice.
//!
//! [`Detail::Screen`] only counts the rest, and [`Detail::Everything`] lists it.

use std::collections::BTreeSet;

use console::{StyledObject, style};

use super::Detail;
use crate::records::drift::{Change, Drift, DriftVerdict, Topic};
use crate::reports::drift_sections::{
    Heading, ScenarioGroup, cause_lines, scenario_counts, sections,
};
use crate::support::text::{add_line, counted, one_line, some_of};

/// How many changes of unknown date one screen shows at most, and how many lines it has for them and the causes.
const MOST_UNDATED: usize = 10;
const LINES_FOR_LISTS: usize = 48;
/// How many additions to the help it names.
const MOST_ADDITIONS: usize = 4;

pub fn drift(drift: &Drift, detail: Detail) -> String {
    let mut text = format!("old: {}\nnew: {}\n", drift.old, drift.new);
    for caveat in &drift.caveats {
        add_line!(text, "{}", one_line(caveat));
    }
    let causes = cause_lines(drift);
    let mut sections = sections(drift);
    sections.retain(|section| detail == Detail::Everything || is_on_screen(section.heading, drift));
    sections.sort_by_key(|section| position(section.heading));
    for mut section in sections {
        if detail == Detail::Screen && section.heading == Heading::Undated {
            let room = LINES_FOR_LISTS.saturating_sub(causes.len());
            shorten(&mut section.groups[0].lines, room.clamp(1, MOST_UNDATED));
        }
        add_line!(text, "\n{}", styled_title(section.heading));
        for group in &section.groups {
            text += &group_lines(section.heading, group);
        }
    }

    if !causes.is_empty() {
        add_line!(text, "\n{}", style("Breaking").bold().red());
    }
    for (sentence, scenarios) in causes {
        let scenarios = style(format!("({})", one_line(&scenarios))).dim();
        add_line!(text, "  - {} {scenarios}", one_line(sentence));
    }
    text.push('\n');
    if detail == Detail::Screen {
        text += &what_is_left_out(drift);
    }
    add_line!(text, "{}", scenario_counts(drift));
    add_line!(text, "{}", style(drift.advice()).bold());
    text
}

fn is_on_screen(heading: Heading, drift: &Drift) -> bool {
    match heading {
        Heading::Flaky | Heading::Accepted | Heading::Undated => true,
        Heading::NotCompared => drift.verdict() == DriftVerdict::Incomplete,
        Heading::Breaking | Heading::Notable => false,
    }
}

/// What can break a caller comes last, next to the advice and in view.
fn position(heading: Heading) -> u8 {
    match heading {
        Heading::Flaky => 0,
        Heading::Accepted => 1,
        Heading::NotCompared => 2,
        Heading::Notable => 3,
        Heading::Breaking => 4,
        Heading::Undated => 5,
    }
}

fn shorten(lines: &mut Vec<String>, most: usize) {
    if lines.len() > most + 1 {
        let rest = lines.split_off(most);
        lines.push(format!("and {} more", rest.len()));
    }
}

/// Counts the notable changes, and names the new flags among them.
fn what_is_left_out(drift: &Drift) -> String {
    if drift.changes.is_empty() {
        return String::new();
    }
    let all = drift.changes.values().flatten();
    let notable: BTreeSet<&Change> = all.filter(|change| !change.is_breaking()).collect();
    let additions: Vec<_> = notable
        .iter()
        .filter(|change| matches!(change.what, Topic::Flag(_) | Topic::Subcommand(_)))
        .take(MOST_ADDITIONS)
        .map(|change| one_line(&change.text))
        .collect();
    let examples = if additions.is_empty() {
        String::new()
    } else {
        format!(" ({})", additions.join("; "))
    };
    format!(
        "{}{examples}. --verbose lists every change.\n",
        counted(notable.len(), "notable change")
    )
}

fn styled_title(heading: Heading) -> StyledObject<&'static str> {
    let title = style(heading.title()).bold();
    match heading {
        Heading::Breaking => title.red(),
        Heading::Notable => title.yellow(),
        Heading::Flaky => title.cyan(),
        Heading::Undated | Heading::Accepted | Heading::NotCompared => title,
    }
}

fn group_lines(heading: Heading, group: &ScenarioGroup) -> String {
    let ids = some_of(&group.ids);
    let mut text = String::new();
    let prefix = match heading {
        Heading::Breaking | Heading::Notable | Heading::Flaky => {
            add_line!(text, "  {}", style(ids).bold());
            "    - ".into()
        }
        Heading::Accepted | Heading::NotCompared => format!("  {ids}: "),
        Heading::Undated => "  - ".into(),
    };
    for line in &group.lines {
        add_line!(text, "{prefix}{}", one_line(line));
    }
    text
}
