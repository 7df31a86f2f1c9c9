//! Scenarios as they are written, before any run: a line each for [`list`], and in full for [`show`].

use std::collections::BTreeSet;

use console::style;
use serde_json::json;

use super::table;
use crate::suite::evidence::{Source, Sources};
use crate::suite::scenario::{Expectation, Invocation, Scenario};
use crate::suite::scope::Scope;
use crate::support::text::{add_line, command_line, inert, one_line};

const NO_EXPECTATION: &str =
    "Nothing is expected: the sources conflict or are silent. `diff` still watches it.";

pub fn list(scenarios: &[Scenario]) -> String {
    let mut rows = Vec::new();
    for scenario in scenarios {
        let mut title = one_line(&scenario.title);
        let tags = tags(scenario);
        if !tags.is_empty() {
            title += &style(format!(" [{}]", tags.join("; "))).dim().to_string();
        }
        rows.push(vec![one_line(&scenario.id), title]);
    }
    table(&rows)
}

/// What sets a scenario apart: a limited scope, `core` and `slow`.
fn tags(scenario: &Scenario) -> Vec<String> {
    let mut tags = Vec::new();
    if scenario.scope != Scope::default() {
        tags.push(scenario.scope.to_string());
    }
    if scenario.core {
        tags.push("core".into());
    }
    if scenario.slow {
        tags.push("slow".into());
    }
    tags
}

pub fn show(scenario: &Scenario, sources: &Sources) -> String {
    let mut text = format!("{}: {}\n", scenario.id, scenario.title);
    let mut facts = vec![scenario.file.clone()];
    facts.extend(tags(scenario));
    add_line!(text, "{}", facts.join("; "));
    if let Some(about) = &scenario.about {
        add_line!(text, "\n{about}");
    }

    let mut cited = BTreeSet::new();
    for run in &scenario.runs {
        text += &invocation_lines(&run.invocation);
        if run.expectations.is_empty() {
            add_line!(text, "\n  {NO_EXPECTATION}");
        }
        for expectation in &run.expectations {
            text += &expectation_lines(expectation);
            cited.extend(expectation.basis.evidence.source());
        }
    }

    if !cited.is_empty() {
        text += "\nSources\n";
    }
    for name in cited {
        if let Some(source) = sources.get(name) {
            add_line!(text, "  {name}: {}", citation(source));
        }
    }
    inert(&text)
}

fn invocation_lines(invocation: &Invocation) -> String {
    let mut words = vec!["agy"];
    words.extend(invocation.args.iter().map(String::as_str));
    let mut text = format!("\n$ {}\n", command_line(words));
    if !invocation.stdin.is_empty() {
        let stdin = String::from_utf8_lossy(&invocation.stdin);
        add_line!(text, "  stdin: {}", json!(stdin));
    }
    for step in &invocation.dialogue {
        add_line!(text, "  dialogue: {}", json!(step));
    }
    if let Some(settings) = &invocation.settings {
        add_line!(text, "  settings: {}", json!(settings));
    }
    for (path, content) in &invocation.files {
        add_line!(text, "  {}: {}", path.as_str(), json!(content));
    }
    for reply in &invocation.model {
        add_line!(text, "  model: {}", json!(reply));
    }
    if let Some(signal) = &invocation.signal {
        add_line!(text, "  signal: {}", json!(signal.send));
    }
    text
}

fn expectation_lines(expectation: &Expectation) -> String {
    let basis = &expectation.basis;
    let mut text = format!("\n  {}: {}\n", basis.scope, basis.evidence);
    if let Some(oldest) = &basis.inferred_before {
        add_line!(text, "    (before {oldest}, this is our inference)");
    }
    for assertion in &expectation.assertions {
        add_line!(text, "    {assertion}");
    }
    if let Some(statement) = &basis.docs_say {
        add_line!(text, "    (Google's docs say: {statement})");
    }
    text
}

fn citation(source: &Source) -> String {
    let mut facts = vec![source.title.clone()];
    if let Some(system) = source.system {
        facts.push(system.to_string());
    }
    if let Some(route) = source.route {
        facts.push(format!("{route} route"));
    }
    facts.push(source.url.as_deref().unwrap_or("no address known").into());
    facts.join("; ")
}
