//! `write_file`, earlier `write_to_file`: makes a file, replaces it or adds to it.

use std::io::Write;
use std::path::Path;

use agy_common::files::write_atomically;

use crate::conversation::{CallKind, Output};
use crate::home::{append_to, file_uri};
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{RUN_IT, checked_path, failure};
use crate::tools::signature::FieldType::{Boolean, Object, Text};
use crate::tools::signature::{Missing, Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "TargetFile"];
const NO_CONTENT: &str =
    "CodeContent is a required parameter. Please follow the function call schema exactly.";

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "write_to_file",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("TargetFile", Text)
                    .shown()
                    .when_missing(Missing::NotFound),
                required("CodeContent", Text).when_missing(Missing::Worded(NO_CONTENT)),
                required("Overwrite", Boolean).when_missing(Missing::NotFound),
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
    canned: canned::hidden,
};

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::BashAndEditNames) {
        "Edit"
    } else if release.has(Behaviour::SecondToolGeneration) {
        "WriteFile"
    } else {
        "WriteToFile"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = checked_path(call, PATH)?;
    let content = call.text(&["Content", "CodeContent"]);
    let told = if call.is_first_generation() {
        write_to_file(call, &path, content)?
    } else {
        write_file(call, &path, content)?.into()
    };
    Ok(Effect::Done(Output::for_model_only(&told)))
}

/// No source shows the newer tool's texts, so these are ours.
fn write_file(call: &ToolRun, path: &Path, content: &str) -> Result<&'static str, ToolError> {
    if call.is_set("Append") {
        append(path, content)?;
        return Ok("Appended to file.");
    }
    if path.exists() && !call.is_set("Overwrite") {
        return Err(ToolError::Failed(format!(
            "{}: the file exists, and Overwrite is not set",
            path.display()
        )));
    }
    replace(path, content)?;
    Ok("Created file.")
}

/// The older tool ends what it writes with a newline.
fn write_to_file(call: &ToolRun, path: &Path, content: &str) -> Result<String, ToolError> {
    check_older_call(call, path, content)?;
    let ending = if content.ends_with('\n') { "" } else { "\n" };
    let content = format!("{content}{ending}");
    if call.is_set("Append") {
        append(path, &content)?;
    } else {
        replace(path, &content)?;
    }
    Ok(format!(
        "Created file {} with requested content.\n{RUN_IT}",
        file_uri(path)
    ))
}

fn check_older_call(call: &ToolRun, path: &Path, content: &str) -> Result<(), ToolError> {
    let appends = call.is_set("Append");
    let overwrites = call.is_set("Overwrite");
    if content.is_empty() {
        return Err(ToolError::MissingArgument(NO_CONTENT.into()));
    }
    if appends && overwrites {
        return Err(ToolError::InvalidArguments(
            "Overwrite and Append cannot both be true.".into(),
        ));
    }
    if path.exists() && !appends && !overwrites {
        return Err(ToolError::InvalidArguments(format!(
            "{} already exists and its contents were not overwritten with your code contents.  If you intend to \
             overwrite the file, make the same call with Overwrite set to true. If you want to edit this file, \
             please view its contents first then use a code edit tool. Otherwise, create a new file with a \
             different name.",
            path.display()
        )));
    }
    if path.is_dir() {
        return Err(ToolError::in_step(
            "CODE_ACTION",
            format!("read {}: is a directory", path.display()),
        ));
    }
    if let Some(file) = path.ancestors().skip(1).find(|above| above.is_file()) {
        return Err(ToolError::in_step(
            "CODE_ACTION",
            format!("mkdir {}: not a directory", file.display()),
        ));
    }
    Ok(())
}

fn append(path: &Path, content: &str) -> Result<(), ToolError> {
    let appended = append_to(path).and_then(|mut file| file.write_all(content.as_bytes()));
    appended.map_err(|error| failure(path, error))
}

fn replace(path: &Path, content: &str) -> Result<(), ToolError> {
    write_atomically(path, content.as_bytes()).map_err(|error| failure(path, error))
}
