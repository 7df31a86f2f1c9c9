//! Rules, written `action(target)`, and whether a list of them matches a request.

use regex::Regex;

use super::shell::{self, Line};
use super::{Action, Policy, Request, target};
use crate::release::Behaviour;

/// The three lists as written. A rule is parsed only when a request meets it.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Allow,
    Ask,
    Deny,
}

/// Matches the rules of a policy against one request.
pub(super) struct Matcher<'a> {
    policy: &'a Policy,
    request: &'a Request,
}

impl<'a> Matcher<'a> {
    pub fn new(policy: &'a Policy, request: &'a Request) -> Self {
        Self { policy, request }
    }

    pub fn matches(&self, list: List) -> bool {
        let targets = self.targets(list);
        if targets.is_empty() || targets.contains(&"*") {
            return !targets.is_empty();
        }
        let Policy {
            workspaces,
            release,
            ..
        } = self.policy;
        let wanted = self.request.target.as_str();
        let any = |covers: &dyn Fn(&str) -> bool| targets.iter().any(|rule| covers(rule));
        match self.request.action {
            Action::Command => self.matches_command(&targets, list),
            Action::ReadFile | Action::WriteFile => {
                any(&|rule| target::covers_path(rule, workspaces, wanted, release.on_windows))
            }
            Action::ReadUrl => any(&|rule| target::covers_url(rule, wanted)),
            Action::Mcp => any(&|rule| target::covers_tool(rule, wanted)),
        }
    }

    /// The targets of the list's rules that bear on the request. A rule that does not parse is ignored,
    /// and so is one for an action that no tool of the fake takes, such as `execute_url`.
    fn targets(&self, list: List) -> Vec<&'a str> {
        let Policy { rules, release, .. } = self.policy;
        let written = match list {
            List::Allow => &rules.allow,
            List::Ask => &rules.ask,
            List::Deny => &rules.deny,
        };
        let bearing = |rule: &'a String| {
            let (name, target) = rule.trim().strip_suffix(')')?.split_once('(')?;
            let action = match name {
                "unsandboxed" if release.has(Behaviour::UnsandboxedRulesApply) => Action::Command,
                _ => Action::ALL
                    .into_iter()
                    .find(|action| action.name() == name)?,
            };
            // Who may write a path may read it, and who may not read it may not write it.
            let implied = matches!(
                (list, action, self.request.action),
                (List::Allow, Action::WriteFile, Action::ReadFile)
                    | (List::Deny, Action::ReadFile, Action::WriteFile)
            );
            let parses = release.has(Behaviour::MultilineRulesMatch) || !target.contains('\n');
            (parses && (implied || action == self.request.action)).then_some(target.trim())
        };
        written.iter().filter_map(bearing).collect()
    }

    /// Allowing a line takes a match for each of its commands; one is enough to stop it.
    fn matches_command(&self, targets: &[&str], list: List) -> bool {
        let release = self.policy.release;
        let windows = release.on_windows;
        let text = self.request.target.trim();
        let line = shell::split(text, windows);
        let patterns: Vec<_> = targets
            .iter()
            .filter_map(|target| Pattern::parse(target, windows))
            .collect();
        let matched = |words: &Vec<String>| patterns.iter().any(|pattern| pattern.matches(words));
        let covered = || patterns.iter().any(|pattern| pattern.covers(text));
        if list != List::Allow {
            return targets.contains(&text)
                || covered()
                || line.commands.iter().chain(&line.wrappers).any(matched);
        }
        if release.has(Behaviour::WordlessRuleAllowsAll)
            && patterns
                .iter()
                .any(|pattern| matches!(pattern, Pattern::Wordless))
        {
            return true;
        }
        if line.commands.is_empty() && !line.opaque {
            return false;
        }
        let nested_shell =
            release.has(Behaviour::ShellsNeedExactRule) && line.starts_windows_shell();
        targets.contains(&text)
            || if line.opaque || nested_shell {
                covered()
            } else {
                line.commands.iter().all(matched)
            }
    }
}

/// The target of a command rule, beyond matching an identical line.
enum Pattern {
    Prefix(Vec<String>),
    /// Anchored at both ends, as measured; the documentation says that it goes word by word.
    Regex(Regex),
    Wordless,
}

impl Pattern {
    fn parse(target: &str, windows: bool) -> Option<Self> {
        if let Some(pattern) = target.strip_prefix("regex:") {
            return Regex::new(&format!("^(?:{pattern})$"))
                .ok()
                .map(Self::Regex);
        }
        let Line {
            mut commands,
            mut wrappers,
            opaque,
        } = shell::split(target, windows);
        match (commands.len(), opaque) {
            (0, _) => Some(Self::Wordless),
            (1, false) => wrappers.pop().or(commands.pop()).map(Self::Prefix),
            _ => None,
        }
    }

    fn matches(&self, words: &[String]) -> bool {
        match self {
            Self::Prefix(prefix) => words.starts_with(prefix),
            Self::Regex(regex) => regex.is_match(&words.join(" ")),
            Self::Wordless => false,
        }
    }

    fn covers(&self, line: &str) -> bool {
        matches!(self, Self::Regex(regex) if regex.is_match(line))
    }
}
