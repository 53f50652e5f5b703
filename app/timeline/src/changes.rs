//! How each participant's figures change from one run to another, as the window and the report both show it.

use std::cmp::Reverse;
use std::collections::HashMap;

use clockscope_analysis::{ParticipantTotals, Report};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::grouped;

/// Those that changed the most are listed.
const LISTED: usize = 24;

/// Measured wall time is never the same twice, so a change of less than this share says nothing.
const NOISE: f64 = 0.05;

/// The caption of the tables, where one run went further than the other.
pub fn span_compared(until: SimTime) -> String {
    format!("Apart from how far each run got, the figures are for the first {until}, which both reached.")
}

#[derive(Clone, Debug, PartialEq)]
pub struct LaneChange {
    pub name: String,
    /// For each of [`Self::FIGURES`] that changed: the earlier run's, and the later's.
    pub figures: [Option<[String; 2]>; 4],
}

impl LaneChange {
    pub const FIGURES: [&str; 4] = ["steps", "median step", "waited for", "drift"];

    /// The largest change first. A participant of which nothing changed is left out.
    pub fn between(earlier: &Report, later: &Report) -> Vec<Self> {
        let mut pairs: HashMap<&str, [Option<&ParticipantTotals>; 2]> = HashMap::new();
        for (side, report) in [earlier, later].into_iter().enumerate() {
            report.participants.iter().for_each(|one| pairs.entry(&one.name).or_default()[side] = Some(one));
        }
        let mut changes: Vec<_> = pairs.into_iter().filter_map(|(name, pair)| Self::of(name, pair)).collect();
        changes.sort_by(|(a, a_weight), (b, b_weight)| (Reverse(a_weight), &a.name).cmp(&(Reverse(b_weight), &b.name)));
        changes.into_iter().take(LISTED).map(|(change, _)| change).collect()
    }

    /// With how much its drift and its part of the critical path changed.
    fn of(name: &str, pair: [Option<&ParticipantTotals>; 2]) -> Option<(Self, [u64; 2])> {
        let both = |figure: fn(&ParticipantTotals) -> Option<i64>| pair.map(|one| one.and_then(figure));
        let steps = both(|one| one.steps.as_ref().map(|steps| steps.count).or(one.grants).map(|count| count as i64));
        let median = both(|one| Some(one.steps.as_ref()?.median_ns));
        let (waited, drift) = (both(|one| one.critical_ns), both(|one| Some(one.drift_ns)));
        let size = |[before, after]: [Option<i64>; 2]| before.unwrap_or(0).abs_diff(after.unwrap_or(0));
        let changed = |figures: [Option<i64>; 2], noise: f64, text: fn(i64) -> String| {
            let larger = figures.into_iter().flatten().max().unwrap_or(0);
            (size(figures) as f64 > noise * larger as f64).then(|| figures.map(|one| one.map_or("–".to_owned(), text)))
        };
        let span = |nanos| Span(nanos).to_string();
        let figures = [
            changed(steps, 0.0, |count| grouped(count.unsigned_abs())),
            changed(median, NOISE, span),
            changed(waited, NOISE, span),
            changed(drift, 0.0, span),
        ];
        let says_anything = figures.iter().any(Option::is_some);
        says_anything.then(|| (Self { name: name.to_owned(), figures }, [size(drift), size(waited)]))
    }
}

impl std::fmt::Display for LaneChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let named = Self::FIGURES.iter().zip(&self.figures);
        let parts =
            named.filter_map(|(name, pair)| pair.as_ref().map(|[before, after]| format!("{name} {before} → {after}")));
        write!(f, "{}: {}", self.name, parts.collect::<Vec<_>>().join(", "))
    }
}
