//! The first value that differs between two runs.
//!
//! The runs are read side by side, and a value is kept only until the other run has its counterpart. So memory goes by
//! how far one run's lanes are ahead of the other's, and not by the runs' length.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::{Difference, simulated_time};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Recording, Traits, Word};

/// The values of one name in one lane, on their way out or in.
#[derive(Default)]
struct Series {
    /// Those of the run that is ahead, which is `side`.
    waiting: VecDeque<(Pos, Record)>,
    side: usize,
    has_differed: bool,
}

/// A value of each run, or of one where the other has no more.
type Pair = [Option<(Pos, Record)>; 2];

/// The earliest comes first, and of those the one that was written first, since the others may follow from it.
fn order(pair: &Pair) -> (Option<SimTime>, bool, Option<Pos>) {
    let mut values = pair.iter().flatten();
    (values.clone().map(|(_, it)| it.sim).min(), pair[0].is_none(), values.next().map(|(pos, _)| *pos))
}

#[derive(Default)]
struct Matcher<'a> {
    series: Vec<Series>,
    by_name: FxHashMap<(&'a str, &'a str, bool), usize>,
    /// The same by each run's own numbers, which are quicker to look up.
    by_number: [FxHashMap<(Lane, Word, bool), usize>; 2],
    first: Option<Pair>,
}

impl<'a> Matcher<'a> {
    fn take(&mut self, side: usize, run: &'a Recording, (pos, value): (Pos, Record), tolerance: f64) {
        let is_input = value.is(Flags::INPUT);
        let index = *self.by_number[side].entry((value.lane, value.name, is_input)).or_insert_with(|| {
            let key = (run.names.lane(value.lane), run.names.word(value.name), is_input);
            *self.by_name.entry(key).or_insert_with(|| {
                self.series.push(Series::default());
                self.series.len() - 1
            })
        });
        let series = &mut self.series[index];
        if series.has_differed {
            return;
        }
        let Some(other) = (series.side != side).then(|| series.waiting.pop_front()).flatten() else {
            series.side = side;
            return series.waiting.push_back((pos, value));
        };
        if other.1.sim != value.sim || !other.1.data().is_within(tolerance, value.data()) {
            *series = Series { has_differed: true, ..Series::default() };
            let mut pair = [Some(other); 2];
            pair[side] = Some((pos, value));
            self.first = self.first.into_iter().chain([pair]).min_by_key(order);
        }
    }
}

/// Whether a run has data that another's could be compared with.
pub fn has_values(run: &Recording) -> bool {
    !run.traits().contains(Traits::MASTER_CLOCK)
        && run.iter().any(|record| record.kind == Kind::Value && record.data().is_known())
}

/// `None` too if either run has no values. `is_settled` says whether a difference counts.
pub(crate) fn first_value_difference(
    runs: [&Recording; 2],
    labels: [&str; 2],
    tolerance: f64,
    is_settled: &dyn Fn(&Difference) -> bool,
) -> Option<Difference> {
    if !runs.into_iter().all(has_values) {
        return None;
    }
    let mut values = runs.map(|run| (0..).zip(run.iter()).filter(|(_, it)| it.kind == Kind::Value).peekable());
    let mut matcher = Matcher::default();
    loop {
        let [a, b] = values.each_mut().map(|values| values.peek().map_or(SimTime::MAX, |(_, it)| it.sim));
        let behind = usize::from(b < a);
        let next = [behind, 1 - behind].into_iter().find_map(|side| Some((side, values[side].next()?)));
        let Some((side, value)) = next else { break };
        matcher.take(side, runs[side], value, tolerance);
    }
    let unmatched = matcher.series.iter().filter_map(|series| {
        let mut pair = [None; 2];
        pair[series.side] = Some(*series.waiting.front()?);
        Some(pair)
    });
    let mut pairs: Vec<Pair> = matcher.first.into_iter().chain(unmatched).collect();
    pairs.sort_by_key(order);
    pairs.iter().filter_map(|pair| in_words(pair, runs, labels)).find(is_settled)
}

fn in_words(pair: &Pair, runs: [&Recording; 2], labels: [&str; 2]) -> Option<Difference> {
    let side = pair.iter().position(Option::is_some)?;
    let ((_, value), run) = (pair[side]?, runs[side]);
    let (who, name) = (run.names.lane(value.lane), run.names.word(value.name));
    let counts_steps = run.traits().contains(Traits::COUNTS_STEPS);
    let time = |it: Record| if counts_steps { simulated_time(it.sim, true) } else { Span(it.sim.0).exact() };
    let verb = match (value.is(Flags::INPUT), value.is(Flags::MESSAGE)) {
        (true, _) => "reads",
        (false, true) => "sends",
        (false, false) => "writes",
    };
    let (data, at, [here, there]) = (value.data(), time(value), [labels[side], labels[1 - side]]);
    let instead = match pair[1 - side] {
        Some((_, other)) if other.sim == value.sim => other.data().to_string(),
        Some((_, other)) => format!("{} at {}", other.data(), time(other)),
        None => "not".to_owned(),
    };
    Some(Difference {
        who: Some(who.to_owned()),
        sim_ns: order(pair).0?.0,
        record_a: pair[0].map(|(pos, _)| pos),
        record_b: pair[1].map(|(pos, _)| pos),
        text: format!("At {at} {who} {verb} {name} as {data} in {here}, but {instead} in {there}."),
    })
}
