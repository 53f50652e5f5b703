//! Finding records by their words, their kinds, and the length of what they begin or end.

use std::ops::RangeInclusive;

use egui::Context;

use crate::analysis::Sample;
use crate::time::{Duration, Span};
use crate::trace::{Kind, Kinds, Pos, Search, Trace};
use crate::ui::timeline::{Background, Polled, Workings};

/// How many records a search gets through in one frame.
const SEARCHED_A_FRAME: usize = 200_000;

#[derive(Clone, PartialEq)]
pub struct Query {
    pub run_id: u64,
    pub text: String,
    pub hidden_kinds: Vec<Kind>,
}

#[derive(Debug, PartialEq)]
struct Terms {
    words: String,
    /// In nanoseconds.
    length: Option<RangeInclusive<i64>>,
    /// What follows a `>` or `<`, but is no length.
    unread: Option<String>,
}

impl Terms {
    fn of(text: &str) -> Self {
        let mut terms = Self { words: String::new(), length: None, unread: None };
        let mut rest = &text.split_whitespace().collect::<Vec<_>>()[..];
        while let [word, ..] = rest {
            // A person may write `> 50 ms`.
            let bound =
                (1..=rest.len().min(3)).rev().find_map(|count| Some((count, bound_of(&rest[..count].concat())?)));
            match bound {
                Some((_, ref bound)) => {
                    let known = terms.length.take().unwrap_or(0..=i64::MAX);
                    terms.length = Some(*known.start().max(bound.start())..=*known.end().min(bound.end()));
                }
                None if word.starts_with(['>', '<']) && !word.contains(char::is_alphabetic) => {
                    terms.unread = Some((*word).to_owned())
                }
                None => terms.words += &format!(" {word}"),
            }
            rest = &rest[bound.map_or(1, |(count, _)| count)..];
        }
        terms
    }
}

fn bound_of(term: &str) -> Option<RangeInclusive<i64>> {
    let length = term.trim_start_matches(['>', '<', '=']);
    let Span(nanos) = length.parse::<Duration>().ok()?.fixed()?;
    match &term[..term.len() - length.len()] {
        ">" => Some(nanos.saturating_add(1)..=i64::MAX),
        ">=" => Some(nanos..=i64::MAX),
        "<" => Some(0..=nanos - 1),
        "<=" => Some(0..=nanos),
        _ => None,
    }
}

pub struct Matches {
    pub query: Query,
    pub found: Vec<u32>,
    terms: Terms,
    search: Search,
    searched: Pos,
    /// For a search by length: what has that length, among so many records.
    lengths: (Vec<Sample>, Pos),
    job: Option<Background<(Vec<Sample>, Pos)>>,
}

impl Matches {
    pub fn new(query: Query) -> Self {
        let shown: Vec<Kind> = Kind::ALL.iter().copied().filter(|kind| !query.hidden_kinds.contains(kind)).collect();
        let terms = Terms::of(&query.text);
        let search = Search::new(&terms.words, Kinds::of(&shown));
        Self { query, found: Vec::new(), terms, search, searched: 0, lengths: (Vec::new(), 0), job: None }
    }

    pub fn is_by_length(&self) -> bool {
        self.terms.length.is_some()
    }

    pub fn length_of(&self, pos: Pos) -> Option<Span> {
        let index = self.lengths.0.binary_search_by_key(&pos, |sample| sample.record).ok()?;
        Some(Span(self.lengths.0[index].value))
    }

    /// How it is getting on, in a few words.
    pub fn status(&self, trace: &Trace) -> String {
        match &self.terms.unread {
            Some(_) => "a length needs a unit, as in >50ms".to_owned(),
            None => format!(
                "{} found{}",
                crate::words::grouped(self.found.len() as u64),
                if self.searched < trace.len() { "…" } else { "" }
            ),
        }
    }

    pub fn keep_up(&mut self, context: &Context, trace: &Trace, workings: &Workings) {
        let mut limit = trace.len();
        if let Some(length) = self.terms.length.clone() {
            if let Some(Polled::Done(lengths)) = self.job.as_ref().map(Background::poll) {
                // A step that has since ended begins among the records already searched.
                (self.lengths, self.job, self.searched) = (lengths.unwrap_or((Vec::new(), trace.len())), None, 0);
                self.found.clear();
            }
            if let Some(study) = workings.study.clone()
                && study.records > self.lengths.1
                && self.job.is_none()
            {
                self.job = Some(Background::start(context, move |_| {
                    Some((study.statistics.with_length(&length), study.records))
                }));
            }
            limit = self.lengths.1;
        }
        let (range, mut found) = (self.searched..limit.min(self.searched + SEARCHED_A_FRAME), Vec::new());
        self.searched = range.end;
        trace.search(&mut self.search, range.clone(), &mut found);
        if self.is_by_length() {
            let all = &self.lengths.0;
            let within = all[all.partition_point(|sample| sample.record < range.start)..]
                .iter()
                .map(|sample| sample.record as u32);
            self.found.extend(
                within.take_while(|pos| (*pos as Pos) < range.end).filter(|pos| found.binary_search(pos).is_ok()),
            );
        } else {
            self.found.extend(found);
        }
        if self.searched < limit {
            context.request_repaint();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_read_however_it_is_spaced() {
        for text in ["grid >50ms <=1s", "grid > 50 ms <= 1 s", ">50 ms grid <=1s"] {
            let terms = Terms::of(text);
            assert_eq!((terms.words.trim(), terms.length), ("grid", Some(50_000_001..=1_000_000_000)), "{text}");
        }
        assert!(Terms::of(">50").unread.is_some());
        assert_eq!(Terms::of("<b>").words.trim(), "<b>");
    }
}
