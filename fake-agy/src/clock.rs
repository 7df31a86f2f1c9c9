//! Time, and every wait of a run.
//!
//! One [`Clock`] is shared by all agents of a process. Each turn waits through a [`Waiter`] of its
//! own, which adds the turn's deadline and its [`Cancellation`]. Blocking work goes to a thread that
//! posts to a [`Mailbox`]. The waiting thread parks, and whatever has news unparks it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant, UNIX_EPOCH};

use agy_common::{launch, machine};

use crate::abort::Abort;

/// A file gives no notice when it appears.
const FILE_POLL: Duration = Duration::from_millis(2);
/// A signal only sets a flag. A thread that woke the waiting one would slow every start of the fake.
const SIGNAL_POLL: Duration = Duration::from_millis(25);

#[derive(Debug)]
pub struct Clock {
    /// Whether agy's own waits take their full time.
    real_time: bool,
    /// The time that compressed waits have saved.
    skipped_micros: AtomicU64,
}

impl Clock {
    pub fn new(real_time: bool) -> Self {
        Self {
            real_time,
            skipped_micros: AtomicU64::new(0),
        }
    }

    pub fn from_environment() -> Self {
        Self::new(std::env::var_os(launch::REAL_TIME_VARIABLE).is_some_and(|value| value == "1"))
    }

    /// Seconds since 1970, as if no wait had been compressed.
    pub fn seconds(&self) -> f64 {
        (UNIX_EPOCH.elapsed().unwrap_or_default() + self.skipped()).as_secs_f64()
    }

    /// A waiter whose deadline, if it has one, is `limit` from now.
    pub fn waiter(&self, limit: Option<Duration>, cancellation: Cancellation) -> Waiter<'_> {
        Waiter {
            clock: self,
            deadline: self.after(limit),
            cancellation,
        }
    }

    fn skipped(&self) -> Duration {
        Duration::from_micros(self.skipped_micros.load(Ordering::Relaxed))
    }

    /// The time, as if no wait had been compressed.
    fn now(&self) -> Instant {
        Instant::now() + self.skipped()
    }

    fn after(&self, limit: Option<Duration>) -> Option<Instant> {
        self.now().checked_add(limit?)
    }
}

/// Lets any thread end the waits of the thread that made it.
#[derive(Debug, Clone)]
pub struct Cancellation {
    is_cancelled: Arc<AtomicBool>,
    waiting_thread: Thread,
    is_set_by_signals: bool,
}

impl Cancellation {
    pub fn for_this_thread() -> Self {
        Self {
            is_cancelled: Arc::default(),
            waiting_thread: thread::current(),
            is_set_by_signals: false,
        }
    }

    /// From now on SIGINT and SIGTERM cancel this, in place of ending the process.
    pub fn on_signals() -> io::Result<Self> {
        let signals = Self {
            is_set_by_signals: true,
            ..Self::for_this_thread()
        };
        crate::sys::set_on_interrupt(signals.is_cancelled.clone())
            .map_err(|error| io::Error::other(format!("cannot watch for signals: {error}")))?;
        Ok(signals)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::SeqCst);
        self.waiting_thread.unpark();
    }
}

/// Waits that end early at a deadline or a cancellation.
#[derive(Debug)]
pub struct Waiter<'a> {
    clock: &'a Clock,
    deadline: Option<Instant>,
    cancellation: Cancellation,
}

impl Waiter<'_> {
    pub fn check(&self) -> Result<(), Abort> {
        if self.cancellation.is_cancelled.load(Ordering::SeqCst) {
            Err(Abort::Cancelled)
        } else if self
            .deadline
            .is_some_and(|deadline| deadline <= self.clock.now())
        {
            Err(Abort::Deadline)
        } else {
            Ok(())
        }
    }

    /// Waits until `ready` has something, or for `limit` at most.
    pub fn wait<T>(
        &self,
        limit: Option<Duration>,
        mut ready: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>, Abort> {
        let end = self.clock.after(limit);
        loop {
            self.check()?;
            if let Some(found) = ready() {
                return Ok(Some(found));
            }
            if end.is_some_and(|end| end <= self.clock.now()) {
                return Ok(None);
            }
            let poll = self.cancellation.is_set_by_signals.then_some(SIGNAL_POLL);
            let wakes = [end, self.deadline, self.clock.after(poll)];
            match wakes.into_iter().flatten().min() {
                Some(wake) => {
                    thread::park_timeout(wake.saturating_duration_since(self.clock.now()))
                }
                None => thread::park(),
            }
        }
    }

    /// The worker's next message, or `None` when it has ended.
    pub fn receive<T>(&self, mailbox: &Mailbox<T>) -> Result<Option<T>, Abort> {
        let news = self.wait(None, || match mailbox.0.try_recv() {
            Err(TryRecvError::Empty) => None,
            message => Some(message.ok()),
        })?;
        Ok(news.flatten())
    }

    /// Does something that blocks, on a thread of its own.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Abort> {
        let mailbox = Mailbox::spawn(|post| post(work()))?;
        Ok(self
            .receive(&mailbox)?
            .expect("the worker posts its result"))
    }

    pub fn await_file(&self, file: &Path) -> Result<(), Abort> {
        while !file.exists() {
            self.sleep(FILE_POLL)?;
        }
        Ok(())
    }

    /// Waits for the deadline or a cancellation.
    pub fn stall(&self) -> Abort {
        loop {
            if let Err(abort) = self.wait(None, || None::<()>) {
                return abort;
            }
        }
    }

    /// One of agy's own waits. Compressed or not, it counts in full against the deadline.
    pub fn pause(&self, length: Duration) -> Result<(), Abort> {
        if self.clock.real_time {
            return self.sleep(length);
        }
        self.clock
            .skipped_micros
            .fetch_add(length.as_micros() as u64, Ordering::Relaxed);
        self.check()
    }

    /// A wait that is never compressed, because the caller is meant to notice it.
    pub fn sleep(&self, length: Duration) -> Result<(), Abort> {
        self.wait(Some(length), || None::<()>).map(drop)
    }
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

    /// The next message, if one is there already.
    pub fn poll(&self) -> Option<T> {
        self.0.try_recv().ok()
    }
}

/// Never returns: only a signal that is not caught ends the process.
pub fn hang() -> ! {
    loop {
        thread::park();
    }
}
