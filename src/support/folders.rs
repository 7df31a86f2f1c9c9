//! Where agy-conform keeps its own files.
//!
//! There is one such folder, the [`cache`], which the user can move with [`CACHE_VARIABLE`].

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const CACHE_VARIABLE: &str = "AGY_CONFORM_CACHE";

/// The folder for sandboxes, downloaded releases and the account route's sign-in.
///
/// It lies outside the system's temp folder, which agy counts as part of any workspace.
pub fn cache() -> Result<PathBuf> {
    let path = cache_path()
        .with_context(|| format!("this user has no cache folder; name one in {CACHE_VARIABLE}"))?;
    fs_err::create_dir_all(&path)
        .with_context(|| format!("cannot use the cache; name another in {CACHE_VARIABLE}"))?;
    Ok(dunce::canonicalize(path)?)
}

/// Where the [`cache`] is, whether or not it exists.
pub fn cache_path() -> Option<PathBuf> {
    let chosen = std::env::var_os(CACHE_VARIABLE)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let path = chosen.or_else(|| Some(dirs::cache_dir()?.join("agy-conform")))?;
    std::path::absolute(path).ok()
}
