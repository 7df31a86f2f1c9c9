//! References to other files in a rule: `@[label](path)` is replaced by the file, and `@path` made absolute.

use std::path::{Path, PathBuf};

use agy_common::files::resolve;

use super::{LONGEST_TEXT, front_matter, within_limit};
use crate::discovery;
use crate::home::Home;

/// Of one rule. Files that include each other many times over would otherwise take without end.
const MOST_INCLUDES: usize = 500;

/// The text of the rule in `file` as the model gets it, cut at the limit.
pub fn expand(text: &str, file: &Path, home: &Home) -> String {
    let mut expander = Expander {
        home,
        expanded: String::new(),
        open_files: Vec::new(),
        includes_left: MOST_INCLUDES,
    };
    expander.add(text, file);
    within_limit(&expander.expanded).trim().into()
}

struct Expander<'a> {
    home: &'a Home,
    expanded: String,
    /// The file that is being added, and those that include it.
    open_files: Vec<PathBuf>,
    includes_left: usize,
}

impl Expander<'_> {
    fn add(&mut self, text: &str, file: &Path) {
        let folder = file.parent().unwrap_or(file);
        self.open_files.push(file.into());
        // Whatever lies further on is cut anyway.
        let mut rest = &text[..text.ceil_char_boundary(2 * LONGEST_TEXT)];
        while let Some((before, reference)) = rest.split_once('@')
            && self.expanded.len() <= LONGEST_TEXT
        {
            self.expanded += before;
            rest = match self.include(reference, folder) {
                Some(after) => after,
                None => self.mention(reference, folder),
            };
        }
        self.expanded += rest;
        self.open_files.pop();
    }

    /// Adds the file that `reference` starts with, and returns what follows. A loop is left as it is written,
    /// and so is a file of a real agy.
    fn include<'a>(&mut self, reference: &'a str, folder: &Path) -> Option<&'a str> {
        let (_label, rest) = reference.strip_prefix('[')?.split_once(']')?;
        let (written, after) = rest.strip_prefix('(')?.split_once(')')?;
        self.includes_left = self.includes_left.checked_sub(1)?;
        let file = resolve(&folder.join(written));
        let is_loop = self.open_files.iter().any(|open| resolve(open) == file);
        if is_loop || self.home.protects(&file) {
            return None;
        }
        let text = discovery::read_text(&file, true)?;
        self.add(front_matter::body(&text).trim(), &file);
        Some(after)
    }

    /// Adds the `@`, and the absolute path if a word starts with it that names a file. Returns what follows.
    fn mention<'a>(&mut self, reference: &'a str, folder: &Path) -> &'a str {
        let starts_a_word = !self.expanded.ends_with(|last: char| !last.is_whitespace());
        self.expanded.push('@');
        if !starts_a_word {
            return reference;
        }
        let word = reference.split(char::is_whitespace).next().unwrap_or("");
        let written = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let file = folder.join(written);
        if written.is_empty() || !file.exists() {
            return reference;
        }
        self.expanded += &resolve(&file).to_string_lossy();
        &reference[written.len()..]
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn expand_first(files: &[(&str, &str)]) -> (String, PathBuf) {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            agy_common::files::write_atomically(&folder.path().join(name), text.as_bytes())
                .unwrap();
        }
        let (name, text) = files[0];
        (
            expand(
                text,
                &folder.path().join(name),
                &Home::locate(folder.path(), ""),
            ),
            resolve(folder.path()),
        )
    }

    #[test]
    fn an_include_starts_at_its_own_file_and_a_loop_stays_as_written() {
        let (text, _) = expand_first(&[
            ("a.md", "A @[b](sub/b.md) end"),
            (
                "sub/b.md",
                "\u{feff}---\r\nkey: 1\r\n---\r\nB @[c](c.md)\r\n",
            ),
            ("sub/c.md", "C @[a](../a.md) @[gone](gone.md)"),
        ]);
        assert_eq!(text, "A B C @[a](../a.md) @[gone](gone.md) end");
    }

    #[test]
    fn only_a_word_that_names_a_file_becomes_a_path() {
        let (text, folder) =
            expand_first(&[("a.md", "See @b.md, me@b.md and @someone @"), ("b.md", "")]);
        let path = folder.join("b.md");
        assert_eq!(
            text,
            format!("See @{}, me@b.md and @someone @", path.display())
        );
    }

    #[test]
    fn includes_that_multiply_end_within_the_limit() {
        let texts: Vec<_> = (1..=40)
            .map(|next| {
                (
                    format!("{}.md", next - 1),
                    format!("@[x]({next}.md)").repeat(9),
                )
            })
            .collect();
        let files: Vec<_> = texts
            .iter()
            .map(|(name, text)| (&**name, &**text))
            .collect();
        assert!(expand_first(&files).0.len() <= LONGEST_TEXT);
    }

    #[test]
    fn a_long_rule_is_cut_at_the_end_of_a_line() {
        let (text, _) = expand_first(&[("a.md", &"가나다라\n".repeat(5000))]);
        assert!(text.ends_with("\n가나다라") && text.len() > LONGEST_TEXT - 14);
    }
}
