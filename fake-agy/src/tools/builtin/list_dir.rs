//! `list_dir`: gives the names in a folder.

use std::io;
use std::path::Path;

use serde_json::json;

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{checked_path, failure};
use crate::tools::signature::FieldType::Text;
use crate::tools::signature::{Offered, Signature, required};

const PATH: &[&str] = &["DirectoryPath"];

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "list_dir",
        offered: Offered::ByDefaultWith(Behaviour::SearchTools),
        fields: &[required("DirectoryPath", Text).shown()],
    }],
    kind: CallKind::Tool,
    display_name: |_| "ListDir",
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
    canned: canned::shown,
};

struct Child {
    name: String,
    is_folder: bool,
    size: u64,
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    if call.text(PATH).is_empty() {
        return Err(ToolError::in_step(
            "LIST_DIRECTORY",
            r#"uri: "": unknown uri scheme"#,
        ));
    }
    let path = checked_path(call, PATH)?;
    if !path.exists() {
        return Err(ToolError::Failed(format!(
            "directory {} does not exist",
            path.display()
        )));
    }
    if !path.is_dir() {
        return Err(ToolError::in_step(
            "LIST_DIRECTORY",
            format!("{} is not a directory", path.display()),
        ));
    }
    let children = children(&path).map_err(|error| failure(&path, error))?;
    Ok(Effect::Done(Output {
        for_front: names(&children),
        for_model: listing(&children),
    }))
}

fn children(folder: &Path) -> io::Result<Vec<Child>> {
    let mut children = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        children.push(Child {
            name: entry.file_name().to_string_lossy().into_owned(),
            is_folder: metadata.is_dir(),
            size: metadata.len(),
        });
    }
    children.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(children)
}

fn names(children: &[Child]) -> String {
    let mut lines = Vec::new();
    for child in children {
        let ending = if child.is_folder { "/" } else { "" };
        lines.push(format!("{}{ending}", child.name));
    }
    lines.join("\n")
}

fn listing(children: &[Child]) -> String {
    if children.is_empty() {
        return "Empty directory".into();
    }
    let mut text = String::new();
    for child in children {
        let name = json!(child.name);
        text += &if child.is_folder {
            format!("{{\"name\":{name}, \"isDir\":true}}\n")
        } else if child.size == 0 {
            format!("{{\"name\":{name}}}\n")
        } else {
            format!("{{\"name\":{name}, \"sizeBytes\":\"{}\"}}\n", child.size)
        };
    }
    let folders = children.iter().filter(|child| child.is_folder).count();
    let files = children.len() - folders;
    format!("{text}\nSummary: This directory contains {folders} subdirectories and {files} files.")
}
