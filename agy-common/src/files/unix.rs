//! Devices, pipes, sockets and the names of open descriptors on Unix.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

/// Whether `path` itself is a stream. A link to one is not.
pub fn is_stream(path: &Path) -> bool {
    let is_special = path.symlink_metadata().is_ok_and(|found| {
        let kind = found.file_type();
        kind.is_char_device() || kind.is_block_device() || kind.is_fifo() || kind.is_socket()
    });
    is_special || descriptor(path).is_some()
}

pub fn write_to_stream(path: &Path, content: &[u8]) -> io::Result<()> {
    let kind = path.metadata()?.file_type();
    match descriptor(path) {
        Some(descriptor) if descriptor.is_ours() => write_to_descriptor(descriptor.number, content),
        None if kind.is_socket() => UnixStream::connect(path)?.write_all(content),
        _ => File::options().append(true).open(path)?.write_all(content),
    }
}

pub fn is_same_file(first: &Path, second: &Path) -> bool {
    match (first.metadata(), second.metadata()) {
        (Ok(first), Ok(second)) => first.dev() == second.dev() && first.ino() == second.ino(),
        _ => false,
    }
}

/// What a name such as `/dev/fd/3` or `/proc/self/fd/1` stands for.
struct Descriptor {
    /// The folder that lists it, without links.
    folder: PathBuf,
    number: RawFd,
}

impl Descriptor {
    fn is_ours(&self) -> bool {
        self.folder == Path::new("/dev/fd")
            || std::fs::canonicalize("/proc/self")
                .is_ok_and(|process| self.folder.starts_with(process))
    }
}

fn descriptor(path: &Path) -> Option<Descriptor> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = path.parent()?.canonicalize().ok()?;
    let lists_descriptors =
        folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"));
    lists_descriptors.then_some(Descriptor { folder, number })
}

/// Opening the descriptor's name would give a second position in its file, and the two would overwrite each other.
fn write_to_descriptor(number: RawFd, content: &[u8]) -> io::Result<()> {
    // What was printed before comes first.
    io::stdout().flush()?;
    // SAFETY: the caller has just seen that the descriptor is open, and it is borrowed only to be duplicated.
    #[expect(unsafe_code)]
    let borrowed = unsafe { BorrowedFd::borrow_raw(number) };
    File::from(borrowed.try_clone_to_owned()?).write_all(content)
}
