//! Small pieces of English for messages.

/// `1 grant`, `1,200 grants`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `once`, `7 times`.
pub fn times(number: u64) -> String {
    match number {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => count(number, "time"),
    }
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `a`, `a and b`, `a, b, c and 7 more`.
pub fn list<T: AsRef<str>>(items: &[T]) -> String {
    const SHOWN: usize = 4;
    let names: Vec<&str> = items.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, rest)) if items.len() <= SHOWN => format!("{} and {last}", rest.join(", ")),
        Some((_, rest)) => format!("{} and {} more", rest.join(", "), grouped((items.len() - rest.len()) as u64)),
    }
}

/// The start of a text that may be too long to quote.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Whether a terminal would act on it, or reorder the text around it, in place of showing it.
pub fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Text with its control characters spelt out, so that a terminal or an SVG reader shows them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// A name that is none of the valid ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl UnknownName {
    pub fn new<'a>(what: &str, found: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        Self(unknown(what, found, valid))
    }
}

/// The valid name that is most like `found`, and whether it is so like it that one may be a slip for the other.
pub fn nearest<'a>(found: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, bool)> {
    let lower = excerpt(found).to_lowercase();
    let distances =
        valid.into_iter().map(|name| (strsim::damerau_levenshtein(&lower, &excerpt(name).to_lowercase()), name));
    distances.min().map(|(distance, name)| (name, distance <= 2))
}

/// `unknown event `pres`; did you mean `press`?`
pub fn unknown<'a>(what: &str, found: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let found = excerpt(found);
    let lower = found.to_lowercase();
    let distance = |name: &&str| strsim::damerau_levenshtein(&lower, &excerpt(name).to_lowercase());
    match valid.into_iter().min_by_key(distance) {
        Some(nearest) if distance(&nearest) <= 2.max(lower.len() / 2) => {
            format!("unknown {what} `{found}`; did you mean `{nearest}`?")
        }
        Some(nearest) => format!("unknown {what} `{found}`; the nearest is `{nearest}`"),
        None => format!("unknown {what} `{found}`; there are none"),
    }
}

/// Joins each number to its unit with a no-break space, so that wrapping keeps them on one line.
pub fn with_units_joined(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    for word in text.split_inclusive(' ') {
        let is_unit =
            matches!(word.trim_end_matches(|c: char| !c.is_alphanumeric()), "ns" | "µs" | "ms" | "s" | "min" | "Hz");
        if is_unit && joined.strip_suffix(' ').is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit())) {
            joined.pop();
            joined.push('\u{a0}');
        }
        joined.push_str(word);
    }
    joined
}
