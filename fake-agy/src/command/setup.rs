//! What flags, settings and the environment come to: the folders, the route, the mode and the policy.

use std::env;
use std::path::PathBuf;

use super::{Role, quirks};
use crate::args::{self, Args};
use crate::discovery::Discovery;
use crate::go::quote;
use crate::home::Home;
use crate::model::http::Endpoint;
use crate::model::{Entry, Model};
use crate::output::note;
use crate::permission::{Mode, Policy};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release, Route};
use crate::settings::Settings;

const KEY_VARIABLE: &str = "GEMINI_API_KEY";
const NO_KEY: &str = "modelProvider is set to \"gemini\" in settings.json, but the GEMINI_API_KEY environment variable \
    is not set. Set GEMINI_API_KEY to your Gemini API key, or remove \"modelProvider\" from settings.json to use the \
    default backend.";

pub struct Setup<'a> {
    pub role: &'a Role,
    pub args: &'a Args,
    /// On its route.
    pub release: Release,
    pub home: Home,
    pub settings: Settings,
    pub cwd: PathBuf,
}

impl<'a> Setup<'a> {
    pub fn load(role: &'a Role, args: &'a Args) -> Result<Self, Refusal> {
        let mut release = role.release;
        let home = Home::locate(&args.gemini_dir, &args.app_data_dir);
        let project = Some(&*args.project).filter(|project| !project.is_empty());
        let mut settings = Settings::load(&home.gemini, &home.app_data, project, quirks::settings(release));
        settings.tidy_file();
        if !args.settings.is_empty() {
            settings.overlay(&args.settings).map_err(|error| Refusal::error(1, error))?;
        }
        if settings.uses_gemini_api() && release.has(Behaviour::ApiKeyRoute) {
            release.route = Route::Scripted;
            env::var_os(KEY_VARIABLE).filter(|key| !key.is_empty()).ok_or(Refusal::new(1, NO_KEY))?;
        }
        Ok(Self { role, args, release, home, settings, cwd: env::current_dir()? })
    }

    pub fn is_signed_out(&self) -> bool {
        self.release.route == Route::Account && self.role.sequence.script.signed_out
    }

    pub fn takes_slash_commands(&self) -> bool {
        !self.args.no_slash_commands && !self.settings.slash_commands_disabled()
    }

    pub fn warn(&self, message: &str) {
        if self.release.has(Behaviour::StartupWarnings) {
            note(&format!("warning: {message}"));
        }
    }

    /// The launch folder, and the added ones.
    pub fn folders(&self) -> Vec<PathBuf> {
        let added = self.args.added_folders.iter().map(|folder| self.cwd.join(folder).components().collect());
        [self.cwd.clone()].into_iter().chain(added).collect()
    }

    /// The mode in force. Warns of a `--mode` that cannot apply.
    pub fn mode(&self) -> Mode {
        let (flag, valid) = (&*self.args.mode, args::modes(self.release));
        let mode = match flag {
            _ if flag.is_empty() || !self.release.has(Behaviour::ModeFlag) => self.settings.mode(),
            _ if !valid.contains(&flag) => {
                note(&format!("warning: unrecognized --mode value {} (valid: {})", quote(flag), valid.join(", ")));
                self.settings.mode()
            }
            "auto" if self.release.route == Route::Scripted => {
                note("warning: --mode auto is not available for this account; continuing in the default mode.");
                Mode::Default
            }
            _ => serde_json::from_value(flag.into()).unwrap_or_default(),
        };
        let has_auto = self.release.route == Route::Account && self.release.has(Behaviour::AutoMode);
        if mode == Mode::Auto && !has_auto { Mode::Default } else { mode }
    }

    pub fn policy(&self, mode: Mode) -> Policy {
        Policy {
            rules: self.settings.rules(),
            preset: self.settings.preset(),
            mode,
            skip_permissions: self.args.skip_permissions,
            sandbox: self.args.sandbox || self.settings.sandbox(),
            outside_access: self.settings.outside_access(),
            workspaces: self.folders().split_off(self.release.has(Behaviour::LaunchFolderIgnored).into()),
            temp: env::temp_dir(),
            app_data: self.home.app_data.clone(),
            windows: cfg!(windows),
            quirks: quirks::permission(self.release),
        }
    }

    /// The model when no script speaks: a server on loopback, or else the built-in one.
    pub fn unscripted_model(&self, entry: &Entry) -> Model {
        let [base, key] = ["GOOGLE_GEMINI_BASE_URL", KEY_VARIABLE].map(|name| env::var(name).unwrap_or_default());
        let endpoint = (self.release.route == Route::Scripted).then(|| Endpoint::new(&base, &key, entry.api_name()));
        endpoint.flatten().map_or(Model::BuiltIn, Model::Http)
    }

    pub fn discovery(&self) -> Discovery {
        Discovery::new(&self.home.gemini, &self.folders())
    }

    /// Refuses the customisations that change a run and that the fake lacks.
    pub fn refuse_hooks_and_plugins(&self) -> Result<(), Refusal> {
        let discovery = self.discovery();
        if let Some(file) = discovery.hook_files().first() {
            return Err(Refusal::not_emulated(format!("running the hooks of {}", file.display())));
        }
        self.refuse_plugins(&discovery)
    }

    /// The names of the custom agents, unless some may be where the fake does not look.
    pub fn agents(&self) -> Result<Vec<String>, Refusal> {
        let discovery = self.discovery();
        self.refuse_plugins(&discovery)?;
        if let Some(list) = discovery.agent_lists().first() {
            return Err(Refusal::not_emulated(format!("loading the agents of {}", list.display())));
        }
        Ok(discovery.agent_names())
    }

    fn refuse_plugins(&self, discovery: &Discovery) -> Result<(), Refusal> {
        match discovery.plugins().first() {
            Some(plugin) => Err(Refusal::not_emulated(format!("loading the plugin {}", plugin.display()))),
            None => Ok(()),
        }
    }
}
