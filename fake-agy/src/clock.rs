//! Every wait of a run: for a worker, for the deadline, for a signal.
//!
//! The main thread parks, and whatever has news unparks it.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{machine, sys};

/// A file gives no notice when it appears.
const GATE_POLL: Duration = Duration::from_millis(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Why a wait was cut short.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Deadline,
    Signal,
}

/// What a worker thread has to say.
pub struct Mailbox<T>(Receiver<T>);

impl<T: Send + 'static> Mailbox<T> {
    /// Runs `work` on a thread. The function that it gets posts a message, and wakes this thread.
    pub fn spawn(work: impl FnOnce(&dyn Fn(T)) + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let owner = thread::current();
        machine::spawn(move || {
            work(&|message| {
                // Nobody listens after a timeout.
                let _ = sender.send(message);
                owner.unpark();
            });
            drop(sender);
            owner.unpark();
        })?;
        Ok(Self(receiver))
    }

    /// `Some(None)` when the worker has ended and all its messages are taken.
    pub fn poll(&self) -> Option<Option<T>> {
        match self.0.try_recv() {
            Err(TryRecvError::Empty) => None,
            message => Some(message.ok()),
        }
    }
}

#[derive(Debug)]
pub struct Clock {
    deadline: Option<Instant>,
    /// Whether agy's own waits take their full time.
    real_time: bool,
    /// The time that compressed waits have saved.
    skipped: Duration,
}

impl Clock {
    pub fn new(real_time: bool) -> Self {
        Self { deadline: None, real_time, skipped: Duration::ZERO }
    }

    /// From now on SIGINT and SIGTERM cut waits short, in place of ending the process.
    pub fn catch_signals(&self) -> io::Result<()> {
        let owner = thread::current();
        sys::on_interrupt(move || {
            INTERRUPTED.store(true, Ordering::SeqCst);
            owner.unpark();
        })
    }

    /// The time, as if no wait had been compressed.
    fn now(&self) -> Instant {
        Instant::now() + self.skipped
    }

    /// Seconds since 1970, as if no wait had been compressed.
    pub fn seconds(&self) -> f64 {
        (std::time::UNIX_EPOCH.elapsed().unwrap_or_default() + self.skipped).as_secs_f64()
    }

    pub fn set_deadline(&mut self, limit: Option<Duration>) {
        self.deadline = limit.and_then(|limit| self.now().checked_add(limit));
    }

    pub fn check(&self) -> Result<(), Cut> {
        if INTERRUPTED.load(Ordering::SeqCst) {
            Err(Cut::Signal)
        } else if self.deadline.is_some_and(|deadline| deadline <= self.now()) {
            Err(Cut::Deadline)
        } else {
            Ok(())
        }
    }

    /// Waits until `ready` has something, or for `limit` at most.
    pub fn wait<T>(&self, limit: Option<Duration>, mut ready: impl FnMut() -> Option<T>) -> Result<Option<T>, Cut> {
        let end = limit.and_then(|limit| self.now().checked_add(limit));
        loop {
            self.check()?;
            if let Some(found) = ready() {
                return Ok(Some(found));
            }
            if end.is_some_and(|end| end <= self.now()) {
                return Ok(None);
            }
            match end.into_iter().chain(self.deadline).min() {
                Some(wake) => thread::park_timeout(wake.saturating_duration_since(self.now())),
                None => thread::park(),
            }
        }
    }

    /// The worker's next message, or `None` when it has ended.
    pub fn receive<T: Send + 'static>(&self, mailbox: &Mailbox<T>) -> Result<Option<T>, Cut> {
        Ok(self.wait(None, || mailbox.poll())?.flatten())
    }

    /// Does something that blocks, in a way that the deadline and signals can cut short.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> io::Result<Result<T, Cut>> {
        let mailbox = Mailbox::spawn(|post| post(work()))?;
        Ok(self.receive(&mailbox).map(|result| result.expect("the worker posts its result")))
    }

    /// Waits until the file `gate` exists.
    pub fn pass(&self, gate: Option<&Path>) -> Result<(), Cut> {
        while gate.is_some_and(|gate| !gate.exists()) {
            self.wait(Some(GATE_POLL), || None::<()>)?;
        }
        Ok(())
    }

    /// Waits for the deadline or a signal.
    pub fn stall(&self) -> Cut {
        loop {
            if let Err(cut) = self.wait(None, || None::<()>) {
                return cut;
            }
        }
    }

    /// One of agy's own waits. Compressed or not, it counts in full against the deadline.
    pub fn pause(&mut self, length: Duration) -> Result<(), Cut> {
        if self.real_time {
            return self.wait(Some(length), || None::<()>).map(drop);
        }
        self.skipped += length;
        self.check()
    }
}

/// Never returns: only a signal that is not caught ends the process.
pub fn hang() -> ! {
    loop {
        thread::park();
    }
}
