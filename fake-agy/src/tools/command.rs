//! `run_command`: a shell command, which may outlast its call as a background task.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::Output;
use crate::clock::Mailbox;
use crate::release::{Behaviour, Release};
use crate::{stamp, sys};

/// The most output of one command that is reported.
const OUTPUT_LIMIT: u64 = 1 << 20;

pub struct Running {
    pub line: String,
    /// Takes both output streams, so that no descendant can hold the call open.
    pub log: PathBuf,
    created: String,
    exit: Mailbox<i32>,
    tree: sys::Tree,
}

impl Running {
    /// With `holds_stdout` the command keeps our own standard output open, without writing to it.
    pub fn start(line: &str, folder: &Path, log: PathBuf, conversation: &str, holds_stdout: bool) -> io::Result<Self> {
        fs_err::create_dir_all(log.parent().unwrap_or(folder))?;
        let file = File::create(&log)?;
        let mut child = sys::shell(line)
            .current_dir(folder)
            .envs([("ANTIGRAVITY_AGENT", "1"), ("ANTIGRAVITY_CONVERSATION_ID", conversation)])
            .stdin(if holds_stdout { io::stdout().into() } else { Stdio::null() })
            .stdout(file.try_clone()?)
            .stderr(file)
            .spawn()?;
        let tree = sys::Tree::of(&child)?;
        let exit = Mailbox::spawn(move |post| post(child.wait().ok().and_then(|status| status.code()).unwrap_or(-1)));
        let exit = match exit {
            Ok(exit) => exit,
            Err(error) => {
                tree.kill();
                return Err(error);
            }
        };
        Ok(Self { line: line.into(), log, created: stamp::rfc3339(), exit, tree })
    }

    /// The exit code, once.
    pub fn poll(&self) -> Option<i32> {
        self.exit.poll().flatten()
    }

    pub fn kill(self) {
        self.tree.kill();
    }

    pub fn output(&self, code: i32, release: Release) -> Output {
        let mut bytes = Vec::new();
        // A command may have deleted its own log.
        let _ = File::open(&self.log).and_then(|log| log.take(OUTPUT_LIMIT).read_to_end(&mut bytes));
        // agy runs commands on a terminal, which ends lines with CRLF.
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\n', "\r\n");
        if !release.has(Behaviour::ExitCodeHeadsOutput) {
            return Output { told: format!("\nThe command exited with code {code}.\nOutput:\n{text}\n"), shown: text };
        }
        let body =
            if text.is_empty() { "No output from the command.".into() } else { format!("Command output:\n{text}") };
        let told = format!("Command exited with code {code}.\n\n{body}");
        let timed = release.has(Behaviour::TimedCommandOutput);
        Output { shown: if timed { with_times(&self.created, &told) } else { told.clone() }, told }
    }
}

/// A tool's result under the two lines that agy puts on top of it.
pub fn with_times(created: &str, text: &str) -> String {
    format!("Created At: {created}\nCompleted At: {}\n{text}", stamp::rfc3339())
}
