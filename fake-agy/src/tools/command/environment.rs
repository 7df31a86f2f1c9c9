//! The variables that agy sets for a command, on top of those of its own caller.

use std::env;
use std::process::Command;

use crate::stamp;
use crate::tools::definition::ToolRun;

const FIXED: [(&str, &str); 11] = [
    ("ANTIGRAVITY_AGENT", "1"),
    ("ANTIGRAVITY_PROJECT_ID", "default-cli-project"),
    // The fake has no language server, and nothing can listen on this port.
    ("ANTIGRAVITY_LS_ADDRESS", "localhost:0"),
    // No source gives its content.
    ("ANTIGRAVITY_SOURCE_METADATA", "{}"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("JJ_PAGER", "cat"),
    ("GIT_EDITOR", "false"),
    ("HGEDITOR", "false"),
    ("JJ_EDITOR", "false"),
];

pub fn add_to(command: &mut Command, call: &ToolRun) {
    let app_data = &call.home.app_data;
    command
        .envs(FIXED)
        .env("ANTIGRAVITY_CONVERSATION_ID", &call.conversation.id)
        .env("ANTIGRAVITY_TRAJECTORY_ID", &call.conversation.id)
        .env("ANTIGRAVITY_LS_VERSION", format!("cli-{}", call.release))
        .env("ANTIGRAVITY_CSRF_TOKEN", stamp::uuid())
        .env("ANTIGRAVITY_APP_DATA_DIR", app_data)
        .env(
            "ANTIGRAVITY_AGENTAPI_EXE",
            env::current_exe().unwrap_or_default(),
        );

    // With no PATH the shell has its own default, which ours must not replace.
    if let Some(inherited) = env::var_os("PATH") {
        let mut folders = vec![app_data.join("bin")];
        folders.extend(env::split_paths(&inherited));
        command.env("PATH", env::join_paths(folders).unwrap_or(inherited));
    }
}
