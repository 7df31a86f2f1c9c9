//! `write_file`, earlier `write_to_file`: makes a file, replaces it or adds to it.

use std::io::Write;

use agy_common::files::write_atomically;

use crate::conversation::{CallKind, Output};
use crate::home::append_to;
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{access, unfit};
use crate::tools::signature::FieldType::{Boolean, Object, Text};
use crate::tools::signature::{Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "TargetFile"];

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "write_to_file",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("TargetFile", Text).shown(),
                required("CodeContent", Text),
                required("Overwrite", Boolean),
                required("Description", Text),
                optional("Append", Boolean),
                optional("ArtifactMetadata", Object),
            ],
        },
        Signature {
            name: "write_file",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Path", Text).shown(),
                required("Content", Text),
                optional("Overwrite", Boolean),
                optional("Append", Boolean),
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
        "WriteToFile"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = call.path(PATH);
    let content = call.text(&["Content", "CodeContent"]).as_bytes();
    access(call, &path, || {
        if call.is_set("Append") {
            append_to(&path)?.write_all(content)?;
            return Ok(Output::for_model_only("Appended to file."));
        }
        if path.exists() && !call.is_set("Overwrite") {
            return Err(unfit(&path, "the file exists, and Overwrite is not set"));
        }
        write_atomically(&path, content)?;
        Ok(Output::for_model_only("Created file."))
    })
}
