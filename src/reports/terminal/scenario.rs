//! Scenarios, for `list` and `show`.

use std::collections::BTreeSet;

use console::style;
use serde_json::json;

use super::table;
use crate::suite::evidence::Sources;
use crate::suite::scenario::{Invocation, Scenario};
use crate::suite::scope::Scope;
use crate::support::text::{add_line, command_line, inert, one_line};

pub fn list(scenarios: &[Scenario]) -> String {
    let row = |scenario: &Scenario| {
        let marks = marks(scenario).join("; ");
        let marks = if marks.is_empty() {
            marks
        } else {
            style(format!(" [{marks}]")).dim().to_string()
        };
        vec![one_line(&scenario.id), one_line(&scenario.title) + &marks]
    };
    table(&scenarios.iter().map(row).collect::<Vec<_>>())
}

fn marks(scenario: &Scenario) -> Vec<String> {
    let scope = (scenario.scope != Scope::default()).then(|| scenario.scope.to_string());
    [
        scope,
        scenario.core.then(|| "core".into()),
        scenario.slow.then(|| "slow".into()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn show(scenario: &Scenario, sources: &Sources) -> String {
    let mut text = format!(
        "{}: {}\n{}\n",
        scenario.id,
        scenario.title,
        [vec![scenario.file.clone()], marks(scenario)]
            .concat()
            .join("; ")
    );
    scenario
        .about
        .iter()
        .for_each(|about| add_line!(text, "\n{about}"));
    let mut cited = BTreeSet::new();
    for run in &scenario.runs {
        text += &invocation(&run.invocation);
        if run.expectations.is_empty() {
            text += "\n  Nothing is expected: the sources conflict or are silent. `diff` still watches it.\n";
        }
        for expectation in &run.expectations {
            add_line!(
                text,
                "\n  {}: {}",
                expectation.basis.scope,
                expectation.basis.evidence
            );
            if let Some(oldest) = &expectation.basis.inferred_before {
                add_line!(text, "    (before {oldest}, this is our inference)");
            }
            expectation
                .assertions
                .iter()
                .for_each(|assertion| add_line!(text, "    {assertion}"));
            expectation
                .basis
                .docs_say
                .iter()
                .for_each(|claim| add_line!(text, "    (Google's docs say: {claim})"));
            cited.extend(expectation.basis.evidence.source());
        }
    }
    if !cited.is_empty() {
        text += "\nSources\n";
    }
    for (name, source) in cited
        .into_iter()
        .filter_map(|name| sources.get_key_value(name))
    {
        let system = source.system.map(|system| system.to_string());
        let facts = [
            Some(source.title.clone()),
            system,
            source.route.map(|route| format!("{route} route")),
            Some(source.url.clone().unwrap_or("no address known".into())),
        ];
        add_line!(
            text,
            "  {name}: {}",
            facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
        );
    }
    inert(&text)
}

fn invocation(given: &Invocation) -> String {
    let words = ["agy"]
        .into_iter()
        .chain(given.args.iter().map(String::as_str));
    let mut text = format!("\n$ {}\n", command_line(words));
    let stdin =
        (!given.stdin.is_empty()).then(|| ("stdin", json!(String::from_utf8_lossy(&given.stdin))));
    let settings = given
        .settings
        .as_ref()
        .map(|keys| ("settings", json!(keys)));
    let signal = given
        .signal
        .as_ref()
        .map(|when| ("signal", json!(when.send)));
    let files = given
        .files
        .iter()
        .map(|(path, content)| (path.as_str(), json!(content)));
    let replies = given.model.iter().map(|reply| ("model", json!(reply)));
    for (name, value) in stdin
        .into_iter()
        .chain(settings)
        .chain(files)
        .chain(replies)
        .chain(signal)
    {
        add_line!(text, "  {name}: {value}");
    }
    text
}
