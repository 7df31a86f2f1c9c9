//! One JSON file of the user's, with the quirks of its bytes that a release may or may not accept.

use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

const SIZE_LIMIT: u64 = 4 << 20;
pub const BOM: char = '\u{feff}';

#[derive(Debug, Clone)]
pub struct Document {
    /// The file or the flag, as a report names it.
    pub origin: String,
    pub content: Value,
    pub has_bom: bool,
    /// It has comments or trailing commas.
    pub is_loose: bool,
}

impl Document {
    pub fn parse(origin: String, text: &str) -> Result<Self> {
        let content = serde_json::from_str(text.trim_start_matches(BOM))
            .with_context(|| format!("{origin} is not valid JSON, so agy cannot use it either"))?;
        Ok(Self {
            origin,
            content,
            has_bom: text.starts_with(BOM),
            is_loose: false,
        })
    }

    /// The content, with the same quirks.
    pub fn text(&self) -> String {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        let comment = if self.is_loose { "// A comment\n" } else { "" };
        format!("{bom}{comment}{}", self.content)
    }
}

/// The text of a file, with its byte order mark. A missing or blank file has none.
pub fn read(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else {
        return Ok(None);
    };
    let Ok(text) = String::from_utf8(bytes) else {
        bail!(
            "{} is not UTF-8, so agy cannot use it either; save it as UTF-8 (PowerShell's > writes UTF-16)",
            path.display()
        );
    };
    let is_blank = text.trim_start_matches(BOM).trim().is_empty();
    Ok((!is_blank).then_some(text))
}

pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let file = match fs_err::File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        opened => opened?,
    };
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= SIZE_LIMIT,
        "{} is over the limit of {} MiB",
        path.display(),
        SIZE_LIMIT >> 20
    );
    Ok(Some(bytes))
}

/// A value of the same type that tells nothing.
pub fn emptied(value: &Value) -> Value {
    match value {
        Value::Null | Value::Bool(_) => value.clone(),
        Value::Number(_) => 0.into(),
        Value::String(_) => "".into(),
        Value::Array(_) => Value::Array(Vec::new()),
        Value::Object(_) => Value::Object(Default::default()),
    }
}
