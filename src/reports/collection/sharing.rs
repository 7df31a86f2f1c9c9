//! Keeps one copy of each entry that several records have.
//!
//! Most scenarios behave alike in most releases, so hundreds of records take little more memory than a few.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::records::record::{Record, ScenarioEntry};

pub type SharedRecord = Record<Arc<ScenarioEntry>>;

/// The different entries seen so far, by scenario id.
#[derive(Default)]
pub(super) struct EntryPool(Mutex<HashMap<String, Vec<Arc<ScenarioEntry>>>>);

impl EntryPool {
    pub fn share(&self, record: Record) -> SharedRecord {
        let mut pool = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scenarios = Vec::new();
        for (id, entry) in record.scenarios {
            let known = pool.entry(id.clone()).or_default();
            let position = known.iter().rposition(|other| **other == entry);
            let position = position.unwrap_or_else(|| {
                known.push(Arc::new(entry));
                known.len() - 1
            });
            scenarios.push((id, Arc::clone(&known[position])));
        }
        Record {
            format: record.format,
            subject: record.subject,
            suite: record.suite,
            measurements: record.measurements,
            sources: record.sources,
            scenarios: scenarios.into_iter().collect(),
        }
    }
}
