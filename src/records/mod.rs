//! What was observed, kept and compared.
//!
//! A [`record`] is one subject's run of a suite. [`drift`] is what differs between two, and a
//! [`baseline`] is the findings that the user has accepted.

pub mod baseline;
pub mod drift;
pub mod record;
