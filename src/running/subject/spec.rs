//! A subject as the command line names it: `fake@…`, `release@…`, a record, or the name or path of a program.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use semver::Version;

use crate::running::download::{Downloader, Release};

pub enum SubjectSpec {
    Programs(Vec<Program>),
    /// A record made earlier.
    Record(PathBuf),
}

#[derive(Debug, Clone)]
pub enum Program {
    Fake(Version),
    File { label: String, path: PathBuf },
}

impl SubjectSpec {
    /// For a command that takes one subject: a range is refused before it is downloaded.
    pub fn resolve(text: &str) -> Result<Self> {
        Self::resolve_with(text, |releases| {
            ensure!(
                releases.len() == 1,
                "{text} names {} releases; name one",
                releases.len()
            );
            Ok(releases)
        })
    }

    pub fn names_a_record(text: &str) -> bool {
        let ending = Path::new(text).extension();
        ending.is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
    }

    /// `narrow` says which of the releases that `text` names are worth downloading.
    pub fn resolve_with(
        text: &str,
        narrow: impl FnOnce(Vec<Release>) -> Result<Vec<Release>>,
    ) -> Result<Self> {
        if let Some(releases) = text.strip_prefix("fake@") {
            Ok(Self::Programs(
                crate::suite::releases::choose(releases)?
                    .into_iter()
                    .map(Program::Fake)
                    .collect(),
            ))
        } else if let Some(releases) = text.strip_prefix("release@") {
            let downloader = Downloader::from_environment()?;
            let releases = narrow(downloader.choose(releases)?)?;
            downloader.announce(&releases)?;
            let mut programs = Vec::new();
            for release in releases {
                let label = format!("release@{}", release.version);
                programs.push(Program::File {
                    label,
                    path: downloader.fetch(release)?,
                });
            }
            Ok(Self::Programs(programs))
        } else if Self::names_a_record(text) {
            Ok(Self::Record(text.into()))
        } else {
            Ok(Self::Programs(vec![Program::File {
                label: text.into(),
                path: find_program(text)?,
            }]))
        }
    }
}

impl Program {
    pub fn label(&self) -> String {
        match self {
            Self::Fake(version) => format!("fake@{version}"),
            Self::File { label, .. } => label.clone(),
        }
    }
}

fn find_program(name: &str) -> Result<PathBuf> {
    let cure =
        "give the path of an agy, or try release@latest (a download) or fake@latest (the emulator)";
    ensure!(
        !Path::new(name).is_dir() || which::which(name).is_ok(),
        "{name} is a folder; {cure}"
    );
    let found = which::which(name)
        .or_else(|_| which::which(Path::new(".").join(name)))
        .map_err(|_| {
            if Path::new(name).exists() {
                anyhow!("{name} is not executable; allow it with chmod +x")
            } else if name.contains(['/', '\\']) {
                anyhow!("there is no file {name}; {cure}")
            } else {
                anyhow!("there is no `{name}` on PATH; {cure}")
            }
        })?;
    Ok(std::path::absolute(found)?)
}
