//! The log as the model sees it: the body of the next Gemini request.
//!
//! Each step is added as it is recorded, so a turn costs the same however long the history is.

use serde_json::{Value, json};

use super::step::{CallStep, Content, ModelReply, Step};

#[derive(Debug)]
pub struct ModelRequest {
    body: Value,
    /// The responses so far to the calls of the latest reply. They go in together, or not at all.
    responses: Vec<Value>,
    call_count: usize,
}

impl ModelRequest {
    pub(super) fn new() -> Self {
        Self {
            body: json!({"contents": []}),
            responses: Vec::new(),
            call_count: 0,
        }
    }

    pub fn body(&self) -> &Value {
        &self.body
    }

    pub fn instruct(&mut self, system_prompt: &str, thinking_budget: i32) {
        let thinking = json!({"includeThoughts": true, "thinkingBudget": thinking_budget});
        self.body["generationConfig"] =
            json!({"maxOutputTokens": 65535, "thinkingConfig": thinking});
        self.body["systemInstruction"] =
            json!({"role": "user", "parts": [{"text": system_prompt}]});
    }

    pub fn offer_tools(&mut self, declarations: Vec<Value>) {
        self.body["tools"] = json!([{}]);
        self.body["tools"][0]["functionDeclarations"] = declarations.into();
    }

    pub(super) fn replace_history(&mut self, steps: &[Step]) {
        self.body["contents"] = json!([]);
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
        if let Some(contents) = self.body["contents"].as_array_mut() {
            contents.push(content);
        }
    }
}
