//! How a front prints under a step's fault.

use std::io;

use agy_common::script::Fault;
use agy_common::split_writes;

use crate::output::print;

/// How to write to standard output under this fault.
pub fn writer(fault: Option<Fault>) -> fn(&[u8]) {
    if fault == Some(Fault::SplitUtf8) {
        |bytes| drop(split_writes::write(&mut io::stdout(), bytes))
    } else {
        print
    }
}
