//! Records and drift, for people and for other programs.

/// Appends a formatted line to a string.
macro_rules! add_line {
    ($text:expr, $($format:tt)*) => {
        $text.extend([format!($($format)*).as_str(), "\n"])
    };
}

pub mod audit;
pub mod collection;
pub mod json;
pub mod junit;
pub mod markdown;
mod parallel;
pub mod site;
pub mod terminal;
pub mod text;
