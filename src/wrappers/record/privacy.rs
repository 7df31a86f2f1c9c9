//! Takes out of a run what must not be in a script: secrets, e-mail addresses and the paths of homes.
//!
//! It also makes paths relative to the workspace and shortens long results, so that a run and its playback can be compared.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::run::{Call, CallEnd, PATH_ARGUMENTS, Run, Step};
use crate::support::secrets::Redactor;

/// The most that is kept of a tool's result, in bytes.
const LONGEST_RESULT: usize = 4 << 10;
/// Shorter values of the environment, such as `0` or `production`, are words of any answer too.
const SHORTEST_SECRET: usize = 4;
const SHORTEST_OTHER_VALUE: usize = 16;
const CUT_MARK: &str = "[the rest was left out of the recording]\n";

/// The usual homes of any user on any system, also with the doubled backslashes of JSON. A name on Windows may have spaces.
static USUAL_HOME: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"[^\\/\s"'`<>:;,|()\[\]]+"#;
    let windows = format!(
        r"(?:/?[A-Za-z]:|/mnt/[a-z]|/[a-z])[\\/]+(?i:Users)[\\/]+(?:{name}(?:(?: {name}){{1,2}}(?<next>[\\/]))?)"
    );
    let unix =
        format!(r"(?:/var)?/(?:home|Users)/{name}|/root\b|%2[Ff](?:home|Users)%2[Ff][\w.-]+");
    Regex::new(&format!(
        r"(?<before>^|[^\w.~-]|\\[nrt])(?:{windows}|{unix})"
    ))
    .expect("the pattern is a constant")
});

pub struct Scrubber {
    redactor: Redactor,
    /// Finds this user's home, wherever it is.
    own_home: Option<Regex>,
}

impl Scrubber {
    /// `kept` are words that the user knows to be harmless.
    pub fn new(kept: &[String]) -> Self {
        let mut redactor = Redactor::new();
        redactor.hide_environment_where(|name, value| {
            let shortest = if Redactor::names_a_secret(name) {
                SHORTEST_SECRET
            } else {
                SHORTEST_OTHER_VALUE
            };
            value.len() >= shortest
        });
        kept.iter().for_each(|word| redactor.allow(word));
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        let own_home = home.and_then(|home| {
            let home = home.to_string_lossy();
            let parts = home.trim_end_matches(['/', '\\']).split(['/', '\\']);
            let pattern = Vec::from_iter(parts.map(regex::escape)).join(r"[\\/]{1,2}");
            Regex::new(&format!(r"{pattern}(?<next>$|[^\w-])")).ok()
        });
        Self { redactor, own_home }
    }

    pub fn text(&self, text: &str) -> String {
        let text = match &self.own_home {
            Some(home) => home.replace_all(text, "~$next"),
            None => text.into(),
        };
        self.redactor
            .text(&USUAL_HOME.replace_all(&text, "$before~$next"))
    }

    /// Whether `piece` is harmless, both by itself and where it stands in `text`.
    pub fn leaves_alone(&self, piece: &str, text: &str) -> bool {
        self.text(piece) == piece && self.text(text).contains(piece)
    }

    pub fn run(&self, mut run: Run) -> Run {
        let workspace = run.workspace.take();
        for turn in &mut run.turns {
            for step in turn.steps.iter_mut().flatten() {
                match step {
                    Step::Reply(reply) => self.deltas(&mut reply.deltas),
                    Step::Call(call) => self.call(call, workspace.as_deref()),
                    _ => {}
                }
            }
            self.value(&mut turn.result);
        }
        run.other_results
            .iter_mut()
            .for_each(|result| self.value(result));
        if run.turns.is_empty() {
            run.stdout = self.text(&run.stdout);
            run.stderr = self.text(&run.stderr);
        }
        run
    }

    /// A secret may lie across deltas, so those of a text that has one are joined.
    fn deltas(&self, deltas: &mut Vec<String>) {
        let text = deltas.concat();
        let scrubbed = self.text(&text);
        if scrubbed != text {
            *deltas = vec![scrubbed];
        }
    }

    fn call(&self, call: &mut Call, workspace: Option<&str>) {
        for name in PATH_ARGUMENTS {
            if let Some(Value::String(path)) = call.arguments.get_mut(name)
                && let Some(relative) = workspace.and_then(|folder| relative_to(folder, path))
            {
                if let CallEnd::Failure(message) = &mut call.end {
                    *message = message.replace(path.as_str(), &relative);
                }
                *path = relative;
            }
        }
        let mut arguments = std::mem::take(&mut call.arguments).into();
        self.value(&mut arguments);
        if let Value::Object(arguments) = arguments {
            call.arguments = arguments;
        }
        if let CallEnd::Output(text) | CallEnd::Failure(text) = &mut call.end {
            *text = self.shortened(text);
        }
    }

    /// More is scrubbed than is kept, since a secret that is cut in two is no longer known.
    fn shortened(&self, result: &str) -> String {
        let start = &result[..result.floor_char_boundary(2 * LONGEST_RESULT)];
        let mut text = self.text(start);
        if start.len() < result.len() || (text.len() > LONGEST_RESULT && !text.ends_with(CUT_MARK))
        {
            text.truncate(text.floor_char_boundary(LONGEST_RESULT));
            text.truncate(text.rfind(char::is_whitespace).unwrap_or_default());
            text.extend(["\n", CUT_MARK]);
        }
        text
    }

    /// Scrubs each text by itself, and hides whatever stands under a key such as `password`.
    fn value(&self, value: &mut Value) {
        self.texts_in(value);
        self.hide_named(value);
    }

    fn texts_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.texts_in(item)),
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.texts_in(&mut field);
                    fields.insert(self.text(&key), field);
                }
            }
            _ => {}
        }
    }

    fn hide_named(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_named(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if Redactor::names_a_secret(key) && (field.is_string() || field.is_number()) {
                        *field = Redactor::MASK.into();
                    }
                    self.hide_named(field);
                }
            }
            _ => {}
        }
    }
}

/// `path` from `folder` on, if it is inside. Either may come from another system, where slashes lean both ways.
fn relative_to(folder: &str, path: &str) -> Option<String> {
    let folder = folder.replace('\\', "/");
    let path = path.replace('\\', "/");
    match path.strip_prefix(folder.trim_end_matches('/'))? {
        "" => Some(".".into()),
        rest => rest.strip_prefix('/').map(String::from),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("see /home/minji/notes.txt", "see ~/notes.txt")]
    #[case("file:///Users/minji/a.md", "file://~/a.md")]
    #[case(r"in C:\Users\Min Ji Kim\src now", r"in ~\src now")]
    #[case(r#"{"a":"C:\\Users\\minji\\src"}"#, r#"{"a":"~\\src"}"#)]
    #[case(r#"{"a":"one\n/home/minji"}"#, r#"{"a":"one\n~"}"#)]
    #[case("cd /mnt/c/Users/minji and look", "cd ~ and look")]
    #[case("?path=%2Fhome%2Fminji%2Fa", "?path=~%2Fa")]
    #[case("src/home/page.rs and /rooted", "src/home/page.rs and /rooted")]
    #[case("write to minji@example.com", "write to ***")]
    fn homes_and_addresses_go(#[case] text: &str, #[case] scrubbed: &str) {
        let scrubber = Scrubber::new(&[]);
        assert_eq!(scrubber.text(text), scrubbed);
        assert_eq!(scrubber.text(scrubbed), scrubbed);
    }

    #[test]
    fn a_long_result_is_cut_once() {
        let scrubber = Scrubber::new(&[]);
        let short = scrubber.shortened(&"a line of output\n".repeat(10_000));
        assert!(short.len() < LONGEST_RESULT + 100 && short.ends_with(CUT_MARK));
        assert_eq!(scrubber.shortened(&short), short);
    }
}
