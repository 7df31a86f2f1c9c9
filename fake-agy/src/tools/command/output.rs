//! What a command printed, as each release gives it to the model and to a front.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::conversation::{Output, with_times};
use crate::release::{Behaviour, Release};

/// How much of a log is read, from its end.
const READ_LIMIT: u64 = 1 << 20;

/// How much of a long output is kept, from its end.
const KEPT_BYTES: usize = 8192;

/// The newer tools cut an output above this. No source gives the limit; it is that of MCP results.
const INLINE_LIMIT: usize = 10 << 10;

/// Colours, cursor movements and window titles.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")
        .expect("the pattern is valid")
});

/// A command that has ended.
pub struct Ended<'a> {
    pub code: i32,
    pub printed: &'a str,
    pub created: &'a str,
    /// Where all of its output is. Without a log nothing is cut.
    pub log_uri: Option<String>,
}

impl Ended<'_> {
    pub fn output(&self, release: Release) -> Output {
        if !release.has(Behaviour::ExitCodeHeadsOutput) {
            return self.bare_output();
        }
        let mut output = Output::for_both(self.headed_text());
        if release.has(Behaviour::TimedCommandOutput) {
            output.for_front = with_times(self.created, &output.for_model);
        }
        output
    }

    fn bare_output(&self) -> Output {
        let mut for_front = self.printed.to_owned();
        let mut for_model = for_front.clone();
        if self.log_uri.is_some() {
            for_front = truncated(&for_front);
            // Google's engine cuts a second time, and so counts only the first cut's own notice.
            for_model = truncated(&for_front);
        }
        let body = if for_model.is_empty() {
            "Stdout:\n\nStderr:\n".into()
        } else {
            format!("Output:\n{for_model}")
        };
        Output {
            for_front,
            for_model: format!("\nThe command exited with code {}.\n{body}\n", self.code),
        }
    }

    fn headed_text(&self) -> String {
        let head = format!("Command exited with code {}.", self.code);
        if self.printed.is_empty() {
            return format!("{head}\n\nNo output from the command.");
        }
        match &self.log_uri {
            Some(log) if self.printed.len() > INLINE_LIMIT => format!(
                "The tool's output was truncated. All of it is in {log}\n\n{head}\n\nCommand output:\n{}",
                truncated(self.printed)
            ),
            _ => format!("{head}\n\nCommand output:\n{}", self.printed),
        }
    }
}

/// The end of a log, without escape sequences, and with the release's line ends.
pub fn read_log(log: &Path, release: Release) -> String {
    // A command may have deleted its own log.
    let bytes = read_end(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if text.contains('\x1b') {
        return with_line_ends(&ESCAPES.replace_all(&text, ""), release);
    }
    with_line_ends(&text, release)
}

pub fn with_line_ends(text: &str, release: Release) -> String {
    let with_lf = text.replace("\r\n", "\n");
    if release.has(Behaviour::CommandLinesEndInCrlf) {
        with_lf.replace('\n', "\r\n")
    } else {
        with_lf
    }
}

fn read_end(log: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(log)?;
    let start = file.metadata()?.len().saturating_sub(READ_LIMIT);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(READ_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The last whole lines that fit, or else the last bytes, under a line that counts the rest.
fn truncated(text: &str) -> String {
    if text.len() <= KEPT_BYTES {
        return text.into();
    }
    let cut = text.ceil_char_boundary(text.len() - KEPT_BYTES);
    let line_start = text.as_bytes()[cut - 1..text.len() - 1]
        .iter()
        .position(|&byte| byte == b'\n');
    match line_start {
        Some(offset) if offset > 0 || text[cut..].contains('\n') => {
            let (dropped, kept) = text.split_at(cut + offset);
            format!("<truncated {} lines>\n{kept}", dropped.lines().count())
        }
        _ => format!("<truncated {cut} bytes>\n{}", &text[cut..]),
    }
}
