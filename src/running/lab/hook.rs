//! The hook stub: a program that writes down what agy gave it, and answers as the scenario says.
//!
//! agy starts it as `lab-hook NAME`, so it needs no shell script of a scenario's own and runs on every system.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::suite::hook_stub::{ANSWERS_FILE, Answers, HookAnswer, HookCall};
use crate::support::process::OUTPUT_LIMIT;

/// Names our own binary, for the launcher on a sandbox's PATH.
pub const PROGRAM_VARIABLE: &str = "AGY_CONFORM_HOOK_PROGRAM";
/// Names the folder of the answers and the calls.
pub const FOLDER_VARIABLE: &str = "AGY_CONFORM_HOOK_FOLDER";

const CALLS_FILE: &str = "calls.jsonl";
const NOTED_VARIABLES: [&str; 3] = ["ANTIGRAVITY_CONVERSATION_ID", "PLUGIN_ROOT", "PLUGIN_DATA"];

/// agy kills only the shell at a timeout, so a stub that hangs must end some time.
const LONGEST_HANG: Duration = Duration::from_secs(60);

/// Acts as the stub of this name, and gives its exit code.
pub fn serve(name: &str) -> Result<u8> {
    let folder = std::env::var_os(FOLDER_VARIABLE)
        .context("the hook stub runs only in a scenario's sandbox")?;
    let folder = PathBuf::from(folder);
    let earlier_calls = note_call(&folder, name)?;
    let answers: Answers = match fs_err::read(folder.join(ANSWERS_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Answers::new(),
        read => serde_json::from_slice(&read?)?,
    };
    let own = answers.get(name).map_or(&[][..], Vec::as_slice);
    let Some(HookAnswer {
        json,
        stdout,
        stderr,
        exit,
        hang,
    }) = own.get(earlier_calls).or(own.last())
    else {
        return Ok(0);
    };
    let mut out = io::stdout();
    if let Some(reply) = json {
        serde_json::to_writer(&mut out, reply)?;
    }
    out.write_all(stdout.as_bytes())?;
    out.flush()?;
    io::stderr().write_all(stderr.as_bytes())?;
    if *hang {
        std::thread::sleep(LONGEST_HANG);
    }
    Ok(*exit)
}

/// Adds this call to the list, and counts the earlier ones of its name. Subagents may call at the same time.
fn note_call(folder: &Path, name: &str) -> Result<usize> {
    let mut stdin = Vec::new();
    io::stdin()
        .take(OUTPUT_LIMIT as u64)
        .read_to_end(&mut stdin)?;
    let noted = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    let call = HookCall {
        name: name.into(),
        stdin: String::from_utf8_lossy(&stdin).into_owned(),
        folder: std::env::current_dir()?.to_string_lossy().into_owned(),
        env: NOTED_VARIABLES.into_iter().filter_map(noted).collect(),
    };

    fs_err::create_dir_all(folder)?;
    let opened = fs_err::OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .open(folder.join(CALLS_FILE));
    let mut file = std::fs::File::from(opened?);
    file.lock()?;
    let earlier = calls_in(&io::read_to_string(&file)?);
    file.write_all((serde_json::to_string(&call)? + "\n").as_bytes())?;
    Ok(earlier.iter().filter(|call| call.name == name).count())
}

/// The calls since the last time, in their order.
pub fn take_calls(folder: &Path) -> Vec<HookCall> {
    let file = folder.join(CALLS_FILE);
    let Ok(text) = std::fs::read_to_string(&file) else {
        return Vec::new();
    };
    let _ = std::fs::remove_file(file);
    calls_in(&text)
}

/// A stub that was killed may have left half a line.
fn calls_in(text: &str) -> Vec<HookCall> {
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
