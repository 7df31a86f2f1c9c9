use std::io;
use std::process::{Child, Command};

/// agy and its descendants, on our console. A job object would also end agy's updater when we exit.
pub struct Family {
    leader: u32,
}

impl Family {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Child)> {
        // The console gives Ctrl+C to agy as well. We stay to pass on how it ends.
        ctrlc::set_handler(|| {}).map_err(io::Error::other)?;
        command.spawn().map(|child| (Self { leader: child.id() }, child))
    }

    /// Windows has no gentler way to end one process of a console.
    pub fn ask_to_end(&self) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.leader.to_string()]).output();
    }

    pub fn kill(self) {}

    pub fn release(self) {}
}
