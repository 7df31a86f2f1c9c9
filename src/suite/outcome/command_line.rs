//! What a command line asks of agy, as far as that decides how its output is read.
//!
//! This reads flags on its own, and not as the fake does, so that one mistake cannot hide the other.

use std::time::Duration;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    StreamJson,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct CommandLine {
    pub format: Format,
    /// `--json-schema` has a value.
    pub has_schema: bool,
    /// `--help` or `--version`, which win wherever they stand.
    pub is_probe: bool,
    /// The first word that is the name of one. It may also be the value of a flag that we do not know.
    pub subcommand: Option<String>,
    /// The value of `-p`.
    pub prompt: Option<String>,
    /// `--input-format stream-json`: each line of stdin is a turn.
    pub has_stream_input: bool,
    /// `--print-timeout`, unless it is 0, which is no limit.
    pub print_timeout: Option<Duration>,
    /// A word is neither a flag nor a flag's value, as a wrapper script's own arguments are.
    pub has_bare_word: bool,
    pub has_slash_commands_off: bool,
}

/// The flags that take the next word. Any other is read as a switch, so that a flag of a newer
/// release hides nothing after it.
pub const VALUE_FLAGS: [&str; 21] = [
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

impl CommandLine {
    pub fn from_args(args: &[impl AsRef<str>]) -> Self {
        let mut call = Self::default();
        let mut words = args.iter().map(AsRef::as_ref);
        let mut follows_switch = false;
        let mut is_in_subcommand = false;
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                if call.subcommand.is_none() && SUBCOMMANDS.contains(&word) {
                    call.subcommand = Some(word.into());
                    is_in_subcommand = !follows_switch && !call.has_bare_word;
                }
                call.has_bare_word = true;
                continue;
            };
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None if VALUE_FLAGS.contains(&flag) => (flag, words.next()),
                None => (flag, None),
            };
            follows_switch = value.is_none();
            // After `mcp add`, a `-p` belongs to the server's command.
            if !(is_in_subcommand && matches!(name, "p" | "print" | "prompt")) {
                call.read_flag(name, value);
            }
        }
        call
    }

    fn read_flag(&mut self, name: &str, value: Option<&str>) {
        match (name, value) {
            ("h" | "help" | "version", _) => self.is_probe = true,
            ("p" | "print" | "prompt", _) => self.prompt = value.map(String::from),
            ("output-format", Some("json")) => self.format = Format::Json,
            ("output-format", Some("stream-json")) => self.format = Format::StreamJson,
            ("output-format", _) => self.format = Format::Text,
            ("input-format", _) => self.has_stream_input = value == Some("stream-json"),
            ("json-schema", _) => {
                self.has_schema = value.is_some_and(|value| !value.trim().is_empty())
            }
            ("disable-slash-commands", _) => self.has_slash_commands_off = value != Some("false"),
            ("print-timeout", Some(value)) => {
                self.print_timeout = humantime::parse_duration(value)
                    .ok()
                    .filter(|limit| !limit.is_zero());
            }
            _ => {}
        }
    }

    /// Whether a model's answer is due, as opposed to a listing or nothing at all.
    pub fn wants_answer(&self) -> bool {
        !self.is_probe && (self.subcommand.is_none() || self.prompt.is_some())
    }

    /// Whether standard input and output carry the Agent Client Protocol.
    pub fn speaks_acp(&self) -> bool {
        self.subcommand.as_deref() == Some("acp") && !self.is_probe && self.prompt.is_none()
    }

    /// Whether agy may look for a sign-in.
    pub fn needs_session(&self) -> bool {
        let is_local = matches!(
            self.subcommand.as_deref(),
            Some("mcp" | "help" | "changelog")
        );
        self.wants_answer() || !(self.is_probe || is_local)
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
    #[case(
        "--new-flag value --output-format stream-json",
        Format::StreamJson,
        true
    )]
    #[case("--output-format json --output-format yaml", Format::Text, true)]
    #[case("--new-flag agent -p hi", Format::Text, true)]
    #[case("mcp add lab server -p 80", Format::Text, false)]
    #[case("-p hi --help", Format::Text, false)]
    fn reads_the_format_and_whether_an_answer_is_due(
        #[case] line: &str,
        #[case] format: Format,
        #[case] due: bool,
    ) {
        let call = CommandLine::from_args(&line.split(' ').collect::<Vec<_>>());
        assert_eq!((call.format, call.wants_answer()), (format, due));
    }
}
