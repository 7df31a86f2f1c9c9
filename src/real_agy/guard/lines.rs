//! Cuts a stream into lines in constant memory. A long line is abridged so that it is judged alike.

/// Lines up to this long are kept whole.
const WHOLE: usize = 64 << 10;
const KEPT_AT_EACH_END: usize = 1 << 10;
/// The most that is kept of an abridged line, whatever it holds.
const ABRIDGED: usize = 4 << 20;
/// The bytes kept of each string.
const STRING: usize = 200;
/// The members kept of an object or array, by its depth. Deeper ones are emptied.
const MEMBERS: [usize; 4] = [64, 64, 8, 8];

pub struct Lines {
    holds_json: bool,
    line: Vec<u8>,
    /// Takes over once a line of JSON is too long.
    abridger: Option<Abridger>,
}

impl Lines {
    pub fn new(holds_json: bool) -> Self {
        Self {
            holds_json,
            line: Vec::new(),
            abridger: None,
        }
    }

    pub fn push(&mut self, chunk: &[u8], mut on_line: impl FnMut(&str)) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.extend(piece);
            if piece.ends_with(b"\n")
                && let Some(line) = self.take_unfinished()
            {
                on_line(line.trim_end_matches(['\r', '\n']));
            }
        }
    }

    /// What has come since the last line break.
    pub fn take_unfinished(&mut self) -> Option<String> {
        self.abridger = None;
        (!self.line.is_empty())
            .then(|| String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned())
    }

    fn extend(&mut self, piece: &[u8]) {
        if let Some(abridger) = &mut self.abridger {
            return abridger.read(piece, &mut self.line);
        }
        self.line.extend(piece);
        if self.line.len() <= WHOLE {
            return;
        }
        if self.holds_json {
            let start = std::mem::take(&mut self.line);
            self.abridger
                .insert(Abridger::default())
                .read(&start, &mut self.line);
        } else {
            // Of plain text only the start matters, the end, where a notice may follow, and whether all is blank.
            let middle = KEPT_AT_EACH_END..self.line.len() - KEPT_AT_EACH_END;
            let content = self.line[middle.clone()]
                .iter()
                .copied()
                .find(|byte| !byte.is_ascii_whitespace());
            self.line.splice(middle, content);
        }
    }
}

/// Shortens the strings and the collections of a JSON text, and keeps it valid.
#[derive(Default)]
struct Abridger {
    depth: usize,
    /// The commas so far in each open collection.
    commas: [usize; MEMBERS.len()],
    /// The depth of the collection whose rest is being left out.
    skipping: Option<usize>,
    string: Option<JsonString>,
}

#[derive(Default)]
struct JsonString {
    length: usize,
    is_escaping: bool,
    has_content: bool,
}

impl Abridger {
    fn read(&mut self, bytes: &[u8], kept: &mut Vec<u8>) {
        for &byte in bytes {
            let byte = match &mut self.string {
                Some(text) if text.is_escaping || byte != b'"' => {
                    text.read(byte).filter(|_| self.skipping.is_none())
                }
                _ => self.keeps(byte).then_some(byte),
            };
            if let Some(byte) = byte
                && kept.len() < ABRIDGED
            {
                kept.push(byte);
            }
        }
    }

    /// Whether to keep a byte that is not the content of a string.
    fn keeps(&mut self, byte: u8) -> bool {
        match byte {
            b'"' => self.string = self.string.is_none().then(JsonString::default),
            b'{' | b'[' => {
                self.depth += 1;
                match self.commas.get_mut(self.depth - 1) {
                    Some(commas) => *commas = 0,
                    None if self.skipping.is_none() => {
                        self.skipping = Some(self.depth);
                        return true;
                    }
                    None => {}
                }
            }
            b'}' | b']' => {
                self.skipping.take_if(|depth| *depth == self.depth);
                self.depth = self.depth.saturating_sub(1);
            }
            b',' if self.skipping.is_none() && self.depth > 0 => {
                self.commas[self.depth - 1] += 1;
                self.skipping =
                    (self.commas[self.depth - 1] == MEMBERS[self.depth - 1]).then_some(self.depth);
            }
            _ => {}
        }
        self.skipping.is_none()
    }
}

impl JsonString {
    /// The byte to keep for this one. Escapes become plain bytes, so that a cut cannot split one.
    fn read(&mut self, byte: u8) -> Option<u8> {
        let byte = match (std::mem::take(&mut self.is_escaping), byte) {
            (false, b'\\') => {
                self.is_escaping = true;
                return None;
            }
            (false, byte) => byte,
            (true, b'n' | b'r' | b't') => b' ',
            (true, _) => b'?',
        };
        let is_first_content = !self.has_content && byte != b' ';
        self.has_content |= is_first_content;
        self.length += 1;
        (self.length <= STRING || is_first_content).then_some(byte)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    fn lines_of(text: &str, holds_json: bool, chunk: usize) -> Vec<String> {
        let mut lines = Lines::new(holds_json);
        let mut found = Vec::new();
        text.as_bytes()
            .chunks(chunk)
            .for_each(|chunk| lines.push(chunk, |line| found.push(line.to_owned())));
        found.extend(lines.take_unfinished());
        found
    }

    #[test]
    fn short_lines_come_whole_however_they_are_cut() {
        assert_eq!(
            lines_of("사과\r\n\n{\"a\":\"\\n\"}\nlast", true, 1),
            ["사과", "", r#"{"a":"\n"}"#, "last"]
        );
    }

    #[rstest]
    #[case::text(json!("사\"과\\ },] \u{1}".repeat(50_000)))]
    #[case::wide(json!(vec![json!({ "key": [1, { "deep": [[2, "]"], 3] }] }); 50_000]))]
    fn what_follows_a_long_value_survives(#[case] long: Value, #[values(7, 1 << 20)] chunk: usize) {
        let event = json!({ "event": "result", "result": { "long": long, "denied_actions": [{ "action": "mcp" }] } });
        let found = lines_of(&format!("{event}\nnext\n"), true, chunk);
        let abridged: Value = serde_json::from_str(&found[0]).unwrap();
        assert!(
            found[0].len() < 4096 && !abridged["result"]["long"].is_null(),
            "{}",
            found[0]
        );
        assert_eq!(
            (
                &abridged["result"]["denied_actions"][0]["action"],
                found[1].as_str()
            ),
            (&json!("mcp"), "next")
        );
    }

    #[rstest]
    fn a_long_blank_stays_blank_and_no_other_becomes_so(
        #[values("", "x")] letter: &str,
        #[values(false, true)] json: bool,
    ) {
        let text = format!("{}{letter}{}", " \t".repeat(WHOLE), " ".repeat(WHOLE));
        let found = lines_of(
            &if json { json!(text).to_string() } else { text },
            json,
            999,
        )
        .remove(0);
        assert_eq!(
            (found.trim_matches('"').trim(), found.len() <= WHOLE + 1),
            (letter, true)
        );
    }
}
