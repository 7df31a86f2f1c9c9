//! The HOME that a real agy gets, with the setting that puts it on the scripted route.
//!
//! Wrappers write agy's settings and read its files, so agy gets the caller's HOME if that is a test's own. Any other
//! may be in real use and is never written to: agy then gets one in the shim's folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use agy_common::files::{read_text, resolve, write_atomically};
use agy_common::launch::{Launch, RealAgy, path_variable};
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use crate::suite::outcome::CommandLine;
use crate::wrappers::environment::account_home;
use crate::wrappers::flags;

pub const PROVIDER_KEY: &str = "modelProvider";
pub const PROVIDER: &str = "gemini";

const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
const APP_DATA: &str = "antigravity-cli";
const SETTINGS_FILE: &str = "settings.json";
/// In a `.gemini` whose every use was a test.
const MARK_FILE: &str = "agy-conform-throw-away";
/// agy writes it at its first start.
const FIRST_START_FILE: &str = "installation_id";
/// Where a sign-in is kept without a keyring. Only its presence is looked at.
const TOKEN_FILE: &str = "antigravity-oauth-token";
const FILE_LIMIT: u64 = 16 << 20;

pub struct AgyHome {
    pub path: PathBuf,
    pub gemini: PathBuf,
    pub temp: PathBuf,
    /// Says so if agy's files are not where the caller expects them.
    pub remark: Option<String>,
}

/// Declares that this `.gemini` is for tests alone.
pub fn mark_throw_away(gemini: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(gemini)?;
    fs_err::write(gemini.join(MARK_FILE), "")
}

pub fn prepare(
    real: &RealAgy,
    launch: &Launch,
    shim_folder: &Path,
    words: &[String],
    is_signed_out: bool,
) -> Result<AgyHome> {
    let own = shim_folder.join("real-agy");
    let mut home = AgyHome {
        path: own.join("home"),
        gemini: own.join("home").join(".gemini"),
        temp: own.join("tmp"),
        remark: None,
    };
    let named_gemini = folder_flag(words, "gemini_dir")?
        .map(std::path::absolute)
        .transpose()?;
    let app_data = folder_flag(words, "app_data_dir")?.unwrap_or(APP_DATA);
    let folders = Folders {
        real,
        launch,
        app_data,
    };
    let mut settings_source = None;
    if is_signed_out {
        ensure!(
            cfg!(target_os = "linux") && named_gemini.is_none(),
            "a real release is signed out only on Linux and without --gemini_dir; elsewhere it could find your sign-in"
        );
        home.move_to(own.join("signed-out"));
    } else if let Some(gemini) = named_gemini {
        ensure!(
            folders.is_throw_away(&gemini),
            "--gemini_dir names a folder that may be in real use, and a real release needs its settings changed; name \
             a new one in HOME or in the temp folder"
        );
        home.gemini = gemini;
    } else if let Some(callers) = path_variable(HOME_VARIABLE)
        .map(std::path::absolute)
        .transpose()?
    {
        let gemini = callers.join(".gemini");
        if folders.is_throw_away(&gemini) {
            home.move_to(callers);
        } else if !folders.is_users(&gemini) {
            let mut hasher = DefaultHasher::new();
            callers.hash(&mut hasher);
            home.move_to(own.join(format!("home-{:x}", hasher.finish())));
            home.remark = Some(
                "its HOME may be in real use, so agy got a new one with just its settings".into(),
            );
            settings_source = Some(gemini.join(app_data).join(SETTINGS_FILE));
        }
    }
    let settings = home.gemini.join(app_data).join(SETTINGS_FILE);
    fs_err::create_dir_all(&home.path)?;
    fs_err::create_dir_all(&home.temp)?;
    mark_throw_away(&home.gemini)?;
    ensure!(
        !is_linked_out(&settings, &home.gemini),
        "--app_data_dir leads out of agy's folder"
    );
    if !is_signed_out {
        choose_api_key(settings_source.as_ref().unwrap_or(&settings), &settings)?;
        // Should a release ignore the flags that move its folder, it still finds no other route.
        let usual = home.path.join(".gemini").join(APP_DATA).join(SETTINGS_FILE);
        if usual != settings && !is_linked_out(&usual, &home.path) {
            choose_api_key(&usual, &usual)?;
        }
    }
    Ok(home)
}

fn choose_api_key(source: &Path, target: &Path) -> Result<()> {
    change_json(source, target, |keys| {
        keys.retain(|key, _| key == PROVIDER_KEY || !key.eq_ignore_ascii_case(PROVIDER_KEY));
        keys.insert(PROVIDER_KEY.into(), PROVIDER.into());
    })
}

fn is_linked_out(path: &Path, folder: &Path) -> bool {
    !resolve(path).starts_with(resolve(folder))
}

/// `agy acp` spells it with hyphens. Whether it heeds the other spelling too is not known.
fn folder_flag<'a>(words: &'a [String], name: &str) -> Result<Option<&'a str>> {
    let hyphenated = name.replace('_', "-");
    let is_acp = CommandLine::from_args(words).subcommand.as_deref() == Some("acp");
    let [of_print_mode, of_acp] = [name, &hyphenated].map(|name| flags::value_of(words, name));
    ensure!(
        !is_acp || of_print_mode.is_none(),
        "--{name} before `acp` is not staged on a real release; pass --{hyphenated} after it"
    );
    Ok(of_print_mode.or(of_acp))
}

impl AgyHome {
    fn move_to(&mut self, path: PathBuf) {
        self.gemini = path.join(".gemini");
        self.path = path;
    }
}

/// Whether `path` is in the `.gemini` of one of these homes, or of the account's own.
pub fn is_users(protected_homes: &[PathBuf], path: &Path) -> bool {
    let path = resolve(path);
    let mut homes = protected_homes.iter().cloned().chain(account_home());
    homes.any(|home| path.starts_with(resolve(&home.join(".gemini"))))
}

struct Folders<'a> {
    real: &'a RealAgy,
    launch: &'a Launch,
    app_data: &'a str,
}

impl Folders<'_> {
    fn is_users(&self, path: &Path) -> bool {
        is_users(&self.launch.protected_homes, path)
    }

    /// Whether it lies among a test's files, has no link that leads elsewhere, and has had no use but tests.
    fn is_throw_away(&self, gemini: &Path) -> bool {
        let app_data = gemini.join(self.app_data);
        let root = resolve(gemini);
        let is_inside = |path: PathBuf| !is_linked_out(&path, gemini);
        let has = |path: PathBuf| path.symlink_metadata().is_ok();
        let mut folders = self.real.throw_away_folders.iter();
        folders.any(|folder| root.starts_with(resolve(folder)))
            && !self.is_users(gemini)
            && is_inside(app_data.join(SETTINGS_FILE))
            && is_inside(gemini.join("config").join("mcp_config.json"))
            && !has(app_data.join(TOKEN_FILE))
            // Another call may be marking it and starting agy at this moment, so the mark is looked for last.
            && (!has(app_data.join(FIRST_START_FILE)) || has(gemini.join(MARK_FILE)))
    }
}

/// Writes the object in `source`, which need not exist, to `target` with a change. A file that has it is left alone.
pub fn change_json(
    source: &Path,
    target: &Path,
    change: impl FnOnce(&mut Map<String, Value>),
) -> Result<()> {
    let text = match read_text(source, FILE_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let before: Map<String, Value> = if text.trim().is_empty() {
        Map::new()
    } else {
        serde_json::from_str(&text).with_context(|| {
            format!(
                "{} must be a JSON object, for the shim to stage a real release in it",
                source.display()
            )
        })?
    };
    let mut after = before.clone();
    change(&mut after);
    // Some releases pass over a file with a byte order mark, and would then look for a sign-in.
    let is_plain = std::fs::read(target).is_ok_and(|bytes| bytes == text.as_bytes());
    if after != before || !is_plain {
        after.sort_keys();
        write_atomically(target, format!("{:#}\n", Value::Object(after)).as_bytes())?;
    }
    Ok(())
}
