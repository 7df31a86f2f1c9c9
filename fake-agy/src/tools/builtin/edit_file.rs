//! `edit_file`, earlier `replace_file_content`: replaces a piece of text in a file.

use std::io;

use agy_common::files::write_atomically;

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{access, read, unfit};
use crate::tools::signature::FieldType::{Array, Boolean, Integer, Object, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "TargetFile"];

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "replace_file_content",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("TargetFile", Text).shown(),
                required("TargetContent", Text),
                required("ReplacementContent", Text),
                required("StartLine", Integer),
                required("EndLine", Integer),
                required("AllowMultiple", Boolean),
                required("Instruction", Text),
                required("Description", Text),
                optional("TargetLintErrorIds", Array),
            ],
        },
        Signature {
            name: "edit_file",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Path", Text).shown(),
                required("Target", Text),
                required("Replacement", Text),
                optional("ArtifactMetadata", Object),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name,
    permission: |call| Some(Request::write_file(&call.path(PATH))),
    run,
};

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::BashAndEditNames) {
        "Edit"
    } else {
        "ReplaceFileContent"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = call.path(PATH);
    let target = call.text(&["Target", "TargetContent"]);
    let replacement = call.text(&["Replacement", "ReplacementContent"]);
    access(call, &path, || {
        let text = String::from_utf8(read(&path)?).map_err(io::Error::other)?;
        let occurrences = text.matches(target).count();
        if occurrences == 0 {
            return Err(unfit(&path, "the target text was not found"));
        }
        if occurrences > 1 && !call.is_set("AllowMultiple") {
            return Err(unfit(&path, "the target text occurs more than once"));
        }
        write_atomically(&path, text.replace(target, replacement).as_bytes())?;
        Ok(Output::for_model_only("Edited file."))
    })
}
