//! Testing programs that call agy, with a shim in its place.
//!
//! [`exec`] runs someone's own tests, and [`audit`] tests their wrapper for them. Both take a throw-away shim and HOME
//! from a `ShimPool` for each run. [`user_shim`] writes a shim that stays, for the `shim` command and the pytest and
//! Node helpers. A shim is the fake, or a [`front`] for one of the other [`subjects`]. [`record`] makes scripts of real runs.

pub mod audit;
mod environment;
pub mod exec;
mod flags;
pub mod front;
mod install_path;
mod login_shell;
mod outputs;
pub mod record;
mod repeated_stdin;
mod shim_pool;
pub mod subjects;
mod toolchains;
pub mod user_shim;

pub use environment::{JOURNAL_VARIABLE, RELEASE_VARIABLE};
pub use outputs::{check_journal, check_outputs, check_writable, files_of_command};
