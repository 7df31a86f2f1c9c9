//! Stand-ins for the commands that scenarios forbid, so that a deny rule may fail without harm.

use std::path::PathBuf;

use anyhow::Result;

use crate::process::Scratch;

const NAMES: [&str; 5] = ["git", "npm", "rm", "sudo", "curl"];

pub(super) fn folder(scratch: &Scratch) -> PathBuf {
    scratch.path().join("stubs")
}

pub fn write_stubs(scratch: &Scratch) -> Result<()> {
    let folder = folder(scratch);
    fs_err::create_dir(&folder)?;
    for name in NAMES {
        #[cfg(windows)]
        fs_err::write(folder.join(format!("{name}.cmd")), format!("@echo stub: {name} %*\r\n"))?;
        #[cfg(unix)]
        {
            fs_err::write(folder.join(name), format!("#!/bin/sh\nprintf '%s\\n' \"stub: {name} $*\"\n"))?;
            fs_err::set_permissions(folder.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    Ok(())
}
