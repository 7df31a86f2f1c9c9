//! What the harness (`agy-conform`) and the emulator (`fake-agy`) both speak.
//!
//! Nothing here knows how a release of agy behaves, so the harness can take no expectation from it.
//!
//! | Module | Holds |
//! |---|---|
//! | [`script`] | Model replies and their player; wrapper authors' scripts and the ready-made situations |
//! | [`example`] | Values that fit a schema or a pattern |
//! | [`launch`], [`journal`] | What the fake is told to be, and what it writes down about each call |
//! | [`mcp`] | An MCP client that connects as agy does, and its configuration files |
//! | [`roots`] | The folders in which agy looks for customisations |
//! | [`files`], [`process`], [`machine`], [`loopback`], [`spelling`] | Helpers that both need |

pub mod example;
pub mod files;
pub mod journal;
pub mod launch;
pub mod loopback;
pub mod machine;
pub mod mcp;
pub mod process;
pub mod roots;
pub mod script;
pub mod spelling;
