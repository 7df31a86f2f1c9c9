//! How a path is written in each place where it can appear: JSON, a shell command, an address.
//!
//! The normaliser uses [`Context::spell`] to put a path into a scenario's text, and [`all_of`] to
//! find it again in the output. A folder named `R&D` or `O'Neil` must give the same record as any other.

/// The kind of text that a path is put into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Plain,
    JsonString,
    /// A shell command, outside any quotes.
    Unquoted,
    SingleQuoted,
    DoubleQuoted,
}

impl Context {
    /// The context in which a shell reads what follows `start`.
    pub fn in_command_after(start: &str) -> Self {
        let mut context = Self::Unquoted;
        let mut letters = start.chars();
        while let Some(letter) = letters.next() {
            context = match (context, letter) {
                (Self::Unquoted, '\'') => Self::SingleQuoted,
                (Self::Unquoted, '"') => Self::DoubleQuoted,
                (Self::SingleQuoted, '\'') | (Self::DoubleQuoted, '"') => Self::Unquoted,
                (Self::Unquoted | Self::DoubleQuoted, '\\') if cfg!(unix) => {
                    letters.next();
                    context
                }
                _ => context,
            };
        }
        context
    }

    pub fn spell(self, path: &str) -> String {
        // Windows takes forward slashes too, and they need no escape anywhere.
        let path = if cfg!(windows) {
            path.replace('\\', "/")
        } else {
            path.to_owned()
        };
        match self {
            Self::Plain => path,
            Self::JsonString => in_json(&path),
            Self::SingleQuoted => path.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }),
            Self::DoubleQuoted => escaped(&path, |letter| "\"$`\\".contains(letter)),
            Self::Unquoted => escaped(&path, |letter| {
                !letter.is_alphanumeric() && !"/.-_:".contains(letter)
            }),
        }
    }
}

/// Every way in which output may spell `path`.
pub fn all_of(path: &str) -> Vec<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/.-_:".contains(letter);
    let mut spellings = vec![path.to_owned()];
    if path.chars().all(is_plain) {
        return spellings;
    }
    let contexts = [
        Context::Plain,
        Context::Unquoted,
        Context::SingleQuoted,
        Context::DoubleQuoted,
    ];
    spellings.extend(contexts.map(|context| context.spell(path)));
    spellings.push(in_file_url(path));
    // A message quotes a path, an event holds the message, and an answer may repeat the event.
    for _ in 0..3 {
        let quoted: Vec<_> = spellings
            .iter()
            .flat_map(|text| [in_json(text), in_go_json(text)])
            .collect();
        spellings.extend(quoted);
        spellings.sort();
        spellings.dedup();
    }
    spellings
}

fn escaped(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let escape = if cfg!(windows) { '`' } else { '\\' };
    let mut spelt = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_special(letter) {
            spelt.push(escape);
        }
        spelt.push(letter);
    }
    spelt
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Go also escapes what is special in HTML.
fn in_go_json(text: &str) -> String {
    in_json(text)
        .replace('&', r"\u0026")
        .replace('<', r"\u003c")
        .replace('>', r"\u003e")
}

/// A path as a `file://` address spells it: spaces and Korean are percent-encoded there.
fn in_file_url(path: &str) -> String {
    let start = if cfg!(windows) { "file:///" } else { "file://" };
    let uri = agy_common::files::file_uri(path.as_ref());
    uri.strip_prefix(start).unwrap_or(path).to_owned()
}
