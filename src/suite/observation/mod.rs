//! What one invocation of a subject did, as a caller sees it.

mod deltas;
mod frames;
mod help;
mod normalise;
mod output;
mod spelling;

use std::collections::BTreeMap;

use agy_common::process::Ending;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use frames::AcpFrames;
pub use help::{Help, HelpEntry};
pub use normalise::Normaliser;
pub use output::{Output, value_at};

use crate::suite::hook_stub::HookCall;

/// The part of an invocation that records keep and `diff` compares. Its text is normalised.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    /// A descendant kept stdout or stderr open after the subject had ended.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pipe_held: bool,
    /// Whether each watched or new path exists.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, bool>,
    /// The text of each file that the run made or changed, or that a check reads. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents: Option<BTreeMap<String, String>>,
    /// The scenario's own files that are gone afterwards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
    /// What the scripted model was asked; unknown on the account route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelUse>,
    /// The runs of the hook stub, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<HookCall>,
    /// The step of the dialogue, from 1, whose line or value never came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialogue_stopped_at: Option<usize>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelUse {
    /// Requests of the turn itself; side requests come and go by chance.
    pub requests: usize,
    /// The model in the last request's path.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The tools that the last request declared, sorted and joined by spaces.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tools: String,
    /// The user's prompts, as the last request had them. Format 1 lacks them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompts: Option<Vec<String>>,
    /// The results of tools in the last request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<String>,
    /// The last request's path and body. They are large, so they are kept only where a check reads them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// Those of the requests before the last, oldest first. They too are kept only where a check reads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_requests: Vec<String>,
    /// How many requests subagents made. The other fields leave those out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub subagent_requests: usize,
    /// Their bodies, kept only where a check reads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagent_bodies: Vec<String>,
}

impl Observation {
    /// Every text that came from the subject, but for stdout and stderr.
    pub fn side_texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let contents = self.contents.iter_mut().flat_map(BTreeMap::values_mut);
        contents
            .chain(self.model.iter_mut().flat_map(ModelUse::texts_mut))
            .chain(self.hooks.iter_mut().flat_map(HookCall::texts_mut))
    }
}

impl ModelUse {
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.prompts
            .iter_mut()
            .flatten()
            .chain(&mut self.results)
            .chain(&mut self.request)
            .chain(&mut self.earlier_requests)
            .chain(&mut self.subagent_bodies)
    }

    /// The path and body of every request, unless some were not kept.
    pub fn all_requests(&self) -> Option<Vec<&str>> {
        let kept = self.earlier_requests.iter().chain(&self.request);
        Some(kept.map(String::as_str).collect::<Vec<_>>()).filter(|all| all.len() == self.requests)
    }
}

/// Starts the mark that stands where a record has cut a long text.
pub const CUT_MARK: &str = "{cut:";
/// Starts the mark that stands for a word that is not known to be harmless.
pub const HIDDEN_MARK: &str = "{hidden";

/// A mark that tells `bytes` from any others, without holding them.
pub fn cut_mark(bytes: &[u8]) -> String {
    format!(
        "{CUT_MARK} {} bytes in all, SHA-256 {}}}",
        bytes.len(),
        hex::encode(&Sha256::digest(bytes)[..8])
    )
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
