//! Passes a call on to the user's own agy as it is, and keeps a copy of what went in and out.
//!
//! Each call gets a folder, which `record` reads when its command has ended. A failure to keep the copy never
//! reaches the call.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::time::{Duration, SystemTime};

use agy_common::files::resolve;
use agy_common::launch::Recording;
use agy_common::process::Ending;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::real_agy::guard::prompts_come_from_stdin;
use crate::suite::outcome::{CommandLine, Format};
use crate::support::process::delegate::{Delegate, Outputs, Stream};
use crate::wrappers::flags;
use crate::wrappers::record::transcript;

/// Holds a [`KeptCall`]. Without it, the other files are not whole.
pub const CALL_FILE: &str = "call.json";
pub const STDIN_FILE: &str = "stdin";
pub const STDOUT_FILE: &str = "stdout";
pub const STDERR_FILE: &str = "stderr";
/// Holds an [`Ending`], unless the shim was killed.
pub const ENDING_FILE: &str = "ending.json";
/// Holds the transcripts that changed during the call.
pub const TRANSCRIPTS_FOLDER: &str = "transcripts";

/// A file's time may lag behind the clock.
const TIME_LAG: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct KeptCall {
    pub args: Vec<String>,
    pub cwd: String,
    /// The text of `--json-schema`, whose file may be gone later.
    pub schema: Option<String>,
    /// Its output was copied. That of an interactive screen or a subcommand is not.
    pub is_watched: bool,
}

/// The folder of one call.
#[derive(Clone)]
struct Copy(PathBuf);

pub(super) fn run(recording: &Recording, shim_folder: &Path, args: &[OsString]) -> Result<Ending> {
    let started = SystemTime::now();
    let words = super::as_text(args);
    let call = CommandLine::from_args(&words);
    let reads_stdin = prompts_come_from_stdin(&call, true);
    let is_watched =
        call.wants_answer() && (call.prompt.is_some() || call.has_stream_input || reads_stdin);
    let copy = Copy::start(&recording.folder, started, &words, is_watched);

    let mut command = Command::new(&recording.program);
    command.args(args);
    if std::env::var_os("PATH").is_some() {
        let shim_folder = resolve(shim_folder);
        let path =
            super::path_without(|folder| folder.ends_with("bin") && resolve(folder) == shim_folder);
        command.env("PATH", std::env::join_paths(path)?);
    }
    if reads_stdin {
        command.stdin(Stdio::piped());
    }
    let outputs = is_watched
        .then(|| Outputs::attach(&mut command))
        .transpose()?;
    let mut agy = Delegate::spawn(command)
        .with_context(|| format!("cannot start {}", recording.program.display()))?;
    if let Some(stdin) = agy.child.stdin.take() {
        let copy = copy.clone();
        std::thread::spawn(move || pass_stdin(stdin, &copy));
    }
    let output_copy = copy.clone();
    let pass_on = move |stream: Stream, bytes: &[u8]| {
        // First, since the caller may kill us once it has seen a result.
        output_copy.add(
            if stream == Stream::Stdout {
                STDOUT_FILE
            } else {
                STDERR_FILE
            },
            bytes,
        );
        stream.write(bytes)
    };
    let readers = outputs.map(|outputs| outputs.read(pass_on)).transpose()?;
    let ending = agy.wait()?;
    if let Some(readers) = readers {
        readers.finish();
    }
    if is_watched && call.format != Format::StreamJson {
        // Its HOME may be a temporary one, which the caller is about to remove.
        let _ = copy.keep_transcripts(&words, started);
    }
    copy.add(ENDING_FILE, &serde_json::to_vec(&ending)?);
    Ok(ending)
}

fn pass_stdin(mut agy: ChildStdin, copy: &Copy) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = io::stdin().read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        copy.add(STDIN_FILE, &buffer[..length]);
        agy.write_all(&buffer[..length])?;
    }
}

impl Copy {
    /// The folders' names are in the order of the calls' starts.
    fn start(parent: &Path, started: SystemTime, args: &[String], is_watched: bool) -> Self {
        let time = started
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let copy = Self(parent.join(format!("{:024}-{}", time.as_nanos(), std::process::id())));
        let cwd = std::env::current_dir().unwrap_or_default();
        let call = KeptCall {
            args: args.to_vec(),
            cwd: cwd.to_string_lossy().into(),
            schema: flags::json_text(args, "json-schema", &cwd),
            is_watched,
        };
        let _ = std::fs::create_dir(&copy.0);
        copy.add(CALL_FILE, &serde_json::to_vec(&call).unwrap_or_default());
        copy
    }

    fn add(&self, name: &str, bytes: &[u8]) {
        let file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(self.0.join(name));
        if file.and_then(|mut file| file.write_all(bytes)).is_err() {
            let _ = std::fs::remove_file(self.0.join(CALL_FILE));
        }
    }

    /// Text output names no conversation, so all that have changed are kept.
    fn keep_transcripts(&self, args: &[String], since: SystemTime) -> io::Result<()> {
        let gemini = match flags::value_of(args, "gemini_dir") {
            Some(folder) => folder.into(),
            None => std::env::home_dir().unwrap_or_default().join(".gemini"),
        };
        let app_data =
            gemini.join(flags::value_of(args, "app_data_dir").unwrap_or("antigravity-cli"));
        let kept = self.0.join(TRANSCRIPTS_FOLDER);
        std::fs::create_dir(&kept)?;
        for conversation in std::fs::read_dir(transcript::conversations_in(&app_data))?.flatten() {
            if let Some(file) = transcript::file_in(&conversation.path())
                && file.metadata()?.modified()? + TIME_LAG >= since
            {
                std::fs::copy(file, kept.join(conversation.file_name()))?;
            }
        }
        Ok(())
    }
}
