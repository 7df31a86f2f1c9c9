//! Tools for people who use the real agy: [`own_usage`] tests their own command and set-up, [`guard`] makes a
//! silent failure loud, and [`mcp_check`] says why a server is missing.

pub mod guard;
pub mod mcp_check;
pub mod own_usage;
