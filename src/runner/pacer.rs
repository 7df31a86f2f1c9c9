//! Lets runs start as fast as the processors can start them, however many are waiting.
//!
//! A run needs a processor only at first. It holds one of a few seats until it ends or has had
//! its time, and after that it is taken to be waiting, which costs nothing.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub struct Pacer {
    /// When each seat becomes free.
    seats: Mutex<Vec<Instant>>,
    vacated: Condvar,
    /// Keeps all callers but one asleep.
    queue: Mutex<()>,
}

pub struct Seat<'a> {
    pacer: &'a Pacer,
    index: usize,
    until: Instant,
}

impl Pacer {
    pub fn new(seats: usize) -> Self {
        Self { seats: Mutex::new(vec![Instant::now(); seats.max(1)]), vacated: Condvar::new(), queue: Mutex::new(()) }
    }

    pub fn admit(&self, busy_for: Duration) -> Seat<'_> {
        let _turn = self.queue.lock();
        let mut seats = self.seats.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let (now, index) = (Instant::now(), (0..seats.len()).min_by_key(|&index| seats[index]).unwrap_or(0));
            if seats[index] <= now {
                seats[index] = now + busy_for;
                return Seat { pacer: self, index, until: seats[index] };
            }
            let wait = seats[index] - now;
            seats = self.vacated.wait_timeout(seats, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut seats = self.pacer.seats.lock().unwrap_or_else(PoisonError::into_inner);
        if seats[self.index] == self.until {
            seats[self.index] = Instant::now();
            self.pacer.vacated.notify_one();
        }
    }
}
