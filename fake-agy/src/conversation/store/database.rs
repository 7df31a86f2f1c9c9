//! Opens one of agy's SQLite files, quickly and safely beside other processes.
//!
//! A new file is a copy of an empty one that is built into the program. That is faster than running its `CREATE`
//! statements, and no reader ever meets a file without its tables.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

/// Writers hold a database for well under a millisecond, but hundreds of them may queue on a loaded machine.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// A reader that takes longer has probably left a cursor open.
const READER_TIMEOUT: Duration = Duration::from_secs(2);

/// What `conversation.sql` makes.
pub const EMPTY_CONVERSATION: &[u8] = include_bytes!("conversation.db");
/// What `summaries.sql` makes.
pub const EMPTY_SUMMARIES: &[u8] = include_bytes!("summaries.db");

#[derive(Debug)]
pub struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    /// Opens the file at `path`, which starts as `empty` if it is not there.
    pub fn open(path: PathBuf, empty: &[u8]) -> io::Result<Self> {
        if !path.exists() {
            create(&path, empty).map_err(|error| failure(&path, error))?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&path, flags)
            .map_err(|error| sqlite_failure(&path, error))?;
        let database = Self { connection, path };
        database.run(configure)?;
        Ok(database)
    }

    /// Runs `work`, and names the file in its error.
    pub fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        work(&self.connection).map_err(|error| sqlite_failure(&self.path, error))
    }

    /// Runs `work` in a transaction, of which a reader or a later run finds all or nothing.
    pub fn write(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> io::Result<()> {
        self.run(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            work(&transaction)?;
            transaction.commit()
        })
    }

    /// As [`write`](Self::write), for a file with a rollback journal, whose commit waits for its readers. If one of
    /// them does not finish, nothing is written.
    pub fn write_unless_read(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> io::Result<()> {
        self.run(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            work(&transaction)?;
            connection.busy_timeout(READER_TIMEOUT)?;
            let committed = transaction.commit();
            connection.busy_timeout(BUSY_TIMEOUT)?;
            match committed {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Ok(()),
                other => other,
            }
        })
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> io::Error {
        failure(&self.path, cause)
    }
}

fn configure(connection: &Connection) -> rusqlite::Result<()> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A commit still outlives a kill. Only a power cut loses it, and one sync takes longer than a turn.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    // Otherwise each statement that may have to be undone sets 64 KB aside.
    connection.execute_batch("PRAGMA temp_store = MEMORY")
}

fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    match draft.persist_noclobber(path) {
        // Another process was first, and may have written to its file already.
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(failed) => Err(failed.error),
        Ok(_) => Ok(()),
    }
}

/// SQLite does not say why it cannot open a file, but the system's last error does.
fn sqlite_failure(path: &Path, error: rusqlite::Error) -> io::Error {
    if error.sqlite_error_code() == Some(ErrorCode::CannotOpen) {
        failure(path, io::Error::last_os_error())
    } else {
        failure(path, error)
    }
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot use {}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn statements(connection: &Connection) -> rusqlite::Result<String> {
        let query = "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_master";
        connection.query_row(query, [], |row| row.get(0))
    }

    #[rstest]
    #[case(EMPTY_CONVERSATION, include_str!("conversation.sql"))]
    #[case(EMPTY_SUMMARIES, include_str!("summaries.sql"))]
    fn an_empty_file_is_what_its_statements_make(#[case] empty: &[u8], #[case] script: &str) {
        let made = Connection::open_in_memory().unwrap();
        made.execute_batch(script).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let copied = Database::open(folder.path().join("a.db"), empty).unwrap();
        assert_eq!(copied.run(statements).unwrap(), statements(&made).unwrap());
    }
}
