//! Reading the files that people write, and writing output without losing anything.
//!
//! [`read_text`] takes a file as editors save it. [`write_atomically`] replaces a regular file in one step, and writes
//! to anything else. A command calls [`refuse_to_replace`] for each of its outputs before it starts its work.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// Reads a text file of at most `limit` bytes: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let invalid =
        |why: String| io::Error::new(ErrorKind::InvalidData, format!("{} {why}", path.display()));
    // Most files fit, and then take one read.
    let mut bytes = Vec::with_capacity(8 << 10);
    fs_err::File::open(path)?
        .take(limit + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(invalid(format!("is over the limit of {} MiB", limit >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(invalid("is not valid text; save it as UTF-8".into())),
    }
}

/// Replaces `path` in one step, so that a reader or a crash finds the old content or the new.
///
/// A [stream](is_stream) is never replaced: `content` is written to it.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let written = follow_links(path).and_then(|target| {
        if platform::is_stream(&target) {
            platform::write_to_stream(&target, content)
        } else {
            replace(&target, content)
        }
    });
    written.map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", path.display()),
        )
    })
}

/// Whether `path` is a device, a pipe, a socket, or a name for an open descriptor such as `/dev/stdout`.
/// Writing to one may wait for its reader.
pub fn is_stream(path: &Path) -> bool {
    follow_links(path).is_ok_and(|target| platform::is_stream(&target))
}

/// Fails if writing `output` would replace one of `inputs`, under whatever name.
///
/// An input need not exist yet, so a command's other outputs can be among them.
pub fn refuse_to_replace(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> io::Result<()> {
    if is_stream(output) {
        return Ok(());
    }
    let target = resolve(output);
    for input in inputs {
        let input = input.as_ref();
        if platform::is_same_file(output, input) || resolve(input) == target {
            let message = format!(
                "cannot write {}: that would replace {}, which this command also uses; name another file",
                output.display(),
                input.display()
            );
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
    }
    Ok(())
}

/// The absolute path without links or `..`, whether or not it exists.
pub fn resolve(path: &Path) -> PathBuf {
    resolve_within(path, MOST_LINKS)
}

/// A path as agy writes its URI. Go escapes more than the URL standard does.
pub fn file_uri(path: &Path) -> String {
    const ALSO_ESCAPED: &AsciiSet = &CONTROLS
        .add(b'!')
        .add(b'\'')
        .add(b'(')
        .add(b')')
        .add(b'*')
        .add(b'[')
        .add(b']')
        .add(b'^')
        .add(b'|');
    match url::Url::from_file_path(path) {
        Ok(uri) => utf8_percent_encode(uri.as_str(), ALSO_ESCAPED).to_string(),
        Err(()) => path.display().to_string(),
    }
}

fn resolve_within(path: &Path, links_left: usize) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    // One system call says that a path is missing, where canonicalize makes one for each folder in it.
    if path.exists()
        && let Ok(existing) = dunce::canonicalize(&path)
    {
        return existing;
    }
    let Some(parent) = path.parent() else {
        return path;
    };
    let mut resolved = resolve_within(parent, links_left);
    let Some(name) = path.file_name() else {
        // The path ends in `..`.
        resolved.pop();
        return resolved;
    };
    match std::fs::read_link(resolved.join(name)) {
        Ok(target) if links_left > 0 => resolve_within(&resolved.join(target), links_left - 1),
        _ => resolved.join(name),
    }
}

/// Where a chain of symbolic links ends, even at nothing. Renaming onto a link would cut it.
///
/// It stops at the name of a descriptor, which on Linux is a link to the file that is open.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        if !path.is_symlink() || platform::is_stream(&path) {
            return Ok(path);
        }
        path = path.with_file_name("").join(std::fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(target: &Path, content: &[u8]) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(content)?;
    draft.persist(target)?;
    Ok(())
}

/// Wine reports a failure although it has unlocked the file. Closing it would in any case.
pub fn unlock(file: &std::fs::File) {
    let _ = file.unlock();
}
