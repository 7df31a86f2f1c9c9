//! agy's `conversation_summaries.db`: one row for each conversation, from which readers list them.
//!
//! Its journal mode in agy is not known. A rollback journal that stays in place costs half of what a write-ahead log
//! does, which takes two new files at every start.

use std::io;

use jiff::Timestamp;
use rusqlite::named_params;

use super::PROJECT_ID;
use super::database::{Database, EMPTY_SUMMARIES};
use crate::home::Home;

/// agy asks a model for a title. The fake takes this many characters of the first prompt's first line.
const TITLE_LENGTH: usize = 60;

const UPSERT: &str = "\
    INSERT INTO conversation_summaries (conversation_id, preview, step_count, last_modified_time, workspace_uris, \
        project_id, last_user_input_time, last_user_input_step_index, app_data_dir) \
    VALUES (:id, :title, :steps, :now, :workspaces, :project, :prompt_time, :prompt_index, :app_data) \
    ON CONFLICT DO UPDATE SET step_count = :steps, last_modified_time = :now, \
        last_user_input_time = :prompt_time, last_user_input_step_index = :prompt_index";

/// What a summary says of the latest prompt.
#[derive(Debug)]
pub struct LatestPrompt {
    index: usize,
    time: Timestamp,
    /// Stored only with a conversation's first row.
    title: String,
}

impl LatestPrompt {
    pub fn new(index: usize, text: &str) -> Self {
        Self {
            index,
            time: Timestamp::now(),
            title: title_of(text),
        }
    }
}

pub fn title_of(text: &str) -> String {
    let first_line = text.trim().lines().next().unwrap_or_default();
    first_line.chars().take(TITLE_LENGTH).collect()
}

#[derive(Debug)]
pub struct Summaries {
    pub(super) database: Database,
    /// The last part of the folder's path.
    app_data_name: String,
}

impl Summaries {
    pub fn open(home: &Home) -> io::Result<Self> {
        let path = home.app_data.join("conversation_summaries.db");
        let app_data_name = home.app_data.file_name().unwrap_or_default();
        let database = Database::open(path, EMPTY_SUMMARIES)?;
        database.run(|connection| connection.execute_batch("PRAGMA journal_mode = PERSIST"))?;
        Ok(Self {
            database,
            app_data_name: app_data_name.to_string_lossy().into(),
        })
    }

    /// The table is a cache, so a reader that never lets go costs this update, and not the turn.
    pub fn update(
        &self,
        id: &str,
        workspace_uris: &[String],
        step_count: usize,
        prompt: &LatestPrompt,
    ) -> io::Result<()> {
        let values = named_params! {
            ":id": id,
            ":title": prompt.title,
            ":steps": step_count as i64,
            ":now": time_text(Timestamp::now()),
            ":workspaces": serde_json::to_string(workspace_uris)?,
            ":project": PROJECT_ID,
            ":prompt_time": time_text(prompt.time),
            ":prompt_index": prompt.index as i64,
            ":app_data": self.app_data_name,
        };
        self.database.write_unless_read(|connection| {
            connection.prepare_cached(UPSERT)?.execute(values)?;
            Ok(())
        })
    }
}

fn time_text(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S%.f+00:00").to_string()
}
