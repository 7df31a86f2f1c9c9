//! Records and drift, for people and for other programs.

pub mod collection;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod site;
pub mod summary;
pub mod terminal;
