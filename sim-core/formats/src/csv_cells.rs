//! The columns of a CSV export, and how text is kept as text in a cell.

use std::borrow::Cow;

use clockscope_trace::words::is_hidden;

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
const ENDINGS: [(char, char); 2] = [('\n', '␊'), ('\r', '␍')];

/// Opens a character that is written by its number, as in `\u{1b}`.
const ESCAPE: &str = "\\u{";

/// Those that a terminal would act on, and those that would be read back as something else.
fn may_be_escaped(c: char) -> bool {
    is_hidden(c) || c == '\\' || ENDINGS.iter().any(|(_, picture)| c == *picture)
}

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula. A text that had one gets another.
pub(super) fn cell_of(text: &str) -> Cow<'_, str> {
    let needs_apostrophe = text.starts_with('\'') || text.trim_start().starts_with(['=', '+', '-', '@']);
    if !needs_apostrophe && !text.contains(may_be_escaped) {
        return text.into();
    }
    let mut cell = String::from(if needs_apostrophe { "'" } else { "" });
    for (at, c) in text.char_indices() {
        match ENDINGS.iter().find(|(ending, _)| c == *ending) {
            Some((_, picture)) => cell.push(*picture),
            // A Windows path stays as it is.
            None if c == '\\' && !text[at..].starts_with(ESCAPE) => cell.push(c),
            None if may_be_escaped(c) => cell.extend(c.escape_unicode()),
            None => cell.push(c),
        }
    }
    cell.into()
}

/// `None` for an empty cell.
pub(super) fn text_of(cell: &str) -> Option<Cow<'_, str>> {
    let mut rest = cell.strip_prefix('\'').unwrap_or(cell);
    if !rest.contains(may_be_escaped) {
        return Some(rest.into()).filter(|_| !cell.is_empty());
    }
    let mut text = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let ending = ENDINGS.iter().find(|(_, picture)| first == *picture).map(|(ending, _)| *ending);
        let (c, after) = unescaped(rest).unwrap_or((ending.unwrap_or(first), &rest[first.len_utf8()..]));
        text.push(c);
        rest = after;
    }
    Some(text.into())
}

/// The escaped character that a text begins with, and what follows it.
fn unescaped(text: &str) -> Option<(char, &str)> {
    let digits = text.strip_prefix(ESCAPE)?;
    let (digits, after) = digits.split_at(digits.find(|c: char| !c.is_ascii_hexdigit())?);
    let c = char::from_u32(u32::from_str_radix(digits, 16).ok()?).filter(|c| may_be_escaped(*c))?;
    Some((c, after.strip_prefix('}')?))
}
