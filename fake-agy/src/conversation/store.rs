//! The log on disk, in a file of the fake's own, from which a later process resumes.
//!
//! Each line is one save. Lines are only ever added, so parallel runs cannot damage the file.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::usage::Usage;
use crate::home::{self, Home};

/// What accumulates over a conversation, across processes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub steps: usize,
    pub turns: usize,
    pub usage: Usage,
    /// When the first prompt came, in seconds since 1970.
    pub started: f64,
    /// From then to the latest step that took time, in seconds.
    pub duration: f64,
    /// The latest error of the model that ended a turn.
    pub last_error: String,
}

/// One save, or all of them together.
#[derive(Default, Deserialize)]
pub(super) struct Stored {
    pub steps: Vec<Step>,
    pub totals: Totals,
}

#[derive(Debug)]
pub(super) struct Store(File);

impl Store {
    pub fn open(home: &Home, id: &str) -> io::Result<Self> {
        home::append_to(&path(home, id)).map(Self)
    }

    pub fn read(&self) -> io::Result<Stored> {
        let mut whole = Stored::default();
        for line in io::read_to_string(&self.0)?.lines() {
            // Another process may be half-way through the last line.
            let Ok(save) = serde_json::from_str::<Stored>(line) else {
                continue;
            };
            whole.steps.extend(save.steps);
            whole.totals = save.totals;
        }
        Ok(whole)
    }

    pub fn append(&mut self, steps: &[Step], totals: &Totals) -> io::Result<()> {
        #[derive(Serialize)]
        struct Save<'a> {
            steps: &'a [Step],
            totals: &'a Totals,
        }
        let mut line = serde_json::to_vec(&Save { steps, totals })?;
        line.push(b'\n');
        self.0.write_all(&line)
    }
}

pub fn exists(home: &Home, id: &str) -> bool {
    uuid::Uuid::try_parse(id).is_ok() && path(home, id).is_file()
}

pub(super) fn path(home: &Home, id: &str) -> PathBuf {
    home.app_data
        .join("conversations")
        .join(format!("{id}.jsonl"))
}
