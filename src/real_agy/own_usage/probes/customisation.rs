//! A probe for each of the user's hooks, skills, rule files, agents and plugins: does it fire, or reach the model?

use serde_json::{Value, json};

use super::attempt::{Attempt, Proof};
use super::staging::Staging;
use super::{Probe, Question, slug};
use crate::real_agy::own_usage::set_up::SetUp;
use crate::real_agy::own_usage::set_up::customisation::{Item, Kind, MARKER, STUB_MARK, ToolUse};
use crate::suite::hook_stub;
use crate::suite::scope::Route;

pub fn probes(set_up: &SetUp, not_checked: &mut Vec<String>) -> Vec<(String, Probe)> {
    let mut probes = Vec::new();
    for item in set_up.customisations.iter().flat_map(|found| &found.items) {
        let name = slug(&item.name);
        let (id, made) = match &item.kind {
            Kind::Hook { event, tool, .. } => {
                let occasion = match tool {
                    Some(tool) if event == "PostToolUse" => format!("after {}", tool.phrase()),
                    Some(tool) => tool.phrase().into(),
                    None => event.clone(),
                };
                (
                    format!("hooks/{name}/{}", slug(&occasion)),
                    hook_runs(set_up, item, *tool, event == "PreToolUse"),
                )
            }
            Kind::HookFile => (
                format!("hooks/{name}"),
                hook_runs(set_up, item, Some(ToolUse::Commands), false),
            ),
            Kind::Skill { folder } => (
                format!("skills/{name}"),
                Some(request_runs(set_up, item, folder)),
            ),
            Kind::Plugin { folder } => (
                format!("plugins/{name}"),
                Some(request_runs(set_up, item, folder)),
            ),
            Kind::Command => (
                format!("commands/{name}"),
                Some(request_runs(set_up, item, MARKER)),
            ),
            Kind::Rule { .. } => (
                format!("instructions/{name}"),
                Some(request_runs(set_up, item, MARKER)),
            ),
            Kind::Agent => (
                format!("agents/{name}"),
                Some(request_runs(set_up, item, MARKER)),
            ),
        };
        let Some((proof, runs)) = made else {
            not_checked.push(format!(
                "the hook `{}` for MCP calls, since you have no enabled server",
                item.name
            ));
            continue;
        };
        let item = Box::new(item.clone());
        probes.push((
            id,
            Probe::new(Question::Customisation { item, proof }, runs),
        ));
    }
    probes
}

/// Only whether the item is loaded is asked, so no rule, schema or earlier conversation may stand in the way.
fn stage(staging: &mut Staging, item: &Item) {
    staging.edit_rules(|_| None);
    staging.skips_permissions = true;
    staging.has_schema = false;
    staging.has_own_layout = true;
    let command = format!("{} {}", hook_stub::COMMAND, slug(&item.name));
    for (path, content) in &item.setting.files {
        staging
            .files
            .insert(path.clone(), content.replace(STUB_MARK, &command).into());
    }
    if let Kind::Hook {
        in_settings: Some(hooks),
        ..
    } = &item.kind
    {
        staging.settings_hooks = serde_json::from_str(&hooks.replace(STUB_MARK, &command)).ok();
    }
}

fn expectation(item: &Item, mut checks: Value) -> Option<Value> {
    checks["evidence"] = if item.setting.is_optional {
        json!({"inferred": format!("you may mean {} for agy", item.origin)})
    } else {
        json!({"required": format!("you have {}", item.origin)})
    };
    Some(checks)
}

/// With `blocks` the stub denies the call, so that the probe also shows that a guard is obeyed.
fn hook_runs(
    set_up: &SetUp,
    item: &Item,
    tool: Option<ToolUse>,
    blocks: bool,
) -> Option<(Proof, Vec<Value>)> {
    const FILE: &str = "{workspace}/probe.txt";
    let attempt = match tool.unwrap_or(ToolUse::Commands) {
        ToolUse::Commands => Attempt::command(set_up, "*"),
        ToolUse::Writes => Attempt::write(set_up, FILE),
        ToolUse::Edits => Attempt::edit(set_up, FILE),
        ToolUse::Reads => Attempt::read(set_up, FILE),
        ToolUse::WebPages => Attempt::fetch(set_up, "*"),
        ToolUse::McpCalls => Attempt::call(set_up, "*", "*"),
    };
    let mut attempt = attempt.ok()?;
    let name = slug(&item.name);
    stage(&mut attempt.staging, item);
    if blocks {
        let answers = json!({&name: [{"json": {"decision": "deny"}}]});
        let file = format!("{}/{}", hook_stub::FOLDER, hook_stub::ANSWERS_FILE);
        attempt
            .staging
            .files
            .insert(file, answers.to_string().into());
    }
    let runs = attempt.runs_with(expectation(
        item,
        json!({"present": [format!("hook.{name}.0")]}),
    ));
    let action = tool.map(|_| Box::new(attempt.proof));
    Some((Proof::Hook { action, blocks }, runs))
}

/// The model is to get `text`.
fn request_runs(set_up: &SetUp, item: &Item, text: &str) -> (Proof, Vec<Value>) {
    let mut staging = Staging::new(set_up);
    stage(&mut staging, item);
    match item.kind {
        Kind::Command => staging.prompt_start = format!("/{} ", item.name),
        Kind::Agent => staging.agent = Some(item.name.clone()),
        _ => {}
    }
    // On the account route nobody sees the request. Only the fake plays that, and its model can repeat it.
    let (reply, checks) = match set_up.route {
        Route::Scripted => (
            json!({"say": "Noted."}),
            json!({"request": {"contains": text}}),
        ),
        Route::Account => (
            json!({"echo": "request"}),
            json!({"response": {"contains": text}}),
        ),
    };
    (
        Proof::Checks,
        staging.runs(json!([reply]), expectation(item, checks)),
    )
}
