//! The shells of an agent's hooks, in one process group that ends with us.
//!
//! agy runs hooks in its own group, where their children outlive it. A test must leave nothing behind, even
//! when the fake is killed. So the group's leader waits for a pipe from us to close, and then kills the group.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use agy_common::process::{ProcessTree, as_leader};
use nix::sys::signal::Signal;

const SHELL: &str = "/bin/sh";

/// Dropping it kills all that was started in it.
#[derive(Default)]
pub struct HookShells {
    leader: Option<Child>,
}

impl HookShells {
    pub fn command(line: &str, _takes_quotes: bool) -> Command {
        let mut command = Command::new(SHELL);
        command.arg0("sh").args(["-c", line]);
        command
    }

    pub fn start(&mut self, command: &mut Command) -> io::Result<Child> {
        let leader = match self.leader.take() {
            Some(leader) => leader,
            // A script that cleans up with `kill 0` must not end the leader.
            None => as_leader(&mut Command::new(SHELL))
                .args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?,
        };
        let group = self.leader.insert(leader).id();
        command.process_group(group.cast_signed()).spawn()
    }

    pub fn kill_all(&mut self) {
        if let Some(mut leader) = self.leader.take() {
            ProcessTree::led_by(leader.id()).kill();
            let _ = leader.wait();
        }
    }
}

impl Drop for HookShells {
    fn drop(&mut self) {
        self.kill_all();
    }
}

/// Go's words for a command that the timeout has killed.
pub const KILLED: &str = "signal: killed";

/// Go's words for how a command ended.
pub fn describe_exit(status: ExitStatus) -> String {
    let Some(number) = status.signal() else {
        return format!("exit status {}", status.code().unwrap_or(-1));
    };
    let name = match Signal::try_from(number) {
        Ok(Signal::SIGHUP) => "hangup",
        Ok(Signal::SIGINT) => "interrupt",
        Ok(Signal::SIGQUIT) => "quit",
        Ok(Signal::SIGABRT) => "aborted",
        Ok(Signal::SIGKILL) => "killed",
        Ok(Signal::SIGSEGV) => "segmentation fault",
        Ok(Signal::SIGPIPE) => "broken pipe",
        Ok(Signal::SIGTERM) => "terminated",
        _ => return format!("signal: signal {number}"),
    };
    format!("signal: {name}")
}
