//! Lets runs start as fast as the processors can start them, however many are waiting.
//!
//! A run needs a processor only at first. It holds one of a few permits until it ends or has had
//! its time, and after that it is taken to be waiting, which costs nothing.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The least that a run keeps its permit, and the most but for its own processor time.
const SHORTEST: Duration = Duration::from_millis(10);
const LONGEST: Duration = Duration::from_millis(250);

/// What a run is expected to ask of a processor.
pub struct Demand {
    pub cpu: Duration,
    pub idling: Idling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Idling {
    Never,
    /// After it has done its work, as a run does that waits for its deadline.
    Later,
    /// So how long it takes says nothing of the machine's load.
    AtStart,
}

pub struct Pacer {
    state: Mutex<PacerState>,
    returned: Condvar,
    /// Keeps all callers but one asleep.
    queue: Mutex<()>,
}

struct PacerState {
    /// When each permit becomes free.
    permits: Vec<Instant>,
    /// How long the latest runs with no cause to wait have taken. It grows with the machine's load.
    usual: Duration,
}

pub struct Permit<'a> {
    pacer: &'a Pacer,
    index: usize,
    idling: Idling,
    since: Instant,
    until: Instant,
}

impl Default for Pacer {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let state = PacerState {
            permits: vec![Instant::now(); cores * 2],
            usual: SHORTEST * 2,
        };
        Self {
            state: Mutex::new(state),
            returned: Condvar::new(),
            queue: Mutex::new(()),
        }
    }
}

impl Pacer {
    pub fn admit(&self, Demand { cpu, idling }: Demand) -> Permit<'_> {
        let _turn = self.queue.lock();
        let mut state = self.state();
        loop {
            let index = (0..state.permits.len())
                .min_by_key(|&index| state.permits[index])
                .unwrap_or(0);
            let since = Instant::now();
            let Some(wait) = state.permits[index].checked_duration_since(since) else {
                let busy_for = match idling {
                    Idling::Never => state.usual * 2,
                    Idling::Later => state.usual,
                    Idling::AtStart => cpu * 6,
                };
                let busy_for = busy_for.clamp(SHORTEST, LONGEST);
                state.permits[index] = since + busy_for.max(cpu * 3);
                return Permit {
                    pacer: self,
                    index,
                    idling,
                    since,
                    until: state.permits[index],
                };
            };
            state = self
                .returned
                .wait_timeout(state, wait)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }

    fn state(&self) -> MutexGuard<'_, PacerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.pacer.state();
        if self.idling == Idling::Never {
            state.usual = (state.usual * 15 + self.since.elapsed().min(LONGEST)) / 16;
        }
        if state.permits[self.index] == self.until {
            state.permits[self.index] = self.since;
            self.pacer.returned.notify_one();
        }
    }
}
