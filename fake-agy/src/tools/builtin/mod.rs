//! agy's own tools. To add one, write a file here with a `pub const TOOL`, and name it below.

use super::definition::Tool;
use super::signature::Signature;

macro_rules! tools {
    ($([$($module:ident,)*])*) => {
        $($(pub mod $module;)*)*

        /// The tools, in the groups in which they are declared to the model.
        pub const GROUPS: &[&[Tool]] = &[$(&[$($module::TOOL),*]),*];
    };
}

tools! {
    [
        ask_question,
        define_subagent,
        edit_file,
        invoke_subagent,
        manage_subagents,
        manage_task,
        read_file,
        run_command,
        schedule,
        send_message,
        write_file,
    ]
    [
        find_by_name,
        grep_search,
        list_dir,
    ]
    [
        read_url_content,
    ]
    [
        call_mcp_tool,
    ]
}

/// Every signature of this name, whichever release offers it, with its tool.
pub fn named(name: &str) -> Vec<(&'static Tool, &'static Signature)> {
    let mut found = Vec::new();
    for tool in GROUPS.iter().copied().flatten() {
        for signature in tool.signatures {
            if signature.name == name {
                found.push((tool, signature));
            }
        }
    }
    found
}
