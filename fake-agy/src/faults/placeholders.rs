//! Makes recorded output look new again, with fresh ids and times and with this run's folders.

use std::collections::HashMap;
use std::path::PathBuf;

use agy_common::script::Playback;
use regex::bytes::{Captures, Regex};

use crate::{go, stamp};

/// Standard output and standard error. `folders` are named as in a record, without the braces.
pub fn fill(playback: &Playback, folders: &[(&str, PathBuf)]) -> [Vec<u8>; 2] {
    if !playback.has_placeholders {
        return playback.streams.clone();
    }
    let placeholder = Regex::new(r"(running )?\{([a-z]+[0-9]*)\}").expect("the pattern is valid");
    let mut values = Values {
        folders,
        ids: HashMap::new(),
    };
    playback.streams.each_ref().map(|stream| {
        let mut filled = Vec::new();
        for line in stream.split_inclusive(|&byte| byte == b'\n') {
            let is_json = line.starts_with(b"{\"") || line.starts_with(b"AGY_ERROR: ");
            let replace = |found: &Captures| {
                values
                    .of(found, is_json)
                    .map_or(found[0].to_vec(), String::into_bytes)
            };
            filled.extend_from_slice(&placeholder.replace_all(line, replace));
        }
        filled
    })
}

struct Values<'a> {
    folders: &'a [(&'a str, PathBuf)],
    ids: HashMap<String, String>,
}

impl Values<'_> {
    fn of(&mut self, found: &Captures, is_json: bool) -> Option<String> {
        let name = String::from_utf8_lossy(&found[2]);
        let lead = if found.get(1).is_some() {
            "running "
        } else {
            ""
        };
        let value = match self.folders.iter().find(|(known, _)| *known == name) {
            Some((_, folder)) if is_json => go::json::to_string(&folder.to_string_lossy())
                .trim_matches('"')
                .into(),
            Some((_, folder)) => folder.to_string_lossy().into(),
            None if name == "time" && !lead.is_empty() => "1s".into(),
            None if name == "time" => stamp::rfc3339(),
            None if name == "secret" => stamp::uuid(),
            None => {
                name.strip_prefix("id")?.parse::<u32>().ok()?;
                self.ids
                    .entry(name.into())
                    .or_insert_with(stamp::uuid)
                    .clone()
            }
        };
        Some(format!("{lead}{value}"))
    }
}
