//! The graph of a run under our own master clock, whose records say what each thing waited for.
//!
//! A log or a recording has no master clock, and its graph is [inferred](super::inferred).

use std::collections::VecDeque;

use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::{Span, Speed, WallTime};
use clockscope_trace::{Flags, Lane, Names, Pos, Record, RecordView, Word};
use rustc_hash::FxHashMap;

use super::Piece;
use super::graph::{Charge, Graph, Id, Mark, ORIGIN};

/// A piece ends at the first advance after this many nodes. Outside `Owned` mode every path goes through it.
const NODES: usize = 1 << 15;

/// How many unawaited messages of one route are remembered.
const MAILBOX: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
enum Doing {
    #[default]
    Nothing,
    Working,
    /// On this many syncs and awaits.
    Blocked(u32),
}

#[derive(Clone, Copy, Default)]
struct Thread {
    doing: Doing,
    /// One way, as last seen.
    latency: Span,
    nodes: ThreadNodes,
}

#[derive(Clone, Copy, Default)]
struct ThreadNodes {
    last: Id,
    /// When it last stopped working, and so could reply to a sync.
    free: Id,
    /// The last answer that it gave, and the last that reached it.
    answered: Id,
    answer_came: Id,
    /// The first message sent to it since its last grant, or else the latest.
    mail: Id,
    mail_is_new: bool,
}

#[derive(Clone)]
pub(super) struct ObservedGraph {
    graph: Graph,
    threads: Vec<Thread>,
    advance: Id,
    has_advanced: bool,
    /// All the requests since the last advance, and that advance.
    all_asked: Id,
    owner: Option<Lane>,
    speed: Option<Speed>,
    /// Where the real clock was last set.
    anchor: Id,
    /// Messages and asks on their way, by their first record.
    under_way: FxHashMap<Pos, Id>,
    /// By receiver, sender and name.
    mailboxes: FxHashMap<(Lane, Lane, Word), VecDeque<Id>>,
}

impl Default for ObservedGraph {
    fn default() -> Self {
        Self {
            graph: Graph::starting(WallTime::ZERO),
            threads: Vec::new(),
            advance: ORIGIN,
            has_advanced: false,
            all_asked: ORIGIN,
            owner: None,
            speed: None,
            anchor: ORIGIN,
            under_way: FxHashMap::default(),
            mailboxes: FxHashMap::default(),
        }
    }
}

impl ObservedGraph {
    pub fn learn(&mut self, names: &Names) {
        self.threads.resize_with(names.lane_count(), Thread::default);
    }

    pub fn len(&self) -> usize {
        self.graph.len()
    }

    fn nodes(&mut self, lane: Lane) -> &mut ThreadNodes {
        &mut self.threads[lane.index()].nodes
    }

    /// Brings a lane's own work up to `mark`.
    #[inline(always)]
    fn work(&mut self, lane: Lane, mark: Mark) -> Id {
        let thread = &mut self.threads[lane.index()];
        if thread.doing == Doing::Working {
            thread.nodes.last = self.graph.then(thread.nodes.last, Charge::Work(lane), mark);
        }
        thread.nodes.last
    }

    #[inline(always)]
    fn stop_work(&mut self, lane: Lane, mark: Mark, then: Doing) {
        let last = self.work(lane, mark);
        let thread = &mut self.threads[lane.index()];
        if thread.doing == Doing::Working {
            thread.nodes.free = last;
        }
        thread.doing = then;
    }

    /// Of two links in a row, the slower takes the blame.
    fn link_between(&self, a: Lane, b: Option<Lane>) -> Charge {
        let latency = |lane: Lane| self.threads[lane.index()].latency;
        Charge::Link(b.filter(|b| latency(*b) > latency(a)).unwrap_or(a))
    }

    /// Returns the piece that this record completes.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record, names: &Names) -> Option<Box<Piece>> {
        let (lane, mark) = (record.lane, Mark { wall: record.wall, time: record.sim, record: pos as u32 });
        match record.view() {
            RecordView::Grant { .. } => self.grant(record, mark),
            RecordView::Request { .. } | RecordView::Leave { .. } => self.hear(record, mark),
            RecordView::Advance { lag, .. } => {
                self.advance(record, lag, mark);
                if self.len() >= NODES {
                    return Some(self.cut(mark).into());
                }
            }
            RecordView::Event { .. } | RecordView::Schedule { .. } | RecordView::Work { .. } => {}
            view => {
                self.rarer(lane, view, &record.copy(), mark, names);
                if self.len() >= 4 * NODES {
                    return Some(self.cut(mark).into());
                }
            }
        }
        None
    }

    #[inline(always)]
    fn grant(&mut self, record: &Record, mark: Mark) {
        let thread = &mut self.threads[record.lane.index()];
        // An advance that came after its request has waited for that request.
        let is_implied = self.owner.is_none() && thread.nodes.last <= self.advance;
        let mut ready = if is_implied { self.advance } else { self.graph.both(self.advance, thread.nodes.last) };
        if record.is(Flags::WAKE) {
            ready = self.graph.both(ready, thread.nodes.mail);
        }
        thread.nodes.last = self.graph.then(ready, Charge::Coordination, mark);
        thread.nodes.mail_is_new = false;
        thread.doing = if record.is(Flags::DELAYED) { Doing::Nothing } else { Doing::Working };
    }

    #[inline(always)]
    fn hear(&mut self, record: &Record, mark: Mark) {
        let lane = record.lane;
        self.stop_work(lane, mark, Doing::Nothing);
        let mut heard = self.nodes(lane).last;
        if record.is(Flags::EXTERNAL) && !record.is(Flags::DELAYED) {
            // It came at a set wall time, as the real clock's ticks do.
            let came = self.graph.then(ORIGIN, Charge::Pacing, mark);
            heard = self.graph.both(heard, came);
        }
        heard = self.graph.then(heard, Charge::Link(lane), mark);
        self.nodes(lane).last = heard;
        if self.owner.is_none_or(|owner| owner == lane) {
            self.all_asked = self.graph.both(self.all_asked, heard);
        }
        if matches!(record.view(), RecordView::Leave { .. }) && self.owner == Some(lane) {
            self.set_owner(None);
        }
    }

    #[inline(always)]
    fn advance(&mut self, record: &Record, lag: Span, mark: Mark) {
        let mut ready = self.all_asked;
        if let Some(speed) = self.speed {
            let late = if record.is(Flags::SLEPT) { Span::ZERO } else { speed.wall_for(lag).unwrap_or_default() };
            let due =
                self.graph.then(self.anchor, Charge::Pacing, Mark { wall: WallTime(mark.wall.0 - late.0), ..mark });
            ready = self.graph.both(ready, due);
        }
        self.advance = self.graph.then(ready, Charge::Coordination, mark);
        (self.all_asked, self.has_advanced) = (self.advance, true);
    }

    fn set_owner(&mut self, owner: Option<Lane>) {
        if std::mem::replace(&mut self.owner, owner).is_some() && owner.is_none() {
            for thread in self.threads.iter().filter(|thread| thread.doing == Doing::Nothing) {
                self.all_asked = self.graph.both(self.all_asked, thread.nodes.last);
            }
        }
    }

    fn rarer(&mut self, lane: Lane, view: RecordView, record: &Record, mark: Mark, names: &Names) {
        let is_delayed = record.is(Flags::DELAYED);
        match view {
            RecordView::Join { .. } => {
                // One that joins a run under way takes it up where it is.
                let after = if self.has_advanced { self.advance } else { ORIGIN };
                let joined = self.graph.then(after, Charge::Startup, mark);
                self.nodes(lane).last = self.graph.both(self.advance, joined);
            }
            RecordView::GrantArrived { .. } => {
                let thread = &mut self.threads[lane.index()];
                thread.latency = mark.wall - self.graph.wall(thread.nodes.last);
                thread.nodes.last = self.graph.then(thread.nodes.last, Charge::Link(lane), mark);
                thread.doing = Doing::Working;
            }
            RecordView::RequestSent { .. } | RecordView::Hang => self.stop_work(lane, mark, Doing::Nothing),
            RecordView::Setting { change } => {
                if let Ok(Change::Clock(mode)) = names.word(change).parse() {
                    self.set_mode(&mode, names);
                }
            }
            RecordView::Slip { .. } => self.anchor = self.advance,
            RecordView::Send { message, to: Some(to), .. } => {
                let sent = self.work(lane, mark);
                let receiver = self.nodes(to);
                if !std::mem::replace(&mut receiver.mail_is_new, true) {
                    receiver.mail = sent;
                }
                if is_delayed {
                    self.under_way.insert(mark.pos(), sent);
                } else {
                    self.deliver((to, lane, message), sent);
                }
            }
            RecordView::Arrive { message, from: Some(from), send } => {
                let arrived = self.travel(send, self.link_between(lane, Some(from)), mark);
                self.deliver((lane, from, message), arrived);
            }
            RecordView::Ask { .. } => {
                let asked = self.work(lane, mark);
                self.under_way.insert(mark.pos(), asked);
            }
            RecordView::AskArrived { from, ask: Some(ask), .. } => {
                let arrived = self.travel(Some(ask), self.link_between(lane, from), mark);
                self.under_way.insert(ask, arrived);
            }
            RecordView::Answer { to, ask: Some(ask), .. } => {
                let (arrived, before) = (self.under_way.remove(&ask).unwrap_or(ORIGIN), self.nodes(lane).answered);
                let begun = self.graph.both(arrived, before);
                let answered = self.graph.then(begun, Charge::Work(lane), mark);
                self.nodes(lane).answered = answered;
                match to {
                    Some(to) if !is_delayed => self.nodes(to).answer_came = answered,
                    _ => drop(self.under_way.insert(ask, answered)),
                }
            }
            RecordView::AnswerArrived { from, ask, .. } => {
                self.nodes(lane).answer_came = self.travel(ask, self.link_between(lane, from), mark);
            }
            RecordView::Sync { .. } | RecordView::Await { .. } => {
                let blocks = if let Doing::Blocked(blocks) = self.threads[lane.index()].doing { blocks } else { 0 };
                self.stop_work(lane, mark, Doing::Blocked(blocks + 1));
            }
            RecordView::Synced { with, .. } => {
                let replied = self.sync_reply(lane, with.unwrap_or(lane), mark);
                self.unblock(lane, replied, self.link_between(lane, with), mark);
            }
            RecordView::Awaited { from, timed_out: true, .. } => {
                self.unblock(lane, ORIGIN, Charge::Timeout(from.unwrap_or(lane)), mark)
            }
            RecordView::Awaited { what, from, .. } => {
                let came = if record.is(Flags::ANSWER) {
                    self.nodes(lane).answer_came
                } else {
                    let mailbox = self.mailboxes.get_mut(&(lane, from.unwrap_or_default(), what));
                    mailbox.and_then(VecDeque::pop_front).unwrap_or(ORIGIN)
                };
                self.unblock(lane, came, self.link_between(lane, from), mark);
            }
            _ => {}
        }
    }

    fn set_mode(&mut self, mode: &ClockMode, names: &Names) {
        self.speed = if let ClockMode::RealTime(options) = mode { Some(options.speed) } else { None };
        self.anchor = self.advance;
        self.set_owner(if let ClockMode::Owned(owner) = mode { names.find_lane(owner) } else { None });
    }

    fn travel(&mut self, first_record: Option<Pos>, link: Charge, mark: Mark) -> Id {
        let left = first_record.and_then(|pos| self.under_way.remove(&pos)).unwrap_or(ORIGIN);
        self.graph.then(left, link, mark)
    }

    fn deliver(&mut self, route: (Lane, Lane, Word), arrived: Id) {
        let mailbox = self.mailboxes.entry(route).or_default();
        if mailbox.len() == MAILBOX {
            mailbox.pop_front();
        }
        mailbox.push_back(arrived);
    }

    /// No record shows a sync arriving or its reply leaving, so both are placed by the links' latency.
    fn sync_reply(&mut self, lane: Lane, peer: Lane, synced: Mark) -> Id {
        let (asker, peer_thread) = (self.threads[lane.index()], self.threads[peer.index()]);
        let sent = self.graph.wall(asker.nodes.free);
        let one_way = (asker.latency + peer_thread.latency).min((synced.wall - sent).per(2));
        let arrival = Mark { wall: WallTime(sent.0 + one_way.0), ..synced };
        let mut reply = self.graph.then(asker.nodes.free, self.link_between(lane, Some(peer)), arrival);
        // Under jitter the way back may have been quicker than the last one seen.
        let latest = WallTime(synced.wall.0 - one_way.0 / 2);
        for needed in [peer_thread.nodes.answered, peer_thread.nodes.free] {
            if self.graph.wall(needed) <= latest {
                reply = self.graph.both(reply, needed);
            }
        }
        reply
    }

    fn unblock(&mut self, lane: Lane, needed: Id, rest: Charge, mark: Mark) {
        let thread = &mut self.threads[lane.index()];
        let waiting = if thread.doing == Doing::Working { thread.nodes.last } else { thread.nodes.free };
        let ready = self.graph.both(needed, waiting);
        let over = self.graph.then(ready, rest, mark);
        thread.nodes.last = self.graph.both(over, thread.nodes.last);
        thread.doing = match thread.doing {
            Doing::Blocked(blocks @ 2..) => Doing::Blocked(blocks - 1),
            _ => Doing::Working,
        };
    }

    /// Ends the piece at `mark`, and begins the next.
    #[cold]
    pub fn cut(&mut self, mark: Mark) -> Piece {
        let mut end = self.all_asked;
        for lane in (0..self.threads.len() as u32).map(Lane) {
            let last = self.work(lane, mark);
            if last > self.advance || self.owner.is_some() {
                end = self.graph.both(end, last);
            }
        }
        // A run may end on an answer that no one waited for.
        for thread in &mut self.threads {
            for late in [thread.nodes.answered, thread.nodes.answer_came] {
                if self.graph.wall(late) > self.graph.wall(end) {
                    end = self.graph.both(end, late);
                }
            }
            thread.nodes = ThreadNodes::default();
        }
        let end = self.graph.then(end, Charge::Coordination, mark);
        (self.advance, self.all_asked, self.anchor) = (ORIGIN, ORIGIN, ORIGIN);
        self.under_way.clear();
        self.mailboxes.clear();
        Piece::new(std::mem::replace(&mut self.graph, Graph::starting(mark.wall)), end)
    }
}
