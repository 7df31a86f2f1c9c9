//! The route that a new session takes: `authenticate`, `logout`, and what agy remembers of them.

use std::io;
use std::path::PathBuf;

use agy_common::files;
use serde_json::{Value, json};

use crate::refusal::Refusal;
use crate::release::{Behaviour, Route};
use crate::setup::{self, Setup};

const BY_KEY: &str = "gemini-api-key";
const BY_GOOGLE: &str = "oauth-personal";

/// Id, name and description.
#[rustfmt::skip]
pub const METHODS: [(&str, &str, &str); 4] = [
    (BY_GOOGLE, "Log in with Google", "Log in with your Google account"),
    ("oauth-business", "Log in with Gemini Enterprise", "Log in with your Gemini Enterprise account"),
    (BY_KEY, "Gemini API key", "Use an API key with Gemini Developer API"),
    ("agent-platform", "Gemini Enterprise Agent Platform", "Use Gemini Enterprise Agent Platform (formerly Vertex AI) with Application Default Credentials"),
];

pub struct SignIn<'a> {
    setup: &'a Setup<'a>,
    /// What `authenticate` has chosen, in this process or an earlier one.
    chosen: Option<Route>,
    has_account: bool,
}

impl<'a> SignIn<'a> {
    pub fn load(setup: &'a Setup<'a>) -> Self {
        let bytes = std::fs::read(memory_file(setup)).unwrap_or_default();
        let remembered: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        Self {
            setup,
            chosen: (remembered["methodId"] == BY_KEY).then_some(Route::Scripted),
            has_account: !setup.is_signed_out(),
        }
    }

    /// `None` when authentication is required.
    pub fn route(&self) -> Option<Route> {
        let account = self.has_account.then_some(Route::Account);
        let key = setup::has_api_key().then_some(Route::Scripted);
        match self.chosen {
            Some(Route::Scripted) => key,
            None if self.setup.settings.uses_gemini_api() => {
                key.or(account.filter(|_| self.setup.release.has(Behaviour::AcpFallsBackToAccount)))
            }
            Some(Route::Account) | None => account,
        }
    }

    /// Whether the method, which is one of [`METHODS`], works.
    pub fn authenticate(&mut self, method: &str) -> Result<bool, Refusal> {
        self.chosen = Some(match method {
            BY_KEY if setup::has_api_key() => Route::Scripted,
            BY_KEY => return Ok(false),
            BY_GOOGLE if self.has_account => Route::Account,
            _ => {
                let feature = format!("sign-in by browser or through Google Cloud ({method})");
                return Err(Refusal::not_emulated(feature));
            }
        });
        let memory = json!({"methodId": method}).to_string();
        files::write_atomically(&memory_file(self.setup), memory.as_bytes())?;
        Ok(true)
    }

    /// The account is gone for this process only: a script says whether the next one has it.
    pub fn log_out(&mut self) -> io::Result<()> {
        self.chosen = None;
        self.has_account = false;
        let token = self.setup.home.app_data.join("antigravity-oauth-token");
        for file in [token, memory_file(self.setup)] {
            if file.exists() && !self.setup.home.protects(&file) {
                fs_err::remove_file(file)?;
            }
        }
        Ok(())
    }
}

fn memory_file(setup: &Setup) -> PathBuf {
    setup
        .home
        .app_data
        .join("cache")
        .join("acp-auth-state.json")
}
