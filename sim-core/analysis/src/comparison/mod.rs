//! Two runs side by side: how each ended, where they part, and what the second gains and costs.
//!
//! A run that hung, was cut or is still going did less than the other, so its totals say nothing by themselves. They are
//! then taken over the simulated time that both runs got through.

mod rows;
mod wording;

use clockscope_trace::time::SimTime;
use clockscope_trace::{Axis, Cut};

pub use self::rows::Row;
pub use self::wording::{ending_words, trade};
use crate::diff::parting_of;
use crate::{Difference, Ending, Report, Run};

/// One of the two runs.
#[derive(Clone, Copy)]
pub struct Compared<'a> {
    /// What a sentence calls it, such as `run 2`.
    pub label: &'a str,
    pub run: &'a Run,
    /// Whether it is live or paused, so that what it has yet to reach is no difference.
    pub may_go_on: bool,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    /// One sentence: how the endings differ if they do, and otherwise what the second run changes.
    pub headline: String,
    /// Further sentences: the faults that only one has.
    pub details: Vec<String>,
    /// Its `record_a` is in the first run.
    pub difference: Option<Difference>,
    pub endings: [Ending; 2],
    /// The totals in `rows` are of what came before this time. With `None` they are of the whole runs.
    pub until: Option<SimTime>,
    /// How each ended, its totals, and then the parts of the wall time, those that differ most first.
    pub rows: Vec<Row>,
    /// What the totals are taken from, unless the two have no stretch in common.
    pub compared: Option<[Report; 2]>,
    /// Of the whole runs.
    pub reports: [Report; 2],
}

/// Whether a run came to a bad end.
fn is_bad(ending: Ending) -> bool {
    matches!(ending, Ending::Hung | Ending::Died | Ending::Aborted)
}

/// Whether two runs did the same job, so that their totals can be held against each other.
fn are_alike(a: &Report, b: &Report) -> bool {
    let is_whole = |report: &Report| matches!(report.ending, Ending::Finished | Ending::Unknown);
    let have_finished = a.ending == Ending::Finished && b.ending == Ending::Finished;
    have_finished || is_whole(a) && is_whole(b) && a.sim_ns == b.sim_ns
}

impl Comparison {
    /// The first run is the one that the second is held against. `most_waits` parts of the wall time get a row.
    /// `is_wanted` is told of each stretch of records read; once it says no, the result means nothing.
    pub fn of(sides: [Compared<'_>; 2], most_waits: usize, is_wanted: &dyn Fn(u64) -> bool) -> Self {
        Self::within(0.0, sides, most_waits, is_wanted)
    }

    /// Like [`of`](Self::of), but numbers that are [within](clockscope_trace::Data::is_within) `tolerance` are the same.
    pub fn within(
        tolerance: f64,
        sides: [Compared<'_>; 2],
        most_waits: usize,
        is_wanted: &dyn Fn(u64) -> bool,
    ) -> Self {
        let labels = sides.map(|side| side.label);
        let reports = sides.map(|side| {
            let mut report = side.run.report();
            if side.may_go_on && !is_bad(report.ending) {
                report.ending = Ending::Unfinished;
            }
            report
        });
        let [a, b] = &reports;
        let (endings, reached) = ([a.ending, b.ending], SimTime(a.sim_ns.min(b.sim_ns)));
        let [first, second] = sides.map(|side| &side.run.trace);
        let may_go_on = sides.map(|side| side.may_go_on);
        let difference = parting_of([first, second], labels, may_go_on, tolerance, is_wanted).or_else(|| {
            let differ = endings[0] != endings[1] && endings.into_iter().any(is_bad) && may_go_on == [false; 2];
            differ.then(|| Difference {
                who: None,
                sim_ns: reached.0,
                record_a: first.len().checked_sub(1),
                record_b: second.len().checked_sub(1),
                text: wording::both_endings(&reports, labels),
            })
        });
        let until = (!are_alike(a, b)).then_some(reached);
        let differs = difference.as_ref().is_some_and(|found| until.is_none_or(|until| found.sim_ns < until.0));
        let common = until.map(|until| sides.map(|side| report_before(side.run, until)));
        let totals = match &common {
            Some([Some(a), Some(b)]) => Some([a, b]),
            Some(_) => None,
            None => Some([a, b]),
        };
        Self {
            headline: wording::headline(&reports, totals, differs, labels),
            details: wording::details(&reports, labels),
            rows: rows::rows([a, b], totals, most_waits),
            compared: totals.map(|totals| totals.map(Report::clone)),
            difference,
            endings,
            until,
            reports,
        }
    }
}

/// A run may have stopped part of the way through its last instant, so that instant is left out of both.
fn report_before(run: &Run, time: SimTime) -> Option<Report> {
    let records = run.trace.first_beyond(Axis::Simulated, time.0 - 1);
    (records > 0).then(|| run.prefix(Cut { records, inputs: 0, ..run.trace.cut() }).report())
}
