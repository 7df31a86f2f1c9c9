//! Says which configured MCP servers agy would connect to, and why not the others.
//!
//! [`Configuration::read`] finds the files that agy would find, and [`Configuration::check`] connects to each enabled
//! server with the client that the fake uses. All text from a server, or from its entry, passes through a [`Redactor`]
//! before it enters the [`Report`].

mod advice;
mod report;
mod secrets;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use agy_common::mcp::config::{self, Server, ServerEntry, Syntax};
use agy_common::mcp::{Client, ClientError, ConnectError, ConnectOptions, ShouldStop};
use anyhow::{Context, Result, bail};
use fake_agy::Grants;
use ureq::http::StatusCode;
use url::Url;

use crate::support::net::{self, ProxyRules};
use crate::support::secrets::Redactor;
pub use report::{FileReport, Report, ServerReport, State};

const FILE_LIMIT: u64 = 16 << 20;
const NEWEST_SYNTAX: Syntax = Syntax {
    takes_bom: true,
    takes_comments: true,
};

/// What agy would find when started in one folder.
pub struct Configuration {
    gemini_dir: PathBuf,
    workspace: PathBuf,
    files: Vec<FileReport>,
    servers: Vec<ConfiguredServer>,
    redactor: Redactor,
}

struct ConfiguredServer {
    entry: ServerEntry,
    file: PathBuf,
    is_global: bool,
    /// An earlier file has an enabled server of this name.
    is_shadowed: bool,
}

/// How to try the servers.
#[derive(Clone, Copy)]
pub struct CheckOptions<'a> {
    /// The longest wait for one server. With `None`, nothing is started.
    pub limit: Option<Duration>,
    pub stop: ShouldStop<'a>,
}

impl ConfiguredServer {
    /// The server, if agy would start it.
    fn enabled(&self) -> Option<&Server> {
        self.entry
            .server
            .as_ref()
            .ok()
            .filter(|server| !server.disabled && !self.is_shadowed)
    }

    fn uses_sign_in(&self) -> bool {
        ["oauth", "authProviderType"]
            .iter()
            .any(|key| !self.entry.written[key].is_null())
    }
}

impl Configuration {
    pub fn read(gemini_dir: &Path, workspace: &Path) -> Self {
        let global = config::global_file(gemini_dir);
        let mut paths = config::workspace_files(workspace);
        if global.exists() {
            paths.insert(0, global.clone());
        }
        let mut files = Vec::new();
        let mut servers = Vec::<ConfiguredServer>::new();
        for path in paths {
            let (file, entries) = read_file(path);
            for entry in entries {
                let is_shadowed = servers
                    .iter()
                    .any(|other| other.entry.name == entry.name && other.enabled().is_some());
                let is_global = file.path == global;
                servers.push(ConfiguredServer {
                    entry,
                    file: file.path.clone(),
                    is_global,
                    is_shadowed,
                });
            }
            files.push(file);
        }
        let redactor = secrets::redactor(servers.iter().map(|configured| &configured.entry));
        Self {
            gemini_dir: gemini_dir.into(),
            workspace: workspace.into(),
            files,
            servers,
            redactor,
        }
    }

    /// Every file that a check reads, or would read if it existed.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = vec![config::global_file(&self.gemini_dir)];
        inputs.extend(config::workspace_candidates(&self.workspace));
        inputs.extend(Grants::files(&self.gemini_dir, &self.app_data()));
        inputs.extend(advice::other_files(
            &self.gemini_dir,
            &self.app_data(),
            &self.workspace,
        ));
        inputs
    }

    fn app_data(&self) -> PathBuf {
        self.gemini_dir.join("antigravity-cli")
    }

    /// A line for each server that [`check`](Self::check) starts or contacts.
    pub fn announcements(&self, is_dry_run: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for configured in &self.servers {
            let Some(server) = configured.enabled() else {
                continue;
            };
            let Some(target) = secrets::target(&self.redactor, server) else {
                continue;
            };
            let verb = match server.address() {
                Some(_) if is_dry_run => "Would contact",
                Some(_) => "Contacting",
                None if is_dry_run => "Would start",
                None => "Starting",
            };
            lines.push(report::one_line(&format!(
                "{verb} {}: {target}",
                configured.entry.name
            )));
        }
        lines
    }

    /// Tries every enabled server at once. An error is a fault of this machine, and says nothing about them.
    pub fn check(self, options: CheckOptions) -> Result<Report> {
        let app_data = self.app_data();
        let grants = Grants::load(&self.gemini_dir, &app_data);
        let servers = self.check_servers(&grants, options)?;
        let mut warnings =
            advice::on_other_files(&self.gemini_dir, &app_data, &self.workspace, &grants);
        warnings.extend(advice::on_cache(&app_data, &servers));
        Ok(Report {
            files: self.files,
            servers,
            warnings,
        })
    }

    fn check_servers(&self, grants: &Grants, options: CheckOptions) -> Result<Vec<ServerReport>> {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for configured in &self.servers {
                let check = move || self.check_server(configured, grants, options);
                threads.push(
                    thread::Builder::new()
                        .spawn_scoped(scope, check)
                        .context("cannot start a thread")?,
                );
            }
            let mut reports = Vec::new();
            for thread in threads {
                reports.push(
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(reports)
        })
    }

    fn check_server(
        &self,
        configured: &ConfiguredServer,
        grants: &Grants,
        options: CheckOptions,
    ) -> Result<ServerReport> {
        let entry = &configured.entry;
        let mut report = ServerReport {
            name: entry.name.clone(),
            file: configured.file.clone(),
            target: entry
                .server
                .as_ref()
                .ok()
                .and_then(|server| secrets::target(&self.redactor, server)),
            warnings: advice::on_keys(&entry.written),
            ..ServerReport::default()
        };
        let server = match &entry.server {
            Ok(server) if server.disabled => {
                return Ok(ServerReport {
                    state: State::Disabled,
                    ..report
                });
            }
            _ if configured.is_shadowed => {
                return Ok(report.with_cause(
                    State::NotChecked,
                    "an earlier file has a server of this name",
                ));
            }
            Err(error) => return Ok(report.with_cause(State::Broken, error)),
            Ok(server) => server,
        };
        if configured.is_global {
            report.warnings.extend(advice::on_relative_paths(
                server,
                &self.workspace,
                &self.redactor,
            ));
        }
        let Some(limit) = options.limit else {
            return Ok(report.with_cause(State::NotChecked, "not started"));
        };
        if let Some(url) = server
            .address()
            .and_then(|address| Url::parse(address).ok())
        {
            net::client(&url, ProxyRules::Agy)
                .with_context(|| format!("cannot check {}", report::one_line(&entry.name)))?;
        }
        let connect_options = ConnectOptions {
            workspace: &self.workspace,
            agent_for,
            // So that the server ends even if we are killed.
            on_start: Some(|server| {
                Box::new(crate::support::process::janitor::watch_group(server.id()))
            }),
            limit: Some(server.limit(limit).unwrap_or(limit).min(limit)),
            outlives_client: false,
            stop: options.stop,
        };
        match Client::connect(server, &connect_options) {
            Ok(client) => Ok(self.connected(report, server, &client, grants)),
            Err(error) => self.not_connected(report, configured, error),
        }
    }

    fn connected(
        &self,
        mut report: ServerReport,
        server: &Server,
        client: &Client,
        grants: &Grants,
    ) -> ServerReport {
        if !client.declares_tools {
            report.warnings.push(
                "it does not declare the capability \"tools\", so agy never asks for any".into(),
            );
        }
        let mut offered = Vec::new();
        for tool in client.tools.iter().filter(|tool| server.offers(&tool.name)) {
            let shown = self.redactor.text(&tool.name);
            match tool.defect(&report.name) {
                Some(defect) => report
                    .warnings
                    .push(format!("agy leaves out the tool {shown}: {defect}")),
                None => {
                    offered.push(tool.name.as_str());
                    report.tools.push(shown);
                }
            }
        }
        report.warnings.extend(advice::on_grants(
            grants,
            &report.name,
            &offered,
            &self.redactor,
        ));
        ServerReport {
            state: State::Connected,
            ..report
        }
    }

    fn not_connected(
        &self,
        mut report: ServerReport,
        configured: &ConfiguredServer,
        mut error: ConnectError,
    ) -> Result<ServerReport> {
        if error.cause.is_machine_refusal() {
            bail!("cannot check {}: {error}", report::one_line(&report.name));
        }
        let state = match error.cause {
            ClientError::Status(StatusCode::UNAUTHORIZED) if configured.uses_sign_in() => {
                let cause = "it answers, but wants agy's sign-in, which this check never reads";
                return Ok(report.with_cause(State::NotChecked, cause));
            }
            ClientError::UnauthorizedElsewhere(_) => State::NotChecked,
            _ => State::Broken,
        };
        if matches!(error.cause, ClientError::NoProgram(_)) {
            error
                .cause
                .redact(|command| self.redactor.command(&[command.to_owned()]).concat());
        } else {
            error.cause.redact(|text| self.redactor.text(text));
        }
        // A colour code could split a secret in two.
        report.stderr = self
            .redactor
            .text(&console::strip_ansi_codes(&error.stderr));
        Ok(report.with_cause(state, error))
    }
}

fn agent_for(url: &Url) -> io::Result<ureq::Agent> {
    Ok(net::client(url, ProxyRules::Agy)
        .map_err(io::Error::other)?
        .build()
        .new_agent())
}

fn read_file(path: PathBuf) -> (FileReport, Vec<ServerEntry>) {
    let mut report = FileReport {
        path,
        error: None,
        warnings: Vec::new(),
    };
    let entries = read_entries(&mut report).unwrap_or_else(|error| {
        report.error = Some(error.to_string());
        Vec::new()
    });
    (report, entries)
}

fn read_entries(report: &mut FileReport) -> Result<Vec<ServerEntry>> {
    let text = agy_common::files::read_text(&report.path, FILE_LIMIT)?;
    let entries = config::parse(&text, NEWEST_SYNTAX)?.entries;
    if fs_err::read_to_string(&report.path).is_err() {
        report.error = Some("agy reads only UTF-8; save the file as that".into());
    }
    report.warnings.extend(advice::on_text(&text, &entries));
    Ok(entries)
}
