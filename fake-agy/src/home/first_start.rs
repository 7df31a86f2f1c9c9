//! The files that agy leaves in a home at its first start.
//!
//! Their names are recorded and their contents are not, so each holds the least that its format allows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::Home;
use crate::stamp;

/// Written last, so that a later start has one file to look for.
const INSTALLATION_ID: &str = "installation_id";

impl Home {
    /// Adds the files that are missing, and changes none.
    pub fn add_first_files(&self) {
        if self.app_data.join(INSTALLATION_ID).exists() {
            return;
        }
        let config = self.gemini.join("config");
        self.add(
            &config,
            &[
                (".migrated", ""),
                ("config.json", "{}\n"),
                ("mcp_config.json", "{\"mcpServers\": {}}\n"),
            ],
        );
        self.add(
            &config.join("projects"),
            &[("default-cli-project.json", "{}\n")],
        );
        self.add(
            &self.app_data.join("cache"),
            &[
                ("default_project_id.txt", "default-cli-project"),
                ("onboarding.json", "{}\n"),
            ],
        );
        self.add(
            &self.app_data.join("updater"),
            &[("update.lock", ""), ("update_status.json", "{}\n")],
        );
        self.add(
            &self.app_data,
            &[
                ("jetbox_summaries_proto.pb", ""),
                ("jetski_state.pbtxt", ""),
                ("last_check.timestamp", ""),
                (INSTALLATION_ID, &stamp::uuid()),
            ],
        );
    }

    fn add(&self, folder: &Path, files: &[(&str, &str)]) {
        // The folder may be a link into a real agy's.
        if self.protects(folder) || fs::create_dir_all(folder).is_err() {
            return;
        }
        for (name, content) in files {
            // Neither a file that exists nor a read-only home stops a run.
            let _ = create(&folder.join(name), content);
        }
    }
}

fn create(path: &Path, content: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(content.as_bytes())
}
