//! The fault `split-utf8`: writes that end in the middle of a character.

use std::time::Duration;

use agy_common::script::Fault;

use crate::output::print;

/// A write is cut this many times at most, with this pause, which lets a reader see each piece alone.
const CUTS: usize = 6;
const CUT_PAUSE: Duration = Duration::from_millis(15);

/// How to write to standard output under this fault.
pub fn writer(fault: Option<Fault>) -> fn(&[u8]) {
    if fault == Some(Fault::SplitUtf8) {
        print_split
    } else {
        print
    }
}

fn print_split(mut bytes: &[u8]) {
    for _ in 0..CUTS {
        let Some(lead) = bytes.iter().position(|&byte| byte >= 0xc0) else {
            break;
        };
        print(&bytes[..=lead]);
        bytes = &bytes[lead + 1..];
        std::thread::sleep(CUT_PAUSE);
    }
    print(bytes);
}
