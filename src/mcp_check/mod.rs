//! Says which configured MCP servers agy would connect to, and why not the others.

mod advice;
mod report;
mod secrets;

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use fake_agy::mcp::config::{self, Entry, Server};
use fake_agy::mcp::{Client, Grants, Setup, Stop};

pub use report::{FileReport, Report, ServerReport, State};
use secrets::Secrets;

const FILE_LIMIT: u64 = 16 << 20;

/// The configuration that agy would find when started in one folder.
pub struct Survey {
    gemini_dir: PathBuf,
    workspace: PathBuf,
    files: Vec<FileReport>,
    servers: Vec<Configured>,
    secrets: Secrets,
}

struct Configured {
    entry: Entry,
    file: PathBuf,
    is_global: bool,
    /// An earlier file has an enabled server of this name.
    is_shadowed: bool,
}

impl Configured {
    /// The server, if agy would start it.
    fn enabled(&self) -> Option<&Server> {
        self.entry.server.as_ref().ok().filter(|server| !server.disabled && !self.is_shadowed)
    }
}

impl Survey {
    pub fn read(gemini_dir: &Path, workspace: &Path) -> Self {
        let (mut files, mut servers) = (Vec::new(), Vec::<Configured>::new());
        let global = config::global_file(gemini_dir);
        for path in global.exists().then(|| global.clone()).into_iter().chain(config::workspace_files(workspace)) {
            let (file, entries) = read_file(path);
            for entry in entries {
                let is_shadowed =
                    servers.iter().any(|other| other.entry.name == entry.name && other.enabled().is_some());
                servers.push(Configured {
                    entry,
                    file: file.path.clone(),
                    is_global: file.path == global,
                    is_shadowed,
                });
            }
            files.push(file);
        }
        let secrets = Secrets::gather(servers.iter().map(|configured| &configured.entry));
        Self { gemini_dir: gemini_dir.into(), workspace: workspace.into(), files, servers, secrets }
    }

    /// A line for each server that [`check`](Self::check) starts or contacts.
    pub fn announcements(&self, is_dry_run: bool) -> impl Iterator<Item = String> {
        let verbs = if is_dry_run { ["Would start", "Would contact"] } else { ["Starting", "Contacting"] };
        self.servers.iter().filter_map(move |configured| {
            let server = configured.enabled()?;
            let verb = verbs[usize::from(server.address().is_some())];
            Some(report::one_line(&format!("{verb} {}: {}", configured.entry.name, self.secrets.target(server)?)))
        })
    }

    /// Tries every enabled server at once, each for `limit` at most. With `None` it starts nothing.
    pub fn check(self, limit: Option<Duration>, stop: Stop) -> Report {
        let app_data = self.gemini_dir.join("antigravity-cli");
        let grants = Grants::load(&self.gemini_dir, &app_data);
        let check = |configured| self.check_server(configured, &grants, limit, stop);
        let servers: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> =
                self.servers.iter().map(|configured| scope.spawn(move || check(configured))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let mut warnings = advice::on_other_files(&self.gemini_dir, &app_data, &self.workspace, &grants);
        warnings.extend(advice::on_cache(&app_data, &servers));
        Report { files: self.files, servers, warnings }
    }

    fn check_server(
        &self,
        configured: &Configured,
        grants: &Grants,
        limit: Option<Duration>,
        stop: Stop,
    ) -> ServerReport {
        let Configured { entry, file, is_global, is_shadowed } = configured;
        let mut report = ServerReport {
            name: entry.name.clone(),
            file: file.clone(),
            target: entry.server.as_ref().ok().and_then(|server| self.secrets.target(server)),
            warnings: advice::on_keys(&entry.written),
            ..ServerReport::default()
        };
        let server = match &entry.server {
            Ok(server) if server.disabled => return report.with(State::Disabled, None),
            _ if *is_shadowed => {
                return report.with(State::NotChecked, Some("an earlier file has a server of this name"));
            }
            Err(why) => return report.with(State::Broken, Some(why)),
            Ok(server) => server,
        };
        if *is_global {
            report
                .warnings
                .extend(advice::on_relative_paths(server, &self.workspace).map(|text| self.secrets.hide(&text)));
        }
        let Some(limit) = limit else { return report.with(State::NotChecked, Some("not started")) };
        let limit = server.limit(limit).map_or(limit, |own| own.min(limit));
        let agent =
            &|| if server.is_local() { crate::net::client().proxy(None) } else { crate::net::client() }.build().into();
        let setup = Setup { workspace: &self.workspace, agent, limit: Some(limit), let_go: false, stop };
        let signs_in = ["oauth", "authProviderType"].iter().any(|key| !entry.written[key].is_null());
        match Client::connect(server, &setup) {
            Ok(client) => {
                let offered = client.tools.iter().map(|tool| tool.name.as_str()).filter(|tool| server.offers(tool));
                let tools: Vec<_> = offered.collect();
                report
                    .warnings
                    .extend(advice::on_grants(grants, &entry.name, &tools).map(|text| self.secrets.hide(&text)));
                report.tools = tools.iter().map(|tool| self.secrets.hide(tool)).collect();
                report.with(State::Connected, None)
            }
            Err(failure) if signs_in && failure.why.contains("HTTP 401") => report
                .with(State::NotChecked, Some("it answers, but wants agy's sign-in, which this check never reads")),
            Err(failure) => {
                report.stderr = self.secrets.hide(&failure.stderr);
                report.with(State::Broken, Some(&self.secrets.hide(&failure.why)))
            }
        }
    }
}

fn read_file(path: PathBuf) -> (FileReport, Vec<Entry>) {
    let text = fake_agy::files::read_text(&path, FILE_LIMIT).map_err(|error| error.to_string());
    match text.and_then(|text| Ok((config::parse(&text)?, text))) {
        Ok((entries, text)) => {
            let is_utf8 = fs_err::read_to_string(&path).is_ok();
            let error = (!is_utf8).then(|| "agy reads only UTF-8; save the file as that".into());
            (FileReport { warnings: advice::on_text(&text, &entries), path, error }, entries)
        }
        Err(why) => (FileReport { path, error: Some(why), warnings: Vec::new() }, Vec::new()),
    }
}
