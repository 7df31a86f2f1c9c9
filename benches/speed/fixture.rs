//! The folder, the fake and the inputs that the tables share.

use std::path::{Path, PathBuf};
use std::process::Command;

use agy_conform::support::folders::CACHE_VARIABLE;

use crate::common::{Bench, OWN_EXE};
use crate::measure::once;

pub const TURN: [&str; 4] = [
    "-p",
    "Reply with exactly the word: ok",
    "--output-format",
    "json",
];

/// Cargo sets it, and every program that starts would search its folders.
const CARGOS_LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// One on PATH may stand behind a launcher, or load packages at start, which would flatter us.
pub fn python() -> &'static str {
    Some("/usr/bin/python3")
        .filter(|path| Path::new(path).exists())
        .unwrap_or("python3")
}

pub struct Fixture {
    pub bench: Bench,
    pub agy: PathBuf,
}

impl Fixture {
    pub fn new() -> Self {
        let bench = Bench::new();
        // The fake looks for customisations up to a repository's root, which would be ours.
        std::fs::create_dir(bench.path(".git")).unwrap();
        Self {
            agy: agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &bench.path("bin"))
                .unwrap(),
            bench,
        }
    }

    pub fn ours(&self, line: &str) -> Command {
        let mut command = self.bench.process(&line.split(' ').collect::<Vec<_>>());
        command
            .env_remove(CACHE_VARIABLE)
            .env_remove("XDG_CACHE_HOME")
            .env_remove(CARGOS_LIBRARY_PATH);
        command
    }

    /// Has `command` make the fake's sandboxes on disk, where by default they are in memory.
    pub fn on_disk(&self, mut command: Command) -> Command {
        command.env(CACHE_VARIABLE, self.bench.path("cache"));
        command
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.bench.root())
            .env("HOME", self.bench.path("home"))
            .env_remove(CARGOS_LIBRARY_PATH);
        command
    }

    /// Writes `count` scenarios that run `--version`, and returns the command that runs them.
    pub fn trivial_suite(&self, count: usize) -> Command {
        let scenario = "title = \"Version\"\n[[run]]\nargs = [\"--version\"]\n[[run.expect]]\nevidence = { required = \"speed\" }\nexit = 0\nstdout.contains = \"1.\"\n";
        for index in 0..count {
            self.bench
                .write(&format!("trivial-{count}/{index}.toml"), scenario);
        }
        self.ours(&format!(
            "run fake@latest --scenarios trivial-{count} --out trivial-{count}-records"
        ))
    }

    /// The folder of the records of every release, which are made on first use.
    pub fn all_records(&self) -> &'static str {
        if !self.bench.path("all").exists() {
            once(&mut self.ours("run fake@all --out all"), &[0]);
        }
        "all"
    }

    pub fn record_in(&self, folder: &str, version: &str) -> String {
        let records = self.bench.records(folder);
        let record = records.iter().rfind(|record| {
            record
                .subject
                .setting
                .version
                .to_string()
                .starts_with(version)
        });
        format!("{folder}/{}.json", record.unwrap().stem())
    }

    /// `guard` around a program that prints a stream of about this size.
    pub fn guarded_stream(&self, megabytes: usize) -> Command {
        let step = r#"{"event":"step_update","step_update":{"step_index":1,"state":"ACTIVE","step_type":"agent_response","text_delta":"TEXT"}}"#;
        let step = step.replace("TEXT", &"사과 apple ".repeat(10)) + "\n";
        let result = r#"{"event":"result","result":{"status":"SUCCESS","response":"ok"}}"#;
        self.bench.write(
            &format!("stream-{megabytes}"),
            step.repeat(megabytes * 1_000_000 / step.len()) + result + "\n",
        );
        self.bench.wrapper(
            &format!("streams-{megabytes}"),
            "1.5.19",
            &format!("exec cat stream-{megabytes}"),
        );
        self.ours(&format!(
            "guard -- ./streams-{megabytes} -p go --output-format stream-json"
        ))
    }
}
