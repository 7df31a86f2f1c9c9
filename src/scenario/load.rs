//! From files to a checked suite.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use include_dir::{Dir, include_dir};
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::Spanned;

use super::expect::Expect;
use super::format::{Entry, File};
use super::lint::{self, sandbox_path};
use super::{Assertion, Basis, Expectation, Invocation, Run, Scenario, Suite};
use crate::evidence::{self, Sources};
use crate::process::StdinMode;
use crate::scope::Scope;
use crate::toml_file::{TomlFile, nearest};

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
const SOURCES: &str = "sources";

impl Suite {
    /// Loads the scenarios of `folder`, or the bundled ones.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut files = match folder {
            Some(folder) => files_in(folder)?,
            None => bundled_files(&BUNDLED),
        };
        let bundled_sources = BUNDLED.get_file("sources.toml").and_then(|file| file.contents_utf8());
        let mut sources: Sources =
            TomlFile::new("scenarios/sources.toml".into(), bundled_sources.unwrap_or_default()).parse()?;
        for (_, own) in files.extract_if(.., |(id, _)| id == SOURCES) {
            sources.extend(own.parse::<Sources>()?);
        }
        let mut scenarios = Vec::new();
        for (id, file) in &files {
            scenarios.extend(Loader { file, sources: &sources, is_bundled: folder.is_none() }.scenarios(id)?);
        }
        scenarios.sort_by(|a, b| a.id.cmp(&b.id));
        if let Some([a, b]) = scenarios.array_windows().find(|[a, b]| a.id == b.id) {
            bail!("{} and {} both have the id {}; rename one", a.file, b.file, a.id);
        }
        if let Some(folder) = folder {
            ensure!(!scenarios.is_empty(), "{} holds no scenario; each is a file named *.toml", folder.display());
        }
        Ok(Self { scenarios, sources, folder: folder.map(Path::to_owned), is_partial: false })
    }
}

fn id_of(relative: &Path) -> Option<String> {
    let stem = relative.extension()?.eq_ignore_ascii_case("toml").then(|| relative.with_extension(""))?;
    Some(stem.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

fn bundled_files(folder: &Dir) -> Vec<(String, TomlFile)> {
    let own = folder.files().filter_map(|file| {
        let id = id_of(file.path())?;
        let file = TomlFile::new(format!("scenarios/{id}.toml"), file.contents_utf8()?);
        Some((id, file))
    });
    own.chain(folder.dirs().flat_map(bundled_files)).collect()
}

fn files_in(folder: &Path) -> Result<Vec<(String, TomlFile)>> {
    ensure!(
        folder.is_dir(),
        "{} is not a folder; --scenarios takes the folder that holds your files",
        folder.display()
    );
    // Editors and macOS leave hidden files beside the real ones.
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in
        walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = entry?;
        if let Some(id) = id_of(entry.path().strip_prefix(folder)?).filter(|_| entry.file_type().is_file()) {
            files.push((id, TomlFile::read(entry.path())?));
        }
    }
    Ok(files)
}

struct Loader<'a> {
    file: &'a TomlFile,
    sources: &'a Sources,
    is_bundled: bool,
}

impl Loader<'_> {
    fn scenarios(&self, id: &str) -> Result<Vec<Scenario>> {
        let written: File = self.file.parse()?;
        self.file.require_known_format(written.format)?;
        if written.run.is_empty() == written.case.is_empty() {
            return Err(self.file.error(1, "a file needs either [[run]] or [[case]] tables"));
        }
        if let Some(run) = written.run.iter().find(|run| run.get_ref().has_keys_of_a_case()) {
            let cure = "name, title, about, versions, route, systems, needs, slow and core go at the top of the file, or in a [[case]]";
            return Err(self.file.error(self.line(run), cure));
        }
        if written.case.is_empty() {
            return Ok(vec![self.scenario(id.into(), &written, &Entry::default(), &written.run)?]);
        }
        let case = |case: &Spanned<Entry>| match (&case.get_ref().name, &case.get_ref().title) {
            (Some(name), Some(_)) if !name.is_empty() && !name.contains(['/', '\\']) && !name.starts_with('.') => {
                self.scenario(format!("{id}/{name}"), &written, case.get_ref(), std::slice::from_ref(case))
            }
            _ => Err(self.file.error(self.line(case), "a case needs a `title`, and a `name` without slashes")),
        };
        written.case.iter().map(case).collect()
    }

    fn scenario(&self, id: String, file: &File, case: &Entry, entries: &[Spanned<Entry>]) -> Result<Scenario> {
        let scope = Scope {
            versions: case.versions.clone().or(file.versions.clone()).unwrap_or_default(),
            route: case.route.or(file.route),
            systems: case.systems.clone().or(file.systems.clone()).unwrap_or_default(),
        };
        let runs: Vec<_> = entries.iter().map(|entry| self.run(entry, &scope)).collect::<Result<_>>()?;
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
            needs: case.needs.clone().or(file.needs.clone()).unwrap_or_default(),
            runs,
            inputs_hash: hex::encode(&Sha256::digest(json!(inputs).to_string())[..8]),
        })
    }

    fn run(&self, entry: &Spanned<Entry>, scope: &Scope) -> Result<Run> {
        let blame = |(key, why): (&str, String)| self.file.error(self.file.line_of(self.line(entry), key), why);
        let mut invocation = entry.get_ref().invocation().map_err(blame)?;
        if let Some(hazard) = lint::hazard(&invocation) {
            return Err(blame(hazard));
        }
        let expectations = entry.get_ref().expect.iter().map(|expect| self.expectation(expect, scope));
        let expectations: Vec<_> = expectations.collect::<Result<_>>()?;
        if let Some((first, second, release)) = lint::contradiction(scope, &expectations) {
            let why = format!(
                "`{second}` contradicts `{first}` (line {}), and both apply to {release}; narrow the `versions` of one",
                first.line
            );
            return Err(self.file.error(second.line, why));
        }
        invocation.watch_what_is_checked(&expectations);
        Ok(Run { invocation, expectations })
    }

    fn expectation(&self, written: &Spanned<Expect>, outer: &Scope) -> Result<Expectation> {
        let (header, written) = (self.line(written), written.get_ref());
        let error = |key: &str, why: &str| self.file.error(self.file.line_of(header, key), why);
        let evidence = written.evidence.clone();
        let evidence =
            evidence.ok_or_else(|| error("", &format!("this expectation has no `evidence`; {}", evidence::CURE)))?;
        let named_source = evidence.source().filter(|_| !matches!(evidence, evidence::Evidence::Changelog(_)));
        if let Some(source) = named_source.filter(|source| !self.sources.contains_key(*source)) {
            let guess = nearest(source, self.sources.keys().map(String::as_str));
            let cure = guess.map_or("add it to sources.toml".into(), |name| format!("did you mean `{name}`?"));
            return Err(error("evidence", &format!("unknown source `{source}`; {cure}")));
        }
        let scope =
            Scope { versions: written.versions.clone(), route: written.route, systems: written.systems.clone() };
        if Scope::first_shared(&[outer, &scope]).is_none() {
            return Err(error(
                "versions",
                &format!("this can never apply, since the scenario is for {outer}; widen one of them"),
            ));
        }
        let assertions = written.checks().into_iter().map(|keyed| {
            let (field, test) = keyed.check.map_err(|why| error(&keyed.key, &why))?;
            Ok(Assertion { field, test, line: self.file.line_of(header, &keyed.key) })
        });
        let assertions: Vec<_> = assertions.collect::<Result<_>>()?;
        ensure!(!assertions.is_empty(), error("", "this expectation checks nothing; add a check such as `exit = 0`"));
        let starts_earlier = |oldest: &_| Scope::first_shared(&[outer, &scope]).is_some_and(|first| first < *oldest);
        let inferred_before = evidence.inferred_before(&scope.versions, self.sources).filter(starts_earlier);
        let basis = Basis { scope, evidence, inferred_before, docs_say: written.docs_say.clone() };
        Ok(Expectation { basis, assertions })
    }

    fn line<T>(&self, table: &Spanned<T>) -> usize {
        self.file.line_at(table.span().start)
    }
}

impl Entry {
    fn has_keys_of_a_case(&self) -> bool {
        [&self.name, &self.title, &self.about].iter().any(|text| text.is_some())
            || self.versions.is_some()
            || self.route.is_some()
            || self.systems.is_some()
            || self.needs.is_some()
            || self.slow.or(self.core).is_some()
    }

    /// Fails with the key to blame, and why.
    fn invocation(&self) -> Result<Invocation, (&'static str, String)> {
        let stdin = match (&self.stdin, &self.stdin_hex) {
            (Some(_), Some(_)) => return Err(("stdin_hex", "give `stdin` or `stdin_hex`, not both".into())),
            (None, Some(digits)) => {
                let bytes = hex::decode(digits.split_whitespace().collect::<String>());
                Some(
                    bytes
                        .map_err(|why| ("stdin_hex", format!("{why}; write pairs of digits, such as \"ef bb bf\"")))?,
                )
            }
            (text, None) => text.clone().map(String::into_bytes),
        };
        if stdin.is_some() && self.stdin_mode == Some(StdinMode::Null) {
            return Err(("stdin_mode", "the null device takes no input; remove one of the two".into()));
        }
        let path = |key: &'static str, path: &String| sandbox_path(path).map_err(|why| (key, why));
        let mut files = std::collections::BTreeMap::new();
        for (name, content) in &self.files {
            files.insert(path("files", name)?, content.clone());
        }
        for (name, servers) in
            [(Invocation::GLOBAL_MCP_FILE, &self.mcp), (Invocation::WORKSPACE_MCP_FILE, &self.workspace_mcp)]
        {
            files.extend(servers.as_ref().map(|servers| (name.into(), json!({"mcpServers": servers}).to_string())));
        }
        Ok(Invocation {
            args: self.args.clone(),
            stdin_mode: self.stdin_mode.or(stdin.as_ref().map(|_| StdinMode::Pipe)),
            stdin: stdin.unwrap_or_default(),
            model: self.model.clone(),
            files,
            settings: self.settings.clone(),
            cwd: self.cwd.as_ref().map(|cwd| path("cwd", cwd)).transpose()?,
            env: self.env.clone(),
            signed_out: self.signed_out,
            no_api_key: self.no_api_key,
            unpinned_mode: self.unpinned_mode,
            signal: self.signal.clone(),
            may_hang: self.may_hang,
            read_afterwards: Default::default(),
            keeps_request: false,
            watch: self.watch.iter().map(|name| path("watch", name)).collect::<Result<_, _>>()?,
        })
    }
}
