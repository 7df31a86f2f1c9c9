//! Reading the files that people write, and replacing files without a half-written moment.

use std::io::{self, Read, Write};
use std::path::Path;

/// Reads a text file of at most `limit` bytes: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, format!("{} {why}", path.display()));
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(invalid(format!("is over the limit of {} MiB", limit >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(invalid("is not valid text; save it as UTF-8".into())),
    }
}

/// Replaces `path` in one step, so that a reader or a crash finds the old content or the new.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let write = || {
        // Renaming onto a symbolic link would cut the link instead of updating its target.
        let target = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        if let Ok(old) = target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file_mut().write_all(content)?;
        draft.persist(&target).map(drop).map_err(|failed| failed.error)
    };
    write()
        .map_err(|error: io::Error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
