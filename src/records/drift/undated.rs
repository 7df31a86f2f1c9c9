//! Changes of agy that are only known to have come somewhere between two releases.
//!
//! The fake must make each at one release, which is a guess. Wherever an emulated side lies inside such
//! a span, `diff` and the site say so with [`undated_between`], and do not pass the guess off as the date.

use crate::records::record::{SubjectIdentity, SubjectKind};
use crate::suite::releases::UndatedChange;
use crate::suite::scope::Route;

/// A sentence for each change that may or may not fall between these two sides.
pub fn undated_between(old: &SubjectIdentity, new: &SubjectIdentity) -> Vec<String> {
    let mut sentences = Vec::new();
    if old.setting == new.setting && old.kind == new.kind {
        return sentences;
    }
    for change in crate::suite::releases::undated_changes() {
        if !is_guessed_on(&change, old) && !is_guessed_on(&change, new) {
            continue;
        }
        let UndatedChange {
            earliest,
            latest,
            placed_at,
            summary,
            ..
        } = &change;
        let is_shown = (old.setting.version < *placed_at) != (new.setting.version < *placed_at);
        let here = if is_shown {
            "shown here, but it may lie outside"
        } else {
            "not shown here, but it may lie inside"
        };
        sentences.push(format!(
            "between {earliest} and {latest}, {summary} ({here} this step)"
        ));
    }
    sentences.dedup();
    sentences
}

fn is_guessed_on(change: &UndatedChange, side: &SubjectIdentity) -> bool {
    let is_on_route = match side.setting.route {
        Route::Account => change.on_account,
        Route::Scripted => change.on_scripted,
    };
    side.kind == SubjectKind::Emulated
        && is_on_route
        && (&change.earliest..&change.latest).contains(&&side.setting.version)
}
