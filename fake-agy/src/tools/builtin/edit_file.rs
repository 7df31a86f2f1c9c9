//! `edit_file`, earlier `replace_file_content`: replaces a piece of text in a file.

use std::ops::Range;
use std::path::Path;

use agy_common::files::write_atomically;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use crate::conversation::{CallKind, Output};
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::canned;
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{RUN_IT, checked_path, failure, read};
use crate::tools::signature::FieldType::{Array, Boolean, Integer, Object, Text};
use crate::tools::signature::{Missing, Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "TargetFile"];

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "replace_file_content",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("TargetFile", Text)
                    .shown()
                    .when_missing(Missing::NotFound),
                required("TargetContent", Text),
                required("ReplacementContent", Text),
                required("StartLine", Integer),
                required("EndLine", Integer),
                required("AllowMultiple", Boolean),
                required("Instruction", Text),
                required("Description", Text),
                optional("TargetLintErrorIds", Array),
            ],
        },
        Signature {
            name: "edit_file",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Path", Text).shown(),
                required("Target", Text),
                required("Replacement", Text),
                optional("ArtifactMetadata", Object),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name,
    permission: |call| Some(Request::write_file(&call.path(PATH))),
    run,
    canned: canned::hidden,
};

/// Why the target text cannot be replaced.
#[derive(Debug, thiserror::Error)]
enum TargetFault {
    #[error("target content cannot be empty")]
    Empty,
    #[error("target content not found in file")]
    Missing,
    #[error("target content not unique in the specified range")]
    RepeatedInRange,
    #[error("target content not found in the specified range and not unique in the file")]
    RepeatedElsewhere,
}

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::BashAndEditNames) {
        "Edit"
    } else if release.has(Behaviour::SecondToolGeneration) {
        "EditFile"
    } else {
        "ReplaceFileContent"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = checked_path(call, PATH)?;
    let before = read_text(call, &path)?;
    let after = edited(call, &before).map_err(|fault| target_error(call, &path, &fault))?;
    write_atomically(&path, after.as_bytes()).map_err(|error| failure(&path, error))?;
    if !call.is_first_generation() {
        return Ok(Effect::Done(Output::for_model_only("Edited file.")));
    }
    let told = format!(
        "The following changes were made by the replace_file_content tool to: {}. {RUN_IT}\n[diff_block_start]\n{}\n\
         [diff_block_end]\n\nPlease note that the above snippet only shows the MODIFIED lines from the last change. \
         It shows up to 3 lines of unchanged lines before and after the modified lines. The actual file contents \
         may have many more lines not shown.",
        path.display(),
        diff(&before, &after)
    );
    Ok(Effect::Done(Output::for_model_only(&told)))
}

fn read_text(call: &ToolRun, path: &Path) -> Result<String, ToolError> {
    let shown = path.display();
    if call.is_first_generation() && !path.exists() {
        return Err(ToolError::InvalidArguments(format!(
            "{shown} does not exist in the current location. Make sure the file path correct. In addition, the \
             user may have moved, renamed, or deleted file."
        )));
    }
    if path.is_dir() {
        return Err(ToolError::Failed(format!("read {shown}: is a directory")));
    }
    String::from_utf8(read(path)?).map_err(|error| ToolError::Failed(format!("{shown}: {error}")))
}

/// No source shows the newer tool's texts, so those are ours.
fn target_error(call: &ToolRun, path: &Path, fault: &TargetFault) -> ToolError {
    if call.is_first_generation() {
        return ToolError::Failed(format!(
            "Could not successfully apply any edits. Please review the file and try smaller edits that you are \
             more confident about.: chunk 0: {fault}"
        ));
    }
    let why = match fault {
        TargetFault::Empty | TargetFault::Missing => "was not found",
        TargetFault::RepeatedInRange | TargetFault::RepeatedElsewhere => "occurs more than once",
    };
    ToolError::Failed(format!("{}: the target text {why}", path.display()))
}

/// Replaces the target in the lines that the call names, or else wherever it is in the file.
fn edited(call: &ToolRun, text: &str) -> Result<String, TargetFault> {
    let mut target = call.text(&["Target", "TargetContent"]).to_owned();
    let mut replacement = call.text(&["Replacement", "ReplacementContent"]).to_owned();
    if target.is_empty() {
        return Err(TargetFault::Empty);
    }
    // A model writes LF whatever the file has.
    if text.contains("\r\n") && !text.replace("\r\n", "").contains('\n') {
        target = with_crlf(&target);
        replacement = with_crlf(&replacement);
    }
    let mut range = named_bytes(call, text);
    let mut when_repeated = TargetFault::RepeatedInRange;
    if !text[range.clone()].contains(&target) {
        range = 0..text.len();
        when_repeated = TargetFault::RepeatedElsewhere;
    }
    let part = &text[range.clone()];
    let occurrences = part.matches(&target).count();
    if occurrences == 0 {
        return Err(TargetFault::Missing);
    }
    if occurrences > 1 && !call.is_set("AllowMultiple") {
        return Err(when_repeated);
    }
    let mut edited = text.to_owned();
    edited.replace_range(range, &part.replace(&target, &replacement));
    Ok(edited)
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

/// The bytes of the lines from `StartLine` to `EndLine`. All of them if these make no range.
fn named_bytes(call: &ToolRun, text: &str) -> Range<usize> {
    let first = call.count("StartLine").unwrap_or(0);
    let last = call.count("EndLine").unwrap_or(0);
    if first == 0 || last < first {
        return 0..text.len();
    }
    length_of_lines(text, first - 1)..length_of_lines(text, last)
}

fn length_of_lines(text: &str, count: usize) -> usize {
    text.split_inclusive('\n').take(count).map(str::len).sum()
}

/// A unified diff in agy's form: every hunk has both counts, and a line follows the last newline.
fn diff(before: &str, after: &str) -> String {
    let old: Vec<&str> = before.split('\n').collect();
    let new: Vec<&str> = after.split('\n').collect();
    let mut lines = Vec::new();
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), 3) {
        let old_count: usize = hunk.iter().map(|change| change.old_range().len()).sum();
        let new_count: usize = hunk.iter().map(|change| change.new_range().len()).sum();
        let old_start = hunk[0].old_range().start + 1;
        let new_start = hunk[0].new_range().start + 1;
        lines.push(format!(
            "@@ -{old_start},{old_count} +{new_start},{new_count} @@"
        ));
        for change in hunk {
            if change.tag() == DiffTag::Equal {
                add_marked(&mut lines, ' ', &old[change.old_range()]);
            } else {
                add_marked(&mut lines, '-', &old[change.old_range()]);
                add_marked(&mut lines, '+', &new[change.new_range()]);
            }
        }
    }
    lines.join("\n")
}

fn add_marked(diff: &mut Vec<String>, mark: char, lines: &[&str]) {
    for line in lines {
        diff.push(format!("{mark}{line}"));
    }
}
