//! Steps, phases and message ages as series, so that any range of a run can be summed up or plotted at once.

mod callers;
mod series;

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use self::callers::Callers;
pub use self::callers::{Caller, OwnWork};
pub use self::series::{Block, Sample, Scope, Series};
use crate::lanes::LaneStates;
use crate::{Histogram, StepSort};
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{SimTime, Span, Speed};
use clockscope_trace::{Data, Flags, Kind, Lane, Place, Pos, Record, RecordView, Recording, Traits, Word};

/// Of phases, of messages and of pairs of clocks, the first so many are followed. A log may have a name for each line.
const MOST_SERIES: usize = 256;
const MOST_VALUES: usize = 4096;

/// A step stands out when it is this many times as long as all but its lane's slowest few.
const STANDS_OUT: i64 = 4;
const MOST_SLOW_STEPS: usize = 32;

/// A speed of one simulated second a second, in [`Statistics::speed`].
pub const NORMAL_SPEED: f64 = 1e9;

/// What a series of lengths measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// In wall time.
    Steps(Lane),
    /// In simulated time, with its extensions.
    Phase(Word),
    /// In simulated time, from sending to reading.
    MessageAge(Word),
}

/// Two lanes that exchange messages, or are called in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coupling {
    pub lane: Lane,
    pub other: Lane,
}

/// How a series' values in some range are spread.
#[derive(Clone, Default)]
pub struct Spread {
    pub histogram: Histogram,
    /// The longest first.
    pub longest: Vec<Sample>,
}

/// A lane's usual step, and those that stand out from it.
#[derive(Clone, Debug, Default)]
pub struct Habit {
    pub median: Span,
    /// In the order of their records.
    pub slow_steps: Vec<Sample>,
}

/// Series in the order in which their keys first came.
struct Keyed<K> {
    all: Vec<(K, Series)>,
    indexes: FxHashMap<K, usize>,
}

impl<K> Default for Keyed<K> {
    fn default() -> Self {
        Self { all: Vec::new(), indexes: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + std::hash::Hash> Keyed<K> {
    fn push(&mut self, key: K, place: Place, value: i64) {
        self.push_among(MOST_SERIES, key, place, value);
    }

    fn push_among(&mut self, most: usize, key: K, place: Place, value: i64) {
        if self.all.len() < most && !self.indexes.contains_key(&key) {
            self.indexes.insert(key, self.all.len());
            self.all.push((key, Series::default()));
        }
        if let Some(index) = self.indexes.get(&key) {
            self.all[*index].1.push(place, value);
        }
    }

    fn get(&self, key: K) -> Option<&Series> {
        Some(&self.all[*self.indexes.get(&key)?].1)
    }

    fn each_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        self.all.iter_mut().map(|(_, series)| series)
    }
}

#[derive(Default)]
pub struct Statistics {
    /// By lane.
    steps: Vec<Series>,
    habits: Vec<Habit>,
    phases: Keyed<Word>,
    ages: Keyed<Word>,
    apart: Keyed<Coupling>,
    /// The numbers of each lane's outputs and inputs, as [levels](number_of_level).
    values: Keyed<(Lane, Word)>,
    callers: Callers,
    /// The sum of all extensions so far.
    pub drift: Series,
    /// Of each move of the furthest simulated time; see [`NORMAL_SPEED`].
    pub speed: Series,
    /// How far a paced log was behind the real clock. A run of our own says so in its advances.
    pub lag: Series,
}

/// What the one pass remembers.
#[derive(Default)]
struct Pass {
    steps: LaneStates,
    /// By lane: the time that it last stated.
    nows: Vec<SimTime>,
    /// By lane: its last grant or call, which saves looking that up.
    granted: Vec<Place>,
    /// By caller: whom it last called.
    last_called: Vec<Option<Lane>>,
    furthest: Place,
    drift: Span,
    pace: Option<Speed>,
    /// The grant or call from which the real clock is reckoned, and the time of the latest.
    anchor: Option<(Place, SimTime)>,
}

impl Pass {
    /// Of the first grant or call of each new time.
    fn lag_at(&mut self, place: Place) -> Option<Span> {
        let pace = self.pace?;
        let (anchor, latest) = self.anchor.get_or_insert((place, place.sim));
        if place.sim <= *latest {
            return None;
        }
        *latest = place.sim;
        let lag = (place.wall - anchor.wall) - pace.wall_for(place.sim - anchor.sim)?;
        // It cannot be early, so the anchor itself was late.
        if lag < Span::ZERO {
            *anchor = place;
        }
        Some(lag.max(Span::ZERO))
    }
}

impl Statistics {
    /// One pass over the records. It gives up, with `None`, once `is_wanted` says no.
    ///
    /// `pace` is the speed that a log keeps to without saying so.
    pub fn of(recording: &Recording, pace: Option<Speed>, is_wanted: &dyn Fn() -> bool) -> Option<Self> {
        let (lanes, traits) = (recording.names.lane_count(), recording.traits());
        let mut all = Self { callers: Callers::among(recording), ..Self::default() };
        all.steps.resize_with(lanes, Series::default);
        let mut pass = Pass {
            nows: vec![SimTime::ZERO; lanes],
            granted: vec![Place::default(); lanes],
            last_called: vec![None; lanes],
            steps: LaneStates::with_lanes(lanes),
            pace,
            ..Pass::default()
        };
        for (pos, record) in recording.iter().enumerate() {
            if pos % (1 << 16) == 0 && !is_wanted() {
                return None;
            }
            if let Some(step) = pass.steps.fold(pos, &record)
                && traits.contains(Traits::WALL)
                && !matches!(step.sort, StepSort::Initializing | StepSort::Closing)
            {
                let granted = pass.granted[step.lane.index()];
                let began = if granted.pos == step.record { granted } else { recording.place(step.record) };
                all.steps[step.lane.index()].push(began, step.length.0);
            }
            if matches!(record.kind, Kind::Grant | Kind::Call) {
                pass.granted[record.lane.index()] = Place::of(pos, &record);
            }
            if let RecordView::Setting { change } = record.view()
                && let Ok(Change::Clock(mode)) = recording.names.word(change).parse()
            {
                pass.pace = if let ClockMode::RealTime(options) = mode { Some(options.speed) } else { None };
                pass.anchor = None;
            }
            all.callers.fold(pos, &record);
            all.fold(&mut pass, pos, &record, traits);
        }
        all.finish(recording);
        Some(all)
    }

    #[inline]
    fn fold(&mut self, pass: &mut Pass, pos: Pos, record: &Record, traits: Traits) {
        let (place, lane) = (Place::of(pos, record), record.lane);
        if place.sim > pass.furthest.sim && place.wall > pass.furthest.wall {
            let speed = (place.sim - pass.furthest.sim).0 as f64 / (place.wall - pass.furthest.wall).0 as f64;
            self.speed.push(place, (speed * NORMAL_SPEED) as i64);
            pass.furthest = place;
        }
        // Under a master clock a lane's time is its last grant. Elsewhere every record has it.
        let has_master = traits.contains(Traits::MASTER_CLOCK);
        let now = if has_master || traits.contains(Traits::GRANTS) { pass.nows[lane.index()] } else { place.sim };
        if !has_master
            && matches!(record.kind, Kind::Grant | Kind::Call)
            && let Some(lag) = pass.lag_at(place)
        {
            self.lag.push(place, lag.0);
        }
        match record.view() {
            RecordView::Pace { speed } => (pass.pace, pass.anchor) = (speed, None),
            // A pause is no one's lag.
            RecordView::Hold { is_for_real_clock: false, .. } => pass.anchor = None,
            RecordView::Grant { time, .. } => pass.nows[lane.index()] = time,
            RecordView::Call { .. } => pass.nows[lane.index()] = place.sim,
            RecordView::Return { caller, reached, .. } => {
                pass.nows[lane.index()] = reached;
                let previous = pass.last_called[caller.unwrap_or(Lane::CLOCK).index()].replace(lane);
                // Only the later of the two in a round finds the other at the same step.
                if let Some(other) = previous
                    && other < lane
                {
                    self.apart.push(Coupling { lane, other }, place, (reached - pass.nows[other.index()]).0);
                }
            }
            RecordView::Recv { message, from, sent, .. }
            | RecordView::Read { output: message, from, written: sent, .. }
                if !record.is(Flags::AGAIN) =>
            {
                let now = if has_master || record.is(Flags::DISPLACED) { now } else { now.max(place.sim) };
                self.ages.push(message, place, (now - sent).0.max(0));
                if let Some(other) = from
                    && !has_master
                {
                    self.apart.push(Coupling { lane, other }, place, (now - sent).0);
                }
            }
            // A message's data is plotted where it is sent.
            RecordView::Value { name, data: Data::Number(number) }
                if !record.is(Flags::INVALID) && !record.is(Flags::MESSAGE | Flags::INPUT) =>
            {
                self.values.push_among(MOST_VALUES, (lane, name), place, level_of(number.to_bits() as i64));
            }
            RecordView::Phase { phase, began, .. } => {
                let ended = if has_master { now } else { place.sim };
                self.phases.push(phase, place, (ended - began).0.max(0));
            }
            RecordView::Extend { by, .. } => {
                pass.drift += by;
                self.drift.push(place, pass.drift.0);
            }
            _ => {}
        }
    }

    fn finish(&mut self, recording: &Recording) {
        if let Some(last) = recording.len().checked_sub(1) {
            self.callers.finish(recording.place(last));
        }
        self.values.each_mut().for_each(Series::finish);
        self.apart.each_mut().chain([&mut self.drift, &mut self.speed, &mut self.lag]).for_each(Series::finish);
        for series in self.steps.iter_mut().chain(self.phases.each_mut()).chain(self.ages.each_mut()) {
            series.finish();
            series.count_blocks();
        }
        self.habits = self.steps.iter().map(|steps| habit_of(steps, recording)).collect();
    }

    /// Everything that has been measured at least once: steps, then phases, then messages.
    pub fn measures(&self) -> impl Iterator<Item = Measure> {
        let lanes = self.steps.iter().zip(0..).filter(|(steps, _)| !steps.is_empty());
        let phases = self.phases.all.iter().map(|(name, _)| Measure::Phase(*name));
        let ages = self.ages.all.iter().map(|(name, _)| Measure::MessageAge(*name));
        lanes.map(|(_, lane)| Measure::Steps(Lane(lane))).chain(phases).chain(ages)
    }

    pub fn series(&self, measure: Measure) -> Option<&Series> {
        match measure {
            Measure::Steps(lane) => self.steps.get(lane.index()),
            Measure::Phase(name) => self.phases.get(name),
            Measure::MessageAge(name) => self.ages.get(name),
        }
    }

    pub fn spread(&self, recording: &Recording, measure: Measure, scope: &Scope, longest: usize) -> Spread {
        let Some(series) = self.series(measure) else { return Spread::default() };
        Spread { histogram: series.histogram(recording, scope), longest: series.largest(recording, scope, longest) }
    }

    /// Every step, phase and message whose length is in a range, in the order of their records.
    pub fn with_length(&self, range: &RangeInclusive<i64>) -> Vec<Sample> {
        let all = self.measures().filter_map(|measure| self.series(measure)).flat_map(Series::samples);
        let mut found: Vec<Sample> = all.filter(|sample| range.contains(&sample.value)).collect();
        found.sort_by_key(|sample| sample.record);
        found.dedup_by_key(|sample| sample.record);
        found
    }

    pub fn habit(&self, lane: Lane) -> Option<&Habit> {
        if self.steps.get(lane.index())?.is_empty() { None } else { self.habits.get(lane.index()) }
    }

    /// How far each lane's time is ahead of the other's, whenever the two meet.
    pub fn couplings(&self) -> impl Iterator<Item = (Coupling, &Series)> {
        self.apart.all.iter().map(|(coupling, series)| (*coupling, series))
    }

    /// Each lane and name that has numbers, in the order in which they first came.
    pub fn named_values(&self) -> impl Iterator<Item = (Lane, Word)> {
        self.values.all.iter().map(|(key, _)| *key)
    }

    pub fn values(&self, lane: Lane, name: Word) -> Option<&Series> {
        self.values.get((lane, name))
    }

    /// `None` for a lane that makes no call.
    pub fn caller(&self, lane: Lane) -> Option<&Caller> {
        self.callers.get(lane)
    }
}

/// Makes a float's bits sort as the float does, and turns them back again.
fn level_of(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The number that stands in a series of [values](Statistics::values) as this whole number, which sorts as it does.
pub fn number_of_level(level: i64) -> f64 {
    f64::from_bits(level_of(level) as u64)
}

fn habit_of(steps: &Series, recording: &Recording) -> Habit {
    let histogram = steps.histogram(recording, &Scope::WHOLE);
    let usual_most = histogram.quantile(match histogram.count() {
        // So few steps make no habit.
        ..8 => 1.0,
        8..20 => 0.5,
        20..1000 => 0.9,
        _ => 0.99,
    });
    let least = usual_most.0.saturating_mul(STANDS_OUT).max(1);
    let mut slow_steps = Vec::new();
    if usual_most > Span::ZERO && histogram.max().0 >= least {
        slow_steps = steps.largest(recording, &Scope::WHOLE, MOST_SLOW_STEPS);
        // A first step is start-up, and like no other.
        slow_steps.retain(|step| step.value >= least && Some(*step) != steps.first());
        slow_steps.sort_by_key(|step| step.record);
    }
    Habit { median: histogram.quantile(0.5), slow_steps }
}
