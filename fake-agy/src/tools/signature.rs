//! A tool's name and typed fields: how they are declared to the model, and checked in a call.

use serde_json::{Map, Value, json};

use super::definition::ToolError;
use crate::go;
use crate::release::{Behaviour, Release};
use crate::schema::NOTE_FIELDS;

pub struct Signature {
    pub name: &'static str,
    pub offered: Offered,
    pub fields: &'static [Field],
}

/// When the model is offered a signature.
#[derive(Clone, Copy)]
pub enum Offered {
    Always,
    With(Behaviour),
    Without(Behaviour),
    WithMcpServers,
    /// Without the behaviour it is declared only to an agent that lists it. The default agent's call still runs.
    ByDefaultWith(Behaviour),
}

/// All that the tools on offer depend on.
#[derive(Clone, Copy)]
pub struct Offer {
    pub release: Release,
    pub has_mcp_servers: bool,
    /// Whether commands run in agy's terminal sandbox.
    pub has_sandbox: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    kind: FieldType,
    is_required: bool,
    needs_sandbox: bool,
    /// What a tool of the first generation says if the field is left out. Without it, the field counts as empty.
    when_missing: Option<Missing>,
    /// Whether a front shows its value.
    pub is_shown: bool,
}

/// The ways in which the first generation words a missing field.
#[derive(Clone, Copy)]
pub enum Missing {
    NotFound,
    IsRequired,
    Worded(&'static str),
}

#[derive(Clone, Copy)]
pub enum FieldType {
    Text,
    Integer,
    Boolean,
    Array,
    Object,
}

/// What is wrong with a call's arguments, in agy's words.
#[derive(Debug, thiserror::Error)]
#[error("invalid arguments:\n- {}", .0.join("\n- "))]
pub struct ArgumentFaults(Vec<String>);

pub const fn required(name: &'static str, kind: FieldType) -> Field {
    Field {
        name,
        kind,
        is_required: true,
        needs_sandbox: false,
        when_missing: None,
        is_shown: false,
    }
}

pub const fn optional(name: &'static str, kind: FieldType) -> Field {
    Field {
        is_required: false,
        ..required(name, kind)
    }
}

impl Field {
    /// The field exists only where commands run in the sandbox.
    pub const fn with_sandbox(self) -> Self {
        Self {
            needs_sandbox: true,
            ..self
        }
    }

    pub const fn when_missing(self, wording: Missing) -> Self {
        Self {
            when_missing: Some(wording),
            ..self
        }
    }

    pub const fn shown(self) -> Self {
        Self {
            is_shown: true,
            ..self
        }
    }
}

impl FieldType {
    fn schema_name(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Integer => "integer",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    fn accepts(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Boolean => value.is_boolean(),
            Self::Array => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

impl Signature {
    pub fn is_declared(&self, offer: Offer) -> bool {
        match self.offered {
            Offered::Always => true,
            Offered::With(behaviour) | Offered::ByDefaultWith(behaviour) => {
                offer.release.has(behaviour)
            }
            Offered::Without(behaviour) => !offer.release.has(behaviour),
            Offered::WithMcpServers => offer.has_mcp_servers,
        }
    }

    pub fn is_callable(&self, offer: Offer) -> bool {
        matches!(self.offered, Offered::ByDefaultWith(_)) || self.is_declared(offer)
    }

    /// Its own fields, and the notes that every tool of the first generation requires.
    fn all_fields(&self, offer: Offer) -> Vec<Field> {
        let mut fields = self.fields.to_vec();
        fields.retain(|field| offer.has_sandbox || !field.needs_sandbox);
        if !offer.release.has(Behaviour::SecondToolGeneration) {
            for note in NOTE_FIELDS.iter().rev() {
                fields.push(required(note, FieldType::Text));
            }
        }
        fields
    }

    /// As a Gemini function declaration.
    pub fn declaration(&self, offer: Offer) -> Value {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for field in self.all_fields(offer) {
            properties.insert(field.name.into(), json!({"type": field.kind.schema_name()}));
            if field.is_required {
                required.push(field.name);
            }
        }
        // `json!` would copy what is put in it.
        let mut schema =
            json!({"type": "object", "required": required, "additionalProperties": false});
        schema["properties"] = properties.into();
        let mut declaration = json!({"name": self.name});
        declaration["parametersJsonSchema"] = schema;
        declaration
    }

    /// The first generation has no check against its schema. It only decodes the fields that it knows.
    pub fn decode(&self, arguments: &Map<String, Value>) -> Result<(), ToolError> {
        for field in self.fields {
            let name = field.name;
            match (arguments.get(name), field.when_missing) {
                (Some(value), _) if !value.is_null() && !field.kind.accepts(value) => {
                    return Err(ToolError::MissingArgument(format!(
                        "json: cannot unmarshal {} into Go struct field {name} of type {}",
                        go::json::kind(value),
                        field.kind.schema_name()
                    )));
                }
                (Some(_), _) | (None, None) => {}
                (None, Some(Missing::NotFound)) => {
                    return Err(ToolError::InvalidArguments(format!(
                        "argument {name} not found"
                    )));
                }
                (None, Some(Missing::IsRequired)) => {
                    return Err(ToolError::MissingArgument(format!("{name} is required")));
                }
                (None, Some(Missing::Worded(text))) => {
                    return Err(ToolError::MissingArgument(text.into()));
                }
            }
        }
        Ok(())
    }

    pub fn check(
        &self,
        arguments: &Map<String, Value>,
        offer: Offer,
    ) -> Result<(), ArgumentFaults> {
        let fields = self.all_fields(offer);
        let mut missing = Vec::new();
        for field in &fields {
            if field.is_required && !arguments.contains_key(field.name) {
                missing.push(field.name);
            }
        }
        let mut extra = Vec::new();
        let mut mistyped = Vec::new();
        for (name, value) in arguments {
            match fields.iter().find(|field| field.name == name) {
                None => extra.push(name.as_str()),
                Some(field) if field.kind.accepts(value) => {}
                Some(field) => {
                    let wanted = field.kind.schema_name();
                    mistyped.push(format!(
                        "at '/{name}': got {}, want {wanted}",
                        go::json::kind(value)
                    ));
                }
            }
        }

        let mut faults = Vec::new();
        if !missing.is_empty() {
            let noun = if missing.len() == 1 {
                "property"
            } else {
                "properties"
            };
            faults.push(format!("missing {noun} '{}'", missing.join("', '")));
        }
        if !extra.is_empty() {
            faults.push(format!(
                "additional properties '{}' not allowed",
                extra.join("', '")
            ));
        }
        faults.extend(mistyped);
        if faults.is_empty() {
            Ok(())
        } else {
            Err(ArgumentFaults(faults))
        }
    }
}

/// The declaration of a tool whose schema comes from outside: an MCP server's, or the caller's.
pub fn described(name: &str, description: &str, parameters: &Value) -> Value {
    json!({"name": name, "description": description, "parametersJsonSchema": parameters})
}
