//! A shell command that has been started, and may outlast its call as a background task.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use agy_common::process::{ProcessTree, as_leader};

use crate::clock::Mailbox;
use crate::conversation::{Conversation, Output, with_times};
use crate::release::{Behaviour, Release};
use crate::{stamp, sys};

/// The most output of one command that is reported.
const OUTPUT_LIMIT: u64 = 1 << 20;

pub struct RunningCommand {
    /// `CONVERSATION/task-STEP`.
    pub id: String,
    pub line: String,
    /// Takes both output streams, so that no descendant can hold the call open.
    pub log: PathBuf,
    created: String,
    exit: Mailbox<i32>,
    tree: ProcessTree,
}

impl RunningCommand {
    /// With `holds_stdout` the command keeps our own standard output open, without writing to it.
    pub fn start(
        line: &str,
        folder: &Path,
        conversation: &Conversation,
        step_index: usize,
        holds_stdout: bool,
    ) -> io::Result<Self> {
        let log_folder = conversation.folder.join("tasks");
        fs_err::create_dir_all(&log_folder)?;
        let log = log_folder.join(format!("task-{step_index}.log"));
        let file = File::create(&log)?;
        let mut child = as_leader(&mut sys::shell(line))
            .current_dir(folder)
            .env("ANTIGRAVITY_AGENT", "1")
            .env("ANTIGRAVITY_CONVERSATION_ID", &conversation.id)
            .stdin(if holds_stdout {
                io::stdout().into()
            } else {
                Stdio::null()
            })
            .stdout(file.try_clone()?)
            .stderr(file)
            .spawn()?;
        let tree = ProcessTree::of(&child)?;
        let watcher = Mailbox::spawn(move |post| {
            post(
                child
                    .wait()
                    .ok()
                    .and_then(|status| status.code())
                    .unwrap_or(-1),
            )
        });
        let exit = match watcher {
            Ok(exit) => exit,
            Err(error) => {
                tree.kill();
                return Err(error);
            }
        };
        let id = format!("{}/task-{step_index}", conversation.id);
        Ok(Self {
            id,
            line: line.into(),
            log,
            created: stamp::rfc3339(),
            exit,
            tree,
        })
    }

    /// The exit code, once.
    pub fn poll(&self) -> Option<i32> {
        self.exit.poll()
    }

    pub fn kill(self) {
        self.tree.kill();
    }

    /// What the model is told of a command that goes on.
    pub fn background_notice(&self) -> String {
        format!("The command is running in the background as {}.", self.id)
    }

    pub fn output(&self, code: i32, release: Release) -> Output {
        let mut bytes = Vec::new();
        // A command may have deleted its own log.
        let _ =
            File::open(&self.log).and_then(|log| log.take(OUTPUT_LIMIT).read_to_end(&mut bytes));
        // agy runs commands on a terminal, which ends lines with CRLF.
        let text = String::from_utf8_lossy(&bytes)
            .replace("\r\n", "\n")
            .replace('\n', "\r\n");
        if !release.has(Behaviour::ExitCodeHeadsOutput) {
            let for_model = format!("\nThe command exited with code {code}.\nOutput:\n{text}\n");
            return Output {
                for_front: text,
                for_model,
            };
        }
        let body = if text.is_empty() {
            "No output from the command.".into()
        } else {
            format!("Command output:\n{text}")
        };
        let mut output = Output::for_both(format!("Command exited with code {code}.\n\n{body}"));
        if release.has(Behaviour::TimedCommandOutput) {
            output.for_front = with_times(&self.created, &output.for_model);
        }
        output
    }
}
