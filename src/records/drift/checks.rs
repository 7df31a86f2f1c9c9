//! Checks that the new side fails and the old one did not.
//!
//! A check says what someone depends on, which comparing observations cannot know. One that the user
//! requires is breaking, and so is one on an effect. Any other may be about wording, and is notable.

use super::phrases::brief;
use super::{Change, Severity, Topic};
use crate::suite::check::CheckResults;
use crate::suite::evidence::Evidence;

/// `is_explained` says that the invocation has a breaking change already, which our own checks would only repeat.
pub fn changes(old: &CheckResults, new: &CheckResults, is_explained: bool) -> Vec<Change> {
    let mut found = Vec::new();
    for checked in &new.expectations {
        let is_required = matches!(checked.basis.evidence, Evidence::Required { .. });
        for check in checked.failures().filter(|_| is_required || !is_explained) {
            let before = old
                .checks()
                .find(|earlier| earlier.expected == check.expected);
            if before.is_some_and(|before| before.actual.is_some()) {
                continue;
            }
            let is_breaking = is_required || (check.effect && before.is_some());
            let severity = if is_breaking {
                Severity::Breaking
            } else {
                Severity::Notable
            };
            let whose = if is_required {
                "your required check"
            } else {
                "the check"
            };
            let actual = brief(check.actual.as_deref().unwrap_or_default());
            let text = format!(
                "{whose} `{}` now fails: it is {actual}",
                brief(&check.expected)
            );
            found.push(Change {
                severity,
                what: Topic::Check,
                text,
                cause: String::new(),
            });
        }
    }
    found
}
