//! Scenarios: what to run, and what each release is expected to do.
//!
//! [`Suite::load`] reads the files. A [`Scenario`] is one or more [`Run`]s, each an [`Invocation`] of the
//! subject with its [`Expectation`]s, and an expectation is [`Assertion`]s with the evidence for them.

mod assertion;
mod dialogue;
mod expect;
mod files;
mod invocation;
mod lint;
mod load;
mod problem;
mod select;
mod string_or;
mod written;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use assertion::{Assertion, Field, Test};
pub use dialogue::{DialogueStep, KEPT_VALUE, Move};
pub use files::{bundled_text, is_visible};
pub use invocation::{Invocation, written_paths};
pub use lint::sandbox_path;
pub use select::Filter;

use crate::suite::evidence::{Evidence, Sources};
use crate::suite::scope::Scope;

pub struct Suite {
    /// Sorted by id.
    pub scenarios: Vec<Scenario>,
    pub sources: Sources,
    /// The folder that the user named; `None` for the bundled scenarios.
    pub folder: Option<PathBuf>,
    /// A filter has left some out.
    pub is_partial: bool,
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub id: String,
    /// The file, as shown to the user.
    pub file: String,
    /// It is one of ours, and so holds nothing private.
    pub is_bundled: bool,
    pub title: String,
    pub about: Option<String>,
    pub scope: Scope,
    pub slow: bool,
    pub core: bool,
    pub needs: Vec<Need>,
    pub runs: Vec<Run>,
    /// A digest of all that is given to the subject, and of none of the expectations.
    pub inputs_hash: String,
}

/// Something that a real agy needs of the machine, and that not every machine has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// On Linux, agy's terminal sandbox works only where a user may make namespaces.
    UserNamespaces,
    /// The scenario's folders lie outside the system's temp folder, where agy allows more.
    NonTempFolders,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub invocation: Invocation,
    pub expectations: Vec<Expectation>,
}

#[derive(Debug, Clone)]
pub struct Expectation {
    pub basis: Basis,
    pub assertions: Vec<Assertion>,
}

/// Where an expectation holds, and why we think so.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    #[serde(flatten)]
    pub scope: Scope,
    pub evidence: Evidence,
    /// The evidence is of this release or later ones, so on older ones the expectation is our inference.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inferred_before: Option<semver::Version>,
    /// What Google's documentation claims instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub docs_say: Option<String>,
}

impl Suite {
    pub fn get(&self, id: &str) -> Option<&Scenario> {
        let index = self
            .scenarios
            .binary_search_by(|scenario| scenario.id.as_str().cmp(id))
            .ok()?;
        Some(&self.scenarios[index])
    }

    /// The user's files from which it was loaded.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let own = self
            .scenarios
            .iter()
            .filter(|scenario| !scenario.is_bundled);
        let sources = self.folder.iter().map(|folder| folder.join("sources.toml"));
        own.map(|scenario| PathBuf::from(&scenario.file))
            .chain(sources)
    }

    pub fn ids(&self) -> Vec<String> {
        self.scenarios
            .iter()
            .map(|scenario| scenario.id.clone())
            .collect()
    }
}

impl Scenario {
    pub fn invocations(&self) -> impl Iterator<Item = &Invocation> {
        self.runs.iter().map(|run| &run.invocation)
    }

    /// Whether it will spend its time waiting, and so should start early.
    pub fn waits(&self) -> bool {
        let lasts = |assertion: &Assertion| match (&assertion.field, &assertion.test) {
            (Field::Outcome, Test::Equals(outcome)) => outcome == "hung",
            (field, _) => *field == Field::PipeHeld,
        };
        let mut assertions = self
            .runs
            .iter()
            .flat_map(|run| &run.expectations)
            .flat_map(|it| &it.assertions);
        self.invocations().any(Invocation::waits) || assertions.any(lasts)
    }
}

/// The JSON Schema of a scenario file, for editors.
pub fn json_schema() -> String {
    format!(
        "{:#}\n",
        schemars::schema_for!(written::WrittenFile).as_value()
    )
}
