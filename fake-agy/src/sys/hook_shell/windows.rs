//! The shells of an agent's hooks, in jobs that end with us.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use agy_common::process::{ProcessTree, as_leader};

/// Dropping it kills all that was started in it.
#[derive(Default)]
pub struct HookShells {
    trees: Vec<ProcessTree>,
}

impl HookShells {
    pub fn command(line: &str, takes_quotes: bool) -> Command {
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into()));
        let mut command = Command::new(system.join(r"System32\cmd.exe"));
        if takes_quotes {
            command.args(["/s", "/c"]).raw_arg(format!("\"{line}\""));
        } else {
            // As in Go, a quote in an argument gets a backslash, which cmd does not understand.
            command.args(["/c", line]);
        }
        command
    }

    pub fn start(&mut self, command: &mut Command) -> io::Result<Child> {
        let child = as_leader(command).spawn()?;
        let tree = ProcessTree::of(&child)?;
        tree.end_with_us()?;
        self.trees.push(tree);
        Ok(child)
    }

    pub fn kill_all(&mut self) {
        self.trees.drain(..).for_each(ProcessTree::kill);
    }
}

impl Drop for HookShells {
    fn drop(&mut self) {
        self.kill_all();
    }
}

/// Go's words for a command that the timeout has killed.
pub const KILLED: &str = "exit status 1";

/// Go's words for how a command ended.
pub fn describe_exit(status: ExitStatus) -> String {
    format!("exit status {}", status.code().unwrap_or(-1))
}
