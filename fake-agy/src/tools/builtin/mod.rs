//! agy's own tools. To add one, write a file here with a `pub const TOOL`, and name it below.

use super::definition::Tool;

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
        edit_file,
        read_file,
        run_command,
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
