//! The plots' lines, reduced to a few points a pixel. Peaks come from summaries, so none is lost.

use std::cmp::Reverse;

use egui::Color32;

use super::{Line, PlotKind, Plotted, Style};
use crate::{Palette, Scale};
use clockscope_analysis::{
    Block, Coupling, FindingKind, Measure, NORMAL_SPEED, Scope, Series, Statistics, number_of_level,
};
use clockscope_trace::{Axis, Item, Kind, Lane, Place, RecordView, Traits};

/// More lines than this could not be told apart; those with the most to show are drawn.
const LINES: usize = 6;
const GROUP_PIXELS: f32 = 4.0;

/// The mean speed is taken over this many pixels.
const MEAN_PIXELS: f64 = 24.0;

pub(super) struct Plotter<'a> {
    pub run: Plotted<'a>,
    /// For a plot of one lane.
    pub only: Option<Lane>,
    /// For a plot of a value.
    pub value: Option<&'a str>,
    pub scale: &'a Scale,
    pub palette: &'a Palette,
    pub color_of: &'a dyn Fn(Lane) -> Color32,
}

impl Plotter<'_> {
    pub fn lines(&self, kind: PlotKind) -> Vec<Line> {
        let statistics = self.run.study.map(|study| &study.statistics);
        let mut lines = match (kind, statistics) {
            (PlotKind::Lag, _) if self.run.trace.traits().contains(Traits::MASTER_CLOCK) => self.lag(),
            (PlotKind::Lateness, _) => self.lateness(),
            (PlotKind::Drift, _) if let Some(lane) = self.only => {
                vec![curve("extensions so far", self.palette.amber, self.running_sum(lane, Kind::Extend))]
            }
            (_, None) | (PlotKind::Automatic, _) => Vec::new(),
            (PlotKind::Lag, Some(all)) => {
                vec![curve("behind the real clock", self.palette.link, self.extremes(&self.around(&all.lag)))]
            }
            (PlotKind::Drift, Some(all)) => {
                vec![curve("all extensions so far", self.palette.amber, self.drift(&all.drift))]
            }
            (PlotKind::StepCost, Some(all)) => self.step_cost(all),
            (PlotKind::ClocksApart, Some(all)) => self.apart(all),
            (PlotKind::SimulatedAgainstWall, Some(all)) => vec![self.progress(&all.speed)],
            (PlotKind::Value, Some(all)) => Vec::from_iter(self.value(all)),
            (PlotKind::Speed, Some(all)) => self.speed(&all.speed),
        };
        lines.retain(|line| !line.points.is_empty());
        lines
    }

    fn x(&self, place: Place) -> f64 {
        self.scale.x_of(place).into()
    }

    fn in_view(&self, series: &Series) -> Vec<Block> {
        series.reduced(self.run.trace, &self.scale.scope(), self.scale.span_of(GROUP_PIXELS) as i64)
    }

    /// With the nearest sample beyond each edge, so that a curve reaches across the view.
    fn around(&self, series: &Series) -> Vec<Block> {
        let (Scope { axis, range }, trace) = (self.scale.scope(), self.run.trace);
        let before = series.nearest(trace, &Scope { axis, range: i64::MIN..=range.start().saturating_sub(1) }, true);
        let after = series.nearest(trace, &Scope { axis, range: range.end().saturating_add(1)..=i64::MAX }, false);
        before.into_iter().chain(self.in_view(series)).chain(after).collect()
    }

    /// Each block's lowest and highest value, in pairs.
    fn extremes(&self, blocks: &[Block]) -> Vec<[f64; 2]> {
        let pair = |block: &Block| {
            let x = self.x(block.first).midpoint(self.x(block.last));
            [[x, block.least as f64], [x, block.most as f64]]
        };
        blocks.iter().flat_map(pair).collect()
    }

    fn end(&self) -> f64 {
        self.scale.x(self.run.trace.extent(self.scale.axis)).into()
    }

    /// A study may be behind a run that grows, and says nothing of the rest.
    fn end_of_study(&self) -> f64 {
        match self.run.study.and_then(|study| study.records.checked_sub(1)) {
            Some(last) if last + 1 < self.run.trace.len() => self.x(self.run.trace.place(last)),
            _ => self.end(),
        }
    }

    fn drift(&self, series: &Series) -> Vec<[f64; 2]> {
        let (mut points, mut total) = (vec![[self.scale.x(0).into(), 0.0]], 0.0);
        for block in self.around(series) {
            points.extend([[self.x(block.first), total], [self.x(block.last), block.most as f64]]);
            total = block.most as f64;
        }
        points.push([self.end_of_study(), total]);
        points
    }

    /// Of the furthest that anyone had got, so it never runs backwards.
    fn progress(&self, speed: &Series) -> Line {
        let is_of_wall = self.scale.axis == Axis::Simulated;
        let (name, up) = if is_of_wall { ("wall time", Axis::Wall) } else { ("simulated time", Axis::Simulated) };
        let (mut points, mut height) = (vec![[self.scale.x(0).into(), 0.0]], 0.0);
        for block in self.around(speed) {
            let (first, last) = (block.first, block.last);
            // Wall time passes first, and then simulated time leaps.
            let corner =
                if is_of_wall { [points[points.len() - 1][0], first.on(up) as f64] } else { [self.x(first), height] };
            height = last.on(up) as f64;
            points.extend([corner, [self.x(first), first.on(up) as f64], [self.x(last), height]]);
        }
        points.push([self.end_of_study().max(points[points.len() - 1][0]), height]);
        curve(name, self.palette.link, points)
    }

    fn speed(&self, series: &Series) -> Vec<Line> {
        let mut peaks = self.extremes(&self.in_view(series));
        peaks.iter_mut().for_each(|point| point[1] /= NORMAL_SPEED);
        let (mut means, mut from) = (Vec::new(), None::<Place>);
        for to in self.around(series).iter().map(|block| block.last) {
            let since = *from.get_or_insert(to);
            if self.x(to) - self.x(since) >= MEAN_PIXELS && to.wall > since.wall {
                let mean = (to.sim - since.sim).0 as f64 / (to.wall - since.wall).0 as f64;
                means.extend([[self.x(since), mean], [self.x(to), mean]]);
                from = Some(to);
            }
        }
        let peaks = Line { style: Style::Ranges, ..curve("each advance", self.palette.faint, peaks) };
        vec![peaks, curve("mean", self.palette.link, means)]
    }

    /// As steps, since a value stands until the next one. Where many share a few pixels, it spans them all.
    fn value(&self, all: &Statistics) -> Option<Line> {
        let (lane, name, trace) = (self.only?, self.value?, self.run.trace);
        let mut points: Vec<[f64; 2]> = Vec::new();
        for block in self.around(all.values(lane, trace.names.find_word(name)?)?) {
            let number_at = |place: Place| trace.get(place.pos).data().number();
            let (left, right, first) = (self.x(block.first), self.x(block.last), number_at(block.first)?);
            points.extend(points.last().map(|[_, before]| [left, *before]));
            points.push([left, first]);
            if block.least != block.most {
                let (last, mut peaks) = (number_at(block.last)?, [block.least, block.most].map(number_of_level));
                if first > last {
                    peaks.reverse();
                }
                points.extend([[left, peaks[0]], [right, peaks[1]], [right, last]]);
            }
        }
        points.extend(points.last().map(|[x, last]| [self.end_of_study().max(*x), *last]));
        points.dedup();
        Some(curve(name, (self.color_of)(lane), points))
    }

    /// Those named in findings of a kind, the gravest finding's first.
    fn named_in(&self, kind: FindingKind) -> impl Iterator<Item = Lane> {
        let findings = self.run.report.findings.iter().filter(move |finding| finding.kind == kind);
        findings.flat_map(|finding| &finding.who).filter_map(|name| self.run.trace.names.find_lane(name))
    }

    /// Those that findings name, and then those with the longest steps.
    fn costliest(&self) -> Vec<Lane> {
        let totals = self.run.report.participants.iter().zip(self.run.trace.names.participants());
        let mut ranked: Vec<_> =
            totals.filter_map(|(one, lane)| Some((Reverse(one.steps.as_ref()?.max_ns), lane))).collect();
        if ranked.len() > LINES {
            ranked.select_nth_unstable(LINES);
            ranked.truncate(LINES);
        }
        ranked.sort_unstable();
        let mut lanes = Vec::new();
        let named = self.named_in(FindingKind::SlowStep).chain(self.named_in(FindingKind::Bottleneck));
        for lane in named.take(LINES / 2).chain(ranked.into_iter().map(|(_, lane)| lane)) {
            if lanes.len() < LINES && !lanes.contains(&lane) {
                lanes.push(lane);
            }
        }
        lanes
    }

    fn step_cost(&self, all: &Statistics) -> Vec<Line> {
        let lanes = self.only.map_or_else(|| self.costliest(), |lane| vec![lane]);
        let line = |lane: Lane| {
            let points = self.extremes(&self.in_view(all.series(Measure::Steps(lane))?));
            Some(Line { style: Style::Ranges, ..self.of_lane(lane, points) })
        };
        lanes.into_iter().filter_map(line).collect()
    }

    fn apart(&self, all: &Statistics) -> Vec<Line> {
        let named: Vec<Lane> = self.named_in(FindingKind::ClocksDiverge).take(2).collect();
        let names = &self.run.trace.names;
        let line = |(Coupling { lane, other }, series): (Coupling, &Series)| {
            let name = format!("{} ahead of {}", names.lane(lane), names.lane(other));
            Line { name, ..self.of_lane(lane, self.extremes(&self.around(series))) }
        };
        let is_named =
            |(Coupling { lane, other }, _): &(Coupling, &Series)| named.contains(lane) && named.contains(other);
        let Some((Coupling { lane, .. }, series)) =
            all.couplings().filter(is_named).min_by_key(|(pair, _)| pair.lane != named[0])
        else {
            return all.couplings().take(LINES).map(line).collect();
        };
        // The fault is the growth, which an offset of a whole step would hide.
        let (first, sign) =
            (series.first().map_or(0, |first| first.value) as f64, if lane == named[0] { 1.0 } else { -1.0 });
        let gained =
            self.extremes(&self.around(series)).into_iter().map(|[x, gap]| [x, sign * (gap - first)]).collect();
        let name = format!("what {} has gained on {}", names.lane(named[0]), names.lane(named[named.len() - 1]));
        vec![Line { name, ..self.of_lane(named[0], gained) }]
    }

    fn of_lane(&self, lane: Lane, points: Vec<[f64; 2]>) -> Line {
        curve(self.run.trace.names.lane(lane), (self.color_of)(lane), points)
    }

    fn lag(&self) -> Vec<Line> {
        let mut lines = vec![curve("behind the real clock", self.palette.link, self.late(Lane::CLOCK, Kind::Advance))];
        if self.run.trace.lane_kinds(Lane::CLOCK).has(Kind::Slip) {
            lines.push(curve("slipped in all", self.palette.amber, self.running_sum(Lane::CLOCK, Kind::Slip)));
        }
        lines
    }

    fn lateness(&self) -> Vec<Line> {
        let trace = self.run.trace;
        // A finding names the follower and then the owner; a folded one goes on with more followers.
        let is_late = |lane: &Lane| {
            let mut groups = trace.sweep(*lane, 0..trace.len(), |_| false);
            groups.any(|item| lateness_of(&item, Kind::Grant).is_some_and(|[_, most]| most > 0))
        };
        let late_followers = || self.named_in(FindingKind::LateFollower).filter(is_late).take(LINES).collect();
        let lanes = self.only.map_or_else(late_followers, |lane| vec![lane]);
        lanes.into_iter().map(|lane| self.of_lane(lane, self.late(lane, Kind::Grant))).collect()
    }

    /// Goes through a lane's records of one kind, in view and just beyond it. Returns where it began.
    fn sweep(&self, lane: Lane, kind: Kind, mut visit: impl FnMut(f64, &Item)) -> usize {
        let (trace, axis, (from, to)) = (self.run.trace, self.scale.axis, self.scale.ends());
        let range = trace.lane_range(lane, axis, from, to);
        let start = trace.find(lane, 0..range.start, kind).next_back().map_or(range.start, |(pos, _)| pos);
        let end = trace.find(lane, range.end..trace.len(), kind).next().map_or(range.end, |(pos, _)| pos + 1);
        let narrow = self.scale.span_of(GROUP_PIXELS) as i64;
        let items = trace.sweep(lane, start..end, |group| {
            group.kinds.has(kind) && group.last().on(axis) - group.first().on(axis) > narrow
        });
        for item in items {
            match &item {
                Item::One(pos, record) if record.kind == kind => visit(self.x(Place::of(*pos, record)), &item),
                Item::Group(group) if group.kinds.has(kind) => visit(self.x(group.last()), &item),
                _ => {}
            }
        }
        start
    }

    /// Of a lane's extensions, or of the clock's slips.
    fn running_sum(&self, lane: Lane, kind: Kind) -> Vec<[f64; 2]> {
        let trace = self.run.trace;
        let mut steps = Vec::new();
        let start = self.sweep(lane, kind, |x, item| {
            let after = match item {
                Item::One(pos, _) => trace.state_before(lane, pos + 1),
                Item::Group(group) => group.after,
            };
            steps.push([x, after.drift.0 as f64]);
        });
        let mut points = vec![[self.scale.x(0).into(), trace.state_before(lane, start).drift.0 as f64]];
        for [x, total] in steps {
            points.extend([[x, points[points.len() - 1][1]], [x, total]]);
        }
        points.push([self.end(), points[points.len() - 1][1]]);
        points
    }

    fn late(&self, lane: Lane, kind: Kind) -> Vec<[f64; 2]> {
        let mut points = Vec::new();
        let start = self.sweep(lane, kind, |x, item| {
            points.extend(lateness_of(item, kind).into_iter().flatten().map(|late| [x, late as f64]));
        });
        // A run starts on time.
        if self.scale.x(0) >= self.scale.pixels.min || start == 0 {
            points.insert(0, [self.scale.x(0).into(), 0.0]);
        }
        points.dedup();
        points
    }
}

fn curve(name: &str, color: Color32, points: Vec<[f64; 2]>) -> Line {
    Line { name: name.to_owned(), color, style: Style::Curve, is_other: false, points }
}

/// The least and the most.
fn lateness_of(item: &Item, kind: Kind) -> Option<[i64; 2]> {
    match item {
        Item::One(_, record) if record.kind != kind => None,
        Item::One(_, record) => match record.view() {
            RecordView::Advance { lag: late, .. } | RecordView::Grant { late, .. } => Some([late.0; 2]),
            _ => None,
        },
        Item::Group(group) => group.lateness().map(|(least, most)| [least.0, most.0]),
    }
}
