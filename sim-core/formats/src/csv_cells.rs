//! The columns of a CSV export, and how text is kept as text in a cell.

use std::borrow::Cow;

pub(super) const COLUMNS: [&str; 13] = [
    "record",
    "wall_ns",
    "sim_ns",
    "who",
    "ev",
    "name",
    "peer",
    "value",
    "cause",
    "description",
    "flags",
    "note",
    "fields",
];

/// A row stays on one line: line endings are written as their pictures.
const ENDINGS: [(&str, &str); 2] = [("\n", "␊"), ("\r", "␍")];

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula. A text that had one gets another.
pub(super) fn cell_of(text: &str) -> Cow<'_, str> {
    let mut cell = Cow::from(text);
    if text.contains(['\n', '\r']) {
        cell = ENDINGS.iter().fold(text.to_owned(), |cell, (ending, picture)| cell.replace(ending, picture)).into();
    }
    if text.starts_with(['\t', '\'']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        cell = format!("'{cell}").into();
    }
    cell
}

/// `None` for an empty cell.
pub(super) fn text_of(cell: &str) -> Option<Cow<'_, str>> {
    let text = cell.strip_prefix('\'').unwrap_or(cell);
    if ENDINGS.iter().any(|(_, picture)| text.contains(picture)) {
        return Some(
            ENDINGS.iter().fold(text.to_owned(), |text, (ending, picture)| text.replace(picture, ending)).into(),
        );
    }
    Some(text.into()).filter(|_| !cell.is_empty())
}
