//! Print mode: `agy -p`, and `--input-format stream-json`.
//!
//! [`run`] makes agy's checks at start-up and opens a session, which gives each prompt to an agent.
//! The printer writes the steps as events, and a turn's report says how the release ends it.

mod events;
mod front;
mod input;
mod opening;
mod printer;
mod prompt;
mod report;
mod session;
mod slash;
mod startup;
mod stream;

pub use printer::Printer;
pub use slash::command_result;
pub use startup::run;
