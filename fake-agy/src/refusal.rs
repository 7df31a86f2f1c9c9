//! A call that ends with a message on stderr and nothing else.

use std::fmt::Display;

use agy_common::launch::NOT_EMULATED;

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    pub exit: u8,
    pub message: String,
}

impl Refusal {
    pub fn new(exit: u8, message: impl Into<String>) -> Self {
        Self {
            exit,
            message: message.into(),
        }
    }

    /// agy's form for bad input found before a session starts.
    pub fn error(exit: u8, message: impl Display) -> Self {
        Self::new(exit, format!("Error: {message}"))
    }

    /// A mistake in the fake's own set-up. No real agy says this.
    pub fn set_up(message: impl Display) -> Self {
        Self::new(NOT_EMULATED, format!("fake-agy: {message}"))
    }

    pub fn not_emulated(feature: impl Display) -> Self {
        Self::set_up(format!("{feature} is not emulated"))
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::set_up(error)
    }
}
