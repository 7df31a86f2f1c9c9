//! The folder where agy describes the tools of each server that connected. Nothing ever cleans it.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Client;
use crate::files::write_atomically;

pub fn cache_root(app_data: &Path) -> PathBuf {
    app_data.join("mcp")
}

pub fn cache_folder(app_data: &Path, server: &str) -> PathBuf {
    cache_root(app_data).join(file_name(server))
}

pub fn write(folder: &Path, client: &Client) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    for tool in &client.tools {
        let description = tool.description.as_deref().unwrap_or_default();
        let text =
            json!({ "name": tool.name, "description": description, "parameters": tool.schema })
                .to_string();
        write_atomically(
            &folder.join(format!("{}.json", file_name(&tool.name))),
            text.as_bytes(),
        )?;
    }
    client
        .instructions
        .iter()
        .try_for_each(|text| write_atomically(&folder.join("instructions.md"), text.as_bytes()))
}

/// Names come from servers and from shared files, so none may lead out of the folder.
fn file_name(name: &str) -> String {
    if name.chars().all(|character| character == '.') {
        format!("_{name}")
    } else {
        name.replace(['/', '\\', ':'], "_")
    }
}
