//! The static site and its Markdown twin, as a pure function of records.

mod cell;
mod findings;
mod folder;
mod grounds;
mod matrix;
mod names;
mod release;
mod render;
mod scenario;

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;

pub use self::folder::publish;
use self::matrix::Matrix;
use self::names::TableLink;
use self::release::Release;
use self::render::{ASSETS, Renderer};
use self::scenario::Scenario;
use super::collection::Collection;
use super::markdown;
use crate::records::record::{Record, SubjectKind};
use crate::reports::summary::EMULATED_NOTICE;
use crate::support::workers::in_parallel;

/// Content by path, which is relative and has `/` between its parts.
pub type Files = BTreeMap<String, String>;

pub fn build(records: &[Record]) -> Result<Files> {
    let collection = Collection::of(records);
    let record_names = record_names(&collection.records);
    let scenarios = in_parallel(&Vec::from_iter(collection.scenarios.keys()), |id| {
        Scenario::new(&collection, id)
    });
    let matrices = in_parallel(&collection.tables, |table| Matrix::new(&collection, table));
    let (claims, mistakes) = (
        findings::claims(&scenarios),
        findings::mistakes(&collection),
    );
    let tables: Vec<_> = collection
        .tables
        .iter()
        .map(|table| TableLink::new(&collection, table))
        .collect();
    let renderer = Renderer::new(context! {
        tables => Serde(&tables),
        claims => claims.len(),
        mistakes => mistakes.len(),
        records => collection.records.len(),
        has_real => records.iter().any(|record| record.subject.kind == SubjectKind::Real),
        has_emulated => records.iter().any(|record| record.subject.kind == SubjectKind::Emulated),
        newest => collection.versions.last().map(ToString::to_string),
        recorded_at => records.iter().map(|record| record.measurements.recorded_at.as_str()).max(),
        emulated_notice => EMULATED_NOTICE,
    })?;

    let both = ["html", "md"];
    let mut pages = vec![
        renderer.pages("releases", &["html"], "releases/index", &matrices),
        renderer.pages("docs", &both, "docs-disagree", &claims),
        renderer.pages("mistakes", &both, "our-mistakes", &mistakes),
    ];
    pages.extend(in_parallel(&matrices, |matrix| {
        renderer.pages("matrix", &both, &matrix.table.page, matrix)
    }));
    pages.extend(in_parallel(&scenarios, |page| {
        renderer.pages(
            "scenario",
            &["html"],
            &format!("scenarios/{}", page.scenario.slug),
            page,
        )
    }));
    pages.extend(in_parallel(
        &Vec::from_iter(collection.versions.iter().enumerate()),
        |(index, version)| {
            let release = Release::new(&collection, *index, &record_names);
            renderer.pages("release", &both, &format!("releases/{version}"), &release)
        },
    ));

    let mut files: Files = pages
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    let results = in_parallel(&collection.records, |record| markdown::record(record));
    files.extend(
        record_names
            .iter()
            .map(|name| format!("results/{name}.md"))
            .zip(results),
    );
    files.extend(ASSETS.map(|(name, content)| (format!("assets/{name}"), content.into())));
    Ok(files)
}

/// A different file name for each record.
fn record_names(records: &[&Record]) -> Vec<String> {
    let mut counts = HashMap::<_, usize>::new();
    let name = |record: &&Record| {
        // The stem holds a part of the suite's hash, which is any text that a record claims.
        let stem = record.stem().replace(
            |letter: char| !letter.is_ascii_alphanumeric() && letter != '.',
            "-",
        );
        match *counts
            .entry(stem.to_lowercase())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => stem,
            count => format!("{stem}_{count}"),
        }
    };
    records.iter().map(name).collect()
}
