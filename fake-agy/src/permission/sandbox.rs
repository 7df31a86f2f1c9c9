//! The path rules that agy cannot build its terminal sandbox from.
//!
//! The file tools accept such a rule, and every sandboxed command then fails with [`Policy::sandbox_error`].

use super::rule::Rule;
use super::{Action, Policy, target};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("sandbox configuration error: {mount} {path}: {flaw}")]
pub struct SandboxError {
    mount: &'static str,
    path: String,
    flaw: PathFlaw,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum PathFlaw {
    #[error("globs not supported")]
    Glob,
    #[error("non-absolute file path")]
    Relative,
}

impl Policy {
    /// Why no command can start in the sandbox, if that is on.
    pub fn sandbox_error(&self) -> Option<SandboxError> {
        if !self.sandbox {
            return None;
        }
        for (list, is_denied) in [(&self.rules.allow, false), (&self.rules.deny, true)] {
            for rule in list.iter().filter_map(|rule| Rule::parse(rule)) {
                let mount = match Action::named(rule.action) {
                    Some(Action::ReadFile | Action::WriteFile) if is_denied => "deny",
                    Some(Action::ReadFile) => "readonly",
                    // No report shows this word.
                    Some(Action::WriteFile) => "writable",
                    _ => continue,
                };
                let path = rule.target.trim();
                if let Some(flaw) = flaw_of(path, self.release.on_windows) {
                    return Some(SandboxError {
                        mount,
                        path: path.into(),
                        flaw,
                    });
                }
            }
        }
        None
    }
}

fn flaw_of(path: &str, windows: bool) -> Option<PathFlaw> {
    let names_no_path = path.is_empty() || path == "*" || path.starts_with("regex:");
    if names_no_path {
        None
    } else if path.contains(['*', '?']) {
        Some(PathFlaw::Glob)
    } else if target::is_absolute(path, windows) {
        None
    } else {
        Some(PathFlaw::Relative)
    }
}
