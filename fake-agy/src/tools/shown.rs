//! What a front shows of a call's arguments.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::builtin::{self, invoke_subagent};
use crate::conversation::{CallStep, FunctionCall};
use crate::home::{self, Home};
use crate::schema::NOTE_FIELDS;
use crate::{go, stamp};

/// How far a call of `invoke_subagent` has come.
pub enum SubagentStage<'a> {
    Asked,
    Started {
        /// Of their conversations. A call with a canned result has none, and gets made-up ones.
        ids: &'a [String],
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
    if call.name != invoke_subagent::NAME {
        return None;
    }
    let all_asked = invoke_subagent::asked_for(call.shown_arguments.as_object()?);
    let mut subagents = Vec::new();
    for (position, asked) in all_asked.into_iter().enumerate() {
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
            SubagentStage::Started {
                ids,
                home,
                workspaces,
            } => {
                let id = ids.get(position).cloned().unwrap_or_else(stamp::uuid);
                let roots: Vec<_> = workspaces.iter().map(|root| home::file_uri(root)).collect();
                subagent.insert("conversation_id".into(), id.as_str().into());
                subagent.insert("log_uri".into(), subagent_log_uri(home, &id).into());
                subagent.insert("workspace_uris".into(), json!(roots));
            }
            SubagentStage::NotStarted => continue,
        }
        subagents.push(subagent.into());
    }
    Some(subagents)
}

pub fn subagent_log_uri(home: &Home, id: &str) -> String {
    let log = format!("brain/{id}/.system_generated/logs/transcript.jsonl");
    home::file_uri(&home.app_data.join(log))
}
