//! `list_dir`: gives the names in a folder.

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::Behaviour;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::access;
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

const PATH: &[&str] = &["DirectoryPath"];

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "list_dir",
        offered: Offered::With(Behaviour::SearchTools),
        fields: &[required("DirectoryPath", Text).shown()],
    }],
    kind: CallKind::Tool,
    display_name: |_| "ListDir",
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = call.path(PATH);
    access(call, &path, || {
        let mut names = Vec::new();
        for child in path.read_dir()? {
            names.push(child?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        Ok(Output::for_both(names.join("\n")))
    })
}
