//! Where a NaN, an infinity or a library's "no value" first appeared, and whom it reached.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::thresholds::flows::MADE_OF_NO_VALUE;
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word};

/// Only so many values are followed.
const MOST_FOLLOWED: usize = 1 << 16;

pub(super) struct BadValue {
    pub first: Record,
    /// The others that read it, or one that followed from it.
    pub reached: Vec<Lane>,
    /// The outputs that went bad after it.
    pub spread: Vec<Word>,
    /// Otherwise it may be a placeholder, or a limit that is meant.
    pub is_fault: bool,
    count: u64,
    record: Pos,
}

#[derive(Clone, Default)]
struct Series {
    has_been_good: bool,
    /// Its first bad value, or once it has been good, the first after that.
    first: Option<(Pos, Record)>,
    went_bad: bool,
    is_bad: bool,
    count: u64,
}

#[derive(Clone, Default)]
pub(super) struct BadValues {
    /// By lane, name, and whether it is an input.
    series: FxHashMap<(Lane, Word, bool), Series>,
    /// Where each lane last read a bad value.
    readers: FxHashMap<Lane, Pos>,
    /// For each lane that read its library's "no value", that read.
    unset: FxHashMap<Lane, (Pos, Record)>,
    /// The first such read that showed in an output, and that output.
    used_unset: Option<(Pos, Record, Word)>,
}

impl Detector for BadValues {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Value, Kind::Read]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let (is_bad, is_input) = (record.is(Flags::INVALID), record.kind == Kind::Read || record.is(Flags::INPUT));
        if is_bad && is_input {
            self.readers.insert(record.lane, pos);
        }
        let Some(number) = record.data().number().filter(|_| record.kind == Kind::Value) else { return };
        if is_bad && is_input && number.is_finite() {
            self.unset.entry(record.lane).or_insert((pos, *record));
            return;
        }
        if number.abs() >= MADE_OF_NO_VALUE && !is_input && self.used_unset.is_none() {
            self.used_unset = self.unset.get(&record.lane).map(|(pos, read)| (*pos, *read, record.name));
        }
        let key = (record.lane, record.name, is_input);
        if self.series.len() >= MOST_FOLLOWED && !self.series.contains_key(&key) {
            return;
        }
        let series = self.series.entry(key).or_default();
        if is_bad && (series.first.is_none() || series.has_been_good && !series.went_bad) {
            (series.first, series.went_bad) = (Some((pos, *record)), series.has_been_good);
        }
        series.has_been_good |= !is_bad;
        (series.is_bad, series.count) = (is_bad, series.count + u64::from(is_bad));
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let unset = self.used_unset.map(|(record, first, output)| BadValue {
            first,
            reached: Vec::new(),
            spread: vec![output],
            is_fault: true,
            count: 1,
            record,
        });
        unset.or_else(|| self.first_bad()).iter().map(|found| context.conclude(found)).collect()
    }
}

impl BadValues {
    pub fn has_numbers(&self) -> bool {
        !self.series.is_empty()
    }

    /// One finding, since one bad value makes all that follow from it bad.
    fn first_bad(&self) -> Option<BadValue> {
        let is_nan = |value: &Record| value.data().number().is_some_and(f64::is_nan);
        let mut all: Vec<_> = self.series.values().filter_map(|series| Some((series.first?, series))).collect();
        all.sort_by_key(|((pos, _), _)| *pos);
        // A gap in a series, or an output that is not in use, is often written as NaN. One that stays is a fault.
        let is_lasting = |series: &Series| series.went_bad && series.is_bad && series.count > 1;
        let is_catching = |(pos, value): (Pos, Record), series: &Series| {
            let is_infected = |((later, other), _): &&((Pos, Record), &Series)| {
                *later > pos
                    && other.lane != value.lane
                    && !other.is(Flags::INPUT)
                    && self.readers.contains_key(&other.lane)
            };
            (series.went_bad || is_nan(&value)) && all.iter().filter(is_infected).any(|(_, other)| other.is_bad)
        };
        let is_fault = |(first, series): &((Pos, Record), &Series)| is_lasting(series) || is_catching(*first, series);
        let fault = all.iter().take(64).position(is_fault);
        let place = fault.or_else(|| all.iter().position(|((_, value), series)| series.went_bad || is_nan(value)))?;
        let ((record, first), series) = all[place];
        let readers = self.readers.iter().filter(|(lane, pos)| **pos > record && **lane != first.lane);
        let mut reached: Vec<Lane> = readers.map(|(lane, _)| *lane).collect();
        reached.sort();
        let later = all[place + 1..].iter().filter(|((_, value), _)| !value.is(Flags::INPUT));
        let spread = later.map(|((_, value), _)| value.name).collect();
        Some(BadValue { first, reached, spread, is_fault: fault.is_some(), count: series.count, record })
    }
}

impl Diagnosis for BadValue {
    fn facts(&self, context: &Context<'_>) -> Facts {
        Facts::new(FindingKind::BadValue, if self.is_fault { Severity::Warning } else { Severity::Note }, self.record)
            .about(std::iter::once(self.first.lane).chain(self.reached.iter().copied()))
            .at(self.first.sim)
            .counted(self.count)
            .figure("name", context.names.word(self.first.name))
    }
}
