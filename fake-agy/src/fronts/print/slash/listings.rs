//! What the slash commands about the run's set-up print. Each function is named after its command.

use serde_json::json;

use super::{Listing, commands_of};
use crate::args;
use crate::customisation::skills;
use crate::model::ListedModel;
use crate::refusal::Refusal;
use crate::setup::Setup;

pub fn agents(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let names = setup.agent_names();
    Ok(Listing {
        rows: names.iter().map(|name| format!("{name}\n")).collect(),
        data: json!({"agents": names}),
    })
}

/// No source shows the data, so it repeats the text.
pub fn changelog(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let rows = args::help::changelog(setup.release);
    let data = json!({"changelog": rows});
    Ok(Listing { rows, data })
}

pub fn config(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let (rows, config) = setup.settings.config();
    let data = json!({"config": config});
    Ok(Listing { rows, data })
}

pub fn effort(setup: &Setup, chosen: &ListedModel) -> Result<Listing, Refusal> {
    let levels = setup.catalogue().levels(&chosen.base);
    let data = if levels.len() > 1 {
        json!({"adjustable": true, "current": chosen.effort, "available": levels})
    } else {
        json!({"adjustable": false})
    };
    let rows = match chosen.effort {
        "" => String::new(),
        level => format!("{level}\n"),
    };
    Ok(Listing { rows, data })
}

pub fn help(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let mut rows = String::new();
    let mut commands = Vec::new();
    for command in commands_of(setup) {
        let mut entry = json!({"name": command.name});
        rows += &format!("/{}", command.name);
        if let Some(alias) = command.alias {
            entry["aliases"] = json!([alias]);
            rows += &format!(" ({alias})");
        }
        entry["description"] = command.description.into();
        rows += &format!("\t{}\n", command.description);
        commands.push(entry);
    }
    let data = json!({"commands": commands});
    Ok(Listing { rows, data })
}

pub fn hooks(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let hooks = crate::hooks::list(&setup.discovery(), setup.release)?;
    Ok(Listing {
        rows: hooks.iter().map(|hook| hook.rows()).collect(),
        data: json!({"hooks": hooks}),
    })
}

/// `is_default` was false in every recorded run, with `--model` and without.
pub fn model(_: &Setup, chosen: &ListedModel) -> Result<Listing, Refusal> {
    let ListedModel {
        id, label, effort, ..
    } = chosen;
    Ok(Listing {
        rows: format!("{id}\t{label}\n"),
        data: json!({"id": id, "label": label, "effort": effort, "is_default": false}),
    })
}

pub fn permissions(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let mut rows = String::new();
    let mut scopes = Vec::new();
    for (scope, rules) in setup.settings.rules_by_scope() {
        let mut entry = json!({"scope": scope});
        for (kind, list) in rules.by_name() {
            if !list.is_empty() {
                entry[kind] = json!(list);
            }
            for rule in list {
                rows += &format!("{scope}\t{kind}\t{rule}\n");
            }
        }
        scopes.push(entry);
    }
    let data = json!({"permissions": scopes});
    Ok(Listing { rows, data })
}

pub fn plugin(_: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    Err(Refusal::not_emulated("the slash command /plugin"))
}

pub fn skills(setup: &Setup, _: &ListedModel) -> Result<Listing, Refusal> {
    let mut rows = String::new();
    let mut entries = Vec::new();
    for skill in skills::load(&setup.discovery(), &setup.home, setup.release) {
        rows += &format!("{}\t{}\n", skill.name, skill.description);
        entries.push(json!({
            "name": skill.name, "description": skill.description, "path": skill.path.to_string_lossy(),
            "builtin": skill.is_built_in, "model_invocable": skill.is_model_invocable,
        }));
    }
    let data = json!({"skills": entries});
    Ok(Listing { rows, data })
}
