//! A subject's environment, built from nothing.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Sandbox;

/// What a subject may reach.
pub enum Network<'a> {
    /// Loopback only: everything else goes to this proxy, which refuses.
    Refused { proxy: &'a str },
    /// Google, through the user's own proxy if there is one.
    Open,
}

const PROXIES: [&str; 6] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
];
const PROXY_EXCEPTIONS: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// All that a subject knows of the machine.
pub struct Isolation<'a> {
    pub home: &'a Path,
    pub temp: &'a Path,
    pub path: Vec<PathBuf>,
}

impl Sandbox<'_> {
    pub fn command(&self, program: &Path, network: &Network) -> Result<Command> {
        let isolation = Isolation {
            home: &self.home,
            temp: &self.temp,
            path: [self.stub_folders(), system_path()].concat(),
        };
        let mut command = isolation.command(program, network)?;
        command
            .current_dir(&self.workspace)
            .envs([self.scratch.mark()]);
        Ok(command)
    }
}

impl Isolation<'_> {
    pub fn command(&self, program: &Path, network: &Network) -> Result<Command> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", env::join_paths(&self.path)?)
            .env("HOME", self.home)
            .env("TMPDIR", self.temp);
        // Only this spelling stops the updater, which would overwrite the subject.
        command.env("AGY_CLI_DISABLE_AUTO_UPDATE", "true");
        if cfg!(windows) {
            inherit(&mut command, &["SystemRoot", "ComSpec", "PATHEXT"]);
            command.env("LOCALAPPDATA", self.home.join(r"AppData\Local"));
            command.env("APPDATA", self.home.join(r"AppData\Roaming"));
            share_powershell_cache(&mut command);
            command
                .env("USERPROFILE", self.home)
                .env("TEMP", self.temp)
                .env("TMP", self.temp);
        }
        if matches!(network, Network::Refused { .. }) || cfg!(target_os = "linux") {
            command.envs(hidden_keyring(self.temp.parent().unwrap_or(self.temp)));
        }
        match network {
            Network::Refused { proxy } => {
                command.envs(PROXIES.map(|name| (name, proxy)));
                command.envs(PROXY_EXCEPTIONS.map(|name| (name, "127.0.0.1,localhost,::1")));
            }
            Network::Open => {
                inherit(
                    &mut command,
                    &[&PROXIES[..], &PROXY_EXCEPTIONS, &["SSL_CERT_FILE"]].concat(),
                );
                // The Keychain is found through the true HOME; `--gemini_dir` keeps agy's files out of it.
                if cfg!(target_os = "macos") {
                    inherit(&mut command, &["HOME"]);
                }
            }
        }
        Ok(command)
    }
}

/// A new HOME does not hide the system's keyring. These two move agy to storage in files.
pub(crate) fn hidden_keyring(folder: &Path) -> [(&'static str, String); 2] {
    let bus = format!("unix:path={}", folder.join("no-bus").display());
    [
        ("SSH_CONNECTION", "127.0.0.1 1 127.0.0.1 22".into()),
        ("DBUS_SESSION_BUS_ADDRESS", bus),
    ]
}

/// Without its list of modules, Windows PowerShell spends 20 s or more on its first command.
fn share_powershell_cache(command: &mut Command) {
    const CACHE_VARIABLE: &str = "PSModuleAnalysisCachePath";
    if let Some(folder) = dirs::data_local_dir() {
        command.env(
            CACHE_VARIABLE,
            folder.join(r"Microsoft\Windows\PowerShell\ModuleAnalysisCache"),
        );
    }
    inherit(command, &[CACHE_VARIABLE, "PSModulePath"]);
}

fn inherit(command: &mut Command, names: &[&str]) {
    command.envs(
        names
            .iter()
            .filter_map(|name| Some((name, env::var_os(name)?))),
    );
}

fn system_path() -> Vec<PathBuf> {
    match env::var_os("SystemRoot")
        .filter(|_| cfg!(windows))
        .map(PathBuf::from)
    {
        Some(root) => vec![
            root.join("System32"),
            root.join(r"System32\WindowsPowerShell\v1.0"),
            root,
        ],
        None => [
            "/usr/local/bin",
            "/usr/bin",
            "/bin",
            "/run/current-system/sw/bin",
        ]
        .map(PathBuf::from)
        .into(),
    }
}
