//! The log as the model sees it: the body of the next Gemini request.
//!
//! Each step is added as it is recorded, so a turn costs the same however long the history is.

use serde_json::{Value, json};

use super::step::{CallStep, Content, ModelReply, Step};

/// How hard the model is asked to think.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Thinking {
    /// In tokens. -1 leaves it to the model.
    Budget(i32),
    Level(&'static str),
}

#[derive(Debug)]
pub struct ModelRequest {
    body: Value,
    /// What the caller adds to the end of the system prompt, from the next [`instruct`](Self::instruct) on.
    pub appended_instruction: String,
    /// The responses so far to the calls of the latest reply. They go in together, or not at all.
    responses: Vec<Value>,
    call_count: usize,
    /// How many of the last contents are for the next request only.
    ephemeral_count: usize,
}

impl ModelRequest {
    pub(super) fn new() -> Self {
        Self {
            body: json!({"contents": [], "generationConfig": {"maxOutputTokens": 65535}}),
            appended_instruction: String::new(),
            responses: Vec::new(),
            call_count: 0,
            ephemeral_count: 0,
        }
    }

    pub fn body(&self) -> &Value {
        &self.body
    }

    pub fn think(&mut self, thinking: Thinking) {
        let mut config = json!({"includeThoughts": true});
        match thinking {
            Thinking::Budget(tokens) => config["thinkingBudget"] = tokens.into(),
            Thinking::Level(level) => config["thinkingLevel"] = level.to_uppercase().into(),
        }
        self.body["generationConfig"]["thinkingConfig"] = config;
    }

    pub(super) fn generate_like(&mut self, other: &Self) {
        self.body["generationConfig"] = other.body["generationConfig"].clone();
    }

    /// The latest text of the model. Empty if it has only made calls.
    pub fn latest_answer(&self) -> &str {
        let contents = self.body["contents"].as_array().into_iter().flatten();
        let mut from_model = contents.rev().filter(|content| content["role"] == "model");
        from_model
            .find_map(|content| content["parts"][0]["text"].as_str())
            .unwrap_or_default()
    }

    pub fn instruct(&mut self, system_prompt: &str) {
        let mut text = system_prompt.to_owned();
        if !self.appended_instruction.is_empty() {
            text += "\n\n";
            text += &self.appended_instruction;
        }
        self.body["systemInstruction"] = json!({"role": "user", "parts": [{"text": text}]});
    }

    pub fn offer_tools(&mut self, declarations: Vec<Value>) {
        if declarations.is_empty() {
            self.body["tools"] = json!([]);
            return;
        }
        self.body["tools"] = json!([{}]);
        self.body["tools"][0]["functionDeclarations"] = declarations.into();
    }

    /// It is no step, and stays behind all steps until it is dropped.
    pub fn add_ephemeral_message(&mut self, text: &str) {
        self.contents()
            .push(json!({"role": "user", "parts": [{"text": text}]}));
        self.ephemeral_count += 1;
    }

    pub fn drop_ephemeral_messages(&mut self) {
        let length = self.history_length();
        self.contents().truncate(length);
        self.ephemeral_count = 0;
    }

    fn contents(&mut self) -> &mut Vec<Value> {
        self.body["contents"]
            .as_array_mut()
            .expect("it is made as an array")
    }

    fn history_length(&mut self) -> usize {
        self.contents().len() - self.ephemeral_count
    }

    pub(super) fn replace_history(&mut self, steps: &[Step]) {
        let length = self.history_length();
        self.contents().drain(..length);
        self.responses.clear();
        for step in steps {
            self.add(step);
        }
    }

    pub(super) fn add(&mut self, step: &Step) {
        match &step.content {
            Content::Prompt(text)
            | Content::Notice(text)
            | Content::Error {
                complaint: Some(text),
                ..
            } => {
                self.push("user", vec![json!({"text": text})]);
            }
            Content::Reply(reply) if reply.is_usable => self.add_reply(reply),
            Content::Call(call) => self.add_response(call),
            Content::Reply(_) | Content::Error { .. } | Content::Checkpoint => {}
        }
    }

    fn add_reply(&mut self, reply: &ModelReply) {
        let mut parts = Vec::new();
        if !reply.text.is_empty() {
            parts.push(json!({"text": reply.text}));
        }
        for call in &reply.calls {
            parts.push(
                json!({"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}),
            );
        }
        self.push("model", parts);
        self.responses.clear();
        self.call_count = reply.calls.len();
    }

    fn add_response(&mut self, call: &CallStep) {
        let Some(response) = &call.response else {
            return;
        };
        self.responses.push(
            json!({"functionResponse": {"id": call.id, "name": call.name, "response": response}}),
        );
        if self.responses.len() == self.call_count {
            let responses = std::mem::take(&mut self.responses);
            self.push("model", responses);
        }
    }

    fn push(&mut self, role: &str, parts: Vec<Value>) {
        // `json!` would copy the parts.
        let mut content = json!({"role": role});
        content["parts"] = parts.into();
        let position = self.history_length();
        self.contents().insert(position, content);
    }
}
