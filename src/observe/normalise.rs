//! Replaces what differs between two runs of one subject.
//!
//! Output stays text: parsing it would lose the order of keys, Go's escapes and the spelling of numbers.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

#[derive(Clone)]
pub struct Normaliser {
    /// Placeholders and what they stand for.
    names: Vec<(&'static str, String)>,
    /// Every spelling of those values, longest first, so that a folder goes before its parent.
    spellings: Vec<(String, &'static str)>,
    /// The number of each UUID seen so far.
    ids: HashMap<String, usize>,
    masks_tokens: bool,
}

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,}(?:Z|[+-][0-9]{2}:[0-9]{2})",
        r#""(?:duration_seconds|elapsed_seconds|[a-z_]+_tokens)": ?[0-9][-+.e0-9]*"#,
        r"(?:Resets in|, running) [0-9][0-9.hms]*[hms]",
        r"(?:client_id|code_challenge|&state)=[-_.%<>a-zA-Z0-9]+",
        r"(?mR:^Usage of [^\r\n]+:$)",
    ];
    Regex::new(&parts.join("|")).unwrap()
});
static DELTA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#","text_delta":"((?:[^"\\]|\\.)*)""#).unwrap());
static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{id([0-9]+)\}").unwrap());

impl Normaliser {
    /// `masks_tokens` is for a real model, whose counts differ from run to run.
    pub fn new(names: Vec<(&'static str, String)>, masks_tokens: bool) -> Self {
        let spell =
            |value: &str| [value.to_owned(), value.replace('\\', "/"), value.replace('\\', r"\\"), in_file_url(value)];
        let mut spellings: Vec<_> =
            names.iter().flat_map(|(name, value)| spell(value).map(|text| (text, *name))).collect();
        spellings.dedup();
        spellings.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        Self { names, spellings, ids: HashMap::new(), masks_tokens }
    }

    /// Fills in placeholders. Paths get forward slashes, which also suit the inside of a JSON string.
    pub fn expand(&self, text: &str) -> String {
        if !text.contains('{') {
            return text.into();
        }
        let text = ID.replace_all(text, |found: &Captures| {
            let id = self.ids.iter().find(|(_, number)| found[1].parse() == Ok(**number));
            id.map_or_else(|| found[0].to_owned(), |(id, _)| id.clone())
        });
        self.names.iter().fold(text.into_owned(), |text, (name, value)| text.replace(name, &value.replace('\\', "/")))
    }

    pub fn stdout(&mut self, text: &str) -> String {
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
        VARIABLE.replace_all(&text, |found: &Captures| self.constant_for(&found[0])).into_owned()
    }

    fn constant_for(&mut self, found: &str) -> String {
        if let Some((key, number)) = found.strip_prefix('"').and_then(|pair| pair.split_once("\":")) {
            let is_kept = match key {
                "duration_seconds" => number.trim() == "0",
                "elapsed_seconds" => false,
                _ => !self.masks_tokens || number.trim() == "0",
            };
            return if is_kept { found.into() } else { format!("\"{key}\":1") };
        }
        if found == "Usage of update:" {
            found.into()
        } else if found.starts_with("Usage of ") {
            // agy names its own file, which the user may have renamed.
            "Usage of agy:".into()
        } else if let Some((words, _)) = found.rsplit_once(' ') {
            format!("{words} {{time}}")
        } else if let Some((key, _)) = found.split_once('=') {
            format!("{key}={{secret}}")
        } else if found.contains('T') {
            "{time}".into()
        } else if found.starts_with("00000000-") {
            found.into()
        } else {
            let next = self.ids.len() + 1;
            format!("{{id{}}}", self.ids.entry(found.into()).or_insert(next))
        }
    }
}

/// A path as a `file://` address spells it: spaces and Korean are percent-encoded there.
fn in_file_url(path: &str) -> String {
    let drive_prefix = if cfg!(windows) { "/" } else { "" };
    url::Url::from_file_path(path)
        .ok()
        .and_then(|url| Some(url.path().strip_prefix(drive_prefix)?.to_owned()))
        .unwrap_or_else(|| path.into())
}

/// Moves the text of an answer's ACTIVE events into the step's last event: agy cuts it anywhere.
fn join_deltas(text: &str) -> String {
    const ANSWER: &str = r#""step_type":"agent_response""#;
    let step_of = |line: &str| Some(line[..line.find(ANSWER)?].split_once(r#","state":"#)?.0.to_owned());
    let (mut joined, mut held) = (String::with_capacity(text.len()), String::new());
    let mut lines = text.split_inclusive('\n').map(|line| (line, step_of(line))).peekable();
    while let Some((line, step)) = lines.next() {
        let continues = step.is_some() && lines.peek().is_some_and(|(_, next)| *next == step);
        if step.is_none() || (!continues && held.is_empty()) {
            joined.push_str(line);
            continue;
        }
        let delta = DELTA.captures(line).and_then(|found| found.get(1));
        match delta {
            Some(delta) if continues && line.contains(r#""state":"ACTIVE""#) => held.push_str(delta.as_str()),
            Some(delta) => joined.extend([&line[..delta.start()], &std::mem::take(&mut held), &line[delta.start()..]]),
            None if held.is_empty() => joined.push_str(line),
            None => {
                let with_text = format!(r#"{ANSWER},"text_delta":"{}""#, std::mem::take(&mut held));
                joined.push_str(&line.replacen(ANSWER, &with_text, 1));
            }
        }
    }
    joined
}

/// Turns the backslashes of a path under a placeholder into slashes, so that one expectation serves all systems.
fn forward_slashes(text: &str) -> String {
    static IN_JSON: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{[a-z]+\}(?:(?:\\\\|/)[-\w.]+)+").unwrap());
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{[a-z]+\}(?:(?:\\\\?|/)[-\w.]+)+").unwrap());
    let line = |line: &str| {
        let pattern = if line.starts_with("{\"") || line.starts_with("AGY_ERROR") { &IN_JSON } else { &PLAIN };
        pattern.replace_all(line, |path: &Captures| path[0].replace(r"\\", "/").replace('\\', "/")).into_owned()
    };
    text.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rstest::rstest;

    use super::*;

    fn normaliser() -> Normaliser {
        Normaliser::new(vec![("{home}", "/box/home".into()), ("{gemini}", "/box/home/.gemini".into())], false)
    }

    fn answer(state: &str, delta: Option<&str>) -> String {
        let delta = delta.map(|text| format!(r#","text_delta":{}"#, serde_json::json!(text))).unwrap_or_default();
        format!(
            "{{\"step_update\":{{\"step_index\":1,\"state\":\"{state}\",\"step_type\":\"agent_response\"{delta}}}}}\n"
        )
    }

    #[rstest]
    #[case("/box/home/.gemini/x /box/home/y", "{gemini}/x {home}/y")]
    #[case(r#"{"duration_seconds":4.2e-7,"total_tokens":18}"#, r#"{"duration_seconds":1,"total_tokens":18}"#)]
    #[case(r#"{"duration_seconds":0,"a":"\u003c"}"#, r#"{"duration_seconds":0,"a":"\u003c"}"#)]
    #[case("Created At: 2026-11-20T15:32:53-06:00", "Created At: {time}")]
    #[case("Resets in 120h9m43s.", "Resets in {time}.")]
    #[case("(sleep 9, running 4s)", "(sleep 9, running {time})")]
    #[case("?code_challenge=aB-9&state=Zz", "?code_challenge={secret}&state={secret}")]
    #[case("Usage of antigravity:", "Usage of agy:")]
    #[case("bad flag\nUsage of old-1.3.3:\n", "bad flag\nUsage of agy:\n")]
    #[case(r#"{"a":"Usage of x","b":"agy:"}"#, r#"{"a":"Usage of x","b":"agy:"}"#)]
    #[case("00000000-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000000")]
    fn replaces_what_varies(#[case] raw: &str, #[case] expected: &str) {
        assert_eq!(normaliser().text(raw), expected);
    }

    #[cfg(unix)]
    #[test]
    fn a_path_in_an_address_is_replaced_too() {
        let mut normaliser = Normaliser::new(vec![("{home}", "/내 home".into())], false);
        assert_eq!(normaliser.text("file:///%EB%82%B4%20home/a.log"), "file://{home}/a.log");
    }

    #[test]
    fn ids_keep_their_identity_across_invocations() {
        let (a, b) = ("64bb96ef-8a49-4c85-9d5b-c321f9ee6512", "7968a269-8f35-4d93-8c60-8c085c9f7190");
        let mut normaliser = normaliser();
        assert_eq!(normaliser.text(a), "{id1}");
        assert_eq!(normaliser.text(&format!("{b}-1 {a}")), "{id2}-1 {id1}");
        assert_eq!(normaliser.expand("{id2} {id3} {home}"), format!("{b} {{id3}} /box/home"));
    }

    #[rstest]
    #[case(r#"{"Path":"{workspace}\\a\\b.txt","x":"{home}\n"}"#, r#"{"Path":"{workspace}/a/b.txt","x":"{home}\n"}"#)]
    #[case(r"open {workspace}\no.json: gone", "open {workspace}/no.json: gone")]
    fn windows_paths_get_forward_slashes(#[case] raw: &str, #[case] expected: &str) {
        assert_eq!(forward_slashes(raw), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn where_deltas_are_cut_makes_no_difference(pieces in prop::collection::vec("[a\"\\\\\n사]{1,4}", 1..6), bare_end: bool) {
            let (last, first) = if bare_end { (None, &pieces[..]) } else { (pieces.last(), &pieces[..pieces.len() - 1]) };
            let cut: String = first.iter().map(|piece| answer("ACTIVE", Some(piece))).collect();
            prop_assert_eq!(join_deltas(&(cut + &answer("DONE", last.map(String::as_str)))), answer("DONE", Some(&pieces.concat())));
        }
    }
}
