//! `find_by_name`: finds the files and folders whose names fit a pattern. Hidden ones are left out.

use std::path::Path;

use globset::{Glob, GlobMatcher};
use ignore::DirEntry;

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::Behaviour;
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{MOST_RESULTS, checked_path, is_folder, walk};
use crate::tools::signature::FieldType::{Array, Boolean, Integer, Text};
use crate::tools::signature::{Missing, Offered, Signature, optional, required};

const PATH: &[&str] = &["SearchDirectory"];

pub const TOOL: Tool = Tool {
    signatures: &[Signature {
        name: "find_by_name",
        offered: Offered::ByDefaultWith(Behaviour::SearchTools),
        fields: &[
            required("SearchDirectory", Text)
                .shown()
                .when_missing(Missing::IsRequired),
            required("Pattern", Text).shown(),
            optional("Type", Text),
            optional("Extensions", Array),
            optional("Excludes", Array),
            optional("FullPath", Boolean),
            optional("MaxDepth", Integer),
        ],
    }],
    kind: CallKind::Tool,
    display_name: |_| "FindByName",
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
    canned: canned::shown,
};

/// Fits a name as a glob, or as a part of it.
struct NamePattern {
    text: String,
    /// `None` for a text that is no valid glob.
    glob: Option<GlobMatcher>,
}

impl NamePattern {
    fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            glob: Glob::new(text).ok().map(|glob| glob.compile_matcher()),
        }
    }

    fn fits_as_glob(&self, name: &Path) -> bool {
        self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    fn fits(&self, name: &Path) -> bool {
        self.fits_as_glob(name) || name.to_string_lossy().contains(&self.text)
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let root = match checked_path(call, PATH) {
        // This tool finds a relative path only once it runs.
        Err(ToolError::InvalidArguments(why)) => return Err(ToolError::in_step("FIND", why)),
        checked => checked?,
    };
    if !root.exists() {
        return Err(ToolError::Failed(format!(
            "search directory {} does not exist",
            root.display()
        )));
    }
    let pattern = NamePattern::new(call.text(&["Pattern"]));
    let excludes: Vec<_> = call
        .texts("Excludes")
        .into_iter()
        .map(NamePattern::new)
        .collect();
    let depth = call
        .count("MaxDepth")
        .filter(|&depth| depth > 0)
        .unwrap_or(usize::MAX);

    let mut found = Vec::new();
    for entry in walk(call, &root, move |entry| {
        is_entered(entry, depth, &excludes)
    }) {
        call.waiter.check()?;
        if entry.depth() > 0 && is_wanted(call, &entry, &pattern) {
            let relative = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            found.push(relative.to_string_lossy().into_owned());
        }
    }
    Ok(Effect::Done(Output::for_both(listing(found))))
}

fn is_entered(entry: &DirEntry, depth: usize, excludes: &[NamePattern]) -> bool {
    let name = Path::new(entry.file_name());
    entry.depth() <= depth
        && !name.to_string_lossy().starts_with('.')
        && !excludes.iter().any(|exclude| exclude.fits_as_glob(name))
}

fn is_wanted(call: &ToolRun, entry: &DirEntry, pattern: &NamePattern) -> bool {
    let has_type = match call.text(&["Type"]) {
        "file" => !is_folder(entry),
        "directory" => is_folder(entry),
        _ => true,
    };
    let extensions = call.texts("Extensions");
    let extension = entry.path().extension().unwrap_or_default();
    let has_extension = extensions.is_empty()
        || is_folder(entry)
        || extensions.iter().any(|wanted| extension == *wanted);
    let name = if call.is_set("FullPath") {
        entry.path()
    } else {
        Path::new(entry.file_name())
    };
    has_type && has_extension && pattern.fits(name)
}

fn listing(mut found: Vec<String>) -> String {
    found.sort();
    let mut text = format!("Found {} results", found.len());
    for path in found.iter().take(MOST_RESULTS) {
        text += &format!("\n{path}");
    }
    if found.len() > MOST_RESULTS {
        text += &format!(
            "\n(...{} more results not shown)",
            found.len() - MOST_RESULTS
        );
    }
    text
}
