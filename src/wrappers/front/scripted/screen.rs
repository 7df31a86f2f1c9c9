//! What the caller is shown of agy's output: all of it, unless a script's step has something else to show.

use std::io::{self, Write};

use agy_common::script::ExtraLines;
use agy_common::split_writes;

use crate::support::process::delegate::Stream;

#[derive(Debug, Default)]
pub struct Screen {
    /// Standard output that waits until it is known which step the prompt gets.
    held: Option<Vec<u8>>,
    is_muted: bool,
    /// The fault `split-utf8` is in force.
    pub splits_characters: bool,
}

struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Stream::Stdout.write(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Screen {
    pub fn hold(&mut self) {
        self.held = Some(Vec::new());
    }

    /// For agy's standard output.
    pub fn show(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.held {
            _ if self.is_muted => Ok(()),
            Some(held) => held.write_all(bytes),
            None => self.print(bytes),
        }
    }

    pub fn release(&mut self) {
        if let Some(held) = self.held.take() {
            let _ = self.show(&held);
        }
    }

    /// Nothing more of agy's standard output is shown.
    pub fn mute(&mut self) {
        self.is_muted = true;
    }

    /// For a script's own output, which is neither held nor muted.
    pub fn print(&self, bytes: &[u8]) -> io::Result<()> {
        if self.splits_characters {
            split_writes::write(&mut Stdout, bytes)
        } else {
            Stdout.write_all(bytes)
        }
    }

    pub fn print_lines(&self, lines: &ExtraLines) {
        for (stream, lines) in [
            (Stream::Stdout, &lines.stdout),
            (Stream::Stderr, &lines.stderr),
        ] {
            for line in lines {
                let _ = stream.write(format!("{line}\n").as_bytes());
            }
        }
    }
}
