//! Testing programs that call agy, with the fake in its place.
//!
//! [`exec`] runs someone's own tests, and [`audit`] tests their wrapper for them. Both take a throw-away shim and HOME
//! from a `ShimPool` for each run. [`user_shim`] writes a shim that stays, for the `shim` command and the pytest and
//! Node helpers.

pub mod audit;
mod environment;
pub mod exec;
mod install_path;
mod login_shell;
mod outputs;
mod repeated_stdin;
mod shim_pool;
mod toolchains;
pub mod user_shim;

pub use environment::{JOURNAL_VARIABLE, RELEASE_VARIABLE};
pub use outputs::{check_journal, check_outputs, files_of_command};
