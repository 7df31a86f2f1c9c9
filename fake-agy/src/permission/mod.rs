//! Whether a tool call may run: one pure function of the rules, the modes and the request.

mod request;
mod rule;
mod shell;
mod target;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde::Deserialize;

pub use request::{Action, Request};
pub use rule::Rules;
use rule::{List, Matcher};

use crate::release::{Behaviour, Release};

/// The `toolPermission` setting.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    #[default]
    RequestReview,
    ProceedInSandbox,
    AlwaysProceed,
    Strict,
}

/// The `agentMode` setting, or `--mode`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    #[serde(rename = "")]
    Default,
    AcceptEdits,
    Auto,
    Plan,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    Allow,
    /// The front must approve. Print mode never does.
    Ask,
    /// A deny rule matched: the call fails and the model goes on.
    Deny,
}

/// Everything that a decision depends on.
#[derive(Debug, Default, Clone)]
pub struct Policy {
    pub rules: Rules,
    pub preset: Preset,
    /// The mode in force, so never Auto where Auto is unavailable.
    pub mode: Mode,
    /// `--dangerously-skip-permissions`.
    pub skip_permissions: bool,
    /// `--sandbox` or `enableTerminalSandbox`.
    pub sandbox: bool,
    /// `allowNonWorkspaceAccess`.
    pub outside_access: bool,
    /// The roots of the workspace, absolute.
    pub workspaces: Vec<PathBuf>,
    pub temp: PathBuf,
    /// agy's own folder, `antigravity-cli`.
    pub app_data: PathBuf,
    pub release: Release,
}

impl Policy {
    /// Deny beats ask, and ask beats allow. The modes decide only what no rule does.
    pub fn decide(&self, request: &Request) -> Decision {
        let matcher = Matcher::new(self, request);
        if matcher.matches(List::Deny) {
            return Decision::Deny;
        }
        if matcher.matches(List::Ask) {
            return Decision::Ask;
        }
        let allowed = if self.skip_permissions {
            true
        } else if self.preset == Preset::Strict {
            !self.release.has(Behaviour::StrictOverridesMode) && self.mode_approves(request)
        } else {
            self.mode_approves(request)
                || self.preset_approves(request)
                || matcher.matches(List::Allow)
        };
        if allowed {
            Decision::Allow
        } else {
            Decision::Ask
        }
    }

    /// The same policy in another mode.
    pub fn in_mode(&self, mode: Mode) -> Self {
        Self {
            mode,
            ..self.clone()
        }
    }

    /// The `permission_mode` of the `init` event.
    pub fn name(&self) -> &'static str {
        match if self.skip_permissions {
            Preset::AlwaysProceed
        } else {
            self.preset
        } {
            Preset::RequestReview => "request-review",
            Preset::ProceedInSandbox => "proceed-in-sandbox",
            Preset::AlwaysProceed => "always-proceed",
            Preset::Strict => "strict",
        }
    }

    fn mode_approves(&self, request: &Request) -> bool {
        match (self.mode, request.action) {
            (Mode::Auto, Action::Command) => true,
            (Mode::Auto | Mode::AcceptEdits, Action::ReadFile | Action::WriteFile) => {
                self.in_workspace(request)
            }
            _ => false,
        }
    }

    fn preset_approves(&self, request: &Request) -> bool {
        let release = self.release;
        let proceeds = self.preset == Preset::AlwaysProceed;
        let proceeds_remotely = proceeds && release.has(Behaviour::ProceedCoversMcpAndUrls);
        let under =
            |folder: &PathBuf| target::contains(folder, &request.target, self.release.on_windows);
        let own = |folders: &[&str]| folders.iter().any(|name| under(&self.app_data.join(name)));
        let open_outside = || self.outside_access && !self.in_workspace(request);
        match request.action {
            Action::Command => {
                proceeds || (self.preset == Preset::ProceedInSandbox && self.sandbox)
            }
            Action::Mcp => proceeds_remotely,
            Action::ReadUrl => proceeds_remotely || !release.has(Behaviour::UrlReadsAsk),
            Action::ReadFile => {
                let asks = release.has(Behaviour::WorkspaceReadsAsk) && self.mode == Mode::Default;
                proceeds
                    || (self.in_workspace(request) && !asks)
                    || under(&self.temp)
                    || own(&["brain", "scratch", "mcp"])
                    || open_outside()
            }
            Action::WriteFile => {
                proceeds
                    || (release.has(Behaviour::TempIsWritable) && under(&self.temp))
                    || own(&["brain", "scratch"])
                    || (release.has(Behaviour::OutsideAccessWrites) && open_outside())
            }
        }
    }

    fn in_workspace(&self, request: &Request) -> bool {
        self.workspaces
            .iter()
            .any(|root| target::contains(root, &request.target, self.release.on_windows))
    }
}
