//! `grep_search`: finds the files, or the lines, that hold a text or match a pattern.

use std::fs;
use std::path::Path;

use globset::{Glob, GlobSet};
use ignore::DirEntry;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value, json};

use crate::conversation::{CallKind, Output};
use crate::home::file_uri;
use crate::permission::{Decision, Request};
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{MOST_RESULTS, READ_LIMIT, checked_path, walk};
use crate::tools::signature::FieldType::{Array, Boolean, Text};
use crate::tools::signature::{Missing, Offered, Signature, optional, required};

const PATH: &[&str] = &["SearchPath"];

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "grep_search",
        offered: Offered::ByDefaultWith(Behaviour::SearchTools),
        fields: &[
            required("SearchPath", Text)
                .shown()
                .when_missing(Missing::IsRequired),
            required("Query", Text)
                .shown()
                .when_missing(Missing::IsRequired),
            optional("IsRegex", Boolean),
            optional("CaseInsensitive", Boolean),
            optional("MatchPerLine", Boolean),
            optional("Includes", Array),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "GrepSearch",
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
    canned: canned::shown,
};

/// The first matches, and how many more there are.
#[derive(Default)]
struct Matches {
    results: Vec<Value>,
    /// One for each result, as `grep` prints it.
    shown_lines: Vec<String>,
    elided: usize,
}

impl Matches {
    /// `line` has the number and the content of a line, unless the whole file is the match.
    fn add(&mut self, file: &Path, line: Option<(usize, &[u8])>) {
        if self.results.len() == MOST_RESULTS {
            self.elided += 1;
            return;
        }
        let path = file.to_string_lossy();
        if let Some((number, content)) = line {
            let content = String::from_utf8_lossy(content);
            self.results
                .push(json!({"line_content": content, "line_number": number, "path": path}));
            self.shown_lines.push(format!("{path}:{number}:{content}"));
        } else {
            self.results.push(json!({"path": path}));
            self.shown_lines.push(path.into_owned());
        }
    }

    fn into_effect(self) -> Effect {
        if self.results.is_empty() {
            return Effect::Done(Output::for_both("No results found".into()));
        }
        let mut fields = Map::new();
        if self.elided > 0 {
            fields.insert("num_elided_results".into(), self.elided.into());
        }
        fields.insert("results".into(), self.results.into());
        Effect::Structured(Output::for_both(self.shown_lines.join("\n")), fields)
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    if call.text(&["Query"]).is_empty() {
        return Err(ToolError::MissingArgument("Query is required".into()));
    }
    let root = checked_path(call, PATH)?;
    if !root.exists() {
        return Err(ToolError::Failed(format!(
            "search path {} does not exist",
            file_uri(&root)
        )));
    }
    let mut matches = Matches::default();
    // A pattern that does not compile finds nothing, and is no error.
    let (Ok(pattern), Ok(names)) = (pattern(call), included_names(call)) else {
        return Ok(matches.into_effect());
    };
    for entry in walk(call, &root, |_| true) {
        call.waiter.check()?;
        if (names.is_empty() || names.is_match(entry.file_name())) && is_searchable(call, &entry) {
            search_file(
                entry.path(),
                &pattern,
                call.is_set("MatchPerLine"),
                &mut matches,
            );
        }
    }
    Ok(matches.into_effect())
}

fn pattern(call: &ToolRun) -> Result<Regex, regex::Error> {
    let query = call.text(&["Query"]);
    let source = if call.is_set("IsRegex") {
        query.into()
    } else {
        regex::escape(query)
    };
    RegexBuilder::new(&source)
        .case_insensitive(call.is_set("CaseInsensitive"))
        .build()
}

/// Patterns for a file's own name. One with a slash fits none.
fn included_names(call: &ToolRun) -> Result<GlobSet, globset::Error> {
    let mut names = GlobSet::builder();
    for pattern in call.texts("Includes") {
        names.add(Glob::new(&pattern.replace('/', "[/]"))?);
    }
    names.build()
}

/// A plain file of a size that we read, which no deny rule hides.
fn is_searchable(call: &ToolRun, entry: &DirEntry) -> bool {
    entry
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= READ_LIMIT)
        && call.policy.decide(&Request::read_file(entry.path())) != Decision::Deny
}

/// Skips a file that is binary or cannot be read.
fn search_file(file: &Path, pattern: &Regex, per_line: bool, matches: &mut Matches) {
    let bytes = fs::read(file).unwrap_or_default();
    if bytes.contains(&0) {
        return;
    }
    for (number, line) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        if !pattern.is_match(line) {
            continue;
        }
        if !per_line {
            return matches.add(file, None);
        }
        matches.add(
            file,
            Some((number, line.strip_suffix(b"\r").unwrap_or(line))),
        );
    }
}
