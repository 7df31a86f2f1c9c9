//! Tells a machine that has run out of something from a subject that is broken.
//!
//! The runner passes each invocation's output to [`MachineFault::find`]. A scenario that met such a
//! fault is tried again alone, and is otherwise an error: never a failure, and never drift.

use crate::suite::scenario::Invocation;
use crate::support::folders::CACHE_VARIABLE;
use crate::support::process::Finished;

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum MachineFault {
    #[error("the disk of the sandboxes is full; make room, or name another in {CACHE_VARIABLE}")]
    Disk,
    #[error(
        "this machine would start no more threads or processes; raise its limit, or lower --jobs"
    )]
    Processes,
    #[error("this machine ran out of memory or of open files; raise its limit, or lower --jobs")]
    MemoryOrFiles,
}

/// How the systems, Go, Rust and the shells say it, in lower case.
const SIGNS: [(&str, MachineFault); 11] = [
    ("no space left on device", MachineFault::Disk),
    ("disk quota exceeded", MachineFault::Disk),
    ("not enough space on the disk", MachineFault::Disk),
    ("resource temporarily unavailable", MachineFault::Processes),
    ("failed to create new os thread", MachineFault::Processes),
    ("failed to spawn thread", MachineFault::Processes),
    ("cannot fork", MachineFault::Processes),
    ("cannot allocate memory", MachineFault::MemoryOrFiles),
    ("runtime: out of memory", MachineFault::MemoryOrFiles),
    ("memory allocation of", MachineFault::MemoryOrFiles),
    ("too many open files", MachineFault::MemoryOrFiles),
];

impl MachineFault {
    /// Stdout counts too, since a tool's failure shows there. Words that the scenario itself scripts do not.
    pub fn find(finished: &Finished, invocation: &Invocation) -> Option<Self> {
        let printed = format!("{}\n{}", finished.stdout, finished.stderr).to_ascii_lowercase();
        let is_scripted = |sign: &str| {
            serde_json::json!(invocation)
                .to_string()
                .to_ascii_lowercase()
                .contains(sign)
        };
        let found = SIGNS
            .iter()
            .find(|(sign, _)| printed.contains(sign) && !is_scripted(sign));
        found.map(|(_, fault)| *fault)
    }
}
