//! The pieces' critical paths, added up: the one set of figures behind the bars, the finding and the table.

use std::collections::BTreeMap;

use clockscope_trace::time::{Span, WallTime};
use clockscope_trace::{Lane, Word};
use rustc_hash::FxHashSet;

use super::deadlines::Misses;
use super::graph::{AT_ONCE, Charge, Evidence, Leg, Mark, ORIGIN};
use super::intervals::Periods;
use super::needs::Need;
use super::own_time::OwnTimes;
use super::pacing::Pacing;
use super::{Piece, heaviest};
use crate::functions::StackTime;
use crate::instances::Instances;
use crate::thresholds::bottleneck::{MOST_IN_A_TIE, WIDER_TIE_FACTOR, WORTHWHILE_GAIN};
use crate::thresholds::slow::SHORTEST_SPIKE;

/// Within one part of the graph, the gains of only so many are worked out, unless the part is small.
const TRIED_IN_A_PART: usize = 32;
const CHEAP: usize = 1 << 22;

/// Ties are looked for in the first pieces, and then only followed.
const PIECES_SEARCHED: u32 = 4;

/// So many of each lane's longest pieces of work on the path are kept.
const LONG_LEGS: usize = 40;

/// So many waits that were found from the timing are kept to be told.
const FOUND_WAITS: usize = 256;

/// What halving some work would save.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    pub saved: Span,
    /// Too many shared the path for all of it to be worked out.
    pub is_partial: bool,
}

impl Gain {
    pub fn whole(self) -> Option<Span> {
        (!self.is_partial).then_some(self.saved)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    pub critical: Span,
    /// From halving its work alone.
    pub gain: Gain,
    /// From halving the work of all its instances. Only the first of them has it.
    pub set_gain: Gain,
    /// Coordination on the path that is its link, and that is waits for it that timed out.
    pub link: Span,
    pub timeouts: Span,
    /// What it did after its last step, on the path.
    pub closing: Span,
    pub longest: Span,
    pub longest_at: Mark,
    /// A real-time sleep that its steps seem to include.
    pub slept: Span,
}

/// Sets of instances, by their first lanes, that gain little alone.
#[derive(Clone)]
pub(crate) struct Tie {
    pub lanes: Vec<Lane>,
    /// What halving all of them would save.
    pub gain: Span,
}

/// A part of the wall time that is made of gaps between steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gaps {
    pub total: Span,
    pub count: u64,
    pub longest: Option<Leg>,
}

impl Gaps {
    fn add(&mut self, leg: &Leg) {
        self.total += leg.length;
        self.count += 1;
        if self.longest.is_none_or(|longest| leg.length > longest.length) {
            self.longest = Some(*leg);
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Figures {
    lanes: Vec<Share>,
    pub coordination: Gaps,
    pub unexplained: Gaps,
    pub pacing: Span,
    pub held: Span,
    /// With closing down.
    pub startup: Span,
    pub closing: Span,
    pub ties: Vec<Tie>,
    pub periods: Periods,
    /// Each lane's longest pieces of work on the path.
    pub long_legs: BTreeMap<Lane, Vec<Leg>>,
    pub misses: Misses,
    pub paced: Pacing,
    /// The weakest that any edge on the path has.
    pub evidence: Evidence,
    /// By the one that waits and the one that it waits for.
    pub found_waits: BTreeMap<(Lane, Lane), Need>,
    pub stacks: BTreeMap<(Lane, Word), StackTime>,
    own_times: OwnTimes,
    wall: Span,
    pieces: u32,
}

/// Halves the work of the sets whose first lanes these are.
fn halved<'a>(firsts: &'a [Lane], instances: &'a Instances) -> impl Fn(Lane) -> f64 + 'a {
    |lane| if firsts.contains(&instances.first_of(lane)) { 0.5 } else { 1.0 }
}

impl Figures {
    /// The time during the run in which no participant was at work, and nothing held or paced it.
    pub fn between_steps(&self) -> Span {
        self.coordination.total + self.unexplained.total
    }

    pub fn share(&self, lane: Lane) -> Share {
        self.lanes.get(lane.index()).copied().unwrap_or_default()
    }

    fn share_mut(&mut self, lane: Lane) -> &mut Share {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, Share::default());
        }
        &mut self.lanes[lane.index()]
    }

    pub fn is_inferred(&self) -> bool {
        self.evidence != Evidence::Stated || self.paced.is_inferred && self.paced.speed.is_some()
    }

    pub fn add(&mut self, piece: &Piece, instances: &Instances) {
        let path = piece.path();
        path.iter().rev().for_each(|leg| self.add_leg(leg, instances));
        self.add_gains(piece, &path, instances);
        self.add_ties(piece, &path, instances);
        if !piece.samples.is_empty() {
            self.add_samples(piece, &path);
        }
        self.misses.merge(&piece.misses);
        self.own_times.add(piece);
        if piece.pacing.speed.is_some() {
            self.paced = piece.pacing.clone();
        }
        self.paced.may_sleep = self.paced.may_sleep.or(piece.pacing.may_sleep);
        if let Some(sleeper) = piece.pacing.sleeper {
            self.share_mut(sleeper.lane).slept += piece.slept;
        }
        let room = FOUND_WAITS.saturating_sub(self.found_waits.len());
        self.found_waits.extend(piece.found_waits.iter().take(room).map(|(lane, need)| ((*lane, need.on), *need)));
        self.wall = piece.graph.wall(piece.end) - WallTime::ZERO;
        self.pieces += 1;
    }

    /// After the last piece: no gain may take the run below the time that some lane needs for itself.
    pub fn finish(&mut self, instances: &Instances) {
        let (needed, slowest) = self.own_times.longest(|_| 1.0);
        if needed == Span::ZERO {
            return;
        }
        let (own_times, wall) = (&self.own_times, self.wall);
        let most_saved = |scale: &dyn Fn(Lane) -> f64| (wall - own_times.longest(scale).0).max(Span::ZERO);
        let with_slowest = most_saved(&|lane| if lane == slowest { 0.5 } else { 1.0 });
        let with_its_set = most_saved(&halved(&[instances.first_of(slowest)], instances));
        let with_others = most_saved(&|_| 1.0);
        // The one that the pieces name ties with the one that then needs longest.
        let best = (0..).map(Lane).zip(&self.lanes).max_by_key(|(_, share)| share.set_gain.saved);
        if let Some((best, share)) = best {
            let (_, next) = own_times.longest(halved(&[best], instances));
            let mut lanes = vec![best, instances.first_of(next)];
            lanes.sort();
            if lanes[0] != lanes[1] {
                self.ties.push(Tie { lanes, gain: share.set_gain.saved });
            }
        }
        for tie in &mut self.ties {
            tie.gain = tie.gain.min(most_saved(&halved(&tie.lanes, instances)));
        }
        for (lane, share) in (0..).map(Lane).zip(&mut self.lanes) {
            if own_times.has_pairs() {
                share.gain.saved = share.gain.saved.min(most_saved(&|one| if one == lane { 0.5 } else { 1.0 }));
                share.set_gain.saved = share.set_gain.saved.min(most_saved(&halved(&[lane], instances)));
                continue;
            }
            // Among many lanes, only the one that needs longest changes the bound.
            let is_its_set = lane == instances.first_of(slowest);
            share.gain.saved = share.gain.saved.min(if lane == slowest { with_slowest } else { with_others });
            share.set_gain.saved = share.set_gain.saved.min(if is_its_set { with_its_set } else { with_others });
        }
    }

    #[inline]
    fn add_leg(&mut self, leg: &Leg, instances: &Instances) {
        self.evidence = self.evidence.max(leg.evidence);
        if leg.charge != Charge::Held {
            self.periods.add(leg, instances);
        }
        match leg.charge {
            Charge::Work(lane) => self.add_work(lane, leg),
            Charge::Pacing => self.pacing += leg.length,
            Charge::Held => self.held += leg.length,
            Charge::Startup => self.startup += leg.length,
            Charge::Closing(lane) => {
                self.startup += leg.length;
                self.closing += leg.length;
                self.share_mut(lane).closing += leg.length;
            }
            Charge::Link(lane) => {
                self.share_mut(lane).link += leg.length;
                self.coordination.add(leg);
            }
            Charge::Timeout(lane) => {
                self.share_mut(lane).timeouts += leg.length;
                self.coordination.add(leg);
            }
            Charge::Coordination => self.coordination.add(leg),
            Charge::Unexplained => self.unexplained.add(leg),
        }
    }

    #[inline]
    fn add_work(&mut self, lane: Lane, leg: &Leg) {
        let share = self.share_mut(lane);
        share.critical += leg.length;
        if leg.length > share.longest {
            share.longest = leg.length;
            share.longest_at = leg.end;
        }
        if leg.length + leg.length >= SHORTEST_SPIKE {
            let longest = self.long_legs.entry(lane).or_default();
            if longest.get(LONG_LEGS - 1).is_none_or(|least| leg.length > least.length) {
                longest.insert(longest.partition_point(|longer| longer.length >= leg.length), *leg);
                longest.truncate(LONG_LEGS);
            }
        }
    }

    fn add_samples(&mut self, piece: &Piece, path: &[Leg]) {
        let overruns: FxHashSet<_> = piece.overruns.iter().collect();
        for sample in &piece.samples {
            let time = self.stacks.entry((sample.lane, sample.stack)).or_default();
            time.all += sample.takes;
            if path.binary_search_by(|leg| sample.node.cmp(&leg.id)).is_ok() {
                time.critical += sample.takes;
            }
            if overruns.contains(&sample.node) {
                time.late += sample.takes;
            }
        }
    }

    fn add_gains(&mut self, piece: &Piece, path: &[Leg], instances: &Instances) {
        let (is_first_piece, are_all_alone) = (self.pieces == 0, instances.are_all_alone());
        let add = |total: &mut Gain, gain: Option<Span>| {
            total.saved += gain.unwrap_or_default();
            total.is_partial |= gain.is_none();
        };
        for_each_gain(
            piece,
            path,
            is_first_piece,
            |lane| lane,
            |lane, gain| {
                let share = self.share_mut(lane);
                add(&mut share.gain, gain);
                if are_all_alone {
                    add(&mut share.set_gain, gain);
                }
            },
        );
        if !are_all_alone {
            let first_of = |lane| instances.first_of(lane);
            for_each_gain(piece, path, is_first_piece, first_of, |lane, gain| {
                add(&mut self.share_mut(lane).set_gain, gain)
            });
        }
    }

    fn add_ties(&mut self, piece: &Piece, path: &[Leg], instances: &Instances) {
        let ends = &mut Vec::new();
        if self.pieces < PIECES_SEARCHED
            && let Some(lanes) = find_tie(piece, path, instances, ends)
            && self.ties.iter().all(|tie| tie.lanes != lanes)
        {
            self.ties.push(Tie { lanes, gain: Span::ZERO });
        }
        for tie in &mut self.ties {
            tie.gain += piece.graph.saving(ORIGIN..piece.end, halved(&tie.lanes, instances), ends);
        }
    }
}

/// What halving each owner's work saves in each part of a piece, or `None` where that was not worked out.
/// Only someone on the path can gain anything alone.
fn for_each_gain(
    piece: &Piece,
    mut path: &[Leg],
    is_first_piece: bool,
    owner: impl Fn(Lane) -> Lane + Copy,
    mut take: impl FnMut(Lane, Option<Span>),
) {
    let (mut on_path, mut ends) = (Vec::new(), Vec::new());
    if piece.graph.is_all_on(path) {
        heaviest(path.iter().copied(), owner, &mut on_path);
        return on_path.into_iter().for_each(|(lane, work)| take(lane, Some(work.per(2))));
    }
    for part in piece.graph.independent_parts(piece.end) {
        let legs;
        (legs, path) = path.split_at(path.iter().take_while(|leg| leg.id > part.start).count());
        heaviest(legs.iter().copied(), owner, &mut on_path);
        let tried = if is_first_piece { TRIED_IN_A_PART.max(CHEAP / part.len()) } else { TRIED_IN_A_PART };
        let (tried, others) = on_path.split_at(tried.min(on_path.len()));
        for few in tried.chunks(AT_ONCE) {
            let lanes = std::array::from_fn(|one| few.get(one).map_or(Lane::CLOCK, |(lane, _)| *lane));
            for ((lane, _), gain) in few.iter().zip(piece.graph.gains(part.clone(), lanes, owner, &mut ends)) {
                take(*lane, Some(gain));
            }
        }
        others.iter().for_each(|(lane, _)| take(*lane, None));
    }
}

/// Halves whoever is on the path, and whoever then takes their place, until that saves a tenth.
fn find_tie(piece: &Piece, path: &[Leg], instances: &Instances, ends: &mut Vec<f64>) -> Option<Vec<Lane>> {
    let is_running = |leg: &&Leg| !matches!(leg.charge, Charge::Startup | Charge::Closing(_) | Charge::Held);
    let first_of = |lane| instances.first_of(lane);
    let running = path.iter().filter(is_running).fold(Span::ZERO, |sum, leg| sum + leg.length);
    let (mut lanes, mut on_path) = (Vec::new(), Vec::new());
    heaviest(path.iter().copied(), first_of, &mut on_path);
    let gain = loop {
        let (next, _) = on_path.iter().find(|(lane, _)| !lanes.contains(lane) && lanes.len() < MOST_IN_A_TIE)?;
        lanes.push(*next);
        let gain = piece.graph.saving(ORIGIN..piece.end, halved(&lanes, instances), ends);
        if gain >= running * WORTHWHILE_GAIN {
            break gain;
        }
        heaviest(piece.graph.path_after(piece.end, ends), first_of, &mut on_path);
    };
    // Where several are about equal, halving two of three gains a little by chance, and the third is no bystander.
    let (mut gain, first_found) = (gain, lanes.len());
    while first_found > 1 && lanes.len() < MOST_IN_A_TIE {
        heaviest(piece.graph.path_after(piece.end, ends), first_of, &mut on_path);
        let Some((next, _)) = on_path.first().filter(|(lane, _)| !lanes.contains(lane)) else { break };
        let wider = [&lanes[..], &[*next]].concat();
        let more = piece.graph.saving(ORIGIN..piece.end, halved(&wider, instances), ends);
        if more < gain * WIDER_TIE_FACTOR {
            break;
        }
        (lanes, gain) = (wider, more);
    }
    lanes.sort();
    Some(lanes).filter(|lanes| lanes.len() > 1)
}
