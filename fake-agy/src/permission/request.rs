//! What a tool call wants to do, and agy's words for not letting it.

use std::path::Path;

use crate::go::quote;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    ReadFile,
    WriteFile,
    ReadUrl,
    Command,
    Mcp,
}

impl Action {
    const ALL: [Self; 5] = [
        Self::ReadFile,
        Self::WriteFile,
        Self::ReadUrl,
        Self::Command,
        Self::Mcp,
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| action.name() == name)
    }

    /// The name in rules and in `denied_actions`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadFile => "read_file",
            Self::WriteFile => "write_file",
            Self::ReadUrl => "read_url",
            Self::Command => "command",
            Self::Mcp => "mcp",
        }
    }

    /// The line on stderr after a run that ended on a refusal.
    pub fn notice(self) -> String {
        let name = self.name();
        format!(
            "jetski: no output produced — a tool required the \"{name}\" permission that headless mode cannot prompt \
             for, so it was auto-denied. Add an allow-rule under permissions.allow in settings.json (e.g. \
             {name}(<target>)). Alternatively, re-run with --dangerously-skip-permissions to auto-approve all tools."
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub action: Action,
    /// An absolute path, a URL, a command line, or `server/tool`.
    pub target: String,
}

impl Request {
    pub fn read_file(path: &Path) -> Self {
        Self {
            action: Action::ReadFile,
            target: path.display().to_string(),
        }
    }

    pub fn write_file(path: &Path) -> Self {
        Self {
            action: Action::WriteFile,
            target: path.display().to_string(),
        }
    }

    pub fn read_url(url: &str) -> Self {
        Self {
            action: Action::ReadUrl,
            target: url.into(),
        }
    }

    pub fn command(line: &str) -> Self {
        Self {
            action: Action::Command,
            target: line.into(),
        }
    }

    pub fn mcp(server: &str, tool: &str) -> Self {
        Self {
            action: Action::Mcp,
            target: format!("{server}/{tool}"),
        }
    }

    /// The step's error after [`Decision::Ask`](super::Decision::Ask).
    pub fn refusal(&self) -> String {
        let name = self.action.name();
        let target = &self.target;
        let what = match self.action {
            Action::Command => format!("to run command:\n{target}"),
            _ => format!("for {name}({target})"),
        };
        let shown = if cfg!(target_os = "linux") {
            name
        } else {
            self.name_in_denial()
        };
        self.failure(shown, &format!(
            "user denied permission {what}\nDo not attempt to circumvent this denial by rephrasing the command, using \
             alternative tools/scripts (e.g. python, sh, curl), or accessing the same target resource. Proceed \
             without performing this action."
        ))
    }

    /// The step's error after [`Decision::Deny`](super::Decision::Deny).
    pub fn denial(&self) -> String {
        let name = self.name_in_denial();
        let target = &self.target;
        self.failure(
            name,
            &format!("Permission denied for {name}({target}). Matches user-configured deny rule."),
        )
    }

    /// A denied command was seen under this name on Linux and Windows, and a refused one on macOS and Windows.
    fn name_in_denial(&self) -> &'static str {
        match self.action {
            Action::Command => "unsandboxed",
            other => other.name(),
        }
    }

    fn failure(&self, action: &str, why: &str) -> String {
        format!(
            "permission check failed for {action} {}: {why}",
            quote(&self.target)
        )
    }
}
