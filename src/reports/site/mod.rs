//! The static site and its Markdown twin, for `report`.
//!
//! [`build`] is a pure function from records to files, and [`publish`] puts those into a folder.
//!
//! 1. The records are merged into a [`Collection`].
//! 2. Each page's module makes a struct of it, which holds all that the page shows.
//! 3. `render` hands that struct to the page's templates as `page`, and escapes every text.
//!
//! | Module | Template | Files |
//! |---|---|---|
//! | `matrix_page` | `matrix` | `index`, `ROUTE-SYSTEM` |
//! | `matrix_page`, all of them | `releases` | `releases/index` |
//! | `compare_page` | `compare` | `compare`, `compare-ROUTE-SYSTEM` |
//! | `release_page` | `release` | `releases/VERSION` |
//! | `scenario_page` | `scenario` | `scenarios/ID` |
//! | `file_page` | `file` | `files/PATH` |
//! | `docs_page` | `docs` | `docs-disagree` |
//! | `mistakes_page` | `mistakes` | `our-mistakes` |
//!
//! Several pages use `cell`, `change_list`, `expectations`, `links`, `streams` and `text`, and the macros of `parts.html`.
//! A field's name is a template's variable, so rename both together.

mod cell;
mod change_list;
mod compare_page;
mod docs_page;
mod expectations;
mod file_page;
mod links;
mod matrix_page;
mod mistakes_page;
mod publish;
mod release_page;
mod render;
mod scenario_page;
mod search;
mod site_file;
mod streams;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use semver::Version;
use serde::Serialize;

use self::compare_page::ComparePage;
use self::links::TableLink;
use self::matrix_page::MatrixPage;
pub use self::publish::publish;
use self::release_page::ReleasePage;
use self::render::{ASSETS, HTML, HTML_AND_MARKDOWN, Renderer};
use self::scenario_page::ScenarioPage;
use self::site_file::SiteFile;
use super::collection::{Collection, SharedRecord};
use super::markdown;
use super::summary::EMULATED_NOTICE;
use crate::records::record::SubjectKind;
use crate::support::workers::in_parallel;

/// By path, which is relative and has `/` between its parts.
pub type SiteFiles = BTreeMap<String, SiteFile>;

/// What every template may use, as `site`.
#[derive(Serialize)]
struct SiteFacts<'a> {
    tables: Vec<TableLink>,
    disagreement_count: usize,
    mistake_count: usize,
    record_count: usize,
    has_real: bool,
    has_emulated: bool,
    newest_release: Option<&'a Version>,
    last_recorded_at: Option<&'a String>,
    emulated_notice: &'static str,
}

impl<'a> SiteFacts<'a> {
    fn new(collection: &Collection<'a>, disagreement_count: usize, mistake_count: usize) -> Self {
        let records = &collection.records;
        let has_kind = |kind| records.iter().any(|record| record.subject.kind == kind);
        let times = records
            .iter()
            .map(|record| &record.measurements.recorded_at);
        let tables = collection.tables.iter();
        Self {
            tables: tables
                .map(|table| TableLink::new(collection, table))
                .collect(),
            disagreement_count,
            mistake_count,
            record_count: records.len(),
            has_real: has_kind(SubjectKind::Real),
            has_emulated: has_kind(SubjectKind::Emulated),
            newest_release: collection.versions.last().copied(),
            last_recorded_at: times.max(),
            emulated_notice: EMULATED_NOTICE,
        }
    }
}

pub fn build(records: &[SharedRecord]) -> Result<SiteFiles> {
    let collection = Collection::new(records);
    let named_records = links::name_records(&collection.records);
    let ids = Vec::from_iter(collection.scenarios.keys());
    let scenarios = in_parallel(&ids, |id| ScenarioPage::new(&collection, id));
    let matrices = in_parallel(&collection.tables, |table| {
        MatrixPage::new(&collection, table)
    });
    let disagreements = docs_page::disagreements(&scenarios);
    let mistakes = mistakes_page::mistakes(&collection);

    let facts = SiteFacts::new(&collection, disagreements.len(), mistakes.len());
    let renderer = Renderer::new(&facts)?;
    let mut pages = vec![
        renderer.render("releases", HTML, "releases/index", &matrices),
        renderer.render("docs", HTML_AND_MARKDOWN, "docs-disagree", &disagreements),
        renderer.render("mistakes", HTML_AND_MARKDOWN, "our-mistakes", &mistakes),
    ];
    pages.extend(in_parallel(&matrices, |page| {
        renderer.render("matrix", HTML_AND_MARKDOWN, &page.table.page, page)
    }));
    for table in &collection.tables {
        let page = ComparePage::new(&collection, table)?;
        pages.push(renderer.render("compare", HTML, &page.table.compare_page, &page));
    }
    pages.extend(in_parallel(&file_page::file_pages(&scenarios), |page| {
        renderer.render("file", HTML, &format!("files/{}", page.slug), page)
    }));
    pages.extend(in_parallel(&scenarios, |page| {
        let stem = format!("scenarios/{}", page.scenario.slug);
        renderer.render("scenario", HTML, &stem, page)
    }));
    pages.extend(in_parallel(&collection.versions, |version| {
        let page = ReleasePage::new(&collection, version, &named_records);
        let stem = format!("releases/{version}");
        renderer.render("release", HTML_AND_MARKDOWN, &stem, &page)
    }));

    let mut files = SiteFiles::new();
    for page in pages {
        files.extend(page?);
    }
    files.extend(in_parallel(&named_records, |named| {
        let path = format!("results/{}.md", named.name);
        (path, SiteFile::new(&markdown::record(named.record)))
    }));
    for (name, content) in ASSETS {
        files.insert(format!("assets/{name}"), SiteFile::new(content));
    }
    Ok(files)
}
