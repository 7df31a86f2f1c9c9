//! What a hook's matcher is meant to cover, whichever agent's or release's name for a tool it uses.

use regex::{Regex, RegexBuilder};

use super::Cause;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolUse {
    Commands,
    Writes,
    Edits,
    Reads,
    WebPages,
    McpCalls,
}

/// The releases that have the older file tools, and those that have the newer.
const GENERATIONS: [&str; 2] = ["<1.4.3", ">=1.4.3"];

impl ToolUse {
    const ALL: [Self; 6] = [
        Self::Commands,
        Self::Writes,
        Self::Edits,
        Self::Reads,
        Self::WebPages,
        Self::McpCalls,
    ];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Writes => "writes",
            Self::Edits => "edits",
            Self::Reads => "reads",
            Self::WebPages => "web pages",
            Self::McpCalls => "MCP calls",
        }
    }

    /// agy's name for the tool in each generation, and the names that other agents have for it.
    fn names(self) -> ([&'static str; 2], &'static [&'static str]) {
        match self {
            Self::Commands => (["run_command"; 2], &["bash", "shell", "run_shell_command"]),
            Self::Writes => (["write_to_file", "write_file"], &["write"]),
            Self::Edits => (
                ["replace_file_content", "edit_file"],
                &["edit", "multiedit", "replace"],
            ),
            Self::Reads => (["view_file", "read_file"], &["read"]),
            Self::WebPages => (["read_url_content"; 2], &["webfetch", "web_fetch"]),
            Self::McpCalls => (
                ["call_mcp_tool"; 2],
                &["mcp__server__tool", "mcp_server_tool"],
            ),
        }
    }
}

/// The uses that the matchers of one event mean, each with why they may miss it.
///
/// A matcher for all tools is tried on two, since it depends on no name.
pub(super) fn meant_by(matchers: &[&str]) -> Vec<(ToolUse, Vec<Cause>)> {
    if matchers
        .iter()
        .any(|matcher| ["", "*", ".*"].contains(matcher))
    {
        return vec![
            (ToolUse::Commands, Vec::new()),
            (ToolUse::Writes, Vec::new()),
        ];
    }
    let compiled: Vec<_> = matchers
        .iter()
        .map(|matcher| Matcher::new(matcher))
        .collect();
    let mut uses = Vec::new();
    for tool in ToolUse::ALL {
        let (own_names, other_names) = tool.names();
        let means = |matcher: &&Matcher| {
            own_names
                .iter()
                .chain(other_names)
                .any(|name| matcher.means(name))
        };
        let Some(meant) = compiled.iter().find(means) else {
            continue;
        };
        let mut causes = Vec::new();
        for (releases, name) in GENERATIONS.into_iter().zip(own_names) {
            if meant.exact.is_none() {
                causes.push(Cause::on(
                    releases,
                    format!("its matcher `{}` is no regular expression", meant.text),
                ));
            } else if !compiled.iter().any(|matcher| matcher.matches(name)) {
                causes.push(Cause::on(
                    releases,
                    format!("its matcher `{}` does not match `{name}`", meant.text),
                ));
            }
        }
        uses.push((tool, causes));
    }
    uses
}

struct Matcher<'a> {
    text: &'a str,
    exact: Option<Regex>,
    /// In any case; and as a shell pattern, if it is no regular expression.
    loose: Option<Regex>,
}

impl<'a> Matcher<'a> {
    fn new(text: &'a str) -> Self {
        let whole = |pattern: &str| RegexBuilder::new(&format!("^(?:{pattern})$"));
        let exact = whole(text).build().ok();
        let loose = if exact.is_some() {
            text.into()
        } else {
            text.replace('*', ".*")
        };
        Self {
            text,
            exact,
            loose: whole(&loose).case_insensitive(true).build().ok(),
        }
    }

    fn matches(&self, name: &str) -> bool {
        self.exact
            .as_ref()
            .is_some_and(|exact| exact.is_match(name))
    }

    fn means(&self, name: &str) -> bool {
        // People also write a list with commas or spaces, or a name with arguments.
        let mut words = self
            .text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        self.loose
            .as_ref()
            .is_some_and(|loose| loose.is_match(name))
            || words.any(|word| word.eq_ignore_ascii_case(name))
    }
}
