//! The state of one participant's thread.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::agenda::Task;
use super::answering::Answering;
use super::blocking::{Blocked, Mailbox};
use super::draws::Streams;
use super::hub::Request;
use super::links::{Link, Message};
use super::phases::Phases;
use super::queue::Queue;
use super::ticks::Ticker;
use super::{Engine, Faster, Refusal};
use crate::scenario::{Block, Handler, Place, Script};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Lane, Pos, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// Its first grant has not reached it.
    Absent,
    Working,
    Waiting,
    Blocked,
    Hung,
    Gone,
}

/// A list of actions under way.
#[derive(Clone)]
pub(super) struct Frame {
    pub block: Block,
    pub next: u32,
    pub passes_left: u64,
}

/// What every grant touches comes first; the rest is in [`Rare`], so that ten thousand
/// participants stay in the cache.
#[derive(Clone)]
pub(super) struct Participant {
    pub script: Arc<Script>,
    pub status: Status,
    pub started: bool,
    pub strict: Option<bool>,
    /// The granted time.
    pub now: SimTime,
    /// How far its own clock is ahead of the master's.
    pub offset: Span,
    /// What its work is divided by.
    pub speed_up: f64,
    /// The record that what it does next follows from.
    pub cause: Pos,
    pub frames: SmallVec<[Frame; 1]>,
    pub queue: Queue,
    pub tickers: Vec<Ticker>,
    pub link: Link,
    /// Its last request, which an external event may lower while it is on the way.
    pub request: Request,
    pub streams: Streams,
    pub rare: Option<Box<Rare>>,
}

/// A `WaitForChange`.
#[derive(Clone, Copy)]
pub(super) struct ChangeWait {
    pub event: Handler,
    pub since: SimTime,
    pub queued: Pos,
}

#[derive(Clone, Default)]
pub(super) struct Rare {
    /// Reached it, and will be taken at the next grant.
    pub inbox: Vec<Message>,
    /// Taken at this grant, and not yet handled.
    pub taken: VecDeque<Message>,
    pub mailbox: Mailbox,
    /// For each handler, its latest `Schedule*` while that is pending.
    pub latest: Vec<Option<Pos>>,
    /// The oldest first.
    pub waiting_for_change: Vec<ChangeWait>,
    /// For each pending real-clock event, the stamp that simulated time would have given it.
    pub unhurried_stamps: FxHashMap<Pos, SimTime>,
    /// Of the events run so far, the last in that unhurried order.
    pub furthest_run: Option<(SimTime, Pos, Word)>,
    pub phases: Phases,
    pub answering: Answering,
    pub blocked: Option<Blocked>,
    /// Peers asked under strict timing since the last sync, once for each ask.
    pub to_sync: Vec<Lane>,
    /// The `Require` at hand has had its sync.
    pub synced_for_require: bool,
    pub stopping: bool,
    /// For a remote: whether it answers asks itself, and since when it has been silent at work.
    pub answers_asks: bool,
    pub working_since: WallTime,
    pub overlapped_pause: bool,
}

impl Participant {
    pub fn new(script: Arc<Script>, seed: u64, name: &str) -> Self {
        Self {
            status: Status::Absent,
            started: false,
            strict: None,
            now: SimTime::ZERO,
            offset: Span::ZERO,
            speed_up: 1.0,
            cause: 0,
            frames: SmallVec::new(),
            queue: Queue::default(),
            tickers: Vec::new(),
            link: Link::default(),
            request: Request::default(),
            streams: Streams::new(seed, name, script.streams),
            rare: None,
            script,
        }
    }

    pub fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    pub fn own_time(&self, master: SimTime) -> SimTime {
        SimTime(master.0.saturating_add(self.offset.0))
    }

    pub fn master_time(&self, own: SimTime) -> SimTime {
        SimTime(own.0.saturating_sub(self.offset.0))
    }

    /// The wall time that it takes for work that was drawn as `span`.
    #[inline]
    pub fn time_for(&self, span: Span) -> Span {
        if self.speed_up == 1.0 { span } else { Span((span.0 as f64 / self.speed_up).round() as i64) }
    }

    /// The switch overrides the action, which overrides the participant.
    pub fn is_strict(&self, action: Option<bool>) -> bool {
        self.strict.or(action).unwrap_or(self.script.strict)
    }

    pub fn enter(&mut self, block: Block, passes: u64) {
        if passes > 0 && block.start < block.end {
            self.frames.push(Frame { block, next: block.start, passes_left: passes - 1 });
        }
    }
}

impl Engine {
    pub(super) fn seat_participants(&mut self) {
        self.add_participant(Lane::CLOCK, Arc::new(Script::remote()));
        let scenario = self.scenario.clone();
        for (lane, script) in scenario.names.participants().zip(&scenario.scripts) {
            self.add_participant(lane, script.clone());
            if !script.remote {
                let joins_at = WallTime(self.draw(lane, |script| &script.joins_at).0);
                self.agenda.add(Task::Join(lane), joins_at, WallTime::ZERO);
            }
        }
    }

    pub(super) fn add_participant(&mut self, lane: Lane, script: Arc<Script>) {
        if script.remote && lane != Lane::CLOCK {
            self.remotes.push(lane);
        }
        self.participants.push(Participant::new(script, self.seed, self.names.lane(lane)));
        self.hub.add_seat();
    }

    pub(super) fn speed_up(&mut self, faster: &[Faster]) -> Result<(), Refusal> {
        for Faster { who, factor } in faster {
            if factor.is_nan() || *factor <= 0.0 {
                return Err(Refusal::BadFactor(who.clone()));
            }
            for lane in self.scenario.lanes_called(who)? {
                self.participant(lane).speed_up = *factor;
            }
        }
        Ok(())
    }

    /// Draws the wall time that a piece of a participant's work takes.
    pub(super) fn draw_work(&mut self, lane: Lane, field: impl FnOnce(&Script) -> &Place) -> Span {
        let span = self.draw(lane, field);
        self.participant(lane).time_for(span)
    }

    /// Draws the duration in one of a participant's own fields.
    pub(super) fn draw(&mut self, lane: Lane, field: impl FnOnce(&Script) -> &Place) -> Span {
        let participant = &mut self.participants[lane.index()];
        participant.streams.draw(field(&participant.script), &self.settings)
    }

    pub(super) fn draw_at(&mut self, lane: Lane, place: &Place) -> Span {
        self.participants[lane.index()].streams.draw(place, &self.settings)
    }
}
