//! What the check found, as JSON and as text.
//!
//! The fields are the JSON of `mcp-check --json`. `Display` gives the text, in which nothing can drive the terminal.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::support::text::inert;

/// The lines of a server's stderr that the text shows, from its end.
const STDERR_LINES: usize = 30;

#[derive(Debug, Serialize)]
pub struct Report {
    pub files: Vec<FileReport>,
    pub servers: Vec<ServerReport>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub path: PathBuf,
    /// Why agy would load none of its servers.
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct ServerReport {
    pub name: String,
    pub file: PathBuf,
    pub target: Option<String>,
    pub state: State,
    pub cause: Option<String>,
    pub tools: Vec<String>,
    pub stderr: String,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Connected,
    Broken,
    Disabled,
    #[default]
    NotChecked,
}

impl ServerReport {
    pub(super) fn with_cause(self, state: State, cause: impl fmt::Display) -> Self {
        Self {
            state,
            cause: Some(cause.to_string()),
            ..self
        }
    }

    fn lines(&self) -> Vec<String> {
        let name = &self.name;
        let cause = self.cause.as_deref().unwrap_or_default();
        let mut lines = vec![match self.state {
            State::Connected if self.tools.is_empty() => {
                format!("  ✓ {name}: connected, with no tools")
            }
            State::Connected => format!("  ✓ {name}: connected: {}", self.tools.join(", ")),
            State::Broken => format!("  ✗ {name}: {cause}"),
            State::Disabled => format!("  - {name}: disabled"),
            State::NotChecked => format!("  ? {name}: {cause}"),
        }];
        let stderr: Vec<_> = self.stderr.trim_end().lines().collect();
        lines.extend(
            stderr[stderr.len().saturating_sub(STDERR_LINES)..]
                .iter()
                .map(|line| format!("      | {line}")),
        );
        lines.extend(
            self.warnings
                .iter()
                .map(|warning| format!("      warning: {warning}")),
        );
        lines
    }
}

impl Report {
    pub fn count(&self, state: State) -> usize {
        self.servers
            .iter()
            .filter(|server| server.state == state)
            .count()
    }

    pub fn has_fault(&self) -> bool {
        self.count(State::Broken) > 0 || self.files.iter().any(|file| file.error.is_some())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for file in &self.files {
            lines.push(file.path.display().to_string());
            lines.extend(
                file.error
                    .iter()
                    .map(|error| format!("  ✗ agy loads no server from this file: {error}")),
            );
            lines.extend(
                file.warnings
                    .iter()
                    .map(|warning| format!("  warning: {warning}")),
            );
            lines.extend(
                self.servers
                    .iter()
                    .filter(|server| server.file == file.path)
                    .flat_map(ServerReport::lines),
            );
        }
        lines.extend(
            self.warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        );
        let connected = self.count(State::Connected);
        let broken = self.count(State::Broken);
        let disabled = self.count(State::Disabled);
        let unchecked = self.count(State::NotChecked);
        lines.push(format!(
            "{connected} connected, {broken} broken, {disabled} disabled, {unchecked} not checked"
        ));
        lines
            .iter()
            .try_for_each(|line| writeln!(formatter, "{}", one_line(line)))
    }
}

/// Text from a server or a shared file, unable to drive the terminal or to forge a line.
pub fn one_line(text: &str) -> String {
    inert(&console::strip_ansi_codes(text).replace(['\n', '\r'], " "))
}
