//! Keeps a configuration's secrets out of the report. A value counts as one unless it is plainly harmless.

use fake_agy::mcp::config::{Entry, Server};
use serde_json::Value;
use url::Url;

use super::advice::is_script;

const MASK: &str = "***";
/// Hiding every `1` or `on` would only garble a message.
const SHORTEST: usize = 4;
const TELLING_WORDS: [&str; 7] = ["key", "token", "secret", "pass", "auth", "credential", "cookie"];

/// Longest first, so that a part never breaks up the whole.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn gather<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut secrets = Self(Vec::new());
        for entry in entries {
            let tables = ["env", "headers", "oauth"].into_iter().filter_map(|key| entry.written[key].as_object());
            for (name, value) in tables.flatten() {
                secrets.add(value.as_str().unwrap_or_default(), is_telling(name));
            }
            if let Ok(server) = &entry.server {
                arguments(server).filter_map(|(_, hidden)| hidden).for_each(|value| secrets.add(value, false));
                secrets.add_parts_of_url(server.address().unwrap_or_default());
                stray_arguments(&server.command).for_each(|word| secrets.add(word, false));
            }
        }
        // A server inherits our environment, and may print it.
        for (_, value) in std::env::vars_os().filter(|(name, _)| is_telling(&name.to_string_lossy())) {
            secrets.add(&value.to_string_lossy(), false);
        }
        secrets.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }

    /// Adds a value, and the forms and parts in which a server might print it.
    fn add(&mut self, value: &str, at_any_length: bool) {
        let escaped = Value::from(value).to_string();
        let last_word = value.rsplit([' ', '=']).find(|word| !word.is_empty());
        let forms = [value, &escaped[1..escaped.len() - 1]].into_iter().chain(value.lines()).chain(last_word);
        let shortest = if at_any_length { 1 } else { SHORTEST };
        self.0.extend(forms.map(str::trim).filter(|form| form.len() >= shortest).map(String::from));
        self.add_parts_of_url(value);
    }

    fn add_parts_of_url(&mut self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        let queried =
            url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.rsplit('=').next());
        let segments = url.path_segments().into_iter().flatten().filter(|segment| !is_plain_name(segment));
        let parts = [url.password().unwrap_or(url.username())].into_iter().chain(queried).chain(segments);
        self.0.extend(parts.filter(|part| part.len() >= SHORTEST).map(String::from));
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text: String, secret| text.replace(secret, MASK))
    }

    /// The server's command line or address, fit to print.
    pub fn target(&self, server: &Server) -> Option<String> {
        if let Some(address) = server.address() {
            let url = Url::parse(address).ok().filter(|url| url.origin().is_tuple())?;
            return Some(url.origin().ascii_serialization() + &self.hide(url.path()));
        }
        let word = |(shown, hidden): (&str, Option<&str>)| format!(" {shown}{}", hidden.map_or("", |_| MASK));
        let line = server.command.clone() + &arguments(server).map(word).collect::<String>();
        (!server.command.is_empty()).then(|| self.hide(&line))
    }
}

/// Each argument as the part to show and the part to hide.
fn arguments(server: &Server) -> impl Iterator<Item = (&str, Option<&str>)> {
    let before = std::iter::once("").chain(server.args.iter().map(String::as_str));
    server.args.iter().zip(before).enumerate().map(|(index, (word, before))| {
        // After one dash, a longer word may be a flag with its value attached.
        let head = word.split('=').next().unwrap_or_default();
        let is_flag = is_plain_name(head) && (head.starts_with("--") || (head.starts_with('-') && head.len() <= 4));
        let (name, value) = match word.find('=') {
            Some(at) if is_flag => word.split_at(at + 1),
            _ if is_flag => return (word.as_str(), None),
            _ => ("", word.as_str()),
        };
        let owner = if is_flag { name } else { Some(before).filter(|word| word.starts_with('-')).unwrap_or_default() };
        let names_a_package = !word.starts_with('-') && (index == 0 || matches!(before, "-y" | "--yes" | "-m" | "run"));
        let package = value.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(value, |(name, _)| name);
        let is_harmless = !is_telling(owner) && (is_path(value) || (names_a_package && is_plain_name(package)));
        if is_harmless { (word.as_str(), None) } else { (name, Some(value)) }
    })
}

/// Arguments that were written into `command` by mistake, as opposed to the rest of a path with a space.
fn stray_arguments(command: &str) -> impl Iterator<Item = &str> {
    let continues_path = |word: &str| word.contains(['/', '\\']) && !word.contains([':', '=']);
    command.split_whitespace().skip(1).filter(move |word| !is_path(word) && !continues_path(word))
}

fn is_telling(name: &str) -> bool {
    let name = name.to_lowercase();
    TELLING_WORDS.iter().any(|word| name.contains(word))
}

/// Lower-case words, which no generated token is.
fn is_plain_name(word: &str) -> bool {
    word.len() <= 2 || word.chars().all(|letter| letter.is_ascii_lowercase() || "-_./@".contains(letter))
}

fn is_path(word: &str) -> bool {
    let has_drive = word.get(1..3).is_some_and(|colon| matches!(colon, ":\\" | ":/"));
    !word.contains("://") && !word.contains('=') && (word.starts_with(['/', '.']) || has_drive || is_script(word))
}

#[cfg(test)]
mod tests {
    use fake_agy::mcp::config;
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(json!({ "command": "npx", "args": ["-y", "@scope/server@1.2", "/data"], "env": { "A": "swordfish" } }), "npx -y @scope/server@1.2 /data")]
    #[case(json!({ "command": "node", "args": ["a.mjs", "--token", "swordfish"] }), "node a.mjs --token ***")]
    #[case(json!({ "command": "db", "args": ["--url=postgres://me:swordfish@host/db"] }), "db --url=***")]
    #[case(json!({ "command": "db", "args": ["-pswordfish", "-e", "A=swordfish"] }), "db *** -e ***")]
    #[case(json!({ "command": "C:/Program Files/db.exe swordfish" }), "C:/Program Files/db.exe ***")]
    #[case(json!({ "command": "db --token swordfish" }), "db *** ***")]
    #[case(json!({ "command": "db", "env": { "ANY": "line\nswordfish" } }), "db")]
    #[case(json!({ "serverUrl": "https://me:swordfish@host/Ab3dE/mcp?k=v" }), "https://host/***/mcp")]
    #[case(json!({ "serverUrl": "https://host/mcp?k=swordfish" }), "https://host/mcp")]
    #[case(json!({ "serverUrl": "https://host/", "headers": { "X": "Bearer swordfish" } }), "https://host/")]
    fn a_secret_shows_neither_in_the_target_nor_in_a_message(#[case] server: Value, #[case] target: &str) {
        let entries = config::parse(&json!({ "mcpServers": { "one": server } }).to_string()).unwrap();
        let secrets = Secrets::gather(entries.iter());
        assert_eq!(secrets.target(entries[0].server.as_ref().unwrap()).unwrap(), target);
        assert_eq!(secrets.hide("bad login: swordfish!"), "bad login: ***!");
    }
}
