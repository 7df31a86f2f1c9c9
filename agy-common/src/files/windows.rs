//! Devices and named pipes on Windows.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path, Prefix};

/// `path` is absolute, so `NUL` and `CON` have become `\\.\NUL` and `\\.\CON`.
pub fn is_stream(path: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else {
        return false;
    };
    match prefix.kind() {
        // `\\.\C:\notes.txt` is a file.
        Prefix::DeviceNS(device) => !device.to_string_lossy().ends_with(':'),
        _ => false,
    }
}

pub fn write_to_stream(path: &Path, content: &[u8]) -> io::Result<()> {
    io::stdout().flush()?;
    File::options().write(true).open(path)?.write_all(content)
}

/// Hard links are not seen. Replacing one of them leaves the other's content as it was.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    match (first.canonicalize(), second.canonicalize()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}
