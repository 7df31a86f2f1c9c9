//! A situation's script, changed where the wrapper would otherwise not meet it.

use agy_common::script::Situation;
use anyhow::Result;
use toml::{Table, Value};

use super::prompt::PROMPT_PATTERN;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct ScriptChanges {
    /// Only our prompt meets the situation. The usual model answers the wrapper's own, such as a health check.
    pub only_our_prompt: bool,
    /// A reply that breaks off reaches the token limit instead. The caller sees the same text, but agy tries again at
    /// once, so a short deadline does not pass first.
    pub without_back_off: bool,
}

/// The changed script, or `None` if the situation is to be played as it is.
pub fn changed(situation: &Situation, changes: ScriptChanges) -> Result<Option<String>> {
    if changes == ScriptChanges::default() {
        return Ok(None);
    }
    let mut script: Table = situation.source.parse()?;
    let Some(Value::Array(steps)) = script.get_mut("step") else {
        return Ok(None);
    };
    for step in steps.iter_mut().filter_map(Value::as_table_mut) {
        if changes.only_our_prompt {
            step.insert("prompt_matches".into(), PROMPT_PATTERN.into());
        }
        if changes.without_back_off {
            remove_back_off(step);
        }
    }
    if changes.only_our_prompt {
        steps.push(Table::new().into());
    }
    Ok(Some(toml::to_string(&script)?))
}

fn remove_back_off(step: &mut Table) {
    let Some(Value::Array(replies)) = step.get_mut("model") else {
        return;
    };
    for reply in replies {
        if let Some(end) = reply.get_mut("then")
            && end.as_str() == Some("break")
        {
            *end = "max-tokens".into();
        }
    }
}
