//! Rules, written `action(target)`, and whether a list of them matches a request.

use std::path::Path;

use super::target::{self, Location};
use super::{Action, Policy, Request, command};
use crate::release::Behaviour;

/// The actions that agy knows and that no tool of the fake asks for by that name.
const OTHER_ACTIONS: [&str; 3] = ["download_url", "execute_url", "unsandboxed"];

/// The three lists as written. A rule is parsed only when a request meets it.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

impl Rules {
    /// Each list with its key in the settings.
    pub fn by_name(&self) -> [(&'static str, &[String]); 3] {
        [
            ("allow", &self.allow),
            ("ask", &self.ask),
            ("deny", &self.deny),
        ]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Allow,
    Ask,
    Deny,
}

/// The two halves of `action(target)`.
pub(super) struct Rule<'a> {
    pub action: &'a str,
    pub target: &'a str,
}

impl<'a> Rule<'a> {
    pub fn parse(written: &'a str) -> Option<Self> {
        let (action, target) = written.trim().strip_suffix(')')?.split_once('(')?;
        Some(Self { action, target })
    }
}

/// Whether `written` has the form of a rule, but for an action that agy does not have.
pub fn has_unknown_action(written: &str) -> bool {
    Rule::parse(written).is_some_and(|rule| {
        Action::named(rule.action).is_none() && !OTHER_ACTIONS.contains(&rule.action)
    })
}

impl Policy {
    pub(super) fn matches(&self, list: List, request: &Request) -> bool {
        let targets = self.targets(list, request.action);
        if targets.is_empty() {
            return false;
        }
        if targets.contains(&"*") {
            return true;
        }
        let wanted = request.target.as_str();
        match request.action {
            Action::Command if list == List::Allow => command::allows(self, &targets, wanted),
            Action::Command => command::stops(self, &targets, wanted),
            Action::ReadFile | Action::WriteFile => {
                let file = Location::of(Path::new(wanted), self.release.on_windows);
                targets
                    .iter()
                    .any(|rule| file.is_covered_by(rule, &self.workspaces))
            }
            Action::ReadUrl => targets.iter().any(|rule| target::covers_url(rule, wanted)),
            Action::Mcp => targets.iter().any(|rule| target::covers_tool(rule, wanted)),
        }
    }

    /// The targets of the list's rules that bear on an action. A rule that does not parse is ignored,
    /// and so is one for an action that no tool of the fake takes, such as `execute_url`.
    fn targets(&self, list: List, wanted: Action) -> Vec<&str> {
        let written = match list {
            List::Allow => &self.rules.allow,
            List::Ask => &self.rules.ask,
            List::Deny => &self.rules.deny,
        };
        let mut targets = Vec::new();
        for rule in written.iter().filter_map(|rule| Rule::parse(rule)) {
            if rule.target.contains('\n') && !self.release.has(Behaviour::MultilineRulesMatch) {
                continue;
            }
            let action = match rule.action {
                "unsandboxed" if self.release.has(Behaviour::UnsandboxedRulesApply) => {
                    Some(Action::Command)
                }
                name => Action::named(name),
            };
            // Who may write a path may read it, and who may not read it may not write it.
            let is_implied = matches!(
                (list, action, wanted),
                (List::Allow, Some(Action::WriteFile), Action::ReadFile)
                    | (List::Deny, Some(Action::ReadFile), Action::WriteFile)
            );
            if is_implied || action == Some(wanted) {
                targets.push(rule.target.trim());
            }
        }
        targets
    }
}
