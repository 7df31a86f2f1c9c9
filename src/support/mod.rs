//! What any part of the harness may need, and what knows nothing of agy.

pub mod folders;
pub mod hash;
pub mod net;
pub mod pacer;
pub mod process;
pub mod secrets;
pub mod text;
pub mod workers;

/// Shows a unit variant as it is spelt in files.
macro_rules! display_as_serialized {
    ($($kind:ty),+) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}
pub(crate) use display_as_serialized;
