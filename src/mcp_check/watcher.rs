//! Ends a server if `mcp-check` is killed before it can do so itself.
//!
//! Pass [`watch`] as the client's `on_start`. Windows needs none, since a server's job object ends with us.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Waits for the end of its input, which comes when we die, and then kills the process group `$0`.
const SCRIPT: &str = r#"read -r _; kill -s KILL -- "-$0""#;

/// A shell that watches one server, until this is dropped.
struct Watcher(Child);

pub fn watch(server: &Child) -> Box<dyn Send> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, &server.id().to_string()]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a signal to ours. Without it we still end the server, unless we are killed.
    Box::new(command.process_group(0).spawn().map(Watcher))
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
