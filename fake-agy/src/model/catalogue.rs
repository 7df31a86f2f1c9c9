//! The models of each release and route, and the rules that combine `--model` with `--effort`.
//!
//! An account's list follows its plan. The fake's account has what any account was seen to use on that release.

use crate::args;
use crate::conversation::Thinking;
use crate::go::quote;
use crate::release::Behaviour::*;
use crate::release::{Release, Route};

#[derive(Debug, Clone, PartialEq)]
pub struct ListedModel {
    pub id: String,
    pub label: String,
    pub base: String,
    /// Empty for a model without levels.
    pub effort: &'static str,
}

/// A base id, its name, and its levels in the order listed.
type Family = (&'static str, &'static str, &'static [&'static str]);

const FALLING: &[&str] = &["high", "medium", "low"];
const RISING: &[&str] = &["low", "medium", "high"];
const MEDIUM_FIRST: &[&str] = &["medium", "high", "low"];
const WITH_XHIGH: &[&str] = &["high", "xhigh", "medium", "low"];

#[rustfmt::skip]
fn families(release: Release) -> impl Iterator<Item = Family> {
    let has = |behaviour| release.has(behaviour);
    let account = release.route == Route::Account;
    let older = !has(OlderGeminiRetired);
    let three_levels = if account { MEDIUM_FIRST } else { FALLING };
    let argon: Family = ("gemini-4-argon", "Gemini 4 Argon", three_levels);
    let all: [(bool, Family); 18] = [
        (has(Neon), ("gemini-4-neon", "Gemini 4 Neon", WITH_XHIGH)),
        (has(HydrogenAndCarbon), ("gemini-4-carbon", "Gemini 4 Carbon", three_levels)),
        (account && has(Argon), argon),
        (has(HydrogenAndCarbon), ("gemini-4-hydrogen", "Gemini 4 Hydrogen", WITH_XHIGH)),
        (!account && has(Argon), argon),
        (account && has(Neon), ("gemini-pro-orchestrator-neon", "Orchestrator (Neon)", &[])),
        (account && has(Neon), ("gemini-pro-orchestrator", "Orchestrator (Carbon)", &[])),
        (account && has(Neon), ("gemini-pro-orchestrator-g1-pro", "Orchestrator (Argon)", &[])),
        (has(Flash38), ("gemini-3.8-flash", "Gemini 3.8 Flash", FALLING)),
        (older, ("gemini-3.7-flash", "Gemini 3.7 Flash", FALLING)),
        (older, ("gemini-3.6-flash", "Gemini 3.6 Flash", FALLING)),
        (!has(Flash38), ("gemini-3.5-flash", "Gemini 3.5 Flash", FALLING)),
        (older, ("gemini-3.1-pro", "Gemini 3.1 Pro", &["high", "low"])),
        (has(Claude55), ("claude-opus-5-5", "Claude Opus 5.5", RISING)),
        (has(Claude55), ("claude-sonnet-5-5", "Claude Sonnet 5.5", RISING)),
        (account, ("claude-sonnet-4-6", "Claude Sonnet 4.6 (Thinking)", &[])),
        (account, ("claude-opus-4-6-thinking", "Claude Opus 4.6 (Thinking)", &[])),
        (account, ("gpt-oss-120b", "GPT-OSS 120B", &["medium"])),
    ];
    all.into_iter().filter_map(|(offered, family)| offered.then_some(family))
}

#[derive(Debug, thiserror::Error)]
#[error("invalid model selection (--model {} --effort {}): {reason}", quote(.model), quote(.effort))]
pub struct InvalidSelection {
    model: String,
    effort: String,
    reason: Mismatch,
}

#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("invalid --effort {} (valid: {})", quote(.effort), .valid.join(", "))]
    UnknownEffort {
        effort: String,
        valid: Vec<&'static str>,
    },
    #[error("--model {model} conflicts with --effort={effort}")]
    Conflict { model: String, effort: String },
    #[error(
        "model {model} is not recognized as a known model or custom model in settings\nAvailable models:{labels}"
    )]
    UnknownModel { model: String, labels: String },
    #[error("--effort is not supported for model {}", quote(.base))]
    NoLevels { base: String },
    #[error("--model {model} requires --effort (available: {})", .levels.join(", "))]
    EffortNeeded {
        model: String,
        levels: Vec<&'static str>,
    },
    #[error("{base} has no {} effort (available: {})", quote(.effort), .levels.join(", "))]
    NoSuchLevel {
        base: String,
        effort: String,
        levels: Vec<&'static str>,
    },
}

#[derive(Debug)]
pub struct Catalogue {
    pub models: Vec<ListedModel>,
    release: Release,
}

impl Catalogue {
    pub fn of(release: Release) -> Self {
        let mut models = Vec::new();
        for (base, name, levels) in families(release) {
            if levels.is_empty() {
                models.push(ListedModel {
                    id: base.into(),
                    label: name.into(),
                    base: base.into(),
                    effort: "",
                });
            }
            for &effort in levels {
                let (head, tail) = effort.split_at(if effort == "xhigh" { 2 } else { 1 });
                let label = format!("{name} ({}{tail})", head.to_uppercase());
                models.push(ListedModel {
                    id: format!("{base}-{effort}"),
                    label,
                    base: base.into(),
                    effort,
                });
            }
        }
        Self { models, release }
    }

    /// Lists one more model, or relabels one. An id that ends in a level, such as `-high`, has that level.
    pub fn add(&mut self, id: &str, label: &str) {
        if let Some(listed) = self.models.iter_mut().find(|listed| listed.id == id) {
            listed.label = label.into();
            return;
        }
        let mut model = ListedModel {
            id: id.into(),
            label: label.into(),
            base: id.into(),
            effort: "",
        };
        for effort in args::efforts(self.release) {
            if let Some(base) = id.strip_suffix(&format!("-{effort}")) {
                model.base = base.into();
                model.effort = effort;
            }
        }
        self.models.push(model);
    }

    fn default_model(&self) -> &ListedModel {
        let preferred: &[&str] = match self.release.route {
            Route::Scripted => &["gemini-3.1-pro-low"],
            Route::Account => &["gemini-4-neon-medium", "gemini-3.8-flash-high"],
        };
        preferred
            .iter()
            .find_map(|id| self.named(id))
            .unwrap_or(&self.models[0])
    }

    fn named(&self, name: &str) -> Option<&ListedModel> {
        self.models
            .iter()
            .find(|listed| listed.id == name || listed.label == name)
    }

    fn at(&self, base: &str, effort: &str) -> Option<&ListedModel> {
        self.models
            .iter()
            .find(|listed| listed.base == base && listed.effort == effort)
    }

    /// The levels of a base id, lowest first.
    pub fn levels(&self, base: &str) -> Vec<&'static str> {
        args::efforts(self.release)
            .into_iter()
            .filter(|effort| self.at(base, effort).is_some())
            .collect()
    }

    /// The model that the settings name, if it is listed.
    pub fn saved_or_default(&self, saved: Option<&str>) -> &ListedModel {
        saved
            .and_then(|label| self.named(label))
            .unwrap_or(self.default_model())
    }

    /// The model that the two flags choose, over the one `saved` in the settings.
    pub fn select(
        &self,
        model: &str,
        effort: &str,
        saved: Option<&str>,
    ) -> Result<&ListedModel, InvalidSelection> {
        let current = self.saved_or_default(saved);
        if !self.release.has(ModelFlags) {
            return Ok(current);
        }
        self.combine(model, effort, current)
            .map_err(|reason| InvalidSelection {
                model: model.into(),
                effort: effort.into(),
                reason,
            })
    }

    fn combine<'a>(
        &'a self,
        model: &str,
        effort: &str,
        current: &'a ListedModel,
    ) -> Result<&'a ListedModel, Mismatch> {
        let valid = args::efforts(self.release);
        if !effort.is_empty() && !valid.contains(&effort) {
            return Err(Mismatch::UnknownEffort {
                effort: effort.into(),
                valid,
            });
        }
        if model.is_empty() {
            if effort.is_empty() {
                return Ok(current);
            }
            return self.with_level(&current.base, effort);
        }
        match self.named(model) {
            Some(listed) if effort.is_empty() => Ok(listed),
            Some(listed) if listed.id == model && listed.effort == effort => Ok(listed),
            Some(listed) if listed.id == model && !listed.effort.is_empty() => {
                Err(Mismatch::Conflict {
                    model: model.into(),
                    effort: effort.into(),
                })
            }
            _ if effort.is_empty() => self.with_default_level(model),
            _ => self.with_level(model, effort),
        }
    }

    fn with_level(&self, base: &str, effort: &str) -> Result<&ListedModel, Mismatch> {
        let levels = self.levels(base);
        if levels.is_empty() {
            return Err(Mismatch::NoLevels { base: base.into() });
        }
        self.at(base, effort).ok_or(Mismatch::NoSuchLevel {
            base: base.into(),
            effort: effort.into(),
            levels,
        })
    }

    fn with_default_level(&self, base: &str) -> Result<&ListedModel, Mismatch> {
        let model = base.to_owned();
        let levels = self.levels(base);
        if levels.is_empty() {
            let labels = self
                .models
                .iter()
                .map(|listed| format!("\n  {}", listed.label));
            return Err(Mismatch::UnknownModel {
                model,
                labels: labels.collect(),
            });
        }
        if !self.release.has(DefaultEffort) {
            return Err(Mismatch::EffortNeeded { model, levels });
        }
        let level = if levels.contains(&"medium") {
            "medium"
        } else {
            levels[0]
        };
        self.with_level(base, level)
    }
}

impl ListedModel {
    /// The model's name in the Gemini API.
    pub fn api_name(&self) -> &str {
        if self.base == "gemini-3.1-pro" {
            "gemini-3.1-pro-preview"
        } else {
            &self.base
        }
    }

    /// A level was seen for Flash. Gemini 3.1 Pro was only ever seen with a budget.
    pub fn thinking(&self, release: Release) -> Thinking {
        let is_older_pro = self.base == "gemini-3.1-pro";
        if release.has(ThinkingLevels) && !is_older_pro && !self.effort.is_empty() {
            return Thinking::Level(self.effort);
        }
        Thinking::Budget(match self.effort {
            "low" if is_older_pro => 1024,
            "low" => 1000,
            "medium" => 4000,
            _ => -1,
        })
    }
}
