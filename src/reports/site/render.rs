//! The templates, and the one place where text is escaped for them.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use crate::reports::markdown;
use crate::support::text::{counted, inert};

macro_rules! embedded {
    ($folder:literal: $($name:literal),+) => { [$(($name, include_str!(concat!($folder, "/", $name)))),+] };
}

pub const ASSETS: [(&str, &str); 4] =
    embedded!["assets": "site.css", "matrix.css", "matrix.js", "icon.svg"];

const TEMPLATES: [(&str, &str); 12] = embedded!["templates":
    "layout.html", "parts.html", "matrix.html", "releases.html", "release.html", "scenario.html", "docs.html",
    "mistakes.html", "matrix.md", "release.md", "docs.md", "mistakes.md"
];

pub struct Renderer(Environment<'static>);

impl Renderer {
    /// `site` is what every page may use.
    pub fn new(site: Value) -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .build()?,
        );
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_formatter(|out, state, value| {
            match value.as_str().filter(|_| !value.is_safe()) {
                Some(text) if state.name().ends_with(".md") => {
                    Ok(out.write_str(&markdown::escape(text))?)
                }
                Some(text) => minijinja::escape_formatter(out, state, &inert(text).into()),
                None => minijinja::escape_formatter(out, state, value),
            }
        });
        templates.add_filter("counted", |count: usize, noun: &str| counted(count, noun));
        templates.add_filter("fenced", |text: &str| {
            Value::from_safe_string(markdown::fenced(text))
        });
        templates.add_global("site", site);
        TEMPLATES
            .into_iter()
            .try_for_each(|(name, source)| templates.add_template(name, source))?;
        Ok(Self(templates))
    }

    /// The path and the content of a page, in each of the formats `endings`.
    pub fn pages(
        &self,
        template: &str,
        endings: &[&str],
        stem: &str,
        page: &impl Serialize,
    ) -> Result<Vec<(String, String)>> {
        let values = context! { page => Serde(page), template, root => "../".repeat(stem.matches('/').count()) };
        let render = |ending| {
            let content = self
                .0
                .get_template(&format!("{template}.{ending}"))?
                .render(values.clone());
            Ok((
                format!("{stem}.{ending}"),
                content.with_context(|| format!("cannot make {stem}.{ending}"))? + "\n",
            ))
        };
        endings.iter().map(render).collect()
    }
}
