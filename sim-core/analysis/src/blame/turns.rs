//! What a log or a recording says about who worked when. It is kept, a piece at a time, because
//! who waits for whom can only be told from all of it.

use std::sync::Arc;

use clockscope_trace::time::{SimTime, Speed, WallTime};
use clockscope_trace::{Flags, Lane, Names, Pos, Record, RecordView, Traits};
use rustc_hash::FxHashMap;

use super::Piece;
use super::graph::Mark;

const TURNS: usize = 1 << 17;

/// The time of an initializing mode.
pub(super) const BEFORE_TIME: SimTime = SimTime(-1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum What {
    Join,
    /// It was at work when this piece began.
    Resume,
    Grant,
    /// `time` is what it asked for, or `MAX` for no time.
    Request,
    Leave,
    Call(Lane),
    Return(Lane),
    Send,
    /// With the index of its `Send`.
    Recv(u32),
    Block,
    /// With the peer waited for.
    Unblock(Lane),
    /// `time` is the speed, in billionths.
    Pace,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub wall: WallTime,
    pub time: SimTime,
    pub record: u32,
    pub lane: Lane,
    pub what: What,
}

impl Turn {
    pub fn mark(&self) -> Mark {
        Mark { wall: self.wall, time: self.time.max(SimTime::ZERO), record: self.record }
    }
}

/// What the source stated, which holds for every later piece too.
#[derive(Clone, Default)]
pub(super) struct Stated {
    pub depends: FxHashMap<Lane, Vec<Lane>>,
    pub speed: Option<Speed>,
    /// Those that keep to real time, if it is not the whole run.
    pub paced: Vec<Lane>,
    pub traits: Traits,
}

#[derive(Clone, Default)]
pub(super) struct Turns {
    pub stated: Stated,
    /// The speed that the piece began with.
    pub speed: Option<Speed>,
    pub began: WallTime,
    pub list: Vec<Turn>,
    pub lanes: usize,
    /// For each lane, the first lane of its process or model, or else the clock's.
    pub groups: Vec<Lane>,
    first_of_group: FxHashMap<Arc<str>, Lane>,
    sends: FxHashMap<Pos, u32>,
}

impl Turns {
    pub fn learn(&mut self, names: &Names) {
        for lane in (self.lanes as u32..names.lane_count() as u32).map(Lane) {
            let first =
                names.groups(lane).first().map(|group| *self.first_of_group.entry(group.clone()).or_insert(lane));
            self.groups.push(first.unwrap_or_default());
        }
        self.lanes = names.lane_count();
    }

    /// Returns the piece that this record completes.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record) -> Option<Box<Piece>> {
        let (what, time) = match record.view() {
            RecordView::Start { traits, .. } => {
                self.stated.traits = traits;
                return None;
            }
            RecordView::Depends { on } => {
                let known = self.stated.depends.entry(record.lane).or_default();
                if !known.iter().rev().take(64).any(|lane| *lane == on) {
                    known.push(on);
                }
                return None;
            }
            RecordView::Pace { speed: Some(speed) } => {
                self.stated.speed = Some(speed);
                self.stated.paced.extend(record.lane.participant());
                (What::Pace, SimTime(speed.billionths()))
            }
            RecordView::Join { .. } => (What::Join, record.sim),
            RecordView::Grant { .. } if record.is(Flags::INITIAL) => (What::Grant, BEFORE_TIME),
            RecordView::Grant { .. } => (What::Grant, record.sim),
            RecordView::Request { time, .. } => (What::Request, time.unwrap_or(SimTime::MAX)),
            RecordView::Leave { .. } => (What::Leave, record.sim),
            RecordView::Call { caller, to_reach } => (What::Call(caller.unwrap_or_default()), to_reach),
            RecordView::Return { caller, .. } => (What::Return(caller.unwrap_or_default()), record.sim),
            RecordView::Send { .. } if record.wall > WallTime::ZERO => {
                self.sends.insert(pos, self.list.len() as u32);
                (What::Send, record.sim)
            }
            RecordView::Recv { send, .. } => (What::Recv(*self.sends.get(&send?)?), record.sim),
            RecordView::Sync { .. } | RecordView::Await { .. } => (What::Block, record.sim),
            RecordView::Synced { with: peer, .. } | RecordView::Awaited { from: peer, .. } => {
                (What::Unblock(peer.unwrap_or_default()), record.sim)
            }
            _ => return None,
        };
        self.list.push(Turn { wall: record.wall, time, record: pos as u32, lane: record.lane, what });
        // A piece begins with a few turns for each lane, which must not fill it.
        if self.list.len() < TURNS.max(8 * self.lanes) {
            return None;
        }
        Some(self.cut(Mark { wall: record.wall, time: record.sim, record: pos as u32 }).into())
    }

    /// Ends a piece in the middle of the run, and begins the next with how everyone stands.
    #[cold]
    fn cut(&mut self, mark: Mark) -> Piece {
        let carried = self.standing(mark);
        let piece = super::waits::piece_of(self, mark, false);
        self.list.clear();
        self.list.extend(carried);
        (self.began, self.speed) = (mark.wall, self.stated.speed);
        self.sends.clear();
        piece
    }

    fn standing(&self, mark: Mark) -> Vec<Turn> {
        let mut own_turns: Vec<Option<Turn>> = vec![None; self.lanes];
        let mut waits: Vec<Option<Turn>> = vec![None; self.lanes];
        for turn in &self.list {
            let (lane, resumed) = (turn.lane.index(), Turn { what: What::Resume, ..*turn });
            match turn.what {
                What::Grant | What::Resume => (own_turns[lane], waits[lane]) = (Some(resumed), None),
                What::Request | What::Call(_) => waits[lane] = Some(*turn),
                What::Leave => (own_turns[lane], waits[lane]) = (None, None),
                What::Return(caller) => {
                    (own_turns[lane], waits[lane]) = (None, None);
                    if caller != Lane::CLOCK {
                        own_turns[caller.index()].get_or_insert(Turn { lane: caller, ..resumed });
                    }
                }
                _ => {}
            }
        }
        let mut waits: Vec<Turn> = waits.into_iter().flatten().collect();
        waits.sort_by_key(|turn| turn.record);
        own_turns.into_iter().flatten().chain(waits).map(|turn| Turn { wall: mark.wall, ..turn }).collect()
    }
}
