//! Gives each run of a command the same standard input.
//!
//! A file is wound back, and a terminal is shared. A pipe can be read only once, so what is read of it is kept. It is
//! not read to its end first: under CI it is often never closed.

use std::fs::File;
use std::io::{self, IsTerminal, PipeWriter, Read, Seek, SeekFrom, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};

const CHUNK: usize = 64 << 10;

pub enum RepeatedStdin {
    Shared,
    Rewound { file: File, start: u64 },
    Recorded(Arc<Recording>),
}

#[derive(Default)]
pub struct Recording(Mutex<Vec<u8>>);

impl RepeatedStdin {
    pub fn new(runs: usize) -> Self {
        if runs <= 1 || io::stdin().is_terminal() {
            return Self::Shared;
        }
        if let Some(mut file) = stdin_as_file()
            && let Ok(start) = file.stream_position()
        {
            return Self::Rewound { file, start };
        }
        Self::Recorded(Arc::default())
    }

    pub fn for_next_run(&mut self) -> io::Result<Stdio> {
        match self {
            Self::Shared => Ok(Stdio::inherit()),
            Self::Rewound { file, start } => {
                file.seek(SeekFrom::Start(*start))?;
                Ok(Stdio::inherit())
            }
            Self::Recorded(recording) => {
                let (reader, writer) = io::pipe()?;
                let recording = Arc::clone(recording);
                std::thread::Builder::new().spawn(move || recording.play(writer))?;
                Ok(reader.into())
            }
        }
    }
}

impl Recording {
    /// Ends with the input, or with the run that reads it.
    fn play(&self, mut pipe: PipeWriter) -> io::Result<()> {
        let mut position = 0;
        loop {
            let mut chunk = self.chunk_at(position);
            if chunk.is_empty() {
                chunk = self.read_on(position)?;
            }
            if chunk.is_empty() {
                return Ok(());
            }
            pipe.write_all(&chunk)?;
            position += chunk.len();
        }
    }

    fn chunk_at(&self, position: usize) -> Vec<u8> {
        let bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        bytes[position..bytes.len().min(position + CHUNK)].to_vec()
    }

    fn read_on(&self, position: usize) -> io::Result<Vec<u8>> {
        let mut stdin = io::stdin().lock();
        // An earlier run's thread may have held the lock, waiting for these very bytes.
        if self.chunk_at(position).is_empty() {
            let mut buffer = vec![0; CHUNK];
            let count = stdin.read(&mut buffer)?;
            self.0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(&buffer[..count]);
        }
        Ok(self.chunk_at(position))
    }
}

#[cfg(unix)]
fn stdin_as_file() -> Option<File> {
    use std::os::fd::AsFd;
    io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .ok()
        .map(File::from)
}

/// On Windows a seek in a pipe does not fail, so a file cannot be told by it.
#[cfg(windows)]
fn stdin_as_file() -> Option<File> {
    None
}
