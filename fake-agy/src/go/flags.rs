//! Go's command-line grammar, in agy's dialect.

use super::{duration, quote};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Text,
    Integer,
    Duration,
}

/// One flag of a command line. A switch has the value `true` or `false`.
#[derive(Debug, PartialEq)]
pub struct Given<'a> {
    /// With its dashes, as typed.
    pub spelling: &'a str,
    pub name: &'a str,
    pub value: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error("bad flag syntax: {0}")]
    Syntax(String),
    #[error("flags provided but not defined: -{0}")]
    Undefined(String),
    #[error("flag needs an argument: -{0}")]
    NoValue(String),
    #[error("invalid boolean value {} for -{name}: parse error", quote(.value))]
    NotABoolean { name: String, value: String },
    #[error("invalid value {} for flag -{name}: {why}", quote(.value))]
    InvalidValue {
        name: String,
        value: String,
        why: String,
    },
}

/// Reads flags up to the first other argument or `--`, and returns them with the rest.
pub fn parse(
    mut args: &[String],
    kind_of: impl Fn(&str) -> Option<Kind>,
) -> Result<(Vec<Given<'_>>, &[String]), FlagError> {
    let mut given = Vec::new();
    while let Some((arg, rest)) = args
        .split_first()
        .filter(|(arg, _)| arg.len() > 1 && arg.starts_with('-'))
    {
        args = rest;
        if arg == "--" {
            break;
        }
        let dashes = if arg.starts_with("--") { 2 } else { 1 };
        if arg[dashes..].starts_with(['-', '=']) {
            return Err(FlagError::Syntax(arg.clone()));
        }
        let (mut spelling, mut value) = arg
            .split_once('=')
            .map_or((&**arg, None), |(name, value)| (name, Some(value)));
        // A short flag's value may be attached: `-phello`.
        let is_short = dashes == 1 && arg.get(1..2).and_then(&kind_of) == Some(Kind::Text);
        if is_short && kind_of(&spelling[dashes..]).is_none() {
            spelling = &arg[..2];
            value = Some(&arg[2..]);
        }
        let name = &spelling[dashes..];
        let kind = kind_of(name).ok_or_else(|| FlagError::Undefined(name.into()))?;
        if value.is_none() && kind != Kind::Switch {
            let (next, rest) = args
                .split_first()
                .ok_or_else(|| FlagError::NoValue(name.into()))?;
            value = Some(next.as_str());
            args = rest;
        }
        given.push(Given {
            spelling,
            name,
            value: checked(kind, name, value.unwrap_or("true"))?,
        });
    }
    Ok((given, args))
}

fn checked<'a>(kind: Kind, name: &str, value: &'a str) -> Result<&'a str, FlagError> {
    let invalid = |why: String| FlagError::InvalidValue {
        name: name.into(),
        value: value.into(),
        why,
    };
    match kind {
        Kind::Switch => match value {
            "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok("true"),
            "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok("false"),
            _ => Err(FlagError::NotABoolean {
                name: name.into(),
                value: value.into(),
            }),
        },
        Kind::Text => Ok(value),
        Kind::Integer => value
            .parse::<i64>()
            .map(|_| value)
            .map_err(|_| invalid("parse error".into())),
        Kind::Duration => duration::parse(value)
            .map(|_| value)
            .map_err(|error| invalid(error.to_string())),
    }
}
