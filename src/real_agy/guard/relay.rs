//! Copies one stream as it comes, and shows its lines to a reader.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::lines::Lines;

const TICK: Duration = Duration::from_millis(10);
/// How many ticks to wait for more from a pipe that a descendant of agy holds open.
const MOST_IDLE_TICKS: u32 = 100;
/// More than a pipe holds, so whatever follows is a descendant's.
const BACKLOG_LIMIT: usize = 4 << 20;

pub struct Relay {
    shared: Arc<Shared>,
    ended: Receiver<io::Result<()>>,
}

struct Shared {
    reader: Mutex<Reader>,
    is_writing: AtomicBool,
    copied: AtomicUsize,
}

struct Reader {
    lines: Lines,
    on_line: Box<dyn FnMut(&str) + Send>,
}

pub struct Relayed {
    /// Why some of the stream was not delivered.
    pub fault: Option<io::Error>,
    pub is_mid_line: bool,
}

impl Relay {
    pub fn start(
        from: impl Read + Send + 'static,
        to: impl Write + Send + 'static,
        lines: Lines,
        on_line: impl FnMut(&str) + Send + 'static,
    ) -> Self {
        let reader = Mutex::new(Reader {
            lines,
            on_line: Box::new(on_line),
        });
        let shared = Arc::new(Shared {
            reader,
            is_writing: false.into(),
            copied: 0.into(),
        });
        let (sender, ended) = mpsc::channel();
        let copier = Arc::clone(&shared);
        thread::spawn(move || sender.send(copier.copy(from, to)));
        Self { shared, ended }
    }

    /// Whether a write to our own output has not returned yet.
    pub fn is_waiting_for_reader(&self) -> bool {
        self.shared.is_writing.load(Relaxed)
    }

    /// Delivers what agy left in the pipe. Time spent on a slow consumer counts only against `deadline`.
    pub fn finish(self, deadline: Option<Instant>) -> Relayed {
        let limit = self.shared.copied.load(Relaxed) + BACKLOG_LIMIT;
        let mut idle = 0;
        let fault = loop {
            match self.ended.recv_timeout(TICK) {
                Ok(copied) => break copied.err(),
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) if !self.shared.is_writing.load(Relaxed) => {
                    idle += 1
                }
                Err(_) if deadline.is_some_and(|end| Instant::now() > end) => {
                    break Some(io::ErrorKind::TimedOut.into());
                }
                Err(_) => {}
            }
            if idle > MOST_IDLE_TICKS || self.shared.copied.load(Relaxed) > limit {
                break None;
            }
        };
        let Reader { lines, on_line } = &mut *self.shared.reader();
        let last = lines.take_unfinished().inspect(|line| on_line(line));
        Relayed {
            fault,
            is_mid_line: last.is_some(),
        }
    }
}

impl Shared {
    fn copy(&self, mut from: impl Read, mut to: impl Write) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let chunk = match from.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                length => &buffer[..length?],
            };
            self.is_writing.store(true, Relaxed);
            to.write_all(chunk).and_then(|()| to.flush())?;
            let Reader { lines, on_line } = &mut *self.reader();
            lines.push(chunk, on_line);
            self.copied.fetch_add(chunk.len(), Relaxed);
            self.is_writing.store(false, Relaxed);
        }
    }

    fn reader(&self) -> MutexGuard<'_, Reader> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
