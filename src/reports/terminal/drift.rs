//! The output of `diff`: the two sides, each section, and last the advice.

use console::{StyledObject, style};

use crate::records::drift::Drift;
use crate::reports::drift_sections::{Heading, ScenarioGroup, scenario_counts, sections};
use crate::support::text::{add_line, one_line, some_of};

pub fn drift(drift: &Drift) -> String {
    let mut text = format!("old: {}\nnew: {}\n", drift.old, drift.new);
    for caveat in &drift.caveats {
        add_line!(text, "{}", one_line(caveat));
    }
    let mut sections = sections(drift);
    sections.sort_by_key(|section| position(section.heading));
    for section in sections {
        add_line!(text, "\n{}", styled_title(section.heading));
        for group in &section.groups {
            text += &group_lines(section.heading, group);
        }
    }
    add_line!(text, "\n{}", scenario_counts(drift));
    add_line!(text, "{}", style(drift.advice()).bold());
    text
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
