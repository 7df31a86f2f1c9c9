//! The user's hooks: commands that agy runs at six events, and whose replies steer a turn.
//!
//! An agent's [`Hooks`] are [loaded](Hooks::load) for each turn. The engine then asks which of them
//! [listen](Hooks::listening) to an [`Occasion`], [runs](Hooks::run) them one by one, and acts on each [`Reply`].
//!
//! | File | Holds |
//! |---|---|
//! | `handler.rs` | The files that were found, and the handlers in them |
//! | `input.rs`, `reply.rs` | What a hook reads, and what it may print |
//! | `process.rs` | Its process, and the bounds on it |
//! | `listing.rs` | `/hooks` |

mod handler;
mod input;
mod listing;
mod process;
mod reply;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use agy_common::hooks::Event;

pub use input::{EndReason, Ending, Invocation, Occasion};
pub use listing::list;
pub use reply::{InjectedStep, Reply};

use crate::abort::Abort;
use crate::clock::Waiter;
use crate::conversation::Conversation;
use crate::discovery::{Discovery, Places};
use crate::go::protojson::ProtoError;
use crate::go::quote;
use crate::home::Log;
use crate::release::{Behaviour, Release};
use crate::sys::hook_shell::HookShells;
use handler::{LoadedHandler, Origin};
use process::CommandFailure;

/// What the hooks of an agent are found by, and told.
#[derive(Clone)]
pub struct HookSource {
    pub places: Places,
    /// With its level.
    pub model: String,
    /// The agent's folder, which is not the hook's.
    pub cwd: PathBuf,
    pub app_data: PathBuf,
    pub log: Log,
}

/// Dropping it ends whatever its hooks have left running.
pub struct Hooks {
    source: HookSource,
    handlers: Vec<LoadedHandler>,
    prompt: String,
    shells: HookShells,
}

/// One of the handlers that are loaded.
#[derive(Clone, Copy)]
pub struct HandlerIndex(usize);

/// `None` inside when the hook printed nothing, which is not the same as `{}`.
pub type Answer = Result<Option<Reply>, HookFailure>;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct HookFailure(Failure);

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("JSON hook {} failed: {why}", quote(.id))]
    Command { id: String, why: CommandFailure },
    #[error("failed to unmarshal result from hook {id} via protojson: {printed}: {why}")]
    Reply {
        id: String,
        printed: String,
        why: ProtoError,
    },
}

impl Hooks {
    pub fn new(source: HookSource) -> Self {
        Self {
            source,
            handlers: Vec::new(),
            prompt: String::new(),
            shells: HookShells::default(),
        }
    }

    /// The same hooks, for another agent.
    pub fn for_subagent(&self) -> Self {
        Self::new(self.source.clone())
    }

    /// Reads the files again, for the turn of this prompt.
    pub fn load(&mut self, prompt: &str, discovery: &Discovery) -> Result<(), Abort> {
        let release = self.source.places.release;
        self.handlers.clear();
        for file in handler::files(discovery) {
            if file.root.plugin.is_some() && !release.has(Behaviour::PluginHooksRun) {
                continue;
            }
            let content = file
                .content
                .and_then(|content| content.mistake().map_or(Ok(content), Err));
            let hooks = match content {
                Ok(content) => content.hooks,
                Err(mistake) => {
                    self.source.log.error(&format!(
                        "failed to load {}: {mistake}",
                        file.path.display()
                    ));
                    continue;
                }
            };
            for hook in hooks.iter().filter(|hook| hook.is_enabled) {
                for handler in hook
                    .handlers
                    .iter()
                    .filter(|handler| has_event(release, handler.event))
                {
                    if handler.kind == "prompt" {
                        return Err(Abort::NotEmulated(prompt_hook(&hook.name, &file.path)));
                    }
                    self.handlers
                        .push(LoadedHandler::new(file.root, hook, handler));
                }
            }
        }
        if !self.handlers.is_empty() {
            self.prompt = prompt.into();
        }
        Ok(())
    }

    pub fn name_model(&mut self, id: &str) {
        self.source.model = id.into();
    }

    /// In the order in which they are to run.
    pub fn listening(&self, occasion: &Occasion) -> Vec<HandlerIndex> {
        let listens = |handler: &LoadedHandler| {
            handler.event == occasion.event()
                && occasion
                    .call()
                    .is_none_or(|call| handler.matches(&call.name))
        };
        let indices = (0..self.handlers.len()).filter(|&index| listens(&self.handlers[index]));
        indices.map(HandlerIndex).collect()
    }

    /// A failure is logged, whatever the engine then makes of it.
    pub fn run(
        &mut self,
        HandlerIndex(index): HandlerIndex,
        occasion: &Occasion,
        conversation: &Conversation,
        waiter: &Waiter,
    ) -> Result<Answer, Abort> {
        waiter.check()?;
        let HookSource {
            places,
            model,
            cwd,
            log,
            ..
        } = &self.source;
        let common = input::Common {
            conversation,
            model,
            workspaces: &places.workspaces,
            cwd,
            prompt: &self.prompt,
        };
        let input = occasion.input(&common, places.release);
        let handler = &self.handlers[index];
        let command = self.command_of(handler, &conversation.id)?;
        let answer = match process::run(&mut self.shells, command, input, handler.timeout, waiter)?
        {
            Ok(printed) => read_answer(&printed, handler.event, &handler.id),
            Err(why) => Err(HookFailure(Failure::Command {
                id: handler.id.clone(),
                why,
            })),
        };
        if let Err(failure) = &answer {
            log.error(failure.to_string().trim_end());
        }
        Ok(answer)
    }

    fn command_of(&self, handler: &LoadedHandler, conversation_id: &str) -> io::Result<Command> {
        let release = self.source.places.release;
        let mut command = HookShells::command(
            &handler.command,
            release.has(Behaviour::HookLinesTakeQuotes),
        );
        command
            .current_dir(&handler.folder)
            .env("ANTIGRAVITY_CONVERSATION_ID", conversation_id);
        if matches!(handler.origin, Origin::User) || !release.has(Behaviour::PluginHookVariables) {
            return Ok(command);
        }
        command.env("PLUGIN_ROOT", &handler.folder);
        if let Origin::InstalledPlugin { name } = &handler.origin {
            // A manifest may give any name, and the folder must stay in agy's own.
            let name = Path::new(name).file_name().unwrap_or_default();
            let data = self.source.app_data.join("plugin_data").join(name);
            fs_err::create_dir_all(&data)?;
            command.env("PLUGIN_DATA", data);
        }
        Ok(command)
    }
}

/// What agy makes of the output of a hook that has exited with 0.
pub fn read_answer(printed: &str, event: Event, id: &str) -> Answer {
    let printed = printed.trim();
    if printed.is_empty() {
        return Ok(None);
    }
    Reply::parse(printed, event).map(Some).map_err(|why| {
        HookFailure(Failure::Reply {
            id: id.into(),
            printed: printed.into(),
            why,
        })
    })
}

fn has_event(release: Release, event: Event) -> bool {
    event != Event::SessionStart || release.has(Behaviour::SessionStartHooks)
}

/// The name under which the fake refuses a hook that asks a model.
fn prompt_hook(name: &str, file: &Path) -> String {
    format!("the prompt hook {} of {}", quote(name), file.display())
}
