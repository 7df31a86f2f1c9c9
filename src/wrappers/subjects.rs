//! What `--as` names for a shim: releases of the fake and other programs, in any mix.
//!
//! A program is met as `run` meets it, before any wrapper is started: it must tell its version, and reach the scripted
//! model in a sandbox.

use std::fmt;
use std::path::Path;

use agy_common::launch::{Launch, RealAgy};
use agy_common::script::Script;
use anyhow::{Context, Result, bail, ensure};
use semver::Version;

use super::front;
use crate::records::record::SubjectKind;
use crate::running::runner::{RunOptions, Runner};
use crate::running::shim;
use crate::running::subject::{Program, Subject, SubjectSpec};
use crate::suite::releases;
use crate::suite::scope::Route;

/// The agy that a shim is, or stands in front of.
#[derive(Debug, Clone)]
pub struct ShimSubject {
    pub version: Version,
    /// `None` for the fake.
    behind: Option<Box<ProbedProgram>>,
}

#[derive(Debug, Clone)]
struct ProbedProgram {
    subject: Subject,
    default_deadline_seconds: Option<f64>,
}

/// Reads a list such as `1.3.3,distinct,release@latest,./agy`, and downloads and probes what is not the fake.
pub fn choose(own_exe: &Path, text: &str) -> Result<Vec<ShimSubject>> {
    let mut programs = Vec::new();
    for item in items(text) {
        programs.extend(programs_of(&item, |_| Ok(()))?);
    }
    meet(own_exe, &programs)
}

/// Like [`choose`], but several are refused before any is downloaded.
pub fn choose_one(own_exe: &Path, text: &str) -> Result<ShimSubject> {
    let only_one = |count: usize| {
        ensure!(
            count == 1,
            "a shim is one release, and `{text}` is several; `exec --as` takes several"
        );
        Ok(())
    };
    only_one(items(text).len())?;
    let programs = programs_of(text.trim(), only_one)?;
    only_one(programs.len())?;
    Ok(meet(own_exe, &programs)?.remove(0))
}

fn meet(own_exe: &Path, programs: &[Program]) -> Result<Vec<ShimSubject>> {
    let mut runner = None;
    let mut subjects = Vec::new();
    for program in programs {
        if let Program::Fake(version) = program {
            let version = version.clone();
            subjects.push(ShimSubject {
                version,
                behind: None,
            });
            continue;
        }
        let runner = match &mut runner {
            Some(runner) => runner,
            none => none.insert(Runner::new(own_exe, RunOptions::on(Route::Scripted))?),
        };
        subjects.push(probe(runner, program)?);
    }
    Ok(subjects)
}

/// Cuts at commas, but for those between the two ends of a range.
fn items(text: &str) -> Vec<String> {
    const COMPARISONS: [char; 5] = ['<', '>', '=', '^', '~'];
    let mut items: Vec<String> = Vec::new();
    for piece in text.split(',').map(str::trim) {
        let is_bound = piece.starts_with(COMPARISONS) && !piece.starts_with("~/");
        match items.last_mut() {
            Some(range) if is_bound && range.contains(COMPARISONS) => range.extend([",", piece]),
            _ => items.push(piece.into()),
        }
    }
    items
}

/// `check_count` may refuse the number of releases that are to be downloaded.
fn programs_of(item: &str, check_count: impl Fn(usize) -> Result<()>) -> Result<Vec<Program>> {
    let not_the_fakes = match releases::choose(item) {
        Ok(versions) => return Ok(versions.into_iter().map(Program::Fake).collect()),
        Err(error) => error,
    };
    let is_bare_name = !item.contains(['@', '/', '\\']) && !SubjectSpec::names_a_record(item);
    if is_bare_name {
        // A test's earlier shim may be first on PATH.
        let path = std::env::join_paths(front::path_without(shim::is_in))?;
        if let Ok(path) = which::which_in(item, Some(path), ".") {
            let path = std::path::absolute(path)?;
            return Ok(vec![Program::File {
                label: item.into(),
                path,
            }]);
        }
        if item.parse::<Version>().is_ok() {
            bail!("{not_the_fakes}. For the real one, name release@{item}");
        }
        if !shim::has_name_of_agy(item.as_ref()) && !Path::new(item).exists() {
            return Err(not_the_fakes);
        }
    }
    match SubjectSpec::resolve_with(item, |found| check_count(found.len()).map(|()| found))? {
        SubjectSpec::Programs(programs) => Ok(programs),
        SubjectSpec::Record(_) => bail!(
            "{item} is a record, which no wrapper can call; a script's `replay` plays its runs"
        ),
    }
}

fn probe(runner: &Runner, program: &Program) -> Result<ShimSubject> {
    let subject = runner.probe(program)?;
    let version = subject.identity.setting.version.clone();
    if let Some(error) = &subject.probe_error {
        bail!("{error}");
    }
    if subject.startup.is_none() {
        bail!(
            "{} is {version}, which cannot use a scripted model, so it would need your account; try the fake, --as {version}",
            subject.label
        );
    }
    let default_deadline = runner.default_deadline(&subject)?;
    Ok(ShimSubject {
        version,
        behind: Some(Box::new(ProbedProgram {
            subject,
            default_deadline_seconds: default_deadline.map(|limit| limit.as_secs_f64()),
        })),
    })
}

impl ShimSubject {
    /// `launch`, for a shim of this subject.
    pub fn launch(&self, launch: Launch) -> Launch {
        let real = self.behind.as_ref().map(|probed| RealAgy {
            program: probed.subject.path.clone(),
            default_deadline_seconds: probed.default_deadline_seconds,
            throw_away_folders: Vec::new(),
        });
        Launch {
            version: Some(self.version.to_string()),
            real,
            ..launch
        }
    }

    /// How `--as` names it.
    pub fn name(&self) -> String {
        match &self.behind {
            Some(probed) => probed.subject.label.clone(),
            None => self.version.to_string(),
        }
    }

    /// Whether it is the bundled fake, with nothing behind the shim.
    pub fn is_fake(&self) -> bool {
        self.behind.is_none()
    }

    /// A program that is the fake under another name is emulated too.
    pub fn kind(&self) -> SubjectKind {
        self.behind
            .as_ref()
            .map_or(SubjectKind::Emulated, |probed| probed.subject.identity.kind)
    }

    /// Orders subjects by release, the fake first, and tells them apart.
    pub fn key(&self) -> (Version, Option<String>) {
        (self.version.clone(), (!self.is_fake()).then(|| self.name()))
    }

    /// Fails if its program has updated itself since it was probed.
    pub fn ensure_unchanged(&self) -> Result<()> {
        self.behind
            .as_ref()
            .map_or(Ok(()), |probed| probed.subject.ensure_unchanged())
    }
}

/// Fails if `launch` has a real agy and a script that only the fake can play.
pub fn check_playable(launch: &Launch) -> Result<()> {
    let (Some(real), Some(path)) = (&launch.real, &launch.script) else {
        return Ok(());
    };
    front::check_script(&Script::load(path)?).with_context(|| {
        format!(
            "{} cannot be played on {}",
            path.display(),
            real.program.display()
        )
    })
}

impl PartialEq for ShimSubject {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// `1.3.3` for the fake, and `release@1.5.20 (real)` or `./agy 1.5.20 (real)` for a program.
impl fmt::Display for ShimSubject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        if self.is_fake() {
            formatter.write_str(&name)
        } else if name.ends_with(&self.version.to_string()) {
            write!(formatter, "{name} ({})", self.kind())
        } else {
            write!(formatter, "{name} {} ({})", self.version, self.kind())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_inside_a_range_cuts_nothing() {
        assert_eq!(
            items("1.3.3, >=1.5.0,<1.5.3,release@>=1.5.18,<1.6,./agy,latest,<1.0.3"),
            [
                "1.3.3",
                ">=1.5.0,<1.5.3",
                "release@>=1.5.18,<1.6",
                "./agy",
                "latest",
                "<1.0.3"
            ]
        );
    }
}
