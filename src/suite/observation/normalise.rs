//! Replaces what differs between two runs of one subject: paths, ids and times.
//!
//! Each scenario has one [`Normaliser`]. It fills placeholders such as `{workspace}` into the inputs,
//! and turns the output back into them. Output stays text, since parsing it would lose the order of
//! keys, Go's escapes and the spelling of numbers.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::deltas::join_deltas;
use super::spelling::{self, Context};

#[derive(Clone)]
pub struct Normaliser {
    /// Placeholders and what they stand for.
    names: Vec<(&'static str, String)>,
    /// Every spelling of those values, longest first, so that a folder goes before its parent.
    spellings: Vec<(String, &'static str)>,
    /// The number of each UUID seen so far.
    ids: HashMap<String, usize>,
    /// The same for the ids of ACP's tool calls.
    calls: HashMap<String, usize>,
    masks_tokens: bool,
}

const UUID: &str = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

/// What varies. Each group has its replacement in [`Normaliser::constant_for`].
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        &format!("(?<id>{UUID})"),
        r"(?<time>[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,}(?:Z|[+-][0-9]{2}:[0-9]{2}))",
        r#""(?<counter>duration_seconds|elapsed_seconds|[a-z_]+_tokens)": ?(?<count>[0-9][-+.e0-9]*)"#,
        r#""(?<acp_counter>[a-zA-Z]+Tokens|used)":[1-9][0-9]*"#,
        r#""toolCallId":"(?<call>[^"\\]+)""#,
        r"(?<elapsed>Resets in|, running) [0-9][0-9.hms]*[hms]",
        r"(?<secret>client_id|code_challenge|&state)=[-_.%<>a-zA-Z0-9]+",
        r"(?<log>[IWEF])[0-9]{4} [0-9:]{8}\.[0-9]{6} +[0-9]+ ",
        r"(?mR:^Usage of (?<program>[^\r\n]+):$)",
        r"(?mR:^Usage: (?<acp_program>[^\r\n]+) acp \[flags\]$)",
    ];
    Regex::new(&parts.join("|")).unwrap()
});

impl Normaliser {
    /// `masks_tokens` is for a real model, whose counts differ from run to run.
    pub fn new(names: Vec<(&'static str, String)>, masks_tokens: bool) -> Self {
        let mut normaliser = Self {
            names: Vec::new(),
            spellings: Vec::new(),
            ids: HashMap::new(),
            calls: HashMap::new(),
            masks_tokens,
        };
        for (name, value) in &names {
            normaliser.replace_in_output(name, value);
        }
        normaliser.names = names;
        normaliser
    }

    /// Replaces `path` by `name` in output, without letting a scenario use that name.
    pub fn replace_in_output(&mut self, name: &'static str, path: &str) {
        self.spellings
            .extend(spelling::all_of(path).into_iter().map(|text| (text, name)));
        self.spellings
            .sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
    }

    /// Fills in the placeholders of plain text.
    pub fn expand(&self, text: &str) -> String {
        self.expand_in(text, |_| Context::Plain)
    }

    /// Fills in placeholders that stand inside the strings of a JSON text.
    pub fn expand_json(&self, text: &str) -> String {
        self.expand_in(text, |_| Context::JsonString)
    }

    /// Fills in the placeholders of a shell command, so that each path stays one word.
    pub fn expand_command(&self, command: &str) -> String {
        self.expand_in(command, Context::in_command_after)
    }

    /// `context_after` tells the context of a placeholder from the text before it.
    fn expand_in(&self, text: &str, context_after: impl Fn(&str) -> Context) -> String {
        let mut expanded = String::with_capacity(text.len());
        let mut copied = 0;
        for (start, _) in text.match_indices('{') {
            let Some(placeholder) = placeholder_at_start(&text[start..]) else {
                continue;
            };
            let Some(value) = self.value_of(placeholder) else {
                continue;
            };
            expanded.push_str(&text[copied..start]);
            expanded.push_str(&context_after(&text[..start]).spell(value));
            copied = start + placeholder.len();
        }
        expanded + &text[copied..]
    }

    fn value_of(&self, placeholder: &str) -> Option<&str> {
        if let Some((_, value)) = self.names.iter().find(|(name, _)| *name == placeholder) {
            return Some(value);
        }
        let wanted: usize = placeholder
            .strip_prefix("{id")?
            .strip_suffix('}')?
            .parse()
            .ok()?;
        self.ids
            .iter()
            .find(|(_, number)| **number == wanted)
            .map(|(id, _)| id.as_str())
    }

    pub fn stdout(&mut self, text: &str) -> String {
        // Scenarios count on the conversation's id coming first, even if a release prints a new one before it.
        const KEY: &str = r#""conversation_id":""#;
        const UUID_LENGTH: usize = 36;
        let conversation = text
            .split_once(KEY)
            .and_then(|(_, rest)| rest.get(..UUID_LENGTH));
        self.text(conversation.unwrap_or_default());
        self.text(&join_deltas(text))
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for (spelling, name) in &self.spellings {
            if text.contains(spelling) {
                text = text.replace(spelling, name);
            }
        }
        if cfg!(windows) {
            text = forward_slashes(&text);
        }
        let replace = |found: &Captures| {
            self.constant_for(found)
                .unwrap_or_else(|| found[0].to_owned())
        };
        VARIABLE.replace_all(&text, replace).into_owned()
    }

    /// What stands for a match of [`VARIABLE`], unless it is to stay.
    fn constant_for(&mut self, found: &Captures) -> Option<String> {
        let group = |name| found.name(name).map(|group| group.as_str());
        if let Some(id) = group("id") {
            (!id.starts_with("00000000-")).then(|| format!("{{id{}}}", self.number_of(id)))
        } else if let Some(counter) = group("counter") {
            let varies = match counter {
                "duration_seconds" => group("count") != Some("0"),
                "elapsed_seconds" => true,
                _ => self.masks_tokens && group("count") != Some("0"),
            };
            varies.then(|| format!("\"{counter}\":1"))
        } else if let Some(counter) = group("acp_counter") {
            self.masks_tokens.then(|| format!("\"{counter}\":1"))
        } else if let Some(call) = group("call") {
            let next = self.calls.len() + 1;
            let number = self.calls.entry(call.to_owned()).or_insert(next);
            Some(format!("\"toolCallId\":\"{{call{number}}}\""))
        } else if let Some(words) = group("elapsed") {
            Some(format!("{words} {{time}}"))
        } else if let Some(key) = group("secret") {
            Some(format!("{key}={{secret}}"))
        } else if let Some(level) = group("log") {
            Some(format!("{level}0101 00:00:00.000000 1 "))
        } else if let Some(program) = group("program") {
            // agy names its own file, which the user may have renamed.
            (program != "update").then(|| "Usage of agy:".into())
        } else if group("acp_program").is_some() {
            Some("Usage: agy acp [flags]".into())
        } else {
            group("time").map(|_| "{time}".into())
        }
    }

    fn number_of(&mut self, id: &str) -> usize {
        let next = self.ids.len() + 1;
        *self.ids.entry(id.to_owned()).or_insert(next)
    }
}

/// The `{name}` with which `text` starts.
fn placeholder_at_start(text: &str) -> Option<&str> {
    let name_length =
        text[1..].find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')?;
    text.get(..name_length + 2)
        .filter(|placeholder| placeholder.ends_with('}'))
}

/// Turns the backslashes of a path under a placeholder into slashes, so that one expectation serves all systems.
fn forward_slashes(text: &str) -> String {
    static IN_JSON: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[a-z]+\}(?:(?:\\\\|/)[-\w.]+)+").unwrap());
    static PLAIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[a-z]+\}(?:(?:\\\\?|/)[-\w.]+)+").unwrap());
    let line = |line: &str| {
        let pattern = if line.starts_with("{\"") || line.starts_with("AGY_ERROR") {
            &IN_JSON
        } else {
            &PLAIN
        };
        pattern
            .replace_all(line, |path: &Captures| {
                path[0].replace(r"\\", "/").replace('\\', "/")
            })
            .into_owned()
    };
    text.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn normaliser() -> Normaliser {
        Normaliser::new(
            vec![
                ("{home}", "/box/home".into()),
                ("{gemini}", "/box/home/.gemini".into()),
            ],
            false,
        )
    }

    #[rstest]
    #[case("/box/home/.gemini/x /box/home/y", "{gemini}/x {home}/y")]
    #[case(
        r#"{"duration_seconds":4.2e-7,"total_tokens":18}"#,
        r#"{"duration_seconds":1,"total_tokens":18}"#
    )]
    #[case(
        r#"{"duration_seconds":0,"a":"\u003c"}"#,
        r#"{"duration_seconds":0,"a":"\u003c"}"#
    )]
    #[case("Created At: 2026-11-20T15:32:53-06:00", "Created At: {time}")]
    #[case("Resets in 120h9m43s.", "Resets in {time}.")]
    #[case("(sleep 9, running 4s)", "(sleep 9, running {time})")]
    #[case(
        "?code_challenge=aB-9&state=Zz",
        "?code_challenge={secret}&state={secret}"
    )]
    #[case(
        "I0102 19:03:11.482913   4711 log.go:9] up",
        "I0101 00:00:00.000000 1 log.go:9] up"
    )]
    #[case("Usage: antigravity acp [flags]\n", "Usage: agy acp [flags]\n")]
    #[case("Usage of antigravity:", "Usage of agy:")]
    #[case("bad flag\nUsage of old-1.3.3:\n", "bad flag\nUsage of agy:\n")]
    #[case(r#"{"a":"Usage of x","b":"agy:"}"#, r#"{"a":"Usage of x","b":"agy:"}"#)]
    #[case(
        "00000000-0000-4000-8000-000000000000",
        "00000000-0000-4000-8000-000000000000"
    )]
    fn replaces_what_varies(#[case] raw: &str, #[case] expected: &str) {
        assert_eq!(normaliser().text(raw), expected);
    }

    #[cfg(unix)]
    #[test]
    fn a_path_in_an_address_is_replaced_too() {
        let mut normaliser = Normaliser::new(vec![("{home}", "/내 home".into())], false);
        assert_eq!(
            normaliser.text("file:///%EB%82%B4%20home/a.log"),
            "file://{home}/a.log"
        );
    }

    #[test]
    fn ids_keep_their_identity_across_invocations() {
        let a = "64bb96ef-8a49-4c85-9d5b-c321f9ee6512";
        let b = "7968a269-8f35-4d93-8c60-8c085c9f7190";
        let mut normaliser = normaliser();
        assert_eq!(normaliser.text(a), "{id1}");
        assert_eq!(normaliser.text(&format!("{b}-1 {a}")), "{id2}-1 {id1}");
        assert_eq!(
            normaliser.expand("{id2} {id3} {home}"),
            format!("{b} {{id3}} /box/home")
        );
    }

    #[rstest]
    #[case(
        r#"{"Path":"{workspace}\\a\\b.txt","x":"{home}\n"}"#,
        r#"{"Path":"{workspace}/a/b.txt","x":"{home}\n"}"#
    )]
    #[case(r"open {workspace}\no.json: gone", "open {workspace}/no.json: gone")]
    fn windows_paths_get_forward_slashes(#[case] raw: &str, #[case] expected: &str) {
        assert_eq!(forward_slashes(raw), expected);
    }

    #[cfg(unix)]
    #[rstest]
    fn a_path_comes_back_as_its_placeholder_from_wherever_it_was_put(
        #[values("/R&D <x>", "/O'Neil", r"/DOMAIN\jane", "/a \"b\" $c `d`")] home: &str,
    ) {
        let mut normaliser = Normaliser::new(vec![("{home}", home.into())], false);
        let json: serde_json::Value =
            serde_json::from_str(&normaliser.expand_json(r#"["{home}/x"]"#)).unwrap();
        assert_eq!(json[0], format!("{home}/x"));

        let written = r#"ls '{home}/x' "{home}/x" {home}/x"#;
        let command = normaliser.expand_command(written);
        assert_eq!(
            shlex::split(&command).unwrap()[1..],
            vec![format!("{home}/x"); 3]
        );
        let event = serde_json::json!(command)
            .to_string()
            .replace('&', r"\u0026");
        let event = event.replace('<', r"\u003c").replace('>', r"\u003e");
        assert_eq!(
            normaliser.text(&event),
            serde_json::json!(written).to_string()
        );
    }

    #[test]
    fn the_conversation_has_the_first_id_whatever_is_printed_before_it() {
        let line = r#"{"trace":"64bb96ef-8a49-4c85-9d5b-c321f9ee6512","conversation_id":"7968a269-8f35-4d93-8c60-8c085c9f7190"}"#;
        assert_eq!(
            normaliser().stdout(line),
            r#"{"trace":"{id2}","conversation_id":"{id1}"}"#
        );
    }
}
