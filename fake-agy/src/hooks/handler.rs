//! The hook files that a discovery finds, and the handlers in them that can run.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use agy_common::hooks::{Event, FILE_NAME, FileMistake, Handler, Hook, HookFile};
use regex::Regex;

use crate::discovery::{Discovery, Root, Scope};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct FoundFile<'a> {
    pub path: PathBuf,
    pub root: &'a Root,
    pub content: Result<HookFile, FileMistake>,
}

/// agy takes the files in an order that changes from run to run. We keep that of the roots.
pub(super) fn files(discovery: &Discovery) -> impl Iterator<Item = FoundFile<'_>> {
    discovery.roots().iter().filter_map(|root| {
        let path = root.path.join(FILE_NAME);
        let content = HookFile::parse(&root.read(&path)?);
        Some(FoundFile {
            path,
            root,
            content,
        })
    })
}

/// A handler of an enabled hook, in a file without mistakes.
pub(super) struct LoadedHandler {
    /// Its name in errors.
    pub id: String,
    pub event: Event,
    pub command: String,
    pub timeout: Duration,
    /// The folder of its file, in which it runs.
    pub folder: PathBuf,
    pub origin: Origin,
    matcher: String,
    /// `None` inside for a matcher that is no regular expression.
    pattern: OnceCell<Option<Regex>>,
}

pub(super) enum Origin {
    User,
    WorkspacePlugin,
    InstalledPlugin { name: String },
}

impl LoadedHandler {
    pub fn new(root: &Root, hook: &Hook, handler: &Handler) -> Self {
        let Handler {
            event,
            group,
            position,
            ..
        } = *handler;
        let timeout = match handler.timeout_seconds {
            Some(seconds) => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            None => DEFAULT_TIMEOUT,
        };
        let origin = match (&root.plugin, root.scope) {
            (None, _) => Origin::User,
            (Some(_), Scope::Workspace) => Origin::WorkspacePlugin,
            (Some(plugin), Scope::Global) => Origin::InstalledPlugin {
                name: plugin.name.clone(),
            },
        };
        Self {
            id: format!("jsonhook__{}_{event}_{group}_{position}", hook.name),
            event,
            command: handler.command.clone(),
            timeout,
            folder: root.path.clone(),
            origin,
            matcher: handler.matcher.clone(),
            pattern: OnceCell::new(),
        }
    }

    /// The matcher must match the whole name. One that does not compile matches nothing.
    pub fn matches(&self, tool: &str) -> bool {
        let matcher = self.matcher.as_str();
        if ["", "*", ".*"].contains(&matcher) {
            return true;
        }
        // Most matchers are names, and compiling one takes longer than running a hook.
        if matcher
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_|".contains(letter))
        {
            return matcher.split('|').any(|name| name == tool);
        }
        let pattern = self
            .pattern
            .get_or_init(|| Regex::new(&format!("^(?:{matcher})$")).ok());
        pattern
            .as_ref()
            .is_some_and(|pattern| pattern.is_match(tool))
    }
}
