//! Runs a program in our place, so that our caller cannot tell that we stand in between.
//!
//! A [`Delegate`] gets each signal that is meant for us exactly once, and dies if we are killed. [`Outputs`] shows us
//! what it prints on the way to our own streams, and [`end_as`] ends us in the way that it ended.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::process::Command;
use std::thread::JoinHandle;

pub use system::{Delegate, end_as, ignore_signals, obey_signals, serve_as_helper_if_asked};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// A command's output before it has started. What is a terminal or one file for us is the same for it.
pub struct Outputs(Vec<(Stream, File)>);

/// The threads that read a command's output.
pub struct Readers {
    threads: Vec<JoinHandle<()>>,
    /// Closed when the command has ended.
    while_running: PipeWriter,
}

impl Outputs {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let (stdout, stdout_end) = system::channel_like(Stream::Stdout)?;
        let mut streams = vec![(Stream::Stdout, stdout)];
        // Two channels would lose the order of their lines.
        if system::are_outputs_merged() {
            command.stderr(stdout_end.try_clone()?);
        } else {
            let (stderr, stderr_end) = system::channel_like(Stream::Stderr)?;
            streams.push((Stream::Stderr, stderr));
            command.stderr(stderr_end);
        }
        command.stdout(stdout_end);
        Ok(Self(streams))
    }

    /// `pass_on` gets each piece, and is to write it to that stream of ours. If it fails, the command's next write does.
    pub fn read(
        self,
        pass_on: impl Fn(Stream, &[u8]) -> io::Result<()> + Clone + Send + 'static,
    ) -> io::Result<Readers> {
        let (ended, while_running) = io::pipe()?;
        let mut threads = Vec::new();
        for (stream, from) in self.0 {
            let ended: PipeReader = ended.try_clone()?;
            let pass_on = pass_on.clone();
            let read = move || {
                drop(system::read(from, stream, &ended, |piece| {
                    pass_on(stream, piece)
                }))
            };
            threads.push(std::thread::Builder::new().spawn(read)?);
        }
        Ok(Readers {
            threads,
            while_running,
        })
    }
}

impl Readers {
    /// Passes on what the command has left. A stream that a descendant holds stays open for our caller too.
    pub fn finish(self) {
        drop(self.while_running);
        for thread in self.threads {
            let _ = thread.join();
        }
    }
}

impl Stream {
    /// Writes to this stream of ours, at once.
    pub fn write(self, bytes: &[u8]) -> io::Result<()> {
        system::write(self, bytes)
    }
}
