//! The real clock as a floor under a log's grants, and the deadlines that were missed.

use std::collections::BTreeMap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, Speed, WallTime};

use super::graph::{Charge, Graph, Id, Mark, ORIGIN};
use super::pacing::{Line, Pacing, Sleeper};

/// A machine that is not a real-time system is late by this much all the time.
const JITTER: Span = Span::MILLISECOND;

/// How far back along the path a miss's cause is looked for.
const LEGS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Misses {
    pub deadlines: u64,
    pub count: u64,
    /// By whose work it was, and on the clock's lane those that were no one's.
    pub by_lane: BTreeMap<Lane, Caused>,
    pub worst: Span,
    pub worst_at: Mark,
    /// How late the last deadline was met, if that was a miss's doing.
    pub behind: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Caused {
    pub count: u64,
    pub lateness: Span,
    pub longest: Span,
    /// The simulated times of the first few steps that overran.
    pub times: Vec<SimTime>,
}

impl Caused {
    fn merge(&mut self, later: &Self) {
        (self.count, self.lateness) = (self.count + later.count, self.lateness + later.lateness);
        self.longest = self.longest.max(later.longest);
        self.times.extend(later.times.iter().take(4_usize.saturating_sub(self.times.len())));
    }
}

impl Misses {
    pub fn merge(&mut self, later: &Self) {
        (self.deadlines, self.count) = (self.deadlines + later.deadlines, self.count + later.count);
        later.by_lane.iter().for_each(|(lane, caused)| self.by_lane.entry(*lane).or_default().merge(caused));
        if later.worst > self.worst {
            (self.worst, self.worst_at) = (later.worst, later.worst_at);
        }
        self.behind = later.behind;
    }
}

pub(super) struct Deadlines {
    pub pacing: Pacing,
    speed: Option<Speed>,
    line: Option<Line>,
    /// The node from which the line runs.
    anchor: Option<Id>,
    /// The last deadline: when it was met, and for which time.
    last: Option<Mark>,
    /// The lateness that earlier misses account for.
    counted: Span,
    pub misses: Misses,
    pub slept: Span,
}

impl Deadlines {
    /// A speed that is stated during the piece holds from there.
    pub fn new(pacing: Pacing, stated_before: Option<Speed>) -> Self {
        let speed = if pacing.is_inferred { pacing.speed } else { stated_before };
        let (misses, counted, slept) = Default::default();
        Self { pacing, speed, line: None, anchor: None, last: None, counted, misses, slept }
    }

    pub fn set_speed(&mut self, speed: Option<Speed>) {
        if std::mem::replace(&mut self.speed, speed) != speed {
            self.line = None;
        }
    }

    /// The node of a grant that was otherwise `ready`. `stride` is how far it takes its lane, and `rest` what any other wait was.
    pub fn grant(&mut self, graph: &mut Graph, lane: Lane, stride: Span, ready: Id, rest: Charge, mark: Mark) -> Id {
        let is_paced =
            self.pacing.sleeper.is_none() && (self.pacing.lanes.is_empty() || self.pacing.lanes.contains(&lane));
        let Some(speed) = self.speed.filter(|_| is_paced) else { return graph.then(ready, rest, mark) };
        let (Some(line), Some(anchor), Some(last)) = (self.line, self.anchor, self.last) else {
            return self.start_line(graph.then(ready, rest, mark), speed, mark);
        };
        let (due, period) = (line.due(mark.time), line.due(mark.time) - line.due(last.time));
        let (slack, is_new_time) =
            (JITTER.max(period.max(speed.wall_for(stride).unwrap_or_default()).per(20)), mark.time > last.time);
        let idle_past = mark.wall - due.max(graph.wall(ready));
        // mosaik grants a time anywhere in the period before it is due.
        let leeway = if self.pacing.is_inferred { slack } else { slack + period };
        if is_new_time && (due - mark.wall > leeway || self.pacing.is_inferred && idle_past > slack) {
            // The line has moved: the run was paused, or set its real clock back.
            let waited = mark.wall - graph.wall(ready);
            let rest = if self.pacing.is_inferred && waited <= period + period { Charge::Pacing } else { rest };
            return self.start_line(graph.then(ready, rest, mark), speed, mark);
        }
        if is_new_time {
            self.meet(graph, ready, mark.wall - due, slack, mark);
            if mark.wall < due && self.pacing.is_inferred {
                self.line = Some(Line { wall: mark.wall, time: mark.time, speed });
            }
        }
        let slept_until_now = graph.wall(ready) < due && idle_past <= slack;
        let floor = Mark { wall: if slept_until_now { mark.wall } else { due.min(mark.wall) }, ..mark };
        let floor = graph.then(anchor, Charge::Pacing, floor);
        let ready = graph.both(ready, floor);
        graph.then(ready, rest, mark)
    }

    /// The run ended with these times asked for and not granted, perhaps because the next was already overdue at `ready`.
    pub fn end_before(&mut self, graph: &Graph, wanted: impl Iterator<Item = SimTime>, ready: Id, record: u32) {
        let (Some(line), Some(last)) = (self.line, self.last) else { return };
        let Some(time) = wanted.filter(|time| *time > last.time).min() else { return };
        let (due, wall) = (line.due(time), graph.wall(ready));
        let slack = JITTER.max((due - line.due(last.time)).per(20));
        if wall - due > slack + self.counted && !self.pacing.is_inferred {
            self.meet(graph, ready, wall - due, slack, Mark { wall, time, record });
        }
    }

    fn start_line(&mut self, node: Id, speed: Speed, mark: Mark) -> Id {
        (self.line, self.anchor) = (Some(Line { wall: mark.wall, time: mark.time, speed }), Some(node));
        (self.last, self.counted, self.misses.behind) = (Some(mark), Span::ZERO, Span::ZERO);
        node
    }

    /// The node from which the work of a step that `began` there counts, once any sleep in it is over.
    pub fn after_sleep(&mut self, graph: &mut Graph, lane: Lane, began: Id, end: Mark) -> Id {
        let Some(Sleeper { line, work, .. }) = self.pacing.sleeper.filter(|sleeper| sleeper.lane == lane) else {
            return began;
        };
        if self.last.is_some_and(|last| end.time <= last.time) || end.time < line.time {
            return began;
        }
        let (due, anchor) = (line.due(end.time), *self.anchor.get_or_insert(began));
        let woke = Mark { wall: due.min(end.wall), ..end };
        self.slept += (woke.wall - graph.wall(began)).max(Span::ZERO);
        let floor = graph.then(anchor, Charge::Pacing, woke);
        let awake = graph.both(began, floor);
        match self.last {
            // With its work unknown, the step's end is all that shows the deadline.
            Some(last) => {
                let slack = JITTER.max((due - line.due(last.time)).per(20));
                let (met, by) = match work {
                    Span::ZERO => (end.wall, graph.then(awake, Charge::Work(lane), end)),
                    _ => (graph.wall(began), began),
                };
                self.meet(graph, by, met - due, slack, Mark { wall: met, ..end });
                if by != began {
                    return by;
                }
            }
            None => self.last = Some(end),
        }
        awake
    }

    /// Catching up after a miss is not another.
    fn meet(&mut self, graph: &Graph, ready: Id, lateness: Span, slack: Span, mark: Mark) {
        let since = self.last.replace(mark).map_or(WallTime::ZERO, |last| last.wall);
        let (lateness, misses) = (lateness.max(Span::ZERO), &mut self.misses);
        misses.deadlines += 1;
        self.counted = self.counted.min(lateness);
        if lateness - self.counted > slack {
            let mut work: BTreeMap<Lane, (Span, SimTime)> = BTreeMap::new();
            work.insert(Lane::CLOCK, (mark.wall - graph.wall(ready).max(since), mark.time));
            for leg in graph.path_to(ready).take(LEGS).take_while(|leg| leg.end.wall > since && leg.id != ORIGIN) {
                let lane = match leg.charge {
                    Charge::Work(lane) => lane,
                    Charge::Coordination => Lane::CLOCK,
                    _ => continue,
                };
                work.entry(lane).or_insert((Span::ZERO, leg.end.time)).0 += leg.length;
            }
            if let Some((lane, (longest, time))) = work.into_iter().max_by_key(|(_, (length, _))| *length) {
                let caused = Caused { count: 1, lateness: lateness - self.counted, longest, times: vec![time] };
                misses.by_lane.entry(lane).or_default().merge(&caused);
            }
            (misses.count, self.counted) = (misses.count + 1, lateness);
        }
        if misses.count > 0 && lateness > misses.worst {
            (misses.worst, misses.worst_at) = (lateness, mark);
        }
        misses.behind = if self.counted > slack { lateness } else { Span::ZERO };
    }
}
