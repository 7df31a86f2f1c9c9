//! Running scenarios against a real agy or the fake.
//!
//! The [`runner`] puts a [`subject`] into a [`sandbox`], where it talks to the [`lab`]. A subject may
//! come from a [`download`], or be this very program as a [`shim`].

pub mod download;
pub mod lab;
pub mod runner;
pub mod sandbox;
#[cfg(target_os = "linux")]
mod shared_copy;
pub mod shim;
pub mod subject;
