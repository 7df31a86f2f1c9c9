//! Fresh ids and clock times.

pub use agy_common::id::uuid;
use jiff::Timestamp;

/// The time in UTC, in a `strftime` format.
pub fn time(format: &str) -> String {
    Timestamp::now().strftime(format).to_string()
}

pub fn rfc3339() -> String {
    time("%Y-%m-%dT%H:%M:%SZ")
}
