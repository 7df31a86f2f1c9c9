//! A throw-away HOME and workspace in which to call the fake.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use agy_common::journal::{self, Call};
use serde_json::Value;
use tempfile::TempDir;

pub const JSON: [&str; 4] = ["-p", "hi", "--output-format", "json"];
pub const EVENTS: [&str; 4] = ["-p", "hi", "--output-format", "stream-json"];
pub const STREAM: [&str; 4] = [
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
];

pub struct Bench {
    root: TempDir,
    variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn events(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The updates of the steps of one type.
    pub fn steps(&self, step_type: &str) -> Vec<Value> {
        let updates = self
            .events()
            .into_iter()
            .map(|mut event| event["step_update"].take());
        updates
            .filter(|step| step["step_type"] == step_type)
            .collect()
    }

    pub fn deltas(&self) -> Vec<String> {
        let steps = self.steps("agent_response");
        steps
            .iter()
            .filter_map(|step| step["text_delta"].as_str())
            .map(String::from)
            .collect()
    }

    /// The last result, in either JSON format.
    pub fn result(&self) -> Value {
        let last = self
            .events()
            .pop()
            .unwrap_or_else(|| panic!("no output: {self:?}"));
        last.get("result").unwrap_or(&last).clone()
    }
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self {
            root: TempDir::new().unwrap(),
            variables: Vec::new(),
        };
        ["home", "work", "temp"]
            .iter()
            .for_each(|folder| std::fs::create_dir(bench.path(folder)).unwrap());
        bench
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn situation(name: &str) -> Self {
        Self::new().with("FAKE_AGY_SITUATION", name)
    }

    pub fn script(text: impl AsRef<[u8]>) -> Self {
        let bench = Self::new();
        let path = bench.write("script.toml", text);
        bench.with("FAKE_AGY_SCRIPT", path.to_str().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.root.path()).unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        agy_common::files::write_atomically(&self.path(name), content.as_ref()).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    /// The fake in the folder `work`, with all three streams piped.
    pub fn command(&self, args: &[&str]) -> Command {
        let folders = [
            ("HOME", "home"),
            ("USERPROFILE", "home"),
            ("TMPDIR", "temp"),
            ("TEMP", "temp"),
        ];
        let mut command = Command::new(assert_cmd::cargo::cargo_bin!("fake-agy"));
        // Lets a test end whatever the fake leaves behind.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
            .args(args)
            .current_dir(self.path("work"))
            .env_clear()
            .envs(
                ["PATH", "SystemRoot"]
                    .into_iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            )
            .envs(folders.map(|(name, folder)| (name, self.path(folder))))
            .env("FAKE_AGY_JOURNAL", self.path("journal.jsonl"))
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn feed(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        let mut child = self.start(args);
        // The fake may end without reading it.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        finish(child)
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.feed(args, "")
    }

    pub fn calls(&self) -> Vec<Call> {
        journal::read(&self.path("journal.jsonl")).unwrap()
    }

    pub fn last_call(&self) -> Call {
        self.calls().pop().unwrap()
    }

    /// Waits until the journal's latest call is as wanted.
    pub fn await_call(&self, child: &mut Child, wanted: impl Fn(&Call) -> bool) {
        while !self.calls().last().is_some_and(&wanted) {
            assert_eq!(child.try_wait().unwrap(), None, "{:?}", self.calls());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        exit: output.status.code(),
        stdout,
        stderr,
    }
}

/// One line of stream input.
pub fn user(prompt: &str) -> String {
    format!(
        "{}\n",
        serde_json::json!({"event": "user", "message": {"content": prompt}})
    )
}
