//! The ways in which a caller meets the engine. Each implements [`Front`](crate::engine::Front).

pub mod acp;
pub mod print;
