//! A [`UsageReport`] for a terminal, as Markdown and as JSON.

use console::style;
use serde_json::json;

use super::UsageReport;
use crate::reports::markdown::escape_around_code;
use crate::support::text::{add_line, counted, one_line};

/// As many as fit a screen beside the rest.
const MOST_FINDINGS_SHOWN: usize = 8;

impl UsageReport {
    pub fn terminal(&self) -> String {
        let mut text = format!("{}\n", style(one_line(&self.advice)).bold());
        for finding in self.findings.iter().take(MOST_FINDINGS_SHOWN) {
            let id = style(format!("[{}]", finding.probes[0])).dim();
            add_line!(text, "  - {} {id}", one_line(&finding.sentence));
        }
        if self.findings.len() > MOST_FINDINGS_SHOWN {
            let more = self.findings.len() - MOST_FINDINGS_SHOWN;
            add_line!(text, "  - And {more} more; --markdown lists all.");
        }
        for (title, lines) in self.sections() {
            add_line!(text, "\n{}", style(title).bold());
            for line in lines {
                add_line!(text, "  - {}", one_line(&line));
            }
        }
        text
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("**{}**\n", escape_around_code(&self.advice));
        if !self.findings.is_empty() {
            text += "\n";
        }
        for finding in &self.findings {
            let line = format!("{} (`{}`)", finding.sentence, finding.probes[0]);
            add_line!(text, "- {}", escape_around_code(&line));
        }
        for (title, lines) in self.sections() {
            add_line!(text, "\n### {title}\n");
            for line in lines {
                add_line!(text, "- {}", escape_around_code(&line));
            }
        }
        text
    }

    /// `stale` holds the messages about the baseline's entries.
    pub fn json(&self, stale: &[String]) -> String {
        let mut report = json!(self);
        report["stale"] = json!(stale);
        report["format"] = 1.into();
        format!("{report:#}\n")
    }

    /// What follows the findings. It ends with what was not checked.
    fn sections(&self) -> Vec<(&'static str, Vec<String>)> {
        let joined =
            |items: &[String]| Vec::from_iter((!items.is_empty()).then(|| items.join(", ")));
        let mut not_checked = self.not_checked.clone();
        if !self.undated.is_empty() {
            let changes = counted(self.undated.len(), "change");
            not_checked.push(format!(
                "the dates of {changes} near these releases, which the fake guesses; --json lists them"
            ));
        }
        let mut sections = vec![
            ("No longer fails", joined(&self.mended)),
            (
                "Exits 0 without a whole answer, unless you use `agy-conform guard`",
                joined(&self.silent),
            ),
            ("Accepted by the baseline", joined(&self.accepted)),
            ("Not checked", not_checked),
        ];
        sections.retain(|(_, lines)| !lines.is_empty());
        sections
    }
}
