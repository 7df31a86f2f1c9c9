//! Whether a `run` has checked enough to end with 0 or 1.
//!
//! Each subject's result goes into [`Shortfalls`]. A subject that the user named must be checked. One
//! that a range swept in, as `fake@all` does the oldest releases, only gets a note if others were.

use super::SubjectResult;
use crate::records::record::Grade;
use crate::support::text::{counted, some_of};

#[derive(Default)]
pub struct Shortfalls {
    /// Scenarios that could not run.
    errors: usize,
    has_checked_a_subject: bool,
    subjects: Vec<Shortfall>,
}

struct Shortfall {
    label: String,
    why: String,
    is_named: bool,
}

impl Shortfalls {
    pub fn add(&mut self, result: &SubjectResult) {
        self.errors += result.record.count(Grade::Error);
        match result.record.shortfall() {
            Some(why) => self.subjects.push(Shortfall {
                label: result.label.clone(),
                why,
                is_named: result.is_named,
            }),
            None => self.has_checked_a_subject = true,
        }
    }

    /// Why the run gives no verdict, if it does not.
    pub fn error(&self) -> Option<String> {
        if self.errors > 0 {
            return Some(format!(
                "{} could not run",
                counted(self.errors, "scenario")
            ));
        }
        let subject = self
            .subjects
            .iter()
            .find(|subject| subject.is_named || !self.has_checked_a_subject)?;
        Some(format!("on {}, {}", subject.label, subject.why))
    }

    /// What to say of the subjects of a range that were hardly checked.
    pub fn notes(&self) -> Vec<String> {
        let Some(first) = self.subjects.first().filter(|_| self.error().is_none()) else {
            return Vec::new();
        };
        let labels = Vec::from_iter(self.subjects.iter().map(|subject| subject.label.as_str()));
        vec![format!(
            "This run says little about {}: on the first, {}",
            some_of(&labels),
            first.why
        )]
    }
}
