//! One read-only copy of this program, of which users' shims are hard links, so that a shim for each test costs no disk.
//!
//! It is never the installed file itself, which a tool that writes to `agy` in place would destroy. Only Linux needs it:
//! on macOS a copy costs nothing, and on Windows a running link would keep all the others from being removed.

use std::fs::{File, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use nix::unistd::{AccessFlags, Uid, access};

const MODE: u32 = 0o555;
/// The copy of another build goes when no link to it was made or removed for this many seconds.
const LONGEST_UNUSED: i64 = 24 * 3600;

/// Makes `path` a link to the copy, which `make_copy` writes and proves to run if there is none. Returns whether it could.
pub fn link(own_exe: &Path, path: &Path, make_copy: impl Fn(&Path) -> Result<()>) -> bool {
    // A link cannot leave its file system, and tests' folders are often on another than the cache.
    let in_cache = crate::support::folders::cache_path().map(|cache| cache.join("shims"));
    let in_temp = std::env::temp_dir().join(format!("agy-conform-shims-{}", Uid::current()));
    let mut stores = in_cache.into_iter().chain([in_temp]);
    stores.any(|store| link_from(&store, own_exe, path, &make_copy).is_ok())
}

fn link_from(
    store: &Path,
    own_exe: &Path,
    path: &Path,
    make_copy: &impl Fn(&Path) -> Result<()>,
) -> Result<()> {
    let folder = path.with_file_name("");
    let existing = store.ancestors().find_map(|place| place.metadata().ok());
    let device = existing.map(|place| place.dev());
    ensure!(
        device == Some(folder.metadata()?.dev()),
        "another file system"
    );
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(store)?;
    let status = store.symlink_metadata()?;
    let is_ours_alone =
        status.is_dir() && status.uid() == Uid::current().as_raw() && status.mode() & 0o022 == 0;
    ensure!(is_ours_alone, "someone else can write to it");

    let own = own_exe.metadata()?;
    let copy = store.join(copy_name(&own));
    // Whoever has written to one of its links has changed its time.
    let is_intact = |found: Metadata| {
        found.len() == own.len()
            && found.modified().ok() == own.modified().ok()
            && found.mode() & 0o777 == MODE
    };
    if !copy.symlink_metadata().is_ok_and(is_intact) {
        remove_unused(store);
        let draft = tempfile::NamedTempFile::new_in(store)?.into_temp_path();
        make_copy(&draft)?;
        File::open(&draft)?.set_modified(own.modified()?)?;
        std::fs::set_permissions(&draft, Permissions::from_mode(MODE))?;
        draft.persist(&copy)?;
    }
    let draft =
        tempfile::Builder::new().make_in(&folder, |draft| std::fs::hard_link(&copy, draft))?;
    // The file system may have been mounted noexec since.
    access(draft.path(), AccessFlags::X_OK)?;
    // Renaming a link onto its twin leaves both, so the draft is still removed when it is dropped.
    Ok(std::fs::rename(draft.path(), path)?)
}

/// Changes with the build.
fn copy_name(own: &Metadata) -> PathBuf {
    format!(
        "{}-{}-{}-{}",
        own.ino(),
        own.len(),
        own.ctime(),
        own.ctime_nsec()
    )
    .into()
}

fn remove_unused(store: &Path) {
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs()
        .cast_signed();
    for entry in std::fs::read_dir(store).into_iter().flatten().flatten() {
        if entry
            .metadata()
            .is_ok_and(|file| now - file.ctime() > LONGEST_UNUSED)
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
