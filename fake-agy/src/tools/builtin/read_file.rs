//! `read_file`, earlier `view_file`: gives the model lines of a file.

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::Behaviour;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{access, read};
use crate::tools::signature::FieldType::{Integer, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "AbsolutePath"];

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "view_file",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("AbsolutePath", Text).shown(),
                optional("StartLine", Integer),
                optional("EndLine", Integer),
                optional("ContentOffset", Integer),
            ],
        },
        Signature {
            name: "read_file",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Path", Text).shown(),
                optional("StartLine", Integer),
                optional("EndLine", Integer),
                optional("ByteOffset", Integer),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name: |_| "ViewFile",
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
};

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = call.path(PATH);
    let skipped = call.count("StartLine").unwrap_or(0).saturating_sub(1);
    let last = call.count("EndLine").unwrap_or(usize::MAX);
    access(call, &path, || {
        let bytes = read(&path)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(Output {
            for_front: format!("{} lines, {} bytes", text.split('\n').count(), bytes.len()),
            for_model: text
                .split_inclusive('\n')
                .take(last)
                .skip(skipped)
                .collect(),
        })
    })
}
