//! The templates, and the one place where text is escaped for them.
//!
//! Templates and assets are compiled into the binary. A template sees its page as `page`, the facts
//! of the whole site as `site`, its own name as `template`, and the way up to the site's folder as `root`.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context, escape_formatter};
use serde::Serialize;

use super::{SiteFacts, SiteFile, SiteFiles};
use crate::reports::markdown;
use crate::support::text::{counted, inert};

/// The name and the content of each of these files.
macro_rules! embedded {
    ($folder:literal: $($name:literal),+) => {
        [$(($name, include_str!(concat!($folder, "/", $name)))),+]
    };
}

pub const ASSETS: [(&str, &str); 5] =
    embedded!["assets": "site.css", "matrix.css", "matrix.js", "compare.js", "icon.svg"];

const TEMPLATES: [(&str, &str); 14] = embedded!["templates":
    "layout.html", "parts.html",
    "matrix.html", "matrix.md",
    "releases.html",
    "release.html", "release.md",
    "compare.html",
    "scenario.html", "file.html",
    "docs.html", "docs.md",
    "mistakes.html", "mistakes.md"
];

/// The file endings in which a page is made.
pub const HTML: &[&str] = &["html"];
pub const HTML_AND_MARKDOWN: &[&str] = &["html", "md"];

pub(super) struct Renderer {
    templates: Environment<'static>,
}

impl Renderer {
    pub fn new(site: &SiteFacts) -> Result<Self> {
        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()?;
        templates.set_syntax(syntax);
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_formatter(|out, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                if state.name().ends_with(".md") {
                    Ok(out.write_str(&markdown::escape(text))?)
                } else {
                    escape_formatter(out, state, &inert(text).into())
                }
            }
            _ => escape_formatter(out, state, value),
        });
        templates.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
        templates.add_filter("fenced", |text: &str| {
            Value::from_safe_string(markdown::fenced(text))
        });
        templates.add_global("site", Serde(site));
        for (name, source) in TEMPLATES {
            templates.add_template(name, source)?;
        }
        Ok(Self { templates })
    }

    /// Makes the file `stem.ENDING` from `template.ENDING`, for each of `endings`.
    pub fn render(
        &self,
        template: &str,
        endings: &[&str],
        stem: &str,
        page: &impl Serialize,
    ) -> Result<SiteFiles> {
        let root = "../".repeat(stem.matches('/').count());
        let variables = context! { page => Serde(page), template, root };
        let mut files = SiteFiles::new();
        for ending in endings {
            let path = format!("{stem}.{ending}");
            let content = self
                .templates
                .get_template(&format!("{template}.{ending}"))?
                .render(variables.clone())
                .with_context(|| format!("cannot make {path}"))?;
            files.insert(path, SiteFile::new(&(content + "\n")));
        }
        Ok(files)
    }
}
