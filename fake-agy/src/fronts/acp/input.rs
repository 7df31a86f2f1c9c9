//! Reads the client's lines: the first at once if it is waiting, and the rest on a thread of its own.

use std::io::{self, BufRead, Read};

use serde_json::Value;

use super::rpc::Message;
use crate::clock::Mailbox;
use crate::sys;

/// The longest line, in bytes. agy's own limit is not known; this one has room for a photograph.
const LINE_LIMIT: usize = 32 << 20;

/// The first message, if the whole of it is there already. Its answer then need not wait for a thread to start.
pub fn take_waiting(stdin: &mut impl BufRead) -> Option<Message> {
    if !sys::stdin_is_ready() {
        return None;
    }
    let waiting = stdin.fill_buf().ok()?;
    let line = waiting.split_inclusive(|byte| *byte == b'\n').next()?;
    if !line.ends_with(b"\n") || line.trim_ascii().is_empty() {
        return None;
    }
    let (message, length) = (Message::parse(line), line.len());
    stdin.consume(length);
    Some(message)
}

/// Each message, and then `None`.
pub fn read(input: impl BufRead + Send + 'static) -> io::Result<Mailbox<Option<Message>>> {
    Mailbox::spawn(move |post| {
        // Input that cannot be read has ended.
        let _ = post_lines(input, &|message| post(Some(message)));
        post(None);
    })
}

fn post_lines(mut input: impl BufRead, post: &dyn Fn(Message)) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let mut limited = input.by_ref().take(LINE_LIMIT as u64 + 1);
        if limited.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > LINE_LIMIT && !line.ends_with(b"\n") {
            let why = format!("fake-agy takes lines of up to {} MiB", LINE_LIMIT >> 20);
            post(Message::invalid(Value::Null, why));
            input.skip_until(b'\n')?;
        } else if !line.trim_ascii().is_empty() {
            post(Message::parse(&line));
        }
    }
}
