//! What the harness (`agy-conform`) and the emulator (`fake-agy`) both speak.
//!
//! Nothing here knows how a release of agy behaves, so the harness can take no expectation from it.
//!
//! | Module | Holds |
//! |---|---|
//! | [`script`] | Model replies and their player; wrapper authors' scripts and the ready-made situations |
//! | [`example`] | Values that fit a schema or a pattern |
//! | [`launch`], [`journal`] | What a shim is told to be, and what it writes down about each call |
//! | [`sequence`] | Which step of a script a prompt gets |
//! | [`mcp`] | An MCP client that connects as agy does, and its configuration files |
//! | [`roots`], [`hooks`] | The folders in which agy looks for customisations, and the file `hooks.json` |
//! | [`files`], [`id`], [`process`], [`machine`], [`loopback`], [`spelling`], [`split_writes`] | Helpers that both need |

pub mod example;
pub mod files;
pub mod hooks;
pub mod id;
pub mod journal;
pub mod launch;
pub mod loopback;
pub mod machine;
pub mod mcp;
pub mod process;
pub mod roots;
pub mod script;
pub mod sequence;
pub mod spelling;
pub mod split_writes;
