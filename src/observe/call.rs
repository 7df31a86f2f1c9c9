//! What a command line asks of agy, as far as that decides how its output is read.

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    StreamJson,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Call {
    pub format: Format,
    /// `--json-schema` has a value.
    pub has_schema: bool,
    /// `--help` or `--version`, which win wherever they stand.
    pub is_probe: bool,
    pub subcommand: Option<String>,
}

/// The flags that take the next word. Any other is read as a switch, so that a flag of a newer
/// release hides nothing after it.
const VALUE_FLAGS: [&str; 21] = [
    "p",
    "print",
    "prompt",
    "i",
    "prompt-interactive",
    "output-format",
    "input-format",
    "json-schema",
    "print-timeout",
    "model",
    "effort",
    "agent",
    "mode",
    "conversation",
    "add-dir",
    "project",
    "log-file",
    "settings",
    "v",
    "gemini_dir",
    "app_data_dir",
];

const SUBCOMMANDS: [&str; 13] = [
    "acp",
    "agent",
    "agents",
    "changelog",
    "help",
    "install",
    "mcp",
    "mic-serve",
    "models",
    "plugin",
    "plugins",
    "remote-control",
    "update",
];

impl Call {
    pub fn from_args(args: &[impl AsRef<str>]) -> Self {
        let mut call = Self::default();
        let mut words = args.iter().map(AsRef::as_ref);
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                if call.subcommand.is_none() && SUBCOMMANDS.contains(&word) {
                    call.subcommand = Some(word.into());
                }
                continue;
            };
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (flag, VALUE_FLAGS.contains(&flag).then(|| words.next()).flatten()),
            };
            match (name, value) {
                ("h" | "help" | "version", _) => call.is_probe = true,
                ("output-format", Some("json")) => call.format = Format::Json,
                ("output-format", Some("stream-json")) => call.format = Format::StreamJson,
                ("output-format", _) => call.format = Format::Text,
                ("json-schema", value) => call.has_schema = value.is_some_and(|value| !value.trim().is_empty()),
                _ => {}
            }
        }
        call
    }

    /// Whether a model's answer is due, as opposed to a listing or nothing at all.
    pub fn wants_answer(&self) -> bool {
        !self.is_probe && self.subcommand.is_none()
    }

    /// Whether agy may look for a sign-in.
    pub fn needs_session(&self) -> bool {
        !self.is_probe && !matches!(self.subcommand.as_deref(), Some("mcp" | "help" | "changelog"))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-p hi", Format::Text, true)]
    #[case("-p models -output-format=json", Format::Json, true)]
    #[case("--output-format json models", Format::Json, false)]
    #[case("-p --output-format json", Format::Text, true)]
    #[case("--new-flag value --output-format stream-json", Format::StreamJson, true)]
    #[case("--output-format json --output-format yaml", Format::Text, true)]
    #[case("-p hi --help", Format::Text, false)]
    fn reads_the_format_and_whether_an_answer_is_due(#[case] line: &str, #[case] format: Format, #[case] due: bool) {
        let call = Call::from_args(&line.split(' ').collect::<Vec<_>>());
        assert_eq!((call.format, call.wants_answer()), (format, due));
    }
}
