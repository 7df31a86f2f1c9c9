//! A throw-away folder in which to run the commands.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use agy_conform::records::record::Record;
use assert_cmd::Command;
use tempfile::TempDir;

pub const OWN_EXE: &str = env!("CARGO_BIN_EXE_agy-conform");

/// The working folder of the commands, with a HOME and a cache of its own. Its name has a space and Korean in it.
pub struct Bench(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("our output is UTF-8");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n--- stdout\n{}--- stderr\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no {words:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(
            !self.stdout.contains(words) && !self.stderr.contains(words),
            "{words:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).expect("stdout is JSON")
    }
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self(
            tempfile::Builder::new()
                .prefix("시험 bench")
                .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
                .unwrap(),
        );
        fs::create_dir(bench.path("home")).unwrap();
        bench
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `agy-conform`, for a test that must spawn it itself.
    pub fn process(&self, args: &[&str]) -> std::process::Command {
        let mut command = std::process::Command::new(OWN_EXE);
        command
            .args(args)
            .current_dir(self.root())
            .env("AGY_CONFORM_CACHE", self.path("cache"));
        command
            .env("HOME", self.path("home"))
            .env("USERPROFILE", self.path("home"))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        Command::from_std(self.process(args))
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// An executable shell script, in which `fake "$@"` runs the fake as `version`.
    #[cfg(unix)]
    pub fn wrapper(&self, name: &str, version: &str, body: &str) -> PathBuf {
        let mut fake = self.path("wrapped/agy");
        if !fake.exists() {
            fake = agy_conform::running::shim::copy_as_agy(OWN_EXE.as_ref(), &self.path("wrapped"))
                .unwrap();
        }
        let fake = fake.display();
        let root = self.root().display();
        let script = format!(
            "#!/bin/sh\nBENCH='{root}'\nfake() {{ FAKE_AGY_VERSION={version} '{fake}' \"$@\"; }}\n{body}\n"
        );
        let path = self.write(name, script);
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// The records in a folder, oldest release first.
    pub fn records(&self, folder: &str) -> Vec<Record> {
        let paths = fs::read_dir(self.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let records = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        let mut records: Vec<_> = records.map(|path| Record::read(&path).unwrap()).collect();
        records.sort_by_key(|record| record.subject.setting.clone());
        records
    }

    /// Whether every sandbox has been removed.
    pub fn is_clean(&self) -> bool {
        fs::read_dir(self.path("cache/sandboxes"))
            .into_iter()
            .flatten()
            .next()
            .is_none()
    }
}

/// A report as it reads on Linux.
pub fn on_any_system(text: &str) -> String {
    text.replace(
        &format!(", {})", agy_conform::suite::scope::System::CURRENT),
        ", linux)",
    )
}

/// Waits for what the system does in its own time, such as ending a killed process.
pub fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..600).any(|_| {
        holds() || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            false
        }
    })
}

/// Runs `install`, and then `test` in a copy of the current test, in a network namespace that has only loopback.
/// Our servers must share that namespace with the third party's program.
#[cfg(target_os = "linux")]
pub fn loopback_only(install: impl FnOnce(), test: impl FnOnce()) {
    const INSIDE: &str = "AGY_CONFORM_TEST_ISOLATED";
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    install();
    let mut unshare = std::process::Command::new("unshare");
    unshare
        .args(["-rn", "python3", "tests/interop/loopback_only.py"])
        .arg(std::env::current_exe().unwrap());
    unshare
        .args([
            "--ignored",
            "--exact",
            std::thread::current().name().unwrap(),
        ])
        .env(INSIDE, "1");
    Ran::from(unshare.output().expect("unshare is installed"))
        .exits(0)
        .says("1 passed");
}
