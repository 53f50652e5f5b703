//! The plots' lines, reduced to about a point a pixel. Peaks come from the summaries, so none is lost.

use clockscope_core::{FindingKind, Report};

use crate::timeline::Scale;
use crate::trace::{Axis, Item, Kind, Lane, Place, Trace};
use crate::view::PlotKind;

pub struct Series {
    pub name: String,
    pub lane: Lane,
    /// Pixels across, and nanoseconds or a ratio up.
    pub points: Vec<[f64; 2]>,
}

/// More lines than this could not be told apart; those with the most to show are drawn.
const LINES: usize = 6;
const GROUP_PIXELS: f32 = 4.0;

pub fn series(kind: PlotKind, trace: &Trace, report: &Report, scale: &Scale) -> Vec<Series> {
    let line = |name: &str, lane, points| Series { name: name.to_owned(), lane, points };
    let of_lane = |lane: Lane, points| line(trace.names.lane(lane), lane, points);
    match kind {
        PlotKind::Extensions => {
            let phased = report
                .participants
                .iter()
                .zip(trace.names.participants())
                .filter(|(one, lane)| one.extensions > 0 || trace.lane_kinds(*lane).has(Kind::Ask));
            let mut lanes: Vec<_> = phased.map(|(one, lane)| (std::cmp::Reverse(one.drift_ns), lane)).collect();
            lanes.sort_unstable();
            lanes
                .into_iter()
                .take(LINES)
                .map(|(_, lane)| of_lane(lane, drift(trace, lane, Kind::Extend, scale)))
                .collect()
        }
        PlotKind::Lag => {
            let slipped = trace
                .lane_kinds(Lane::CLOCK)
                .has(Kind::Slip)
                .then(|| line("slipped in all", Lane(2), drift(trace, Lane::CLOCK, Kind::Slip, scale)));
            [line("behind the real clock", Lane(1), lateness(trace, Lane::CLOCK, Kind::Advance, scale))]
                .into_iter()
                .chain(slipped)
                .collect()
        }
        PlotKind::Lateness => {
            // A finding names the follower and then the owner; a folded one goes on with more followers.
            let findings = report.findings.iter().filter(|finding| finding.kind == FindingKind::LateFollower);
            let lanes = findings.flat_map(|finding| &finding.who).filter_map(|name| trace.names.find_lane(name));
            let is_late = |lane: &Lane| {
                trace
                    .sweep(*lane, 0..trace.len(), |_| false)
                    .any(|item| most_late(&item, Kind::Grant).is_some_and(|(_, most)| most > 0))
            };
            lanes
                .filter(is_late)
                .take(LINES)
                .map(|lane| of_lane(lane, lateness(trace, lane, Kind::Grant, scale)))
                .collect()
        }
        PlotKind::SimulatedAgainstWall => {
            let (name, up) = if scale.axis == Axis::Simulated {
                ("wall time", Axis::Wall)
            } else {
                ("simulated time", Axis::Simulated)
            };
            let samples = samples(trace, scale);
            let steps = samples
                .windows(2)
                .flat_map(|pair| [pair[0].1, pair[1].1].map(|place| [pair[1].0, place.on(up) as f64]));
            vec![line(
                name,
                Lane(1),
                samples.first().map(|(x, place)| [*x, place.on(up) as f64]).into_iter().chain(steps).collect(),
            )]
        }
        PlotKind::Speed => {
            const WINDOW: usize = 24;
            let mut samples = samples(trace, scale);
            samples.dedup_by_key(|sample| sample.1.pos);
            let speeds = (1..samples.len()).filter_map(|index| {
                let (from, (x, to)) =
                    (samples[index.saturating_sub(WINDOW.min(samples.len() / 8).max(2))].1, samples[index]);
                (to.wall > from.wall).then(|| [x, (to.sim - from.sim).0.max(0) as f64 / (to.wall - from.wall).0 as f64])
            });
            vec![line("simulated seconds a second", Lane(1), speeds.collect())]
        }
    }
}

/// The last record at or before each of some evenly spaced pixels. Both times only rise, so
/// sampling loses nothing.
fn samples(trace: &Trace, scale: &Scale) -> Vec<(f64, Place)> {
    let step = (trace.names.lane_count() as f32 / 16.0).clamp(3.0, 12.0);
    let end = scale.x(trace.extent(scale.axis)) + step;
    let columns =
        (0..).map(|column| scale.pixels.min + column as f32 * step).take_while(|x| *x <= scale.pixels.max.min(end));
    let sampled = columns.filter_map(|x| {
        Some((f64::from(x), trace.place(trace.first_beyond(scale.axis, scale.value_at(x)).checked_sub(1)?)))
    });
    let start = (scale.x(0) >= scale.pixels.min).then(|| (f64::from(scale.x(0)), trace.place(0)));
    start.into_iter().chain(sampled).collect()
}

/// A lane's records of one kind in view and just beyond it, with the groups that are too narrow to open.
fn in_view<'a>(trace: &'a Trace, lane: Lane, kind: Kind, scale: &Scale) -> (usize, impl Iterator<Item = (f64, Item)>) {
    let ((from, to), scale) = (scale.ends(), *scale);
    let range = trace.lane_range(lane, scale.axis, from, to);
    let start = trace.find(lane, 0..range.start, kind).next_back().map_or(range.start, |(pos, _)| pos);
    let end = trace.find(lane, range.end..trace.len(), kind).next().map_or(range.end, |(pos, _)| pos + 1);
    let narrow = scale.span_of(GROUP_PIXELS) as i64;
    let items = trace.sweep(lane, start..end, move |group| {
        group.kinds.has(kind) && group.last().on(scale.axis) - group.first().on(scale.axis) > narrow
    });
    let placed = items.filter_map(move |item| match &item {
        Item::One(pos, record) if record.kind == kind => Some((f64::from(scale.x_of(Place::of(*pos, record))), item)),
        Item::Group(group) if group.kinds.has(kind) => Some((f64::from(scale.x_of(group.last())), item)),
        _ => None,
    });
    (start, placed)
}

fn drift(trace: &Trace, lane: Lane, kind: Kind, scale: &Scale) -> Vec<[f64; 2]> {
    let (start, items) = in_view(trace, lane, kind, scale);
    let mut total = trace.state_before(lane, start).drift.0 as f64;
    let mut points = vec![[f64::from(scale.x(0)), total]];
    for (x, item) in items {
        points.push([x, total]);
        total = match item {
            Item::One(_, record) => total + record.value as f64,
            Item::Group(group) => group.after.drift.0 as f64,
        };
        points.push([x, total]);
    }
    points.push([f64::from(scale.x(trace.extent(scale.axis))), total]);
    points
}

fn most_late(item: &Item, kind: Kind) -> Option<(i64, i64)> {
    match item {
        Item::One(_, record) => (record.kind == kind).then_some((record.value, record.value)),
        Item::Group(group) => group.lateness().map(|(least, most)| (least.0, most.0)),
    }
}

fn lateness(trace: &Trace, lane: Lane, kind: Kind, scale: &Scale) -> Vec<[f64; 2]> {
    let (start, items) = in_view(trace, lane, kind, scale);
    let extremes = items.filter_map(|(x, item)| Some((x, most_late(&item, kind)?)));
    // A run starts on time.
    let origin = (scale.x(0) >= scale.pixels.min || start == 0).then_some([f64::from(scale.x(0)), 0.0]);
    let mut points: Vec<_> = origin
        .into_iter()
        .chain(extremes.flat_map(|(x, (least, most))| [[x, least as f64], [x, most as f64]]))
        .collect();
    points.dedup();
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Progress;
    use crate::scenario::Scenario;
    use crate::timeline::Viewport;

    #[test]
    fn zoomed_out_a_single_spike_of_lag_keeps_its_height() -> anyhow::Result<()> {
        let text = r#"(clock: RealTime(), until: "60s", participants: [
            (name: "a", every: {"tick": "1ms"}, start: [Schedule("slow", "37s")], on: {"tick": [], "slow": [Work("1700us")]}),
        ])"#;
        let run = crate::runs::run_to_end(&Scenario::parse(text)?.into(), &Default::default(), &Progress::default())?;
        for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
            let scale = Scale { axis, viewport: Viewport::fitting([&run.trace], axis), pixels: (0.0..=500.0).into() };
            let points = &series(PlotKind::Lag, &run.trace, &run.report(), &scale)[0].points;
            let heights: Vec<f64> = points.iter().map(|point| point[1]).filter(|lag| *lag > 0.0).collect();
            assert_eq!((heights, points.len() < 2000), (vec![700_000.0], true), "{axis:?}");
        }
        Ok(())
    }
}
