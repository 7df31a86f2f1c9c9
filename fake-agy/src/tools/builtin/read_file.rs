//! `read_file`, earlier `view_file`: gives the model lines of a file.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::conversation::{CallKind, Output};
use crate::home::file_uri;
use crate::permission::Request;
use crate::release::{Behaviour, Release};
use crate::tools::definition::{Effect, Tool, ToolError, ToolRun};
use crate::tools::files::{checked_path, read};
use crate::tools::signature::FieldType::{Integer, Text};
use crate::tools::signature::{Missing, Offered, Signature, optional, required};

const PATH: &[&str] = &["Path", "AbsolutePath"];

/// The most that `view_file` shows at once.
const MOST_LINES: usize = 800;
const MOST_BYTES: usize = 46_080;

const NO_PATH: &str =
    "AbsolutePath is a required parameter. Follow the function call schema exactly.";
const NUMBERING: &str = "The following code has been modified to include a line number before every line, in the \
    format: <line_number>: <original_line>. Please note that any changes targeting the original code should remove \
    the line number, colon, and leading space.\n";
const WHOLE: &str =
    "The above content shows the entire, complete file contents of the requested file.\n";
const PARTIAL: &str = "The above content does NOT show the entire file contents. If you need to view any lines of \
    the file which were not shown to complete your task, call this tool again to view those lines.\n";
const CUT: &str = "The above content was truncated because individual lines are very long. Only a portion of the \
    content is shown.\n";

pub const TOOL: Tool = Tool {
    signatures: &[
        Signature {
            name: "view_file",
            offered: Offered::Without(Behaviour::SecondToolGeneration),
            fields: &[
                required("AbsolutePath", Text)
                    .shown()
                    .when_missing(Missing::Worded(NO_PATH)),
                optional("StartLine", Integer),
                optional("EndLine", Integer),
                optional("ContentOffset", Integer),
            ],
        },
        Signature {
            name: "read_file",
            offered: Offered::With(Behaviour::SecondToolGeneration),
            fields: &[
                required("Path", Text).shown(),
                optional("StartLine", Integer).shown(),
                optional("EndLine", Integer).shown(),
                optional("ByteOffset", Integer),
            ],
        },
    ],
    kind: CallKind::Tool,
    display_name,
    permission: |call| Some(Request::read_file(&call.path(PATH))),
    run,
    canned,
};

fn display_name(release: Release) -> &'static str {
    if release.has(Behaviour::SecondToolGeneration) {
        "ReadFile"
    } else {
        "ViewFile"
    }
}

fn run(call: &ToolRun) -> Result<Effect, ToolError> {
    let path = checked_path(call, PATH)?;
    let output = if call.is_first_generation() {
        view_file(call, &path)?
    } else {
        read_file(call, &path)?
    };
    Ok(Effect::Done(output))
}

/// A recording knows no more of a file than its size, and gives that in place of its content.
fn canned(call: &ToolRun, content: &str) -> Output {
    let counts = content
        .strip_suffix(" bytes")
        .and_then(|rest| rest.split_once(" lines, "));
    let is_size =
        counts.is_some_and(|(lines, bytes)| lines.parse::<u64>().and(bytes.parse::<u64>()).is_ok());
    Output {
        for_front: if is_size {
            content.into()
        } else {
            size(call, content.as_bytes())
        },
        for_model: content.into(),
    }
}

/// All that a front shows of a file. The older tool counts a line after the last newline.
fn size(call: &ToolRun, content: &[u8]) -> String {
    let mut lines = content.iter().filter(|&&byte| byte == b'\n').count();
    if call.is_first_generation() || content.last().is_some_and(|&byte| byte != b'\n') {
        lines += 1;
    }
    format!("{lines} lines, {} bytes", content.len())
}

/// No source shows what the model gets from the newer tool, so it gets the bare lines.
fn read_file(call: &ToolRun, path: &Path) -> Result<Output, ToolError> {
    if !path.exists() {
        return Err(ToolError::Failed("file does not exist".into()));
    }
    if path.is_dir() {
        return Err(ToolError::Failed("path is a directory, not a file".into()));
    }
    let bytes = read(path)?;
    let skipped = call.count("StartLine").unwrap_or(0).saturating_sub(1);
    let last = call.count("EndLine").unwrap_or(usize::MAX);
    let text = String::from_utf8_lossy(&bytes);
    let lines: String = text
        .split_inclusive('\n')
        .take(last)
        .skip(skipped)
        .collect();
    let offset = lines.floor_char_boundary(call.count("ByteOffset").unwrap_or(0));
    Ok(Output {
        for_front: size(call, &bytes),
        for_model: lines[offset..].into(),
    })
}

fn view_file(call: &ToolRun, path: &Path) -> Result<Output, ToolError> {
    let uri = file_uri(path);
    if !path.exists() {
        return Err(ToolError::Failed(format!("path {uri} does not exist")));
    }
    if path.is_dir() {
        return Err(ToolError::Failed(format!(
            "path {uri} is a directory, not a file"
        )));
    }
    let Ok(text) = String::from_utf8(read(path)?) else {
        return Err(ToolError::InvalidArguments(
            "unsupported mime type text/plain; charset=utf-8".into(),
        ));
    };
    let lines: Vec<&str> = text.split('\n').collect();
    let range = viewed_range(call, lines.len())?;
    let first = *range.start();
    let last = *range.end();
    let mut view = format!(
        "File Path: `{uri}`\nTotal Lines: {}\nTotal Bytes: {}\nShowing lines {first} to {last}\n",
        lines.len(),
        text.len()
    );

    let content = lines[first - 1..last].join("\n");
    let start = content.floor_char_boundary(call.count("ContentOffset").unwrap_or(0));
    let end = content.floor_char_boundary(start + MOST_BYTES);
    let is_cut = end - start < content.len();
    if is_cut {
        view += &cut_notice(start, end, content.len());
    }
    view += NUMBERING;
    for (number, line) in (first..).zip(content[start..end].split('\n')) {
        view += &format!("{number}: {line}\n");
    }
    view += if is_cut {
        CUT
    } else if range == (1..=lines.len()) {
        WHOLE
    } else {
        PARTIAL
    };
    Ok(Output {
        for_front: size(call, text.as_bytes()),
        for_model: view,
    })
}

/// The numbers of the lines to show, from 1.
fn viewed_range(call: &ToolRun, line_count: usize) -> Result<RangeInclusive<usize>, ToolError> {
    let asked_last = call.count("EndLine");
    let first = match (call.count("StartLine"), asked_last) {
        (Some(first), Some(last)) if first > last => {
            return Err(ToolError::InvalidArguments(format!(
                "StartLine ({first}) must be less than or equal to EndLine ({last})"
            )));
        }
        (Some(first), _) => first,
        (None, Some(last)) => last.saturating_sub(MOST_LINES - 1),
        (None, None) => 1,
    };
    let first = first.clamp(1, line_count);
    let furthest = line_count.min(first + MOST_LINES - 1);
    Ok(first..=asked_last.unwrap_or(furthest).clamp(first, furthest))
}

fn cut_notice(start: usize, end: usize, length: usize) -> String {
    let shown = format!("Content truncated: showing bytes {start}-{end} of {length}.");
    if end == length {
        return format!("{shown}\n");
    }
    format!(
        "{shown} To see more, call this tool again with the same line range and ContentOffset={end}.\n"
    )
}
