//! The pieces' critical paths, added up: the one set of figures behind the bars, the finding and the table.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;

use super::deadlines::Misses;
use super::graph::{AT_ONCE, Charge, Leg, Mark, ORIGIN};
use super::pacing::Pacing;
use super::reigns::Periods;
use super::{Piece, heaviest};

/// Within one part of the graph, the gains of only so many are worked out, unless the part is small.
const TRIED_IN_A_PART: usize = 32;
const CHEAP: usize = 1 << 22;

/// "A few" is at most this many.
const MOST_IN_A_TIE: usize = 8;

/// Ties are looked for in the first pieces, and then only followed.
const PIECES_SEARCHED: u32 = 4;

const LONG_LEGS: usize = 64;

#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    pub critical: Span,
    /// What halving its work alone would save.
    pub gain: Span,
    pub gain_is_partial: bool,
    /// Coordination on the path that is its link, and that is waits for it that timed out.
    pub link: Span,
    pub timeouts: Span,
    pub longest: Span,
    pub longest_at: Mark,
    /// A real-time sleep that its steps seem to include.
    pub slept: Span,
}

#[derive(Clone)]
pub(crate) struct Tie {
    pub lanes: Vec<Lane>,
    /// What halving all of them would save.
    pub gain: Span,
}

#[derive(Clone, Default)]
pub(crate) struct Figures {
    pub lanes: Vec<Share>,
    pub coordination: Span,
    pub pacing: Span,
    pub startup: Span,
    /// How often the path went through coordination, and the longest that it stayed there.
    pub handovers: u64,
    pub longest_gap: Option<Leg>,
    pub ties: Vec<Tie>,
    pub periods: Periods,
    /// The longest pieces of work on the path.
    pub long_legs: Vec<Leg>,
    pub misses: Misses,
    pub paced: Pacing,
    pub is_inferred: bool,
    pieces: u32,
}

fn halved(lanes: &[Lane]) -> impl Fn(Lane) -> f64 {
    |lane| if lanes.contains(&lane) { 0.5 } else { 1.0 }
}

impl Figures {
    pub fn share(&self, lane: Lane) -> Share {
        self.lanes.get(lane.index()).copied().unwrap_or_default()
    }

    fn share_mut(&mut self, lane: Lane) -> &mut Share {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, Share::default());
        }
        &mut self.lanes[lane.index()]
    }

    pub fn add(&mut self, piece: &Piece) {
        let path: Vec<Leg> = piece.graph.path_to(piece.end).collect();
        path.iter().rev().for_each(|leg| self.add_leg(leg));
        self.keep_long_legs();
        self.add_gains(piece, &path);
        self.add_ties(piece, &path, &mut Vec::new());
        self.misses.merge(&piece.misses);
        self.is_inferred |= piece.is_inferred;
        if piece.pacing.speed.is_some() {
            self.paced = piece.pacing.clone();
        }
        if let Some(sleeper) = piece.pacing.sleeper {
            self.share_mut(sleeper.lane).slept += piece.slept;
        }
        self.pieces += 1;
    }

    fn add_leg(&mut self, leg: &Leg) {
        self.periods.add(leg);
        match leg.charge {
            Charge::Work(lane) => {
                let share = self.share_mut(lane);
                share.critical += leg.length;
                if leg.length > share.longest {
                    (share.longest, share.longest_at) = (leg.length, leg.end);
                }
                if self.long_legs.get(LONG_LEGS - 1).is_none_or(|least| leg.length > least.length) {
                    self.long_legs.push(*leg);
                    if self.long_legs.len() > 4 * LONG_LEGS {
                        self.keep_long_legs();
                    }
                }
                return;
            }
            Charge::Pacing => return self.pacing += leg.length,
            Charge::Startup => return self.startup += leg.length,
            Charge::Link(lane) => self.share_mut(lane).link += leg.length,
            Charge::Timeout(lane) => self.share_mut(lane).timeouts += leg.length,
            Charge::Coordination => {}
        }
        (self.coordination, self.handovers) = (self.coordination + leg.length, self.handovers + 1);
        if self.longest_gap.is_none_or(|longest| leg.length > longest.length) {
            self.longest_gap = Some(*leg);
        }
    }

    fn keep_long_legs(&mut self) {
        self.long_legs.sort_by_key(|leg| std::cmp::Reverse(leg.length));
        self.long_legs.truncate(LONG_LEGS);
    }

    /// Only someone on the path can gain anything alone.
    fn add_gains(&mut self, piece: &Piece, mut path: &[Leg]) {
        let (mut on_path, mut ends) = (Vec::new(), Vec::new());
        for part in piece.graph.independent_parts(piece.end) {
            let legs;
            (legs, path) = path.split_at(path.iter().take_while(|leg| leg.id > part.start).count());
            heaviest(legs.iter().copied(), &mut on_path);
            let tried = if self.pieces == 0 { TRIED_IN_A_PART.max(CHEAP / part.len()) } else { TRIED_IN_A_PART };
            let (tried, others) = on_path.split_at(tried.min(on_path.len()));
            for few in tried.chunks(AT_ONCE) {
                let lanes = std::array::from_fn(|one| few.get(one).map_or(Lane::CLOCK, |(lane, _)| *lane));
                for ((lane, _), gain) in few.iter().zip(piece.graph.gains(part.clone(), lanes, &mut ends)) {
                    self.share_mut(*lane).gain += gain;
                }
            }
            others.iter().for_each(|(lane, _)| self.share_mut(*lane).gain_is_partial = true);
        }
    }

    fn add_ties(&mut self, piece: &Piece, path: &[Leg], ends: &mut Vec<f64>) {
        if self.pieces < PIECES_SEARCHED
            && let Some(lanes) = find_tie(piece, path, ends)
            && self.ties.iter().all(|tie| tie.lanes != lanes)
        {
            self.ties.push(Tie { lanes, gain: Span::ZERO });
        }
        for tie in &mut self.ties {
            tie.gain += piece.graph.saving(ORIGIN..piece.end, halved(&tie.lanes), ends);
        }
    }
}

/// Halves whoever is on the path, and whoever then takes their place, until that saves a tenth.
fn find_tie(piece: &Piece, path: &[Leg], ends: &mut Vec<f64>) -> Option<Vec<Lane>> {
    let running = path.iter().filter(|leg| leg.charge != Charge::Startup).fold(Span::ZERO, |sum, leg| sum + leg.length);
    let (mut lanes, mut on_path) = (Vec::new(), Vec::new());
    heaviest(path.iter().copied(), &mut on_path);
    let gain = loop {
        let (next, _) = on_path.iter().find(|(lane, _)| !lanes.contains(lane) && lanes.len() < MOST_IN_A_TIE)?;
        lanes.push(*next);
        let gain = piece.graph.saving(ORIGIN..piece.end, halved(&lanes), ends);
        if gain >= running.per(10) {
            break gain;
        }
        heaviest(piece.graph.path_after(piece.end, ends), &mut on_path);
    };
    // Where several are about equal, halving two of three gains a little by chance, and the third is no bystander.
    let (mut gain, first_found) = (gain, lanes.len());
    while first_found > 1 && lanes.len() < MOST_IN_A_TIE {
        heaviest(piece.graph.path_after(piece.end, ends), &mut on_path);
        let Some((next, _)) = on_path.first().filter(|(lane, _)| !lanes.contains(lane)) else { break };
        let wider = [&lanes[..], &[*next]].concat();
        let more = piece.graph.saving(ORIGIN..piece.end, halved(&wider), ends);
        if more < gain + gain {
            break;
        }
        (lanes, gain) = (wider, more);
    }
    lanes.sort();
    Some(lanes).filter(|lanes| lanes.len() > 1)
}
