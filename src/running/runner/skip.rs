//! Which scenarios a subject is spared, for want of a feature or for the user's safety.
//!
//! [`SkipRules`] needs only what is known of a subject before it is started, so that `--skip-recorded`
//! can tell whether a release is worth downloading.

use agy_common::script::Action;
use semver::Version;

use super::{RunOptions, Runner, host};
use crate::records::record::{Skip, SubjectKind};
use crate::running::subject::Subject;
use crate::suite::releases;
use crate::suite::scenario::{Invocation, Need, Scenario};
use crate::suite::scope::{Route, Scope, Setting, System};
use crate::support::process::StdinMode;

const FIRST_WITH_SCRIPTED_ROUTE: Version = Version::new(1, 1, 13);

pub(super) fn has_scripted_route(version: &Version) -> bool {
    *version >= FIRST_WITH_SCRIPTED_ROUTE
}

pub struct SkipReason {
    pub skip: Skip,
    pub note: String,
}

impl SkipReason {
    fn new(skip: Skip, note: impl Into<String>) -> Self {
        Self {
            skip,
            note: note.into(),
        }
    }
}

pub struct SkipRules<'a> {
    pub options: &'a RunOptions,
    pub setting: &'a Setting,
    pub kind: SubjectKind,
    /// It is `fake@…`. Whatever else calls itself the fake could still spend tokens.
    pub is_bundled: bool,
}

impl Runner {
    pub(super) fn skip_rules<'a>(&'a self, subject: &'a Subject) -> SkipRules<'a> {
        SkipRules {
            options: &self.options,
            setting: &subject.identity.setting,
            kind: subject.identity.kind,
            is_bundled: subject.is_bundled,
        }
    }

    pub fn reason_to_skip(&self, subject: &Subject, scenario: &Scenario) -> Option<SkipReason> {
        self.skip_rules(subject).reason(scenario)
    }
}

impl SkipRules<'_> {
    pub fn reason(&self, scenario: &Scenario) -> Option<SkipReason> {
        let versions = &scenario.scope.versions;
        if !versions.contains(&self.setting.version) {
            return Some(SkipReason::new(
                Skip::OtherRelease,
                format!("only for releases {versions}"),
            ));
        }
        self.reason_on_any_release(scenario)
    }

    /// Whether a scenario of earlier releases is to be played all the same.
    pub fn plays_outgrown(&self, scenario: &Scenario) -> bool {
        let versions = &scenario.scope.versions;
        let version = &self.setting.version;
        let spends_tokens = self.setting.route == Route::Account && !self.is_bundled;
        self.options.outgrown
            && !spends_tokens
            && !versions.contains(version)
            && releases::all()
                .iter()
                .any(|earlier| earlier < version && versions.contains(earlier))
            && self.reason_on_any_release(scenario).is_none()
    }

    /// Leaves the scenario's `versions` aside, as `diff` does for the new side.
    pub fn reason_on_any_release(&self, scenario: &Scenario) -> Option<SkipReason> {
        let scope = Scope {
            versions: Default::default(),
            ..scenario.scope.clone()
        };
        if let Some(note) = scope.excludes(self.setting) {
            return Some(SkipReason::new(Skip::OtherSetting, note));
        }
        if self.setting.system == System::Windows && scenario.invocations().any(needs_unix) {
            return Some(SkipReason::new(
                Skip::OtherSetting,
                "needs signals or a pseudo-terminal, which Windows lacks",
            ));
        }
        if self.kind == SubjectKind::Real && scenario.slow && !self.options.slow {
            return Some(SkipReason::new(
                Skip::NotAsked,
                "takes minutes; ask for it with --slow",
            ));
        }
        let of_route = match self.setting.route {
            Route::Account => self.on_account_route(scenario),
            Route::Scripted => self.on_scripted_route(scenario),
        };
        of_route.or_else(|| self.of_host(scenario))
    }

    fn on_account_route(&self, scenario: &Scenario) -> Option<SkipReason> {
        if scenario.invocations().any(Invocation::awaits_request) {
            return Some(SkipReason::new(
                Skip::OtherSetting,
                "waits for a request to the scripted model",
            ));
        }
        account_objection(scenario, self.options).filter(|_| !self.is_bundled)
    }

    fn on_scripted_route(&self, scenario: &Scenario) -> Option<SkipReason> {
        let mut sessions = scenario
            .invocations()
            .filter(|run| run.call().needs_session())
            .peekable();
        if sessions.peek().is_some() && !has_scripted_route(&self.setting.version) {
            let note = format!(
                "agy cannot use a scripted model before {FIRST_WITH_SCRIPTED_ROUTE}; try --route account"
            );
            return Some(SkipReason::new(Skip::NoScriptedModel, note));
        }
        let has_keyring = self.kind == SubjectKind::Real && self.setting.system != System::Linux;
        if has_keyring && sessions.any(Invocation::may_reach_sign_in) {
            return Some(SkipReason::new(
                Skip::Host,
                "could reach your sign-in in this system's keyring",
            ));
        }
        None
    }

    /// The fake needs nothing of the machine.
    fn of_host(&self, scenario: &Scenario) -> Option<SkipReason> {
        let lacking = scenario
            .needs
            .iter()
            .find(|need| self.kind == SubjectKind::Real && host::lacks(**need))?;
        let note = match lacking {
            Need::UserNamespaces => {
                "agy's terminal sandbox needs user namespaces, which this machine lacks"
            }
            Need::NonTempFolders => {
                "needs folders outside the temp folder; name others in AGY_CONFORM_CACHE"
            }
        };
        Some(SkipReason::new(Skip::Host, note))
    }
}

fn needs_unix(invocation: &Invocation) -> bool {
    invocation.signal.is_some() || invocation.stdin_mode == Some(StdinMode::Terminal)
}

/// Why a real model may not, or cannot, play this scenario.
fn account_objection(scenario: &Scenario, options: &RunOptions) -> Option<SkipReason> {
    let needs_script = |action: &Action| {
        matches!(
            action,
            Action::Call { .. } | Action::Tool { .. } | Action::Subagent(_)
        ) || (action.fails() && *action != Action::Hang)
    };
    if scenario.invocations().any(Invocation::waives_permissions) {
        Some(SkipReason::new(
            Skip::OtherSetting,
            "waives permissions, and a real model drives real tools",
        ))
    } else if scenario
        .invocations()
        .any(|run| run.may_reach_sign_in() || run.actions().any(needs_script))
    {
        Some(SkipReason::new(
            Skip::OtherSetting,
            "cannot be staged with a real account",
        ))
    } else if !scenario.core && !options.beyond_core {
        Some(SkipReason::new(
            Skip::NotAsked,
            "not a core scenario; name it with --filter",
        ))
    } else {
        None
    }
}

/// The most model turns that one subject spends on a real account.
pub fn planned_turns(scenarios: &[Scenario], options: &RunOptions) -> usize {
    let mut turns = 0;
    for scenario in scenarios {
        let is_for_account = scenario.scope.route != Some(Route::Scripted);
        let is_asked_for = options.slow || !scenario.slow;
        if is_for_account && is_asked_for && account_objection(scenario, options).is_none() {
            turns += scenario.invocations().map(turns_of).sum::<usize>();
        }
    }
    turns
}

fn turns_of(invocation: &Invocation) -> usize {
    if invocation.model.is_empty() {
        return 0;
    }
    // Under stream input each event is a turn, and under ACP each prompt.
    let input = invocation.input_text();
    (input.matches("\"event\"").count() + input.matches("\"session/prompt\"").count()).max(1)
}
