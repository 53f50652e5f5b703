use std::ops::Range;

use crate::{Kinds, Pos, Recording};

/// Records whose participant, kind or name hold every word; a word after `-` must be absent.
pub struct Search {
    terms: Vec<Term>,
    kinds: Kinds,
    matching_tags: Vec<bool>,
}

struct Term {
    text: String,
    is_wanted: bool,
}

impl Search {
    pub fn new(text: &str, kinds: Kinds) -> Self {
        let term = |word: &str| match word.strip_prefix('-') {
            Some(absent) if !absent.is_empty() => Term { text: absent.to_lowercase(), is_wanted: false },
            _ => Term { text: word.to_lowercase(), is_wanted: true },
        };
        Self { terms: text.split_whitespace().map(term).collect(), kinds, matching_tags: Vec::new() }
    }
}

impl Recording {
    /// Adds the positions in `range` that match to `found`.
    pub fn search(&self, search: &mut Search, range: Range<Pos>, found: &mut Vec<u32>) {
        let (known, names) = (search.matching_tags.len(), &self.names);
        // Only as far as the range needs, since a log may have a tag for each record.
        for tag in self.tags.iter_from(known).take(self.tags_before(range.end).saturating_sub(known)) {
            let text = [names.lane(tag.lane), tag.kind.name(), names.word(tag.name), names.word(tag.note)];
            let text = text.join("\n").to_lowercase();
            let has_terms = search.terms.iter().all(|term| text.contains(&term.text) == term.is_wanted);
            search.matching_tags.push(has_terms && search.kinds.has(tag.kind));
        }
        found.extend(range.filter(|pos| search.matching_tags[self.tag_number(*pos)]).map(|pos| pos as u32));
    }
}
