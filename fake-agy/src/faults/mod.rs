//! Carries out what a script's step asks for besides its replies.
//!
//! Nothing here reaches into an agent. `model.rs` wraps the model that a turn borrows, `process.rs`
//! acts around the turn, and [`writer`] gives the front the function through which it prints.

mod model;
mod placeholders;
mod process;
mod writer;

pub use model::TurnModel;
pub use process::{
    after_last_result, crash, hold_pipe_if_asked, ignore_signals, print_lines, replace_process,
    write_files,
};
pub use writer::writer;
