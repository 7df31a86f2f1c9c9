//! Changes of agy that are only known to have come somewhere between two releases.
//!
//! The fake must make each at one release, which is a guess. Wherever an emulated side lies inside such
//! a span, `diff` and the site say so with [`undated_between`], and do not pass the guess off as the date.

use crate::records::record::{SubjectIdentity, SubjectKind};
use crate::suite::releases::UndatedChange;
use crate::suite::scope::Route;

/// Where one side stands to an undated change.
#[derive(Clone, Copy, PartialEq)]
pub struct Placement {
    /// It is emulated, and lies inside the span.
    is_guessed: bool,
    /// It is older than the release at which the fake makes the change.
    is_before: bool,
}

impl Placement {
    pub fn of(side: &SubjectIdentity, change: &UndatedChange) -> Self {
        Self {
            is_guessed: is_guessed_on(change, side),
            is_before: side.setting.version < change.placed_at,
        }
    }
}

/// A sentence for each change that may or may not fall between these two sides.
pub fn undated_between(old: &SubjectIdentity, new: &SubjectIdentity) -> Vec<String> {
    let mut sentences = Vec::new();
    if old.setting == new.setting && old.kind == new.kind {
        return sentences;
    }
    let mut changes = crate::suite::releases::undated_changes();
    // Those that the comparison shows come first.
    changes.sort_by_key(|change| {
        Placement::of(old, change).is_before == Placement::of(new, change).is_before
    });
    for change in changes {
        sentences.extend(undated_sentence(
            &change,
            Placement::of(old, &change),
            Placement::of(new, &change),
        ));
    }
    sentences.dedup();
    sentences
}

/// `None` if neither side depends on the fake's guess.
pub fn undated_sentence(change: &UndatedChange, old: Placement, new: Placement) -> Option<String> {
    let UndatedChange {
        earliest,
        latest,
        summary,
        ..
    } = change;
    let here = if old.is_before == new.is_before {
        "not shown here, but it may lie inside"
    } else {
        "shown here, but it may lie outside"
    };
    (old.is_guessed || new.is_guessed)
        .then(|| format!("between {earliest} and {latest}, {summary} ({here} this step)"))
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
