//! What a front shows of a call's arguments.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::builtin;
use crate::conversation::{CallStep, FunctionCall};
use crate::home::{self, Home};
use crate::schema::NOTE_FIELDS;
use crate::{go, stamp};

/// How far a call of `invoke_subagent` has come.
pub enum SubagentStage<'a> {
    Asked,
    Started {
        home: &'a Home,
        workspaces: &'a [PathBuf],
    },
    NotStarted,
}

/// The arguments that a front shows, sorted: a few for a built-in tool, and all but the notes for any other.
pub fn shown_arguments(call: &FunctionCall) -> Value {
    let signatures = builtin::named(&call.name);
    let mut shown = call.arguments.clone();
    if signatures.is_empty() {
        shown.retain(|name, _| !NOTE_FIELDS.contains(&name.as_str()));
    } else {
        let fields: Vec<_> = signatures
            .iter()
            .flat_map(|(_, signature)| signature.fields)
            .collect();
        shown.retain(|name, _| {
            fields
                .iter()
                .any(|field| field.is_shown && field.name == name)
        });
    }
    go::json::sorted(shown.into())
}

/// The `subagent_info.subagents` of a call. `None` for any tool but `invoke_subagent`.
pub fn shown_subagents(call: &CallStep, stage: &SubagentStage) -> Option<Vec<Value>> {
    if call.name != "invoke_subagent" {
        return None;
    }
    let mut subagents = Vec::new();
    for asked in call.shown_arguments["Subagents"]
        .as_array()
        .into_iter()
        .flatten()
    {
        let mut subagent = Map::new();
        for (shown, field) in [
            ("type_name", "TypeName"),
            ("role", "Role"),
            ("initial_prompt", "Prompt"),
        ] {
            if let Some(value) = asked.get(field) {
                subagent.insert(shown.into(), value.clone());
            }
        }
        match stage {
            SubagentStage::Asked => {}
            SubagentStage::Started { home, workspaces } => {
                add_places(&mut subagent, home, workspaces)
            }
            SubagentStage::NotStarted => continue,
        }
        subagents.push(subagent.into());
    }
    Some(subagents)
}

/// Says where the subagent's conversation would be. None is made.
fn add_places(subagent: &mut Map<String, Value>, home: &Home, workspaces: &[PathBuf]) {
    let id = stamp::uuid();
    let log = home.app_data.join(format!(
        "brain/{id}/.system_generated/logs/transcript.jsonl"
    ));
    let roots: Vec<_> = workspaces.iter().map(|root| home::file_uri(root)).collect();
    subagent.insert("conversation_id".into(), id.into());
    subagent.insert("log_uri".into(), home::file_uri(&log).into());
    subagent.insert("workspace_uris".into(), json!(roots));
}
