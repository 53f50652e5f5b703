//! A scenario fitted to a real run, on which to try what cannot be tried on the real system.
//!
//! A scenario has one clock, which waits for everyone. A few ways of putting the run in those terms
//! are tried, and the one that comes nearest is kept.

mod habits;
mod text;

use std::collections::BTreeSet;

use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Lane, Recording};

use self::habits::Habits;
use crate::{FindingKind, Report, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no participant of this run takes a step, so there is nothing to make a scenario of")]
pub struct NoSteps;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Those due at one time work side by side.
    Together,
    /// The same, but those that the run never waited for cost nothing.
    WithoutBystanders,
    /// Each is due a nanosecond after the one before, so they take turns.
    InTurn,
}

struct Twin<'a> {
    recording: &'a Recording,
    report: &'a Report,
    habits: &'a Habits,
    speed: Option<Speed>,
    /// A real-time sleep within each lane's steps.
    slept: &'a [Span],
    layout: Layout,
}

fn bottleneck(report: &Report) -> BTreeSet<&String> {
    let found = report.findings.iter().find(|finding| finding.kind == FindingKind::Bottleneck);
    found.iter().flat_map(|finding| &finding.who).collect()
}

/// The text of the scenario. `try_out` runs such a text.
pub fn twin(recording: &Recording, try_out: &dyn Fn(&str) -> Option<Report>) -> Result<String, NoSteps> {
    let habits = Habits::of(recording);
    if habits.lanes.iter().all(|habit| habit.costs.count() == 0) {
        return Err(NoSteps);
    }
    let mut tally = Tally::default();
    recording.batches().for_each(|batch| tally.fold(&batch.records, &recording.names));
    let (report, figures) = (tally.report(&recording.names), tally.figures().unwrap_or_default());
    let slept: Vec<Span> = (0..habits.lanes.len() as u32).map(|lane| figures.share(Lane(lane)).slept).collect();
    let wall = report.wall_ns.unwrap_or(0);
    let speed = figures.paced.speed.or_else(|| {
        let is_paced = figures.pacing > Span(wall).per(2);
        Speed::from_billionths((1e9 * report.sim_ns as f64 / wall as f64) as i64).filter(|_| is_paced)
    });
    let mut best: Option<(f64, String)> = None;
    for layout in [Layout::Together, Layout::WithoutBystanders, Layout::InTurn] {
        let twin = Twin { recording, report: &report, habits: &habits, speed, slept: &slept, layout };
        let body = twin.body();
        let tried = try_out(&body);
        let is_alike = tried.as_ref().is_some_and(|tried| bottleneck(tried) == bottleneck(&report));
        let off_by = tried.as_ref().and_then(|tried| tried.wall_ns).map_or(0, |tried| tried.abs_diff(wall));
        let error = off_by as f64 / wall.max(1) as f64 + if is_alike { 0.0 } else { 0.1 };
        // A layout that needs explaining must be clearly better.
        if best.as_ref().is_none_or(|(least, _)| error + 0.02 < *least) {
            best = Some((error, twin.comment(tried.as_ref()) + &body));
        }
        if error < 0.03 || wall == 0 {
            break;
        }
    }
    best.map(|(_, text)| text).ok_or(NoSteps)
}
