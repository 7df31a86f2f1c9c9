//! What agy says of itself: the reply to `initialize`, and the commands that a session offers.

use serde_json::{Value, json};

use super::flags::Flags;
use super::sign_in::METHODS;
use crate::customisation::skills;
use crate::release::{Release, Route};
use crate::setup::Setup;

/// Name, whether it needs an account, and description.
#[rustfmt::skip]
const COMMANDS: [(&str, bool, &str); 9] = [
    ("goal", false, "Run until the specified goal is completely finished."),
    ("compact", false, "Compact the conversation now (summarize history to free up the context window)."),
    ("schedule", false, "Run an instruction on a recurring schedule or as a one-time timer."),
    ("browser", false, "Invoke a browser agent for web tasks."),
    ("plan", false, "Plan carefully before executing a task."),
    ("grill-me", false, "Interview me to align on a plan."),
    ("teamwork", true, "Invoke a team of agents to autonomously tackle large projects."),
    ("learn", false, "Reflect on recent successes or corrections to capture reusable skills or rules."),
    ("boost", true, "Invoke the Boost multi-agent orchestrator for complex tasks."),
];

/// Built-in skills that only ACP was seen to list. The descriptions are ours.
const MORE_SKILLS: [(&str, &str); 2] = [
    ("run-workflow", "How to script many agents"),
    ("swarm", "How to set several agents to one task"),
];

/// It is the same for every version of the protocol that a client may ask for.
pub fn initialize_result(release: Release, flags: &Flags) -> Value {
    let sessions =
        json!({"resume": {}, "close": {}, "load": {}, "list": {}, "additionalDirectories": {}});
    let mut capabilities = json!({
        "loadSession": true,
        "load_session": true,
        "promptCapabilities": {"image": true, "audio": false, "embeddedContext": true},
        "sessionCapabilities": sessions,
        "session_capabilities": sessions,
    });
    if flags.has_process_per_session {
        capabilities["mcpCapabilities"] = json!({"http": true});
        capabilities["mcp_capabilities"] = json!({"http": true});
    }
    capabilities["auth"] = json!({"logout": {}});
    capabilities["_meta"] =
        json!({"antigravity": {"tier": true, "systemPrompt": {"append": true}}});
    let methods = METHODS
        .map(|(id, name, description)| json!({"id": id, "name": name, "description": description}));
    json!({
        "protocolVersion": 1,
        "agentCapabilities": capabilities,
        "agentInfo": {"name": "Antigravity ACP Server", "version": release.to_string()},
        "authMethods": methods,
    })
}

pub fn available_commands(setup: &Setup, flags: &Flags) -> Vec<Value> {
    let entry = |name: &str, description: &str| json!({"name": name, "description": description});
    let mut commands = Vec::new();
    for (name, needs_account, description) in COMMANDS {
        if !needs_account || setup.release.route == Route::Account {
            commands.push(entry(name, description));
        }
    }
    for skill in skills::load(&setup.discovery(), &setup.home, setup.release) {
        if skill.is_command && (flags.has_built_in_skills || !skill.is_built_in) {
            commands.push(entry(&skill.name, &skill.description));
        }
    }
    if flags.has_built_in_skills {
        commands.extend(MORE_SKILLS.map(|(name, description)| entry(name, description)));
    }
    commands
}
