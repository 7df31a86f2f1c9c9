//! Stand-ins for `settings.json` and `--settings`.

use serde_json::{Map, Value};

use super::UserFolders;
use super::document::{Document, emptied};
use super::mask::masked;
use super::rule::{self, Rule};

pub const RULES_KEY: &str = "permissions";
pub const PROVIDER_KEY: &str = "modelProvider";
pub const MODEL_KEY: &str = "model";

/// The keys whose text can change a headless run, and is a name.
const NAMED_VALUES: [&str; 6] = [
    "agentMode",
    "artifactReviewPolicy",
    MODEL_KEY,
    PROVIDER_KEY,
    "queuedMessages",
    "toolPermission",
];
/// The keys that can change a headless run, but hold accounts, addresses or keys.
pub const PRIVATE_KEYS: [&str; 3] = ["customModelsConfig", "gcp", "sandboxProxy"];

/// Keeps switches, modes and rules. Any other key stays with an empty value, since a release may reject the key itself.
pub fn stand_in(document: &Document, folders: &UserFolders, rules: &mut Vec<Rule>) -> Value {
    let Some(written) = document.content.as_object() else {
        return emptied(&document.content);
    };
    let mut kept = Map::new();
    for (key, value) in written {
        let value = match value {
            Value::Null => continue,
            _ if PRIVATE_KEYS.contains(&key.as_str()) => continue,
            _ if key == RULES_KEY => rule::stand_in(value, &document.origin, folders, rules),
            Value::String(_) if NAMED_VALUES.contains(&key.as_str()) => value.clone(),
            Value::Array(paths) if key == "trustedWorkspaces" => paths
                .iter()
                .filter_map(Value::as_str)
                .map(|path| masked(&folders.moved(path)))
                .collect(),
            _ => emptied(value),
        };
        // A key in agy's own style is a name, however long.
        let is_name = key.chars().all(|letter| letter.is_ascii_alphabetic());
        kept.insert(if is_name { key.clone() } else { masked(key) }, value);
    }
    kept.into()
}
