//! Fresh ids.

use std::sync::OnceLock;

pub fn uuid() -> String {
    // fastrand's own seed is the thread and the time, which parallel processes can share.
    static SEEDED: OnceLock<std::hash::RandomState> = OnceLock::new();
    let half = || {
        std::hash::BuildHasher::hash_one(SEEDED.get_or_init(Default::default), fastrand::u64(..))
    };
    let bits = u128::from(half()) << 64 | u128::from(half());
    uuid::Builder::from_random_bytes(bits.to_le_bytes())
        .into_uuid()
        .to_string()
}
