//! agy's log, in glog's format. Wrappers read the conversation id and errors from it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::{Home, append_to};
use crate::{stamp, sys};

/// A log that cannot be written does not stop a run.
#[derive(Debug, Clone)]
pub struct Log(Option<Arc<File>>);

impl Log {
    pub fn open(home: &Home, flag: &str) -> Self {
        if !flag.is_empty() {
            return Self(append_to(Path::new(flag)).ok().map(Arc::new));
        }
        let path = home
            .app_data
            .join("log")
            .join(stamp::time("cli-%Y%m%d_%H%M%S.log"));
        let file = append_to(&path).ok();
        let latest = home.app_data.join("cli.log");
        if std::fs::read_link(&latest).ok().as_ref() != Some(&path) {
            let _ = std::fs::remove_file(&latest);
            let _ = sys::link(&path, &latest);
        }
        Self(file.map(Arc::new))
    }

    pub fn info(&self, place: &str, message: &str) {
        self.write('I', place, message);
    }

    pub fn signed_in(&self) {
        self.info(
            "server_oauth.go:217",
            "OAuth: authenticated successfully as user@example.com",
        );
    }

    pub fn conversation(&self, id: &str, is_new: bool) {
        if is_new {
            self.info(
                "conversation_manager.go:373",
                "Starting new conversation (agent=false)",
            );
            self.info("server.go:997", &format!("Created conversation {id}"));
        } else {
            self.info(
                "printmode.go:130",
                &format!("Print mode: resuming conversation {id}"),
            );
        }
    }

    pub fn error(&self, message: &str) {
        self.write('E', "log.go:398", message);
    }

    fn write(&self, level: char, place: &str, message: &str) {
        let line = format!(
            "{level}{} {} {place}] {message}\n",
            stamp::time("%m%d %H:%M:%S%.6f"),
            std::process::id()
        );
        if let Some(mut file) = self.0.as_deref() {
            let _ = file.write_all(line.as_bytes());
        }
    }
}
