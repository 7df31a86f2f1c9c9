//! A delegate on Windows. unix.rs has the same items.
//!
//! It shares our console, and so gets Ctrl+C by itself. A job object ends it, and what it leaves running, with us.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::windows::io::OwnedHandle;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use agy_common::process::{Ending, ProcessTree};

use super::Stream;
use crate::support::process::system::{ending_of, on_interrupt};

/// With which Ctrl+C ends a program.
const CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

static TREE: Mutex<Option<ProcessTree>> = Mutex::new(None);
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static OBEYS_SIGNALS: AtomicBool = AtomicBool::new(false);

/// A process has one at most.
pub struct Delegate {
    pub child: Child,
}

impl Delegate {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        on_interrupt(|| {
            WAS_SIGNALLED.store(true, SeqCst);
            if OBEYS_SIGNALS.load(SeqCst) {
                std::process::exit(CONTROL_C_EXIT);
            }
        })?;
        let child = command.spawn()?;
        let tree = ProcessTree::of(&child)?;
        tree.end_with_us()?;
        *TREE.lock().unwrap_or_else(PoisonError::into_inner) = Some(tree);
        Ok(Self { child })
    }

    pub fn wait(mut self) -> io::Result<Ending> {
        let status = self.child.wait()?;
        // Its output has no end until its descendants are gone.
        Self::kill();
        Ok(ending_of(status))
    }

    /// Kills the one that is running, if any.
    pub fn kill() {
        if let Some(tree) = TREE.lock().unwrap_or_else(PoisonError::into_inner).take() {
            tree.kill();
        }
    }

    /// Whether Ctrl+C was pressed.
    pub fn was_signalled() -> bool {
        WAS_SIGNALLED.load(SeqCst)
    }
}

pub fn obey_signals() {
    OBEYS_SIGNALS.store(true, SeqCst);
}

pub fn ignore_signals() {
    OBEYS_SIGNALS.store(false, SeqCst);
}

pub fn end_as(ending: Ending) -> ! {
    std::process::exit(ending.exit_code().unwrap_or(1))
}

/// Windows needs none.
pub fn serve_as_helper_if_asked() {}

pub fn are_outputs_merged() -> bool {
    false
}

/// Our end and the delegate's of a pipe.
pub fn channel_like(_stream: Stream) -> io::Result<(File, File)> {
    let (ours, theirs) = io::pipe()?;
    Ok((
        OwnedHandle::from(ours).into(),
        OwnedHandle::from(theirs).into(),
    ))
}

pub fn read(
    mut from: File,
    _stream: Stream,
    _ended: &PipeReader,
    mut pass_on: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            length => pass_on(&buffer[..length])?,
        }
    }
}

pub fn write(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => io::stdout()
            .write_all(bytes)
            .and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(bytes),
    }
}
