//! agy's `conversations/ID.db`: the log in SQLite, for agy's readers and for a later process.
//!
//! | Table | Holds |
//! |---|---|
//! | `steps`, `gen_metadata`, `trajectory_meta`, `trajectory_metadata_blob` | What agy has there. The fake only writes them |
//! | `executor_metadata` | The typed log, as [`LogEntry`] rows, from which the fake resumes. No known reader opens it |
//!
//! A step goes into all of its tables in one transaction. Only the process whose turn it is writes.

mod database;
mod listing;
mod payload;
mod proto;
mod summaries;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use prost::Message;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

pub use listing::Summary;
pub use summaries::title_of;
pub(super) use summaries::{LatestPrompt, Summaries};

use super::step::{Content, FunctionCall, Step};
use super::totals::Totals;
use crate::home::Home;
use crate::stamp;
use database::{Database, EMPTY_CONVERSATION};

const PROJECT_ID: &str = "default-cli-project";

/// What the store says about the process that writes to it.
#[derive(Debug, Default, Clone)]
pub(super) struct Labels {
    pub workspace_uris: Vec<String>,
    /// Without its level.
    pub model: String,
    pub model_label: String,
}

/// One change of a conversation. Each has the totals, so that the latest is enough to go on from.
#[derive(Serialize, Deserialize)]
struct LogEntry<'a> {
    step: Option<Cow<'a, Step>>,
    totals: Cow<'a, Totals>,
}

#[derive(Debug)]
pub(super) struct Store {
    pub labels: Labels,
    database: Database,
    conversation_id: String,
    /// How many entries of the log this process knows of.
    entry_count: i64,
    /// The totals in the latest of them.
    saved_totals: Totals,
    /// The model's calls whose steps have not ended, by id.
    open_calls: HashMap<String, FunctionCall>,
    /// The steps that are in `steps` but not yet in the log, by index.
    started: BTreeMap<usize, proto::Step>,
}

impl Store {
    pub fn open(home: &Home, id: &str) -> io::Result<Self> {
        Ok(Self {
            labels: Labels::default(),
            database: Database::open(path(home, id), EMPTY_CONVERSATION)?,
            conversation_id: id.into(),
            entry_count: 0,
            saved_totals: Totals::default(),
            open_calls: HashMap::new(),
            started: BTreeMap::new(),
        })
    }

    /// Leaves the latest steps in `ID.db-wal` at exit, so that a copy of `ID.db` alone lacks them.
    pub fn skip_checkpoint_at_exit(&self) -> io::Result<()> {
        self.database.run(|connection| {
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            Ok(())
        })
    }

    /// The totals, if another process has added to the log since this one last did.
    pub fn newer_totals(&mut self) -> io::Result<Option<Totals>> {
        let query =
            "SELECT idx, data FROM executor_metadata WHERE idx >= ? ORDER BY idx DESC LIMIT 1";
        let latest: Option<(i64, Vec<u8>)> = self.database.run(|connection| {
            let mut statement = connection.prepare_cached(query)?;
            statement
                .query_row([self.entry_count], |row| row.try_into())
                .optional()
        })?;
        let Some((index, data)) = latest else {
            return Ok(None);
        };
        self.saved_totals = self.decode(&data)?.totals.into_owned();
        self.entry_count = index + 1;
        Ok(Some(self.saved_totals.clone()))
    }

    /// Fails for a database that has steps but no log, as a real agy's does.
    pub fn check_resumable(&self) -> io::Result<()> {
        if self.entry_count > 0 {
            return Ok(());
        }
        let query =
            "SELECT EXISTS (SELECT 1 FROM steps) AND NOT EXISTS (SELECT 1 FROM executor_metadata)";
        let is_foreign = self
            .database
            .run(|connection| connection.query_row(query, [], |row| row.get(0)))?;
        if is_foreign {
            return Err(self.foreign_error());
        }
        Ok(())
    }

    /// The whole log, oldest first.
    pub fn steps(&self) -> io::Result<Vec<Step>> {
        let query = "SELECT data FROM executor_metadata ORDER BY idx";
        let rows: Vec<Vec<u8>> = self.database.run(|connection| {
            let mut statement = connection.prepare(query)?;
            statement.query_map([], |row| row.get(0))?.collect()
        })?;
        let mut steps = Vec::new();
        for data in rows {
            steps.extend(self.decode(&data)?.step.map(Cow::into_owned));
        }
        Ok(steps)
    }

    /// Shows readers a step that is under way. It is no part of the log until it is [added](Self::add).
    pub fn start(&mut self, step: &Step, totals: &Totals) -> io::Result<()> {
        let payload = self.payload(step);
        self.commit(None, totals, |connection| {
            put_step(connection, step.index, &payload)
        })?;
        self.started.insert(step.index, payload);
        Ok(())
    }

    pub fn add(&mut self, step: &Step, totals: &Totals) -> io::Result<()> {
        let payload = self.payload(step);
        let generation = self.generation(step.index, &payload);
        self.commit(Some(step), totals, |connection| {
            if let Some(generation) = &generation {
                add_generation(connection, generation)?;
            }
            put_step(connection, step.index, &payload)
        })?;
        self.started.remove(&step.index);
        match &step.content {
            Content::Reply(reply) => {
                for call in &reply.calls {
                    self.open_calls.insert(call.id.clone(), call.clone());
                }
            }
            Content::Call(call) if !step.is_active => {
                self.open_calls.remove(&call.id);
            }
            _ => {}
        }
        Ok(())
    }

    /// Stores the totals, and marks the steps that the turn's end has cut short.
    pub fn end_turn(&mut self, totals: &Totals) -> io::Result<()> {
        if self.started.is_empty() && *totals == self.saved_totals {
            return Ok(());
        }
        let cut_short = std::mem::take(&mut self.started);
        self.commit(None, totals, |connection| {
            for (index, mut payload) in cut_short {
                payload.status = proto::Status::Cancelled as i32;
                put_step(connection, index, &payload)?;
            }
            Ok(())
        })
    }

    /// Adds an entry to the log, together with what `write_views` makes of it.
    fn commit(
        &mut self,
        step: Option<&Step>,
        totals: &Totals,
        write_views: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> io::Result<()> {
        let entry = LogEntry {
            step: step.map(Cow::Borrowed),
            totals: Cow::Borrowed(totals),
        };
        let log_entry_json = serde_json::to_vec(&entry)?;
        let data = proto::Executor { log_entry_json }.encode_to_vec();
        self.database.write(|connection| {
            if self.entry_count == 0 {
                self.add_trajectory(connection)?;
            }
            connection
                .prepare_cached("INSERT INTO executor_metadata VALUES (?, ?)")?
                .execute(params![self.entry_count, data])?;
            write_views(connection)
        })?;
        self.entry_count += 1;
        self.saved_totals.clone_from(totals);
        Ok(())
    }

    fn add_trajectory(&self, connection: &Connection) -> rusqlite::Result<()> {
        // 17 says that the CLI made it, and not the IDE.
        connection.execute(
            "INSERT INTO trajectory_meta VALUES (?, ?, 4, 17)",
            params![stamp::uuid(), self.conversation_id],
        )?;
        let uris = &self.labels.workspace_uris;
        let trajectory = proto::Trajectory {
            workspaces: uris.iter().map(|uri| payload::text(uri)).collect(),
            created: Some(Timestamp::now().into()),
            root_id: self.conversation_id.clone(),
            workspace_uris: uris.clone(),
            project_id: PROJECT_ID.into(),
        };
        connection.execute(
            "INSERT INTO trajectory_metadata_blob VALUES ('main', ?)",
            [trajectory.encode_to_vec()],
        )?;
        Ok(())
    }

    fn payload(&self, step: &Step) -> proto::Step {
        match &step.content {
            Content::Call(call) => payload::of(step, self.open_calls.get(&call.id)),
            _ => payload::of(step, None),
        }
    }

    /// `None` for a step that no model made.
    fn generation(&self, index: usize, payload: &proto::Step) -> Option<proto::Generation> {
        let usage = payload.metadata.as_ref()?.usage.clone()?;
        Some(proto::Generation {
            model_call: Some(proto::ModelCall {
                usage: Some(usage),
                model: self.labels.model.clone(),
                model_label: self.labels.model_label.clone(),
            }),
            step_indexes: vec![index as u64],
        })
    }

    fn decode(&self, data: &[u8]) -> io::Result<LogEntry<'static>> {
        let json = proto::Executor::decode(data)
            .unwrap_or_default()
            .log_entry_json;
        if json.is_empty() {
            return Err(self.foreign_error());
        }
        serde_json::from_slice(&json).map_err(|error| self.database.error(error))
    }

    fn foreign_error(&self) -> io::Error {
        self.database
            .error("resuming a conversation that the fake did not write is not emulated")
    }
}

/// A step that has ended replaces its row from when it was under way.
fn put_step(connection: &Connection, index: usize, step: &proto::Step) -> rusqlite::Result<()> {
    let statement = "REPLACE INTO steps (idx, step_type, status, metadata, error_details, step_payload) \
        VALUES (?, ?, ?, ?, ?, ?)";
    connection.prepare_cached(statement)?.execute(params![
        index as i64,
        step.step_type,
        step.status,
        step.metadata.as_ref().map(Message::encode_to_vec),
        step.error.as_ref().map(Message::encode_to_vec),
        step.encode_to_vec(),
    ])?;
    Ok(())
}

fn add_generation(connection: &Connection, generation: &proto::Generation) -> rusqlite::Result<()> {
    let statement = "INSERT INTO gen_metadata \
        VALUES (coalesce((SELECT max(idx) + 1 FROM gen_metadata), 0), ?1, length(?1))";
    connection
        .prepare_cached(statement)?
        .execute([generation.encode_to_vec()])?;
    Ok(())
}

pub fn exists(home: &Home, id: &str) -> bool {
    is_id(id) && path(home, id).is_file()
}

/// Whether a caller's text has the form of a conversation's id, and so can be part of a file's name.
pub fn is_id(text: &str) -> bool {
    text.parse::<uuid::fmt::Hyphenated>().is_ok()
}

pub(super) fn path(home: &Home, id: &str) -> PathBuf {
    home.app_data.join("conversations").join(format!("{id}.db"))
}
