//! A note: one JSON object.

use std::fmt::{Display, Write};

/// Well within the protocol's limit, even if every character has to be escaped.
const MOST_CHARACTERS: usize = 1000;

pub fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().take(MOST_CHARACTERS).map(escape).collect::<String>())
}

pub struct Note(String);

impl Note {
    pub fn new(kind: &str) -> Self {
        Self(format!("{{\"is\":\"{kind}\""))
    }

    /// A finite number, or a truth value.
    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        let _ = write!(self.0, ",\"{key}\":{value}");
        self
    }

    pub fn text(self, key: &str, text: &str) -> Self {
        self.with(key, quoted(text))
    }

    pub fn text_if(self, key: &str, text: Option<&str>) -> Self {
        text.into_iter().fold(self, |note, text| note.text(key, text))
    }

    /// Padded with spaces.
    pub fn into_words(self) -> Vec<u64> {
        let mut bytes = (self.0 + "}").into_bytes();
        bytes.resize(bytes.len().next_multiple_of(8), b' ');
        bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
    }
}
