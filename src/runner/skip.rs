//! Which scenarios a subject is spared, for want of a feature or for the user's safety.

use fake_agy::script::Action;
use semver::Version;

use super::{Options, Runner};
use crate::process::StdinMode;
use crate::record::Kind;
use crate::scenario::{Invocation, Need, Scenario};
use crate::scope::{Route, System};
use crate::subject::Subject;

const FIRST_WITH_API_KEY: Version = Version::new(1, 1, 13);

pub(super) fn has_scripted_route(version: &Version) -> bool {
    *version >= FIRST_WITH_API_KEY
}

impl Runner {
    pub fn reason_to_skip(&self, subject: &Subject, scenario: &Scenario) -> Option<String> {
        let setting = &subject.identity.setting;
        let any = |holds: &dyn Fn(&Invocation) -> bool| scenario.invocations().any(holds);
        let is_real = subject.identity.kind == Kind::Real;
        if let Some(reason) = scenario.scope.excludes(setting) {
            return Some(reason);
        }
        let reason = if setting.system == System::Windows
            && any(&|run| run.signal.is_some() || run.stdin_mode == Some(StdinMode::Terminal))
        {
            "needs signals or a pseudo-terminal, which Windows lacks"
        } else if let Some(need) = scenario.needs.iter().find(|need| is_real && self.host.lacks(**need)) {
            match need {
                Need::UserNamespaces => "agy's terminal sandbox needs user namespaces, which this machine lacks",
                Need::NonTempFolders => "needs folders outside the temp folder; name others in AGY_CONFORM_CACHE",
            }
        } else if scenario.slow && is_real && !self.options.slow {
            "takes minutes; ask for it with --slow"
        } else if setting.route == Route::Account {
            if any(&|run| run.signal.as_ref().is_some_and(|when| when.after_requests > 0)) {
                "waits for a request to the scripted model"
            } else {
                account_objection(scenario, &self.options).filter(|_| self.uses_account(subject))?
            }
        } else if !has_scripted_route(&setting.version) && any(&|run| run.call().needs_session()) {
            "agy cannot use a scripted model before 1.1.13"
        } else if is_real
            && setting.system != System::Linux
            && any(&|run| run.call().needs_session() && run.may_reach_sign_in())
        {
            "could reach your sign-in in this system's keyring"
        } else {
            return None;
        };
        Some(reason.into())
    }
}

/// Why a real model may not, or cannot, play this scenario.
fn account_objection(scenario: &Scenario, options: &Options) -> Option<&'static str> {
    let is_unstageable =
        |action: &Action| matches!(action, Action::Call { .. }) || (action.fails() && *action != Action::Hang);
    if scenario.invocations().any(Invocation::waives_permissions) {
        Some("waives permissions, and a real model drives real tools")
    } else if scenario.invocations().any(|run| run.may_reach_sign_in() || run.actions().any(is_unstageable)) {
        Some("cannot be staged with a real account")
    } else if !scenario.core && !options.beyond_core {
        Some("not a core scenario; name it with --filter")
    } else {
        None
    }
}

/// The most model turns that one subject spends on a real account.
pub fn planned_turns(scenarios: &[Scenario], options: &Options) -> usize {
    let runs = |scenario: &&Scenario| {
        scenario.scope.route != Some(Route::Scripted)
            && (options.slow || !scenario.slow)
            && account_objection(scenario, options).is_none()
    };
    let turns = |run: &Invocation| String::from_utf8_lossy(&run.stdin).matches("\"event\"").count().max(1);
    scenarios.iter().filter(runs).flat_map(Scenario::invocations).filter(|run| !run.model.is_empty()).map(turns).sum()
}
