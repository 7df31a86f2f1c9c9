//! Which servers a run starts: those that the caller gives, then the global file's, the workspaces' and the plugins'.

use std::path::{Path, PathBuf};

use agy_common::mcp::config::{self, Server};

use super::plugin_variables;
use crate::discovery::Plugin;
use crate::release::{Behaviour, Release};

/// A server that is to be started, and the workspace whose file names it.
pub(super) struct EnabledServer<'a> {
    pub name: String,
    pub server: Server,
    pub workspace: &'a Path,
}

#[derive(Default)]
pub(super) struct Enabled<'a> {
    pub servers: Vec<EnabledServer<'a>>,
    /// The files and entries that could not be read.
    pub problems: Vec<String>,
}

impl<'a> Enabled<'a> {
    pub fn find(
        gemini_dir: &Path,
        app_data: &'a Path,
        workspaces: &'a [PathBuf],
        plugins: &'a [Plugin],
        given: Vec<(String, Server)>,
        release: Release,
    ) -> Self {
        let mut enabled = Self::default();
        let launch_folder = workspaces.first().map_or(app_data, PathBuf::as_path);
        for (name, server) in given {
            enabled.add(name, server, launch_folder);
        }
        enabled.read(&config::global_file(gemini_dir), launch_folder, release);
        for workspace in workspaces {
            for file in config::workspace_files(workspace) {
                enabled.read(&file, workspace, release);
            }
        }
        for plugin in plugins.iter().filter(|plugin| plugin.is_enabled) {
            enabled.read_plugin(plugin, app_data, release);
        }
        enabled
    }

    /// On a clash of names the first keeps its name.
    fn add(&mut self, name: String, server: Server, workspace: &'a Path) {
        if !self.servers.iter().any(|earlier| earlier.name == name) {
            self.servers.push(EnabledServer {
                name,
                server,
                workspace,
            });
        }
    }

    fn read(&mut self, file: &Path, workspace: &'a Path, release: Release) {
        let entries = match config::open(file, super::syntax_of(release)) {
            Ok(file) => file.entries,
            Err(error) => return self.problems.push(error.to_string()),
        };
        let is_usable = release.has(Behaviour::SkipsMalformedServer)
            || entries.iter().all(|entry| entry.server.is_ok());
        for config::ServerEntry { name, server, .. } in entries {
            match server {
                Err(error) => self.problems.push(format!("MCP server {name:?}: {error}")),
                Ok(server) if !is_usable || server.disabled => {}
                Ok(server) => self.add(name, server, workspace),
            }
        }
    }

    /// A plugin's servers run in its folder.
    fn read_plugin(&mut self, plugin: &'a Plugin, app_data: &Path, release: Release) {
        let mut own = Self::default();
        if let Some(file) = plugin.mcp_file() {
            own.read(&file, &plugin.folder, release);
        }
        self.problems.extend(own.problems);
        for EnabledServer {
            mut name,
            mut server,
            workspace,
        } in own.servers
        {
            if release.has(Behaviour::PluginServersArePrefixed) {
                name = format!("{}_{name}", plugin.name);
            }
            plugin_variables::expand(&mut server, plugin, app_data);
            self.add(name, server, workspace);
        }
    }
}
