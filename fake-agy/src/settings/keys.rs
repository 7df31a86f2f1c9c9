//! The keys of `settings.json`: their defaults, and the values that each takes.

use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Switch(bool),
    Number(i64),
    Text(&'static str),
    /// One of these words; the first is the default.
    Choice(&'static [&'static str]),
    List,
    Object,
}

use Kind::{Choice, List, Number, Object, Switch, Text};

/// In the order of `/config`.
pub const KEYS: [(&str, Kind); 36] = [
    ("agentMode", Choice(&["", "accept-edits", "auto", "plan"])),
    ("allowNonWorkspaceAccess", Switch(false)),
    ("altScreenMode", Choice(&["default", "always", "never"])),
    (
        "artifactReviewPolicy",
        Choice(&["asks-for-review", "agent-decides", "always-proceed"]),
    ),
    ("clearScrollbackOnResize", Switch(true)),
    ("colorScheme", Text("terminal")),
    ("contextWindow", Text("")),
    ("copyOnSelect", Switch(true)),
    ("customModelsConfig", Object),
    ("disableSlashCommands", Switch(false)),
    ("editor", Text("auto")),
    ("editorMode", Choice(&["default", "vim"])),
    ("enableTerminalSandbox", Switch(false)),
    ("gcp", Object),
    ("hideActiveItems", Switch(false)),
    ("historySize", Number(2000)),
    ("model", Text("")),
    ("modelProvider", Text("")),
    ("notifications", Switch(false)),
    ("permissions", Object),
    ("pickerGrouping", Choice(&["none", "grouped"])),
    ("queuedMessages", Choice(&["queue", "send-immediately"])),
    (
        "runningLightSpeed",
        Choice(&["medium", "fast", "slow", "off"]),
    ),
    ("sandboxProxy", Object),
    ("seasonalThemesOff", Text("")),
    ("seasonalThemesOptIn", Text("")),
    ("showFeedbackSurvey", Switch(true)),
    ("showTips", Switch(true)),
    ("statusLine", Object),
    ("title", Object),
    (
        "toolPermission",
        Choice(&[
            "request-review",
            "proceed-in-sandbox",
            "always-proceed",
            "strict",
        ]),
    ),
    ("trustedWorkspaces", List),
    ("useG1Credits", Switch(false)),
    ("useTerminalCursor", Switch(false)),
    ("verbosity", Choice(&["medium", "high", "low"])),
    ("vimInsertFirst", Switch(false)),
];

pub fn kind(key: &str) -> Option<Kind> {
    KEYS.iter()
        .find(|(name, _)| *name == key)
        .map(|(_, kind)| *kind)
}

impl Kind {
    pub fn default_value(self) -> Value {
        match self {
            Switch(on) => on.into(),
            Number(number) => number.into(),
            Text(text) => text.into(),
            Choice(words) => words[0].into(),
            List | Object => Value::Null,
        }
    }

    /// Whether the value is `""`, and that is not one of the choices.
    pub fn is_blank(self, value: &Value) -> bool {
        matches!(self, Choice(words) if value == "" && !words.contains(&""))
    }

    pub fn accepts(self, value: &Value) -> bool {
        value.is_null()
            || match self {
                Switch(_) => value.is_boolean(),
                Number(_) => value.is_i64(),
                Text(_) => value.is_string(),
                Choice(words) => value.as_str().is_some_and(|word| words.contains(&word)),
                List => value.is_array(),
                Object => value.is_object(),
            }
    }
}
