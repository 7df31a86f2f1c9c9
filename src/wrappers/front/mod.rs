//! The shim when it is not the fake, but stands in front of another agy.
//!
//! | Module | The agy behind it |
//! |---|---|
//! | `scripted` | Any release, cut off from account and network, with a script for its model. For `exec`, `audit` and the helpers |
//! | [`recorded`] | The user's own, left as it is. For `record` |
//!
//! Either runs agy as a [`Delegate`](crate::support::process::delegate::Delegate), so signals and the exit pass through.

pub(super) mod recorded;
mod scripted;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use agy_common::launch::{NOT_EMULATED, OwnShim};

pub use scripted::UsualModel;
pub(super) use scripted::{check_script, mark_throw_away};

use crate::support::process::delegate;

/// Never returns if this program is a shim in front of another agy.
pub fn serve_if_asked(usual_model: UsualModel) {
    // The fake says what is wrong with settings that cannot be read.
    let Ok(shim) = OwnShim::get() else {
        return;
    };
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let ending = if let Some(recording) = &shim.in_file.recording {
        recorded::run(recording, &shim.folder, &args)
    } else if let Some(real) = &shim.in_file.real {
        scripted::run(real, shim, &args, usual_model)
    } else {
        return;
    };
    match ending {
        Ok(ending) => delegate::end_as(ending),
        Err(error) => {
            let _ = writeln!(io::stderr(), "agy-conform: {error:#}");
            std::process::exit(NOT_EMULATED.into())
        }
    }
}

fn as_text(args: &[OsString]) -> Vec<String> {
    args.iter()
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect()
}

/// The folders on PATH, without those for which `is_left_out` holds.
pub(super) fn path_without(is_left_out: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH");
    let folders = path.iter().flat_map(std::env::split_paths);
    folders.filter(|folder| !is_left_out(folder)).collect()
}
