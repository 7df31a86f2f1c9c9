//! Whether a tool call may run.
//!
//! Start-up gathers the rules and the modes into a [`Policy`]. A tool says what it wants as a [`Request`], and
//! [`Policy::decide`] answers. The disk is read only to follow links.

mod command;
mod request;
mod rule;
mod sandbox;
mod shell;
mod target;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use request::{Action, Request};
use rule::List;
pub use rule::{Rules, has_unknown_action};
use target::Location;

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
        if self.matches(List::Deny, request) {
            return Decision::Deny;
        }
        if self.matches(List::Ask, request) {
            return Decision::Ask;
        }
        if self.skip_permissions || self.approves(request) {
            Decision::Allow
        } else {
            Decision::Ask
        }
    }

    /// Whether an allow rule covers the request, as opposed to a mode or a default.
    pub fn has_grant(&self, request: &Request) -> bool {
        self.matches(List::Allow, request)
    }

    /// Whether the caller has waived all approvals.
    pub fn never_asks(&self) -> bool {
        self.skip_permissions || self.preset == Preset::AlwaysProceed
    }

    /// Where commands start: the root of the workspace that sorts first, or else agy's scratch folder.
    pub fn command_folder(&self) -> PathBuf {
        match self.workspaces.iter().min_by_key(|root| root.as_os_str()) {
            Some(root) => root.clone(),
            None => self.app_data.join("scratch"),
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
        if self.skip_permissions {
            return "always-proceed";
        }
        match self.preset {
            Preset::RequestReview => "request-review",
            Preset::ProceedInSandbox => "proceed-in-sandbox",
            Preset::AlwaysProceed => "always-proceed",
            Preset::Strict => "strict",
        }
    }

    fn approves(&self, request: &Request) -> bool {
        if self.preset != Preset::Strict {
            return self.mode_approves(request)
                || self.preset_approves(request)
                || self.matches(List::Allow, request);
        }
        let heeds_mode = !self.release.has(Behaviour::StrictOverridesMode);
        let heeds_rules = self.release.has(Behaviour::StrictHonoursAllowRules);
        (heeds_mode && self.mode_approves(request))
            || (heeds_rules && self.matches(List::Allow, request))
    }

    fn mode_approves(&self, request: &Request) -> bool {
        match (self.mode, request.action) {
            (Mode::Auto, Action::Command) => true,
            (Mode::Auto, Action::ReadFile) if self.release.has(Behaviour::AutoReadsAnywhere) => {
                true
            }
            (Mode::Auto | Mode::AcceptEdits, Action::ReadFile | Action::WriteFile) => {
                self.in_workspace(&self.locate(request))
            }
            _ => false,
        }
    }

    fn preset_approves(&self, request: &Request) -> bool {
        let proceeds = self.preset == Preset::AlwaysProceed;
        let proceeds_remotely = proceeds && self.release.has(Behaviour::ProceedCoversMcpAndUrls);
        match request.action {
            Action::Command => {
                proceeds || (self.preset == Preset::ProceedInSandbox && self.sandbox)
            }
            Action::Mcp => proceeds_remotely,
            Action::ReadUrl => proceeds_remotely || !self.release.has(Behaviour::UrlReadsAsk),
            Action::ReadFile => proceeds || self.reads_freely(&self.locate(request)),
            Action::WriteFile => proceeds || self.writes_freely(&self.locate(request)),
        }
    }

    fn reads_freely(&self, file: &Location) -> bool {
        let is_open = if self.in_workspace(file) {
            self.mode != Mode::Default || !self.release.has(Behaviour::WorkspaceReadsAsk)
        } else {
            self.outside_access
        };
        is_open
            || file.is_within(&self.temp)
            || self.in_app_data(file, &["brain", "scratch", "mcp", "skills", "builtin"])
            || self.is_installed_customisation(file)
    }

    /// The model was seen to read an installed plugin's skill. A global skill is listed to it in the same way.
    fn is_installed_customisation(&self, file: &Location) -> bool {
        let config = self.app_data.with_file_name("config");
        ["plugins", "skills"]
            .iter()
            .any(|name| file.is_within(&config.join(name)))
    }

    fn writes_freely(&self, file: &Location) -> bool {
        let writes_outside =
            self.outside_access && self.release.has(Behaviour::OutsideAccessWrites);
        (writes_outside && !self.in_workspace(file))
            || (self.release.has(Behaviour::TempIsWritable) && file.is_within(&self.temp))
            || self.in_app_data(file, &["brain", "scratch"])
    }

    fn locate(&self, request: &Request) -> Location {
        Location::of(Path::new(&request.target), self.release.on_windows)
    }

    fn in_workspace(&self, file: &Location) -> bool {
        self.workspaces.iter().any(|root| file.is_within(root))
    }

    fn in_app_data(&self, file: &Location, folders: &[&str]) -> bool {
        folders
            .iter()
            .any(|name| file.is_within(&self.app_data.join(name)))
    }
}
