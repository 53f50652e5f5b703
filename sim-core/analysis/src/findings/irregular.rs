//! What should be regular in simulated time, and is not.

use rustc_hash::{FxHashMap, FxHashSet};

use super::beats::{Beat, Gaps};
use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::Histogram;
use crate::thresholds::MOST;
use crate::thresholds::flows::NEARLY_ALL;
use crate::thresholds::rhythm::{ENOUGH_BEATS, FEW_SLIPS, JITTER_TICKS, QUICKEST_TIMER, STEADY, TAIL, UNSTEADY};
use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word, terms};

/// Only so many outputs are followed.
const MOST_RAMPS: usize = 1 << 12;

pub(super) struct Irregular {
    pub lane: Lane,
    pub how: How,
    pub count: u64,
    pub at: SimTime,
    record: Pos,
}

pub(super) enum How {
    /// `name` is `None` for the lane's own steps.
    Slips { name: Option<Word>, usual: Gaps, tick: Span },
    /// Every `period` of wall time, which is from `least` to `most` of simulated time as `ticker` speeds up and slows down.
    WallTimer { period: Span, least: Span, most: Span, ticker: Lane },
    /// With an output that stood still for a step or made two, if one did.
    Summed { start: f64, output: Option<Word> },
}

/// The gaps between a lane's steps, or if it has none its events, on both clocks.
#[derive(Clone, Default)]
struct Pulse {
    last: Option<(SimTime, WallTime)>,
    record: Pos,
    sim: Histogram,
    wall: Histogram,
    /// Gaps that are too short for a timer, and are left out of those.
    too_quick: u64,
}

/// An output that grows by the same amount at each step, as a solver's own time does.
#[derive(Clone, Default)]
struct Ramp {
    last: Option<(SimTime, f64)>,
    rise: f64,
    even: u64,
    /// Steps in which it stood still or rose twice as far, and the first.
    odd: u64,
    first_odd: (Pos, SimTime),
    is_no_ramp: bool,
}

#[derive(Clone, Default)]
pub(super) struct Rhythms {
    pulses: Vec<Pulse>,
    ramps: FxHashMap<(Lane, Word), Ramp>,
}

impl Detector for Rhythms {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Grant, Kind::Event, Kind::Value]);

    #[inline(always)]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        let lane = record.lane;
        if record.kind == Kind::Value {
            let is_followed =
                totals[lane].caller.is_some() && !record.is(Flags::INPUT) && self.ramps.len() < MOST_RAMPS;
            if let Some(number) = record.data().number().filter(|_| is_followed) {
                self.ramps.entry((lane, record.name)).or_default().add(pos, record.sim, number);
            }
        } else if (record.kind == Kind::Grant || totals[lane].grants == 0) && !record.is(Flags::DISPLACED) {
            if self.pulses.len() <= lane.index() {
                self.pulses.resize_with(lane.index() + 1, Pulse::default);
            }
            let pulse = &mut self.pulses[lane.index()];
            match pulse.last.replace((record.sim, record.wall)) {
                Some((_, wall)) if record.wall - wall < QUICKEST_TIMER => pulse.too_quick += 1,
                Some((sim, wall)) => {
                    pulse.sim.add(record.sim - sim);
                    pulse.wall.add(record.wall - wall);
                    pulse.record = pos;
                }
                None => {}
            }
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        if context.counts_steps() || any_of(earlier, &[FindingKind::ClockJump]) {
            return Vec::new();
        }
        let mut found: Vec<Irregular> =
            context.names.participants().filter_map(|lane| self.summed(context, lane)).collect();
        let tickers = tickers(context);
        let pulses = (0..).map(Lane).zip(&self.pulses);
        found.extend(pulses.filter_map(|(lane, pulse)| pulse.wall_timer(context, lane, &tickers)));
        let beats = &context.detectors.beats;
        let steps = (0..).map(Lane).zip(&beats.steps).map(|(lane, beat)| (lane, None, beat));
        // A message's reads count only where its sends are not in the trace.
        let sent: FxHashSet<Word> = beats.named.keys().filter(|key| key.1 == Kind::Send).map(|key| key.2).collect();
        let named = beats
            .named
            .iter()
            .filter(|((_, kind, name), _)| *kind != Kind::Recv || !sent.contains(name))
            .map(|((lane, _, name), beat)| (*lane, Some(*name), beat));
        let mut slipping: Vec<Irregular> =
            named.chain(steps).filter_map(|(lane, name, beat)| slips(context, lane, name, beat, &tickers)).collect();
        // What a lane sends at each of its steps slips with them, and its name says more.
        slipping.sort_by_key(|one| (one.lane, one.at, matches!(one.how, How::Slips { name: None, .. }), one.record));
        slipping.dedup_by_key(|one| (one.lane, one.at));
        found.extend(slipping);
        found.sort_by_key(|one| one.record);
        found.iter().map(|one| context.conclude(one)).collect()
    }
}

/// The lanes whose time moves by one tick, again and again: the finest first, and one for each length.
fn tickers(context: &Context<'_>) -> Vec<(Lane, Span)> {
    let clocks = context.clocks();
    let is_steady = |(lane, tick): &(Lane, Span)| {
        *tick > Span::ZERO && clocks.strides(*lane) >= ENOUGH_BEATS && clocks.longest_stride(*lane) <= *tick * STEADY
    };
    let lanes = std::iter::once(Lane::CLOCK).chain(context.names.participants());
    let mut tickers: Vec<_> = lanes.map(|lane| (lane, clocks.usual_stride(lane))).filter(is_steady).collect();
    tickers.sort_by_key(|(_, tick)| *tick);
    tickers.dedup_by_key(|(_, tick)| *tick);
    tickers
}

fn slips(
    context: &Context<'_>,
    lane: Lane,
    name: Option<Word>,
    beat: &Beat,
    tickers: &[(Lane, Span)],
) -> Option<Irregular> {
    let [usual, late] =
        if beat.lengths[0].length < beat.lengths[1].length { beat.lengths } else { [beat.lengths[1], beat.lengths[0]] };
    if beat.has_more_lengths
        || usual.count < ENOUGH_BEATS
        || late.count < 2
        || FEW_SLIPS.is_exceeded(late.count, beat.count)
    {
        return None;
    }
    let is_near = |a: Span, b: Span| (a - b).0.saturating_abs() <= 2 * FLOAT_NOISE.0;
    let (_, tick) = *tickers.iter().find(|(_, tick)| is_near(*tick, late.length - usual.length))?;
    let ticks = (usual.length.0 + tick.0 / 2) / tick.0;
    // A lane that asks for the longer gaps itself means them.
    let steps = &context.detectors.beats.steps[lane.index()];
    let is_meant = steps.as_asked >= steps.count && context.clocks().usual_stride(lane) > tick * STEADY;
    let is_slip = ticks >= 2 && is_near(usual.length.per(ticks as u64), tick) && !is_meant;
    is_slip.then_some(Irregular {
        lane,
        how: How::Slips { name, usual, tick },
        count: late.count,
        at: late.first.1,
        record: late.first.0,
    })
}

impl Pulse {
    fn wall_timer(&self, context: &Context<'_>, lane: Lane, tickers: &[(Lane, Span)]) -> Option<Irregular> {
        let spread = |gaps: &Histogram| (gaps.quantile(TAIL), gaps.quantile(1.0 - TAIL));
        let ((quickest, slowest), (least, most)) = (spread(&self.wall), spread(&self.sim));
        let (period, count) = (self.wall.median(), self.sim.count());
        if count < ENOUGH_BEATS
            || self.too_quick as f64 > count as f64 * TAIL
            || slowest > quickest * STEADY
            || most < least * UNSTEADY
        {
            return None;
        }
        let (ticker, tick) = *tickers.iter().find(|(ticker, _)| *ticker != lane)?;
        let steps = context.detectors.beats.steps.get(lane.index())?;
        // A lane that is always busy is as regular as its work.
        let is_idle = context.totals[lane].steps.lengths.median() < period * MOST;
        let is_on_timer =
            is_idle && most - least > tick * JITTER_TICKS && !NEARLY_ALL.is_reached(steps.as_asked, count);
        let how = How::WallTimer { period, least, most, ticker };
        is_on_timer.then_some(Irregular { lane, how, count, at: self.last?.0, record: self.record })
    }
}

impl Ramp {
    fn add(&mut self, pos: Pos, time: SimTime, number: f64) {
        let Some((_, before)) = self.last.replace((time, number)).filter(|(then, _)| time > *then) else { return };
        if self.rise == 0.0 {
            self.rise = number - before;
            return;
        }
        let rises = (number - before) / self.rise;
        match rises.round() {
            whole if (rises - whole).abs() > 1e-6 => self.is_no_ramp = true,
            1.0 => self.even += 1,
            0.0 | 2.0 => {
                self.first_odd = if self.odd == 0 { (pos, time) } else { self.first_odd };
                self.odd += 1;
            }
            _ => self.is_no_ramp = true,
        }
    }
}

impl Rhythms {
    fn summed(&self, context: &Context<'_>, lane: Lane) -> Option<Irregular> {
        let (record, summed) = context.option(lane, terms::SUMMED)?;
        // A simulator that has no outputs here, such as a physics engine, does that sum itself.
        let mut ramps = self.ramps.iter().filter(|((of, _), _)| *of == lane).peekable();
        ramps.peek()?;
        let stumbles = |(_, it): &(_, &Ramp)| {
            !it.is_no_ramp && it.odd > 0 && it.even >= ENOUGH_BEATS && !FEW_SLIPS.is_exceeded(it.odd, it.even)
        };
        // One that rises to a limit and stays there has not stumbled, so it must have kept up with the lane's time.
        let keeps_time = |(_, it): &(_, &Ramp)| {
            let step = context.clocks().usual_stride(lane).0 as f64 / 1e9;
            let steps_apart = |(time, number): (SimTime, f64)| (number / it.rise - time.0 as f64 / 1e9 / step).abs();
            it.last.is_some_and(|last| steps_apart(last) < 1.5)
        };
        let stumbling = ramps.filter(stumbles).filter(keeps_time).min_by_key(|(_, ramp)| ramp.first_odd);
        let how = How::Summed { start: summed.data().number()?, output: stumbling.map(|((_, name), _)| *name) };
        let (count, (record, at)) = stumbling.map_or((1, (record, summed.sim)), |(_, ramp)| (ramp.odd, ramp.first_odd));
        Some(Irregular { lane, how, count, at, record })
    }
}

impl Diagnosis for Irregular {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let facts =
            |severity| Facts::new(FindingKind::Irregular, severity, self.record).at(self.at).counted(self.count);
        match self.how {
            How::Slips { name, usual, tick } => facts(Severity::Warning)
                .about([self.lane])
                .figure_if("name", name.map(|name| context.names.word(name)))
                .figure("period_ns", usual.length)
                .figure("tick_ns", tick),
            How::WallTimer { period, least, most, .. } => facts(Severity::Warning)
                .about([self.lane])
                .figure("wall_period_ns", period)
                .figure("least_ns", least)
                .figure("most_ns", most),
            How::Summed { output, .. } => facts(if output.is_some() { Severity::Warning } else { Severity::Note })
                .about(context.totals[self.lane].caller.into_iter().chain([self.lane]))
                .figure_if("name", output.map(|name| context.names.word(name))),
        }
    }
}
