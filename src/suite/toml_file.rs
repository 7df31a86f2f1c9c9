//! Strict TOML, with errors that point at the line and suggest the cure.
//!
//! Scenarios, source lists and baselines are each read as a [`TomlFile`].

use std::path::Path;

use agy_common::spelling::nearest;
use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The largest scenario, source list or baseline, in bytes.
const SIZE_LIMIT: u64 = 8 << 20;

/// The format of the TOML files that this release writes about and reads.
const FORMAT: u32 = 1;

pub struct TomlFile {
    /// The path, as shown to the user.
    pub name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl TomlFile {
    pub fn new(name: String, text: &str) -> Self {
        // A multi-line string must mean the same, however the file was saved.
        let text = text.replace("\r\n", "\n");
        let line_starts = [0]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Self {
            name,
            text,
            line_starts,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(
            path.display().to_string(),
            &agy_common::files::read_text(path, SIZE_LIMIT)?,
        ))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        toml::from_str(&self.text).map_err(|error| {
            // A later format has keys that we do not know, and they are not the user's mistake.
            if let Ok(Err(later)) = toml::from_str(&self.text)
                .map(|it: Header| self.require_known_format(Some(it.format)))
            {
                return later;
            }
            let line = self.line_at(error.span().map_or(0, |span| span.start));
            let message = error.message();
            match misspelling(message) {
                Some((wrong, right)) => self.error(
                    line,
                    format!("unknown word `{wrong}`; did you mean `{right}`?"),
                ),
                None => self.error(line, message),
            }
        })
    }

    /// Refuses a file that says it is in a format of a later release.
    pub fn require_known_format(&self, format: Option<u32>) -> Result<()> {
        let format = format.unwrap_or(FORMAT);
        ensure!(
            format == FORMAT,
            "{} has format {format}, and this release reads {FORMAT}; upgrade agy-conform",
            self.name
        );
        Ok(())
    }

    /// The line, counted from 1, of a byte offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line of the table at `header` that starts with `key`, or else the header's own.
    pub fn line_of(&self, header: usize, key: &str) -> usize {
        let in_table = self
            .lines_from(header + 1)
            .take_while(|line| !line.starts_with("[["));
        let matching = in_table.enumerate().filter_map(|(index, line)| {
            let written = line.split_once('=')?.0.trim().replace(['"', '\''], "");
            // Either may be the longer: `stderr = { contains = … }`, or `env.HOME = …` for the key `env`.
            let rest = key
                .strip_prefix(&written)
                .or_else(|| written.strip_prefix(key))?;
            (rest.is_empty() || rest.starts_with('.')).then_some(header + 1 + index)
        });
        matching.last().unwrap_or(header)
    }

    pub fn error(&self, line: usize, message: impl std::fmt::Display) -> anyhow::Error {
        let source =
            crate::support::text::shortened(self.lines_from(line).next().unwrap_or_default(), 160);
        anyhow!("{}:{line}: {message}\n{line:>5} | {source}", self.name)
    }

    fn lines_from(&self, line: usize) -> std::str::Lines<'_> {
        self.line_starts
            .get(line - 1)
            .map_or("", |&start| &self.text[start..])
            .lines()
    }
}

/// The word that serde did not know, and the nearest of those that it lists.
fn misspelling(message: &str) -> Option<(&str, &str)> {
    let mut words = message
        .strip_prefix("unknown ")?
        .split('`')
        .skip(1)
        .step_by(2);
    let wrong = words.next()?;
    Some((wrong, nearest(wrong, words)?))
}
