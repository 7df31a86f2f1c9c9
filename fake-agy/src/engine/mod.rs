//! The engine: agents that ask a model, run its tool calls and record the steps. It never prints.
//!
//! A front makes an [`Agent`] for each conversation, and calls [`Agent::run_turn`] for each prompt,
//! with itself as the [`Front`] and with the [`Services`] that all its agents share. A turn goes
//! round these until the model is done:
//!
//! | File | Does |
//! |---|---|
//! | `execution.rs` | Calls the model and runs its tools until it stops, between the hooks of those events |
//! | `generate.rs` | Gets one reply of the model, with its retries |
//! | `pipeline.rs` | Takes each call of that reply: validate, decide, ask the front, run |
//! | `tool_hooks.rs` | Runs the hooks before and after such a call |
//! | `calls.rs` | Begins and ends the step of each call, and answers the model |
//! | `tasks.rs` | Waits for the commands that went on in the background |
//! | `delegation.rs` | Starts, reaches and kills subagents (`subagent.rs`) |
//! | `reports.rs` | Waits for their messages (`inbox.rs`) |
//! | `instructions.rs` | Gives the model its system text, and expands the prompt's commands |
//! | `steering.rs` | Takes what the caller adds during the turn |
//! | `steps.rs` | Numbers, times, records and shows the steps of all these |

mod agent;
mod calls;
mod delegation;
mod execution;
mod front;
mod generate;
mod inbox;
mod instructions;
mod outcome;
mod pipeline;
mod reports;
mod steering;
mod steps;
mod subagent;
mod tasks;
#[cfg(test)]
mod tests;
mod tool_hooks;
mod turn;

pub use agent::{Agent, Services};
pub use front::Front;
pub use outcome::{DeniedAction, Stop, TurnOutcome};
pub use tasks::KilledTask;
