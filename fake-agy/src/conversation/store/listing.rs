//! Reads `conversation_summaries.db`, from which ACP lists its sessions.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Row;

use super::summaries::Summaries;

const COLUMNS: &str = "SELECT conversation_id, preview, workspace_uris, last_modified_time FROM conversation_summaries";

/// A conversation that has had a prompt.
#[derive(Debug)]
pub struct Summary {
    pub id: String,
    pub title: String,
    /// The first of its workspace.
    pub folder: Option<PathBuf>,
    /// In RFC 3339.
    pub modified: String,
}

impl Summary {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let uris: Vec<String> = serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default();
        let modified: Timestamp = row.get::<_, String>(3)?.parse().unwrap_or_default();
        Ok(Self {
            id: row.get(0)?,
            title: row.get(1)?,
            folder: uris
                .first()
                .and_then(|uri| url::Url::parse(uri).ok()?.to_file_path().ok()),
            modified: format!("{modified:.0}"),
        })
    }
}

impl Summaries {
    /// The latest first.
    pub fn all(&self) -> io::Result<Vec<Summary>> {
        self.select(&format!("{COLUMNS} ORDER BY last_modified_time DESC"), [])
    }

    pub fn find(&self, id: &str) -> io::Result<Option<Summary>> {
        Ok(self
            .select(&format!("{COLUMNS} WHERE conversation_id = ?"), [id])?
            .pop())
    }

    fn select(&self, query: &str, values: impl rusqlite::Params) -> io::Result<Vec<Summary>> {
        self.database.run(|connection| {
            connection
                .prepare(query)?
                .query_map(values, Summary::read)?
                .collect()
        })
    }
}
