//! Reports for a terminal. Colour only repeats what the words say.
//!
//! [`run`], [`drift`], [`list`] and [`show`] each return the whole output of a command, which prints
//! it. Other commands align their own output with [`table`].

mod drift;
mod overview;
mod run;
mod scenario;

use console::{Alignment, measure_text_width, pad_str};

pub use drift::drift;
pub use run::{Column, run};
pub use scenario::{list, show};

use crate::support::text::add_line;

/// How much of a long report is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What fits one screen, and whatever needs attention.
    Screen,
    Everything,
}

impl Detail {
    pub fn chosen(is_verbose: bool) -> Self {
        if is_verbose {
            Self::Everything
        } else {
            Self::Screen
        }
    }
}

/// Pads each column to its widest cell. Rows may differ in length.
pub fn table(rows: &[Vec<String>]) -> String {
    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths = vec![0; column_count];
    for row in rows {
        for (cell, width) in row.iter().zip(&mut widths) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut padded = Vec::new();
        for (cell, width) in row.iter().zip(&widths) {
            padded.push(pad_str(cell, *width, Alignment::Left, None));
        }
        add_line!(text, "{}", padded.join("  ").trim_end());
    }
    text
}
