//! Writes this call's line of the [journal](agy_common::journal), and keeps it up to date.
//!
//! The rest of the fake tells a [`Recorder`] what happens, and `line` rewrites the file in place.

mod line;
mod recorder;

pub(crate) use recorder::Recorder;
