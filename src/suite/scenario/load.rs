//! From files to a checked suite.
//!
//! [`Suite::load`] parses each file into its written form (`written`), and a [`Loader`] turns that into
//! scenarios. Any [`Problem`] on the way becomes an error that shows the file's line.

use std::collections::BTreeMap;
use std::path::Path;

use agy_common::spelling::nearest;
use anyhow::{Error, Result, bail, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::Spanned;

use super::expect::WrittenExpectation;
use super::files::{self, SuiteFile};
use super::lint::{self, sandbox_path};
use super::problem::{KeyProblem, Problem};
use super::written::{WrittenFile, WrittenRun};
use super::{Assertion, Basis, Expectation, Filter, Invocation, Run, Scenario, Suite};
use crate::suite::evidence::{Evidence, Sources};
use crate::suite::hook_stub;
use crate::suite::scope::Scope;
use crate::suite::toml_file::TomlFile;
use crate::support::process::StdinMode;
use crate::support::workers::in_parallel;

/// The most bytes of standard input.
const INPUT_LIMIT: usize = 16 << 20;

impl Suite {
    /// Loads the scenarios of `folder`, or the bundled ones.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let files = match folder {
            Some(folder) => files::in_folder(folder)?,
            None => files::bundled(|_| true),
        };
        Self::from_files(files, folder)
    }

    /// Like [`load`](Self::load) and [`select`](Self::select), without parsing the bundled files that no filter can match.
    pub fn load_selected(folder: Option<&Path>, filters: &[Filter]) -> Result<Self> {
        if folder.is_none() && !filters.is_empty() {
            let files = files::bundled(|id| filters.iter().any(|filter| filter.may_match_in(id)));
            let is_partial = files.len() < files::bundled_count();
            // For a filter that matches nothing, the whole suite gives the better advice.
            if let Ok(mut suite) = Self::from_files(files, None)?.select(filters) {
                suite.is_partial |= is_partial;
                return Ok(suite);
            }
        }
        Self::load(folder)?.select(filters)
    }

    /// A user's own suite from the id and the text of each file, as if they were saved in `folder`.
    pub fn from_texts(texts: &BTreeMap<String, String>, folder: &Path) -> Result<Self> {
        let file = |(id, text): (&String, &String)| SuiteFile {
            id: id.clone(),
            toml: TomlFile::new(format!("{id}.toml"), text),
        };
        Self::from_files(texts.iter().map(file).collect(), Some(folder))
    }

    fn from_files(mut files: Vec<SuiteFile>, folder: Option<&Path>) -> Result<Self> {
        let mut sources: Sources = files::bundled_source_list().parse()?;
        for own in files
            .extract_if(.., |file| file.is_source_list())
            .filter(|_| folder.is_some())
        {
            sources.extend(own.toml.parse::<Sources>()?);
        }

        let loaded = in_parallel(&files, |SuiteFile { id, toml }| {
            let loader = Loader {
                file: toml,
                sources: &sources,
                is_bundled: folder.is_none(),
            };
            loader.scenarios(id)
        });
        let mut scenarios = Vec::new();
        for of_file in loaded {
            scenarios.extend(of_file?);
        }
        scenarios.sort_by(|a, b| a.id.cmp(&b.id));
        if let Some([a, b]) = scenarios.array_windows().find(|[a, b]| a.id == b.id) {
            bail!(
                "{} and {} both have the id {}; rename one",
                a.file,
                b.file,
                a.id
            );
        }
        if let Some(folder) = folder {
            ensure!(
                !scenarios.is_empty(),
                "{} holds no scenario; each is a file named *.toml",
                folder.display()
            );
        }
        Ok(Self {
            scenarios,
            sources,
            folder: folder.map(Path::to_owned),
            is_partial: false,
        })
    }
}

/// Loads one file.
struct Loader<'a> {
    file: &'a TomlFile,
    sources: &'a Sources,
    is_bundled: bool,
}

impl Loader<'_> {
    fn scenarios(&self, id: &str) -> Result<Vec<Scenario>> {
        let written: WrittenFile = self.file.parse()?;
        self.file.require_known_format(written.format)?;
        if written.run.is_empty() == written.case.is_empty() {
            return Err(self.file.error(1, Problem::NeitherRunsNorCases));
        }
        if let Some(run) = written
            .run
            .iter()
            .find(|run| run.get_ref().has_keys_of_a_case())
        {
            return Err(self.file.error(self.line(run), Problem::CaseKeyInRun));
        }
        if written.case.is_empty() {
            return Ok(vec![self.scenario(
                id.into(),
                &written,
                &WrittenRun::default(),
                &written.run,
            )?]);
        }
        let mut scenarios = Vec::new();
        for case in &written.case {
            let Some(name) = case.get_ref().name_of_case() else {
                return Err(self.file.error(self.line(case), Problem::UnnamedCase));
            };
            scenarios.push(self.scenario(
                format!("{id}/{name}"),
                &written,
                case.get_ref(),
                std::slice::from_ref(case),
            )?);
        }
        Ok(scenarios)
    }

    /// What `case` says wins over what `file` does.
    fn scenario(
        &self,
        id: String,
        file: &WrittenFile,
        case: &WrittenRun,
        runs: &[Spanned<WrittenRun>],
    ) -> Result<Scenario> {
        let scope = Scope {
            versions: case
                .versions
                .clone()
                .or(file.versions.clone())
                .unwrap_or_default(),
            route: case.route.or(file.route),
            systems: case
                .systems
                .clone()
                .or(file.systems.clone())
                .unwrap_or_default(),
        };
        let runs: Vec<_> = runs
            .iter()
            .map(|run| self.run(run, &scope))
            .collect::<Result<_>>()?;
        let inputs: Vec<_> = runs.iter().map(|run| run.invocation.given()).collect();
        Ok(Scenario {
            id,
            file: self.file.name.clone(),
            is_bundled: self.is_bundled,
            title: case.title.clone().unwrap_or_else(|| file.title.clone()),
            about: case.about.clone().or(file.about.clone()),
            scope,
            slow: case.slow.or(file.slow).unwrap_or(false),
            core: case.core.or(file.core).unwrap_or(false),
            needs: case
                .needs
                .clone()
                .or(file.needs.clone())
                .unwrap_or_default(),
            runs,
            inputs_hash: hex::encode(&Sha256::digest(serde_json::to_vec(&inputs)?)[..8]),
        })
    }

    fn run(&self, table: &Spanned<WrittenRun>, scope: &Scope) -> Result<Run> {
        let written = table.get_ref();
        let mut invocation = written
            .invocation()
            .map_err(|problem| self.error_in(table, problem))?;
        lint::require_harmless(&invocation).map_err(|problem| self.error_in(table, problem))?;
        let mut expectations = Vec::new();
        for expect in &written.expect {
            expectations.push(
                self.expectation(expect, scope)
                    .map_err(|problem| self.error_in(expect, problem))?,
            );
        }
        if let Some((line, problem)) = lint::contradiction(scope, &expectations) {
            return Err(self.file.error(line, problem));
        }
        invocation.watch_what_is_checked(&expectations);
        Ok(Run {
            invocation,
            expectations,
        })
    }

    /// `outer` is the scenario's scope.
    fn expectation(
        &self,
        table: &Spanned<WrittenExpectation>,
        outer: &Scope,
    ) -> Result<Expectation, KeyProblem> {
        let written = table.get_ref();
        let evidence = written.evidence.clone().ok_or(Problem::NoEvidence.at(""))?;
        self.require_known_source(&evidence)
            .map_err(|problem| problem.at("evidence"))?;
        let scope = Scope {
            versions: written.versions.clone(),
            route: written.route,
            systems: written.systems.clone(),
        };
        let Some(first_release) = Scope::first_shared(&[outer, &scope]) else {
            return Err(Problem::NeverApplies(outer.to_string()).at("versions"));
        };
        let mut assertions = Vec::new();
        for check in written.checks()? {
            let line = self.file.line_of(self.line(table), &check.key);
            assertions.push(Assertion {
                field: check.field,
                test: check.test,
                line,
            });
        }
        if assertions.is_empty() {
            return Err(Problem::NoCheck.at(""));
        }
        let inferred_before = evidence
            .inferred_before(&scope.versions, self.sources)
            .filter(|oldest| first_release < *oldest);
        let basis = Basis {
            scope,
            evidence,
            inferred_before,
            docs_say: written.docs_say.clone(),
        };
        Ok(Expectation { basis, assertions })
    }

    fn require_known_source(&self, evidence: &Evidence) -> Result<(), Problem> {
        let Some(name) = evidence
            .source()
            .filter(|name| !self.sources.contains_key(*name))
        else {
            return Ok(());
        };
        Err(
            match nearest(name, self.sources.keys().map(String::as_str)) {
                Some(guess) => Problem::MisspeltSource {
                    name: name.into(),
                    guess: guess.into(),
                },
                None => Problem::UnknownSource(name.into()),
            },
        )
    }

    fn error_in<T>(&self, table: &Spanned<T>, KeyProblem { key, problem }: KeyProblem) -> Error {
        self.file
            .error(self.file.line_of(self.line(table), &key), problem)
    }

    fn line<T>(&self, table: &Spanned<T>) -> usize {
        self.file.line_at(table.span().start)
    }
}

impl WrittenRun {
    fn has_keys_of_a_case(&self) -> bool {
        self.name.is_some()
            || self.title.is_some()
            || self.about.is_some()
            || self.versions.is_some()
            || self.route.is_some()
            || self.systems.is_some()
            || self.needs.is_some()
            || self.slow.is_some()
            || self.core.is_some()
    }

    /// Its name, if that can be the last part of an id and it has a title too.
    fn name_of_case(&self) -> Option<&str> {
        let name = self.name.as_deref().filter(|_| self.title.is_some())?;
        let is_usable = !name.is_empty() && !name.contains(['/', '\\']) && !name.starts_with('.');
        is_usable.then_some(name)
    }

    fn invocation(&self) -> Result<Invocation, KeyProblem> {
        let stdin = self.input()?;
        let dialogue =
            super::dialogue::read(&self.dialogue).map_err(|problem| problem.at("dialogue"))?;
        let lacks_pipe = matches!(self.stdin_mode, Some(StdinMode::Null | StdinMode::Terminal));
        if !dialogue.is_empty() && (stdin.is_some() || lacks_pipe) {
            return Err(Problem::InputBesideDialogue.at("dialogue"));
        }
        let default_mode = (stdin.is_some() || !dialogue.is_empty()).then_some(StdinMode::Pipe);
        let cwd = self.cwd.as_deref().map(sandbox_path).transpose();
        let watch: Result<_, _> = self.watch.iter().map(|path| sandbox_path(path)).collect();
        Ok(Invocation {
            args: self.args.clone(),
            stdin: stdin.unwrap_or_default(),
            stdin_mode: self.stdin_mode.or(default_mode),
            dialogue,
            model: self.model.clone(),
            files: self.all_files()?,
            settings: self.settings.clone(),
            stubs: self.stubs.clone(),
            cwd: cwd.map_err(|problem| problem.at("cwd"))?,
            env: self.env.clone(),
            signed_out: self.signed_out,
            no_api_key: self.no_api_key,
            unpinned_mode: self.unpinned_mode,
            signal: self.signal.clone(),
            may_hang: self.may_hang,
            watch: watch.map_err(|problem| problem.at("watch"))?,
            ..Invocation::default()
        })
    }

    fn input(&self) -> Result<Option<Vec<u8>>, KeyProblem> {
        let bytes = match (&self.stdin, &self.stdin_hex) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return Err(Problem::TwoInputs.at("stdin_hex")),
            (Some(text), None) => text.clone().into_bytes(),
            (None, Some(digits)) => {
                let digits: String = digits.split_whitespace().collect();
                hex::decode(digits).map_err(|error| Problem::BadHex(error).at("stdin_hex"))?
            }
        };
        if self.stdin_mode == Some(StdinMode::Null) {
            return Err(Problem::InputForNullDevice.at("stdin_mode"));
        }
        let times = self.stdin_repeat.unwrap_or(1);
        if bytes.len().saturating_mul(times) > INPUT_LIMIT {
            return Err(Problem::InputTooLong(INPUT_LIMIT >> 20).at("stdin_repeat"));
        }
        Ok(Some(bytes.repeat(times)))
    }

    /// Those under `files`, and those that other keys stand for.
    fn all_files(&self) -> Result<BTreeMap<String, String>, KeyProblem> {
        let mut files = BTreeMap::new();
        for (path, content) in &self.files {
            files.insert(
                sandbox_path(path).map_err(|problem| problem.at("files"))?,
                content.clone(),
            );
        }
        let configurations = [
            (Invocation::GLOBAL_MCP_FILE, &self.mcp),
            (Invocation::WORKSPACE_MCP_FILE, &self.workspace_mcp),
        ];
        for (path, servers) in configurations {
            if let Some(servers) = servers {
                files.insert(path.into(), json!({"mcpServers": servers}).to_string());
            }
        }
        let hook_files = [
            (Invocation::GLOBAL_HOOKS_FILE, &self.hooks),
            (Invocation::WORKSPACE_HOOKS_FILE, &self.workspace_hooks),
        ];
        for (path, hooks) in hook_files {
            files.extend(
                hooks
                    .as_ref()
                    .map(|hooks| (path.into(), json!(hooks).to_string())),
            );
        }
        if let Some(answers) = &self.hook_answers {
            let command_of = |name| format!("{} {name}\"", hook_stub::COMMAND);
            let is_named = |name: &&String| {
                files
                    .values()
                    .any(|text| text.contains(&command_of(name.to_string())))
            };
            if let Some(name) = answers.keys().find(|name| !is_named(name)) {
                return Err(Problem::UnusedHookAnswer(name.clone()).at("hook_answers"));
            }
            let path = format!("{}/{}", hook_stub::FOLDER, hook_stub::ANSWERS_FILE);
            files.insert(path, json!(answers).to_string());
        }
        Ok(files)
    }
}
