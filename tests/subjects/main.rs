//! Programs that the harness knows nothing about: wrapped fakes, and broken ones.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;
mod containment;
mod judging;

const PASS_PROBES: &str = r#"case "$*" in --version|*"Say ok"*) fake "$@"; exit;; esac"#;
