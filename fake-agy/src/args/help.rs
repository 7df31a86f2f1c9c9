//! The texts in which agy describes itself: usage and the changelog. The layout is agy's, and the words are ours.

use super::table;
use crate::go::duration;
use crate::release::Release;

/// These words are agy's own, since clients look for them to learn whether a release speaks ACP.
pub const ACP_SUMMARY: &str = "Start the Agent Client Protocol (ACP) stdio server";

pub fn dashed(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

pub fn columns(rows: impl Iterator<Item = (String, &'static str)>) -> String {
    let rows: Vec<_> = rows.collect();
    let width = rows
        .iter()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or_default();
    rows.iter()
        .map(|(name, words)| format!("  {name:width$}  {words}"))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn root(program: &str, release: Release) -> String {
    let flags = columns(table::listed_flags(release).map(|(name, words)| (dashed(name), words)))
        .replace("{efforts}", &table::efforts(release).join("|"))
        .replace("{modes}", &table::modes(release).join(", "))
        .replace(
            "{timeout}",
            &duration::format(table::default_timeout(release)),
        );
    let subcommands =
        columns(table::subcommands(release).map(|(name, words)| (name.into(), words)));
    format!("Usage of {program}:\n{flags}\n\nAvailable subcommands:\n{subcommands}")
}

/// The help of a subcommand that has no flags of its own, if the release has that subcommand.
pub fn subcommand(program: &str, name: &str, release: Release) -> Option<String> {
    let (_, words) = table::subcommands(release).find(|(known, _)| *known == name)?;
    if name.starts_with("plugin") {
        let verbs = [
            ("list [--json]", "Print the plugins"),
            ("install <target>", "Add one"),
            ("uninstall <name>", "Remove one"),
            ("enable <name>", "Turn one on"),
            ("disable <name>", "Turn one off"),
            ("help", "Print this text"),
        ];
        let verbs = columns(verbs.into_iter().map(|(verb, words)| (verb.into(), words)));
        return Some(format!(
            "Usage: {program} plugin <command> [arguments]\n\nCommands:\n{verbs}"
        ));
    }
    let flags = columns(
        ["-h", "--help"]
            .into_iter()
            .map(|flag| (flag.into(), "Print this text")),
    );
    Some(format!(
        "Usage: {program} {name} [flags]\n\n{words}\n\nFlags:\n{flags}"
    ))
}

/// What the release table says of this release and each older one.
pub fn changelog(release: Release) -> String {
    let mut text = String::new();
    for entry in release.history() {
        text += &format!("{}:\n", entry.release);
        if entry.changes.is_empty() {
            text += "· No change that fake-agy emulates\n";
        }
        for change in entry.changes {
            text += &format!("· {change}\n");
        }
        text.push('\n');
    }
    text
}
