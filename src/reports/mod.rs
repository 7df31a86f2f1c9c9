//! Records and drift, for people and for other programs. Reports only word and arrange: every grade
//! and verdict comes from `records`.
//!
//! | Format | Shows | For |
//! |---|---|---|
//! | [`terminal`] | Records, drift and scenarios | `run`, `diff`, `list`, `show` |
//! | [`markdown`] | A record, or drift | `run --out`, `diff --markdown` |
//! | [`json`] | Drift | `diff --json` |
//! | [`junit`] | Records | `--junit` |
//! | [`site`] | Many records, merged by [`collection`] | `report` |
//!
//! What several formats say alike is in [`summary`], `best_evidence` and `drift_sections`.

mod best_evidence;
pub mod collection;
mod drift_sections;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod site;
pub mod summary;
pub mod terminal;
