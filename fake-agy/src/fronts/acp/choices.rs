//! A session's model, level and mode: what is offered, what is chosen, and the two forms in which agy tells it.

use serde_json::{Value, json};

use super::rpc::RpcError;
use crate::model::{Catalogue, ListedModel};
use crate::permission::Mode;
use crate::release::{Behaviour, Release, Route};
use crate::setup::Setup;

/// The mode, its id, its name and its description.
#[rustfmt::skip]
const MODES: [(Mode, &str, &str, &str); 4] = [
    (Mode::Default, "default", "Default", "Ask before edits and commands, per your permission settings."),
    (Mode::AcceptEdits, "accept-edits", "Accept edits", "Approve file edits in the workspace without asking."),
    (Mode::Auto, "auto", "Auto", "Approve edits and safe commands; ask before irreversible actions."),
    (Mode::Plan, "plan", "Plan", "Plan carefully before executing a task."),
];

pub struct Choices {
    pub model: ListedModel,
    pub mode: Mode,
    catalogue: Catalogue,
    release: Release,
}

impl Choices {
    /// The saved model, and the default mode whatever the settings say.
    pub fn new(setup: &Setup) -> Self {
        let mut catalogue = setup.catalogue();
        if setup.release.has(Behaviour::AcpOffersOnlyGemini) {
            catalogue
                .models
                .retain(|model| model.id.starts_with("gemini"));
        }
        Self {
            model: catalogue
                .saved_or_default(setup.settings.model().as_deref())
                .clone(),
            mode: Mode::Default,
            catalogue,
            release: setup.release,
        }
    }

    /// Keeps what was chosen in a session that is opened again by the same process.
    pub fn carry_over(&mut self, earlier: &Self) {
        // The route may have changed, and with it what is offered.
        let _ = self.set_model(&earlier.model.id);
        if self.release.has(Behaviour::AcpKeepsMode) {
            let _ = self.set_mode(earlier.mode_id());
        }
    }

    pub fn mode_id(&self) -> &'static str {
        let current = MODES.iter().find(|(mode, ..)| *mode == self.mode);
        current.map_or("default", |(_, id, ..)| id)
    }

    pub fn set_mode(&mut self, id: &str) -> Result<(), RpcError> {
        let found = self.modes().find(|(_, offered, ..)| *offered == id);
        self.mode = found.ok_or_else(|| RpcError::UnknownMode(id.into()))?.0;
        Ok(())
    }

    /// By an id with a level, or by a family. A family keeps the level if it has that, and else takes its first.
    pub fn set_model(&mut self, id: &str) -> Result<(), RpcError> {
        let models = &self.catalogue.models;
        let family = || models.iter().filter(|model| model.base == id);
        let found = models
            .iter()
            .find(|model| model.id == id)
            .or_else(|| family().find(|model| model.effort == self.model.effort))
            .or_else(|| family().next());
        self.model = found
            .ok_or_else(|| RpcError::UnknownModel(id.into()))?
            .clone();
        Ok(())
    }

    pub fn set_option(&mut self, option: &str, value: &str) -> Result<(), RpcError> {
        match option {
            "model" => self.set_model(value),
            "thought_level" => self.set_level(value),
            "mode" => self.set_mode(value),
            _ => Err(RpcError::UnknownOption(option.into())),
        }
    }

    fn set_level(&mut self, level: &str) -> Result<(), RpcError> {
        if !self.levels(&self.model).contains(&level) {
            return Err(RpcError::UnknownLevel {
                level: level.into(),
                model: self.family(&self.model).1.into(),
            });
        }
        self.set_model(&format!("{}-{level}", self.model.base))
    }

    /// The reply to `session/new`, `load` and `resume`.
    pub fn describe_session(&self, session_id: &str) -> Value {
        let models = self.catalogue.models.iter();
        let models: Vec<_> = models
            .map(|model| json!({"modelId": model.id, "name": model.label}))
            .collect();
        let modes: Vec<_> = self
            .modes()
            .map(|(_, id, name, words)| json!({"id": id, "name": name, "description": words}))
            .collect();
        let mut session = json!({
            "sessionId": session_id,
            "models": {"availableModels": models, "currentModelId": self.model.id},
            "modes": {"currentModeId": self.mode_id(), "availableModes": modes},
            "configOptions": self.options(),
        });
        if self.release.route == Route::Account {
            // A real account's values are not recorded.
            let tier = json!({"id": "fake-tier", "name": "Fake tier", "upgradeUri": "https://example.com/upgrade"});
            session["_meta"] = json!({"antigravity": {"tier": tier}});
        }
        session
    }

    pub fn options(&self) -> Vec<Value> {
        let mut families: Vec<_> = self
            .catalogue
            .models
            .iter()
            .map(|model| self.family(model))
            .collect();
        families.dedup();
        let families = families
            .iter()
            .map(|(id, name)| json!({"value": id, "name": name}));
        let mut options = vec![select(
            "model",
            "Model",
            self.family(&self.model).0,
            families,
        )];

        let levels = self.levels(&self.model);
        if !levels.is_empty() {
            let levels = levels
                .iter()
                .map(|level| json!({"value": level, "name": level_name(level)}));
            options.push(select(
                "thought_level",
                "Thinking Level",
                self.model.effort,
                levels,
            ));
        }
        let modes = self
            .modes()
            .map(|(_, id, name, words)| json!({"value": id, "name": name, "description": words}));
        options.push(select("mode", "Mode", self.mode_id(), modes));
        options
    }

    fn modes(
        &self,
    ) -> impl Iterator<Item = (Mode, &'static str, &'static str, &'static str)> + use<> {
        let has_auto = self.release.has(Behaviour::AcpAutoMode);
        MODES
            .into_iter()
            .filter(move |(mode, ..)| *mode != Mode::Auto || has_auto)
    }

    /// Empty where there is no choice.
    fn levels(&self, model: &ListedModel) -> Vec<&'static str> {
        let levels = self.catalogue.levels(&model.base);
        if levels.len() > 1 { levels } else { Vec::new() }
    }

    /// The id and the name of a model without its level. A model with only one level keeps it.
    fn family<'m>(&self, model: &'m ListedModel) -> (&'m str, &'m str) {
        if self.levels(model).is_empty() {
            return (&model.id, &model.label);
        }
        let name = model
            .label
            .rsplit_once(" (")
            .map_or(&*model.label, |(name, _)| name);
        (&model.base, name)
    }
}

fn select(id: &str, name: &str, current: &str, options: impl Iterator<Item = Value>) -> Value {
    let options: Vec<_> = options.collect();
    json!({"id": id, "name": name, "category": id, "type": "select", "currentValue": current, "options": options})
}

fn level_name(level: &str) -> String {
    match level {
        "xhigh" => "Extra".into(),
        _ => level[..1].to_uppercase() + &level[1..],
    }
}
