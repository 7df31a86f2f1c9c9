//! One call's line in the journal file, updated at a cost that does not grow with the session.
//!
//! The line is a JSON object in four parts: the fields that change, and then `stdin`, `prompts` and
//! `earlier_outcomes`, which only grow. In a long line each is followed by spaces to grow into, so an update
//! writes just what is new. When a part outgrows its room, the whole line is written again and later lines move along.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::Serialize;

use super::{Call, CallOutcome};

/// A shorter line has no room to spare, which keeps a usual journal tidy.
const LONG_LINE: usize = 8 << 10;
const OUTCOMES_KEY: &str = r#","earlier_outcomes":"#;

#[derive(Debug)]
pub(super) struct Line {
    /// How the line starts, and no other.
    opening: String,
    /// The line starts here or later: lines grow, and never shrink.
    offset: u64,
    head: Part,
    stdin: Part,
    prompts: Part,
    earlier_outcomes: Part,
}

#[derive(Debug, Default)]
struct Part {
    text: Vec<u8>,
    /// How much of the text's start is in the file already.
    saved: usize,
    /// The bytes that the part takes in the file.
    room: usize,
}

impl Part {
    fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Spaces cover whatever the old text had beyond the new.
    fn replace(&mut self, mut text: Vec<u8>) {
        text.resize(text.len().max(self.text.len()), b' ');
        self.text = text;
        self.saved = 0;
    }

    /// Adds `bytes` before the closing quote or bracket.
    fn insert(&mut self, bytes: &[u8]) {
        let end = self.text.trim_ascii_end().len() - 1;
        self.text.splice(end..end, bytes.iter().copied());
        self.saved = self.saved.min(end);
    }

    fn push_item(&mut self, item: &(impl Serialize + ?Sized)) {
        if !self.text.ends_with(b"[]") {
            self.insert(b",");
        }
        self.insert(&json(item));
    }
}

impl Line {
    /// Adds the line of a call that has just started to the end of `file`, which is locked.
    pub fn append(mut file: &File, call: &Call) -> io::Result<Self> {
        let mut line = Self {
            opening: format!("{{\"id\":\"{}\"", call.id),
            offset: file.seek(SeekFrom::End(0))?,
            head: Part::default(),
            stdin: Part::new(r#","stdin":null"#),
            prompts: Part::new(r#","prompts":[]"#),
            earlier_outcomes: Part::new(&format!("{OUTCOMES_KEY}[]")),
        };
        line.set_head(call)?;
        let mut text = line.lay_out();
        text.extend(b"}\n");
        file.write_all(&text)?;
        Ok(line)
    }

    pub fn push_prompt(&mut self, prompt: &str) {
        self.prompts.push_item(prompt);
    }

    pub fn push_earlier_outcome(&mut self, outcome: CallOutcome) {
        self.earlier_outcomes.push_item(&outcome);
    }

    pub fn set_earlier_outcome(&mut self, position: usize, outcome: CallOutcome) {
        let list = &self.earlier_outcomes.text[OUTCOMES_KEY.len()..];
        let mut outcomes: Vec<CallOutcome> =
            serde_json::from_slice(list).expect("we wrote the list");
        outcomes[position] = outcome;
        self.earlier_outcomes
            .replace([OUTCOMES_KEY.as_bytes(), &json(&outcomes)].concat());
    }

    pub fn push_stdin(&mut self, text: &str) {
        if self.stdin.text.ends_with(b"null") {
            self.stdin.replace(br#","stdin":"""#.into());
        }
        let quoted = json(text);
        self.stdin.insert(&quoted[1..quoted.len() - 1]);
    }

    /// Writes what was pushed, and the other fields of `call`, to `file`, which is locked.
    pub fn save(&mut self, mut file: &File, call: &Call) -> io::Result<()> {
        self.set_head(call)?;
        // The caller may have emptied the journal.
        if !self.find(file)? {
            return Ok(());
        }
        if self.parts().iter().any(|part| part.text.len() > part.room) {
            return self.rewrite(file);
        }
        // Each of these writes leaves valid JSON, should the process be killed between two.
        let mut start = self.offset;
        for part in self.parts() {
            if part.saved < part.text.len() {
                file.seek(SeekFrom::Start(start + part.saved as u64))?;
                file.write_all(&part.text[part.saved..])?;
                part.saved = part.text.len();
            }
            start += part.room as u64;
        }
        Ok(())
    }

    fn parts(&mut self) -> [&mut Part; 4] {
        [
            &mut self.head,
            &mut self.stdin,
            &mut self.prompts,
            &mut self.earlier_outcomes,
        ]
    }

    fn set_head(&mut self, call: &Call) -> io::Result<()> {
        let mut fields = serde_json::to_value(call)?;
        if let Some(fields) = fields.as_object_mut() {
            fields.retain(|name, _| {
                !matches!(name.as_str(), "stdin" | "prompts" | "earlier_outcomes")
            });
        }
        let mut text = json(&fields);
        text.pop();
        self.head.replace(text);
        Ok(())
    }

    /// Moves `offset` to where the line now starts, and returns whether it is still there.
    fn find(&mut self, mut file: &File) -> io::Result<bool> {
        let opening = self.opening.as_bytes();
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.take(opening.len() as u64).read_to_end(&mut tail)?;
        if tail != opening {
            file.read_to_end(&mut tail)?;
        }
        let Some(distance) = tail
            .windows(opening.len())
            .position(|bytes| bytes == opening)
        else {
            return Ok(false);
        };
        self.offset += distance as u64;
        Ok(true)
    }

    /// Replaces the line, and moves the later ones along in the same write.
    fn rewrite(&mut self, mut file: &File) -> io::Result<()> {
        let old_length: usize = self.parts().iter().map(|part| part.room).sum();
        let mut text = self.lay_out();
        file.seek(SeekFrom::Start(self.offset + old_length as u64))?;
        file.read_to_end(&mut text)?;
        file.seek(SeekFrom::Start(self.offset))?;
        file.write_all(&text)
    }

    /// Gives each part its room, and returns the line up to its closing brace.
    fn lay_out(&mut self) -> Vec<u8> {
        let line_length: usize = self.parts().iter().map(|part| part.text.len()).sum();
        let mut text = Vec::new();
        for part in self.parts() {
            let length = part.text.len();
            part.room = if line_length < LONG_LINE {
                length
            } else {
                length * 2
            };
            part.saved = length;
            text.extend(&part.text);
            text.resize(text.len() + part.room - length, b' ');
        }
        text
    }
}

fn json(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    serde_json::to_vec(value).expect("text, outcomes and JSON values have a JSON form")
}
