//! agy's `presence/ID.lock`, which a process holds during a turn, so that a second one waits for it.
//!
//! The system releases the lock of a process that is killed.

use std::fs::{File, TryLockError};
use std::io;
use std::time::Duration;

use agy_common::files;

use crate::abort::Abort;
use crate::clock::Waiter;
use crate::home::{self, Home};

/// A blocking lock would not end at a deadline or a signal.
const POLL: Duration = Duration::from_millis(2);

#[derive(Debug)]
pub(super) struct Presence {
    file: File,
    is_held: bool,
}

impl Presence {
    pub fn open(home: &Home, id: &str) -> io::Result<Self> {
        let path = home.app_data.join("presence").join(format!("{id}.lock"));
        Ok(Self {
            file: home::append_to(&path)?,
            is_held: false,
        })
    }

    pub fn is_held(&self) -> bool {
        self.is_held
    }

    pub fn acquire(&mut self, waiter: &Waiter) -> Result<(), Abort> {
        while !self.is_held {
            match self.file.try_lock() {
                Ok(()) => self.is_held = true,
                Err(TryLockError::WouldBlock) => {
                    waiter.wait(Some(POLL), || None::<()>)?;
                }
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub fn release(&mut self) {
        self.is_held = false;
        files::unlock(&self.file);
    }
}
