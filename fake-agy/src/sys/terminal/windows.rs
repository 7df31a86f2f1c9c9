//! A shell on Windows. It has no console of its own: it prints straight to its log, and gets no input.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use agy_common::process::as_leader;

pub struct Terminal;

pub struct Shell {
    pub child: Child,
}

/// No shell has one here.
#[derive(Clone)]
pub enum Keyboard {}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        Ok(Self)
    }

    /// The shell that runs one command line.
    pub fn command(line: &str) -> Command {
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into()));
        let mut command =
            Command::new(system.join(r"System32\WindowsPowerShell\v1.0\powershell.exe"));
        let script =
            format!("[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); {line}");
        command.args(["-NoProfile", "-NonInteractive", "-Command", &script]);
        command
    }

    /// With `holds_stdout` the shell keeps our own standard output open, without writing to it.
    pub fn start(self, mut command: Command, log: File, holds_stdout: bool) -> io::Result<Shell> {
        let stdin = if holds_stdout {
            io::stdout().into()
        } else {
            Stdio::null()
        };
        let child = as_leader(&mut command)
            .stdin(stdin)
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        Ok(Shell { child })
    }
}

impl Shell {
    pub fn keyboard(&self) -> Option<Keyboard> {
        None
    }

    /// Waits for its exit code.
    pub fn run_to_end(mut self) -> io::Result<i32> {
        Ok(self.child.wait()?.code().unwrap_or(-1))
    }
}

impl Keyboard {
    pub fn send(&self, _text: &str) -> io::Result<()> {
        match *self {}
    }
}
