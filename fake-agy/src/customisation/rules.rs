//! Rules: `AGENTS.md` and `GEMINI.md`, which always apply, and `rules/*.md`, which apply as their `trigger` says.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use agy_common::files::resolve;
use globset::Glob;
use serde::Deserialize;

use super::{front_matter, includes};
use crate::discovery::{self, Discovery, Item, Kind, Scope};
use crate::home::Home;
use crate::release::{Behaviour, Release};

const PLAIN_FILES: [&str; 2] = ["AGENTS.md", "GEMINI.md"];
/// What all rules share: 20,000 tokens, which we take to be four bytes each.
const BUDGET: usize = 80_000;

#[derive(Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// The files of the `glob` and `manual` rules whose occasion has come.
    triggered: HashSet<PathBuf>,
    has_budget: bool,
}

#[derive(Debug)]
struct Rule {
    path: PathBuf,
    scope: Scope,
    trigger: Trigger,
    description: String,
    globs: String,
    text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trigger {
    AlwaysOn,
    ModelDecision,
    Glob,
    Manual,
}

#[derive(Deserialize)]
struct Keys {
    trigger: Trigger,
    description: Option<String>,
    #[serde(alias = "glob")]
    globs: Option<String>,
}

impl Rules {
    /// Global rules come first.
    pub fn read(&mut self, discovery: &Discovery, home: &Home, release: Release) {
        let mut folders = vec![(&home.gemini, Scope::Global)];
        let workspaces = discovery.folders().iter();
        folders.extend(workspaces.map(|folder| (folder, Scope::Workspace)));
        let roots = discovery.roots().iter();
        let own_roots = roots.filter(|root| root.plugin.is_none());
        folders.extend(own_roots.map(|root| (&root.path, root.scope)));

        let mut rules = Vec::new();
        for (folder, scope) in folders {
            let files = PLAIN_FILES.iter().map(|name| folder.join(name));
            rules.extend(files.filter_map(|file| Rule::plain(file, scope, home)));
        }
        let items = discovery.items(Kind::Rules).into_iter();
        rules.extend(items.filter_map(|item| Rule::of(item, home, release)));
        let mut seen = HashSet::new();
        rules.retain(|rule| !rule.text.is_empty() && seen.insert(resolve(&rule.path)));
        rules.sort_by_key(|rule| rule.scope != Scope::Global);
        self.rules = rules;
        self.has_budget = release.has(Behaviour::RulesShareBudget);
    }

    /// Triggers the `manual` rules that `prompt` names after an `@`, by file name or by stem.
    pub fn note_mentions(&mut self, prompt: &str) {
        self.trigger(Trigger::Manual, |rule| {
            let words = prompt.split_whitespace();
            let mut mentions = words.filter_map(|word| word.strip_prefix('@'));
            mentions.any(|mention| {
                let named = mention.trim_end_matches(['.', ',', ';', ':', '!', '?']);
                Path::new(named).file_stem() == rule.path.file_stem()
            })
        });
    }

    /// Triggers the `glob` rules that match `file`. Whether any was new.
    pub fn note_touched(&mut self, file: &Path, workspaces: &[PathBuf]) -> bool {
        self.trigger(Trigger::Glob, |rule| rule.covers(file, workspaces))
    }

    fn trigger(&mut self, trigger: Trigger, is_due: impl Fn(&Rule) -> bool) -> bool {
        let count = self.triggered.len();
        for rule in self.rules.iter().filter(|rule| rule.trigger == trigger) {
            if !self.triggered.contains(&rule.path) && is_due(rule) {
                self.triggered.insert(rule.path.clone());
            }
        }
        self.triggered.len() > count
    }

    /// The `<user_rules>` of the system text. Empty if no rule applies.
    pub fn section(&self) -> String {
        let mut whole = Vec::new();
        let mut named = Vec::new();
        for rule in &self.rules {
            if rule.trigger == Trigger::AlwaysOn || self.triggered.contains(&rule.path) {
                whole.push(rule);
            } else if rule.trigger == Trigger::ModelDecision {
                named.push(rule);
            }
        }
        if self.has_budget {
            named.extend(take_largest(&mut whole));
        }
        if whole.is_empty() && named.is_empty() {
            return String::new();
        }

        let mut section = String::from("<user_rules>\nFollow these rules of the user.\n");
        for rule in whole {
            let label = rule.label();
            section += &format!("<RULE[{label}]>\n{}\n</RULE[{label}]>\n", rule.text);
        }
        if !named.is_empty() {
            section += "Read each of these rules when it bears on your work:\n";
        }
        for rule in named {
            section += &format!("- {}: {}\n", rule.path.display(), rule.description);
        }
        section + "</user_rules>\n"
    }
}

/// Takes away the largest rules until the others fit the budget.
fn take_largest<'a>(rules: &mut Vec<&'a Rule>) -> Vec<&'a Rule> {
    let mut largest = rules.clone();
    largest.sort_by_key(|rule| Reverse(rule.text.len()));
    let mut total: usize = rules.iter().map(|rule| rule.text.len()).sum();
    let mut taken = HashSet::new();
    for rule in largest {
        if total <= BUDGET {
            break;
        }
        total -= rule.text.len();
        taken.insert(&rule.path);
    }
    rules
        .extract_if(.., |rule| taken.contains(&rule.path))
        .collect()
}

impl Rule {
    /// A file that needs no front matter.
    fn plain(path: PathBuf, scope: Scope, home: &Home) -> Option<Self> {
        let text = discovery::read_text(&path, true)?;
        Some(Self {
            scope,
            trigger: Trigger::AlwaysOn,
            description: String::new(),
            globs: String::new(),
            text: includes::expand(&text, &path, home),
            path,
        })
    }

    fn of(Item { path, root }: Item, home: &Home, release: Release) -> Option<Self> {
        if root.plugin.is_some() && PLAIN_FILES.iter().any(|name| path.ends_with(name)) {
            return Self::plain(path, root.scope, home);
        }
        if path.extension()? != "md" {
            return None;
        }
        let text = root.read(&path)?;
        let document = front_matter::parse::<Keys>(&text, release)?;
        Some(Self {
            scope: root.scope,
            trigger: document.keys.trigger,
            description: document.keys.description.unwrap_or_default(),
            globs: document.keys.globs.unwrap_or_default(),
            text: includes::expand(document.body, &path, home),
            path,
        })
    }

    /// Only the global label is known.
    fn label(&self) -> String {
        match self.scope {
            Scope::Global => "user_global".into(),
            Scope::Workspace => self.path.display().to_string(),
        }
    }

    /// A pattern may fit the file's name, its path in a workspace, or its absolute path.
    fn covers(&self, file: &Path, workspaces: &[PathBuf]) -> bool {
        let mut names = vec![file];
        names.extend(file.file_name().map(Path::new));
        let roots = workspaces.iter();
        names.extend(roots.filter_map(|root| file.strip_prefix(root).ok()));
        let patterns = self.globs.split(',');
        let mut matchers = patterns
            .filter_map(|pattern| Glob::new(pattern.trim()).ok())
            .map(|glob| glob.compile_matcher());
        matchers.any(|matcher| names.iter().any(|name| matcher.is_match(name)))
    }
}
