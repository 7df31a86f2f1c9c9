//! The fault `split-utf8`: writes that end in the middle of a character.

use std::io::{self, Write};
use std::time::Duration;

/// A write is cut this many times at most, with this pause, which lets a reader see each piece alone.
const CUTS: usize = 6;
const CUT_PAUSE: Duration = Duration::from_millis(15);

/// Writes and flushes `bytes` in pieces.
pub fn write(to: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    for _ in 0..CUTS {
        let Some(lead) = bytes.iter().position(|&byte| byte >= 0xc0) else {
            break;
        };
        to.write_all(&bytes[..=lead])?;
        to.flush()?;
        bytes = &bytes[lead + 1..];
        std::thread::sleep(CUT_PAUSE);
    }
    to.write_all(bytes)?;
    to.flush()
}
