//! What flags, settings and the environment come to: the folders, the route, the mode and the policy.

mod agent;
mod emulation;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

use agy_common::mcp::ShouldStop;
use agy_common::mcp::config::Server;
use agy_common::{files, launch};

pub use agent::AgentChoices;
pub use emulation::Emulation;

use crate::args::{self, Args};
use crate::clock::Waiter;
use crate::discovery::{Discovery, Places};
use crate::go::quote;
use crate::home::{Home, Log};
use crate::mcp::Hub;
use crate::model::{BuiltInModel, Catalogue, Endpoint, ListedModel, Model, ScriptedModel};
use crate::output::note;
use crate::permission::{Mode, Policy};
use crate::refusal::Refusal;
use crate::release::{Behaviour, Release, Route};
use crate::settings::Settings;

const KEY_VARIABLE: &str = "GEMINI_API_KEY";
const NO_KEY: &str = "modelProvider is set to \"gemini\" in settings.json, but the GEMINI_API_KEY environment variable \
    is not set. Set GEMINI_API_KEY to your Gemini API key, or remove \"modelProvider\" from settings.json to use the \
    default backend.";

#[derive(Clone)]
pub struct Setup<'a> {
    pub emulation: &'a Emulation,
    pub args: &'a Args,
    /// On its route.
    pub release: Release,
    pub home: Home,
    pub settings: Settings,
    pub cwd: PathBuf,
    log: OnceLock<Log>,
}

impl<'a> Setup<'a> {
    /// For a run in print mode.
    pub fn load(emulation: &'a Emulation, args: &'a Args) -> Result<Self, Refusal> {
        let mut setup = Self::from_files(emulation, args)?;
        setup.apply_settings_flag()?;
        setup.choose_route()?;
        Ok(setup)
    }

    /// For `models` and `agents`, where only the saved `modelProvider` counts.
    pub fn load_for_listing(emulation: &'a Emulation, args: &'a Args) -> Result<Self, Refusal> {
        let mut setup = Self::from_files(emulation, args)?;
        setup.choose_route()?;
        setup.apply_settings_flag()?;
        Ok(setup)
    }

    /// On the account route, which the caller may change.
    pub fn from_files(emulation: &'a Emulation, args: &'a Args) -> Result<Self, Refusal> {
        let release = emulation.release;
        let home = Home::from_flags(&args.gemini_dir, &args.app_data_dir)?;
        let project = Some(&*args.project).filter(|project| !project.is_empty());
        let settings = Settings::load(&home.gemini, &home.app_data, project, release);
        settings.tidy_file();
        home.add_first_files();
        Ok(Self {
            emulation,
            args,
            release,
            cwd: launch_folder(&home)?,
            home,
            settings,
            log: OnceLock::new(),
        })
    }

    fn apply_settings_flag(&mut self) -> Result<(), Refusal> {
        if self.args.settings.is_empty() {
            return Ok(());
        }
        self.settings
            .overlay(&self.args.settings)
            .map_err(|error| Refusal::error(1, error))
    }

    fn choose_route(&mut self) -> Result<(), Refusal> {
        if !self.settings.uses_gemini_api() || !self.release.has(Behaviour::ApiKeyRoute) {
            return Ok(());
        }
        if !has_api_key() {
            return Err(Refusal::new(1, NO_KEY));
        }
        self.release.route = Route::Scripted;
        Ok(())
    }

    /// The models that `--model` may name.
    pub fn catalogue(&self) -> Catalogue {
        let mut catalogue = Catalogue::of(self.release);
        if self.release.route == Route::Account {
            for model in &self.emulation.sequence.script.extra_models {
                catalogue.add(&model.id, &model.label);
            }
        }
        catalogue
    }

    pub fn is_signed_out(&self) -> bool {
        self.release.route == Route::Account && self.emulation.sequence.script.signed_out
    }

    pub fn takes_slash_commands(&self) -> bool {
        !self.args.no_slash_commands && !self.settings.slash_commands_disabled()
    }

    /// Whether a prompt's leading `/name` may stand for a skill or for `/plan`.
    pub fn expands_commands(&self) -> bool {
        self.release.has(Behaviour::SlashExpansion) && self.takes_slash_commands()
    }

    pub fn warn(&self, message: &str) {
        if self.release.has(Behaviour::StartupWarnings) {
            note(&format!("warning: {message}"));
        }
    }

    /// The launch folder, and the added ones.
    pub fn folders(&self) -> Vec<PathBuf> {
        let added = self
            .args
            .added_folders
            .iter()
            .map(|folder| self.cwd.join(folder).components().collect());
        [self.cwd.clone()].into_iter().chain(added).collect()
    }

    /// The mode in force. Warns of a `--mode` that cannot apply.
    pub fn mode(&self) -> Mode {
        let flag = self.args.mode.as_str();
        let valid = args::modes(self.release);
        let mode = match flag {
            _ if flag.is_empty() || !self.release.has(Behaviour::ModeFlag) => self.settings.mode(),
            _ if !valid.contains(&flag) => {
                note(&format!(
                    "warning: unrecognized --mode value {} (valid: {})",
                    quote(flag),
                    valid.join(", ")
                ));
                self.settings.mode()
            }
            "auto" if self.release.route == Route::Scripted => {
                note(
                    "warning: --mode auto is not available for this account; continuing in the default mode.",
                );
                Mode::Default
            }
            "auto" if self.settings.is_mode_pinned => self.settings.mode(),
            "plan" if !self.takes_slash_commands() => {
                note(
                    "warning: --mode plan has no effect while slash command expansion is disabled.",
                );
                Mode::Plan
            }
            _ => serde_json::from_value(flag.into()).unwrap_or_default(),
        };
        let has_auto =
            self.release.route == Route::Account && self.release.has(Behaviour::AutoMode);
        if mode == Mode::Auto && !has_auto {
            Mode::Default
        } else {
            mode
        }
    }

    pub fn policy(&self, mode: Mode) -> Policy {
        Policy {
            rules: self.settings.rules(),
            preset: self.settings.preset(),
            mode,
            skip_permissions: self.args.skip_permissions,
            sandbox: self.args.sandbox || self.settings.sandbox(),
            outside_access: self.settings.outside_access(),
            workspaces: self
                .folders()
                .split_off(self.release.has(Behaviour::LaunchFolderIgnored).into()),
            temp: env::temp_dir(),
            app_data: self.home.app_data.clone(),
            release: self.release,
        }
    }

    /// [`Policy::command_folder`], which is made if it is agy's own.
    pub fn command_folder(&self, policy: &Policy) -> io::Result<PathBuf> {
        let folder = policy.command_folder();
        if policy.workspaces.is_empty() {
            fs_err::create_dir_all(&folder)?;
        }
        Ok(folder)
    }

    /// The model when no step of a script speaks: the script's own replies, a server on loopback, or the built-in one.
    pub fn usual_model(&self, chosen: &ListedModel) -> Box<dyn Model> {
        match self.scripted_model() {
            Some(scripted) => Box::new(scripted),
            None => self.unscripted_model(chosen),
        }
    }

    pub fn scripted_model(&self) -> Option<ScriptedModel> {
        let replies = &self.emulation.sequence.script.model;
        (!replies.is_empty()).then(|| ScriptedModel::new(replies.clone(), self.cwd.clone()))
    }

    pub fn unscripted_model(&self, chosen: &ListedModel) -> Box<dyn Model> {
        match self.endpoint(chosen.api_name()) {
            Some(endpoint) => Box::new(endpoint),
            None => Box::new(BuiltInModel),
        }
    }

    /// A model of the server on loopback, if the route has one.
    pub fn endpoint(&self, model: &str) -> Option<Endpoint> {
        let base = env::var("GOOGLE_GEMINI_BASE_URL").unwrap_or_default();
        let key = env::var(KEY_VARIABLE).unwrap_or_default();
        Endpoint::new(&base, &key, model).filter(|_| self.release.route == Route::Scripted)
    }

    pub fn start_servers(&self, waiter: &Waiter) -> Result<Hub, Refusal> {
        self.start_servers_with(Vec::new(), &|| waiter.check().is_err())
    }

    /// Also starts the servers that the caller gives, by name.
    pub fn start_servers_with(
        &self,
        given: Vec<(String, Server)>,
        stop: ShouldStop,
    ) -> Result<Hub, Refusal> {
        let hub = Hub::start(
            &self.home.gemini,
            &self.home.app_data,
            &self.folders(),
            self.discovery().plugins(),
            given,
            self.release,
            stop,
        );
        match hub.machine_refusal() {
            Some(refusal) => Err(Refusal::set_up(refusal)),
            None => Ok(hub),
        }
    }

    /// Opened when it is first asked for.
    pub fn log(&self) -> Log {
        let open = || Log::open(&self.home, &self.args.log_file);
        self.log.get_or_init(open).clone()
    }

    /// Makes `file` the log, unless `--log-file` names one. To be called before [`log`](Self::log).
    pub fn log_by_default_to(&self, file: &Path) {
        if self.args.log_file.is_empty() {
            self.log
                .get_or_init(|| Log::open(&self.home, &file.to_string_lossy()));
        }
    }

    /// Older releases look in the launch folder only if `--add-dir` names it.
    pub fn places(&self) -> Places {
        let skipped = usize::from(!self.release.has(Behaviour::LaunchFolderCustomises));
        let mut workspaces = Vec::new();
        for folder in self.folders().into_iter().skip(skipped) {
            if !workspaces.contains(&folder) {
                workspaces.push(folder);
            }
        }
        Places {
            gemini_dir: self.home.gemini.clone(),
            workspaces,
            release: self.release,
        }
    }

    pub fn discovery(&self) -> Discovery {
        self.places().discover()
    }
}

pub fn has_api_key() -> bool {
    env::var_os(KEY_VARIABLE).is_some_and(|key| !key.is_empty())
}

/// The working directory as Go finds it: by the name in `PWD`, if that leads there.
fn launch_folder(home: &Home) -> io::Result<PathBuf> {
    let Ok(actual) = env::current_dir() else {
        // agy answers in a folder that was deleted. Where it then works is not recorded.
        let scratch = home.app_data.join("scratch");
        fs_err::create_dir_all(&scratch)?;
        return Ok(scratch);
    };
    match launch::path_variable("PWD") {
        Some(named) if cfg!(unix) && named.is_absolute() && files::resolve(&named) == actual => {
            Ok(named)
        }
        _ => Ok(actual),
    }
}
