//! Finds single flags on agy's command line, for the shim that must read or change them.

use std::ops::Range;

use crate::suite::outcome::VALUE_FLAGS;

const ACP_VALUE_FLAGS: [&str; 2] = ["gemini-dir", "app-data-dir"];

pub struct Flag<'a> {
    /// The one or two words that it takes.
    pub words: Range<usize>,
    pub value: Option<&'a str>,
}

/// The last use of the flag, which is the one that counts.
pub fn find<'a>(args: &'a [String], wanted: &str) -> Option<Flag<'a>> {
    let mut found = None;
    let mut index = 0;
    while let Some(word) = args.get(index) {
        let start = index;
        index += 1;
        let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
            continue;
        };
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if (VALUE_FLAGS.contains(&flag) || ACP_VALUE_FLAGS.contains(&flag))
                && index < args.len() =>
            {
                index += 1;
                (flag, Some(args[index - 1].as_str()))
            }
            None => (flag, None),
        };
        if name == wanted {
            found = Some(Flag {
                words: start..index,
                value,
            });
        }
    }
    found
}

/// The flag's value, unless it is empty.
pub fn value_of<'a>(args: &'a [String], name: &str) -> Option<&'a str> {
    find(args, name)?.value.filter(|value| !value.is_empty())
}

pub fn is_on(args: &[String], name: &str) -> bool {
    find(args, name).is_some_and(|flag| !matches!(flag.value, Some("false" | "0")))
}

/// The JSON that a flag holds, or that is in the file which it names.
pub fn json_text(args: &[String], name: &str, folder: &std::path::Path) -> Option<String> {
    const LIMIT: u64 = 16 << 20;
    let value = value_of(args, name)?;
    let in_file = agy_common::files::read_text(&folder.join(value), LIMIT);
    Some(in_file.unwrap_or_else(|_| value.into()))
}
