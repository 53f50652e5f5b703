//! The real clock as a floor under a log's grants, and the deadlines that were missed.

use std::collections::BTreeMap;

use clockscope_trace::Lane;
use clockscope_trace::time::{SimTime, Span, Speed, WallTime};

use super::graph::{Charge, Graph, Id, Mark};
use super::pacing::{Line, Pacing, Sleeper};
use crate::instances::Instances;
use crate::thresholds::MOST;
use crate::thresholds::graph::LONGEST_HANDOVER;
use crate::thresholds::pacing::{HARMLESS_LATENESS, USUAL_LATENESS};

/// How far back along the path a miss's cause is looked for.
const LEGS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Misses {
    pub deadlines: u64,
    pub count: u64,
    /// How many of them came of steps that stood in the run queue, which is the machine's doing.
    pub preempted: u64,
    /// By the set of instances whose work it was, and on the clock's lane those that were no one's.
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
        self.preempted += later.preempted;
        later.by_lane.iter().for_each(|(lane, caused)| self.by_lane.entry(*lane).or_default().merge(caused));
        if later.worst > self.worst {
            (self.worst, self.worst_at) = (later.worst, later.worst_at);
        }
        self.behind = later.behind;
    }
}

/// A step that is about to begin at `mark`.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub lane: Lane,
    /// How far it takes its lane.
    pub stride: Span,
    /// When it had all that it needs but the real clock.
    pub ready: Id,
    /// What any other wait was.
    pub rest: Charge,
    pub mark: Mark,
}

/// How late a step of this length may begin without missing its deadline.
fn slack_of(period: Span) -> Span {
    USUAL_LATENESS.max(period * HARMLESS_LATENESS)
}

pub(super) struct Deadlines<'a> {
    pub pacing: Pacing,
    instances: &'a Instances,
    speed: Option<Speed>,
    line: Option<Line>,
    /// The node from which the line runs.
    anchor: Option<Id>,
    /// The last deadline: when it was met, and for which time.
    last: Option<Mark>,
    /// The lateness that earlier misses account for.
    counted: Span,
    /// Time in the run queue since the last deadline.
    preempted: Span,
    /// How far pauses have set a sleeper's line back, and whether the next step is the first after one.
    set_back: Span,
    was_paused: bool,
    last_pause: WallTime,
    pub misses: Misses,
    pub slept: Span,
    /// The work that caused the misses.
    pub overruns: Vec<Id>,
}

impl<'a> Deadlines<'a> {
    /// A speed that is stated during the piece holds from there.
    pub fn new(pacing: Pacing, stated_before: Option<Speed>, instances: &'a Instances) -> Self {
        Self {
            speed: if pacing.is_inferred { pacing.speed } else { stated_before },
            pacing,
            instances,
            line: None,
            anchor: None,
            last: None,
            counted: Span::ZERO,
            preempted: Span::ZERO,
            set_back: Span::ZERO,
            was_paused: false,
            last_pause: WallTime::ZERO,
            misses: Misses::default(),
            slept: Span::ZERO,
            overruns: Vec::new(),
        }
    }

    pub fn set_speed(&mut self, speed: Option<Speed>) {
        if std::mem::replace(&mut self.speed, speed) != speed {
            self.line = None;
            self.anchor = self.anchor.filter(|_| self.pacing.sleeper.is_some());
        }
    }

    pub fn add_preempted(&mut self, lost: Span) {
        self.preempted += lost;
    }

    /// When the run last met a deadline, or went on after a pause.
    pub fn last_met(&self) -> WallTime {
        self.last.map_or(self.last_pause, |last| last.wall.max(self.last_pause))
    }

    /// Whether a lane's grants wait for the real clock.
    pub fn paces(&self, lane: Lane) -> bool {
        let is_one_of_them = self.pacing.lanes.is_empty() || self.pacing.lanes.contains(&lane);
        self.speed.is_some() && self.pacing.sleeper.is_none() && is_one_of_them
    }

    /// The node of a step that the gate held until its time was due. It was early, so it missed nothing.
    pub fn after_real_clock(&mut self, graph: &mut Graph, Due { ready, mark, .. }: Due) -> Id {
        // With no speed to go by, nothing says that the steps since the last such hold kept up.
        let is_in_step = self.speed.is_some() || self.last.is_some_and(|last| mark.time >= last.time);
        let anchor = self.anchor.filter(|_| is_in_step).unwrap_or(ready);
        let floor = graph.then(anchor, Charge::Pacing, mark);
        let node = graph.both(ready, floor);
        self.misses.deadlines += u64::from(self.last.is_none_or(|last| mark.time > last.time));
        self.start_line(Some(anchor), mark);
        node
    }

    /// The node of the first step after a pause. The real clock is set anew there, since a pause is no one's lag.
    pub fn after_pause(&mut self, graph: &mut Graph, due: Due, has_deadline: bool) -> Id {
        let is_paced = has_deadline && self.paces(due.lane) && due.rest != Charge::Held;
        let node = graph.then(due.ready, if is_paced { Charge::Pacing } else { due.rest }, due.mark);
        self.last_pause = due.mark.wall;
        self.was_paused = true;
        if self.pacing.sleeper.is_none() {
            self.start_line(Some(node), due.mark);
            if !has_deadline || !self.paces(due.lane) {
                self.line = None;
            }
        }
        node
    }

    /// The node of a grant, and whether it waited for the real clock.
    pub fn grant(&mut self, graph: &mut Graph, Due { lane, stride, ready, rest, mark }: Due) -> (Id, bool) {
        let Some(speed) = self.speed.filter(|_| self.paces(lane)) else {
            if self.speed.is_none() && self.last.is_some_and(|last| mark.time > last.time) {
                self.anchor = None;
            }
            return (graph.then(ready, rest, mark), false);
        };
        let (Some(line), Some(anchor), Some(last)) = (self.line, self.anchor, self.last) else {
            let node = graph.then(ready, rest, mark);
            self.start_line(Some(node), mark);
            return (node, false);
        };
        let (due, period) = (line.due(mark.time), line.due(mark.time) - line.due(last.time));
        let slack = slack_of(period.max(speed.wall_for(stride).unwrap_or_default()));
        let is_new_time = mark.time > last.time;
        let idle_past = mark.wall - due.max(graph.wall(ready));
        // mosaik grants a time anywhere in the period before it is due.
        let leeway = if self.pacing.is_inferred { slack } else { slack + period };
        if is_new_time && (due - mark.wall > leeway || self.pacing.is_inferred && idle_past > slack) {
            // The line has moved: the run was paused, or set its real clock back.
            let is_pacing = self.pacing.is_inferred && mark.wall - graph.wall(ready) <= period + period;
            let node = graph.then(ready, if is_pacing { Charge::Pacing } else { rest }, mark);
            self.start_line(Some(node), mark);
            return (node, is_pacing);
        }
        if is_new_time {
            self.meet(graph, ready, mark.wall - due, slack, mark);
            if mark.wall < due && self.pacing.is_inferred {
                self.line = Some(Line { wall: mark.wall, time: mark.time, speed });
            }
        }
        let was_early = graph.wall(ready) < due;
        let floor = Mark { wall: if was_early && idle_past <= slack { mark.wall } else { due.min(mark.wall) }, ..mark };
        let floor = graph.then(anchor, Charge::Pacing, floor);
        let ready = graph.both(ready, floor);
        let rest =
            if rest == Charge::Unexplained && idle_past <= LONGEST_HANDOVER { Charge::Coordination } else { rest };
        (graph.then(ready, rest, mark), was_early)
    }

    /// The run ended with these times asked for and not granted, perhaps because the next was already overdue at `ready`.
    pub fn end_before(&mut self, graph: &Graph, wanted: impl Iterator<Item = SimTime>, ready: Id, record: u32) {
        let (Some(line), Some(last)) = (self.line, self.last) else { return };
        let Some(time) = wanted.filter(|time| *time > last.time).min() else { return };
        let (due, wall) = (line.due(time), graph.wall(ready));
        let slack = slack_of(due - line.due(last.time));
        if wall - due > slack + self.counted && !self.pacing.is_inferred {
            self.meet(graph, ready, wall - due, slack, Mark { wall, time, record });
        }
    }

    fn start_line(&mut self, anchor: Option<Id>, mark: Mark) {
        self.line = self.speed.map(|speed| Line { wall: mark.wall, time: mark.time, speed });
        self.anchor = anchor;
        self.last = Some(mark);
        self.counted = Span::ZERO;
        self.preempted = Span::ZERO;
        self.misses.behind = Span::ZERO;
    }

    /// The node from which the work of a step that `began` there counts, once any sleep in it is over.
    pub fn after_sleep(&mut self, graph: &mut Graph, lane: Lane, began: Id, end: Mark) -> Id {
        let Some(Sleeper { line, work, .. }) = self.pacing.sleeper.filter(|sleeper| sleeper.lane == lane) else {
            return began;
        };
        if self.last.is_some_and(|last| end.time <= last.time) || end.time < line.time {
            return began;
        }
        // After a pause the program either catches up or sets its real clock anew. Neither is a miss.
        let behind = (end.wall - line.due(end.time) - work).max(Span::ZERO);
        if std::mem::take(&mut self.was_paused) {
            self.set_back = behind;
            self.anchor = Some(began);
        }
        self.set_back = self.set_back.min(behind);
        let line = Line { wall: WallTime(line.wall.0.saturating_add(self.set_back.0)), ..line };
        let (due, anchor) = (line.due(end.time), *self.anchor.get_or_insert(began));
        let woke = Mark { wall: due.min(end.wall), ..end };
        self.slept += (woke.wall - graph.wall(began)).max(Span::ZERO);
        let floor = graph.then(anchor, Charge::Pacing, woke);
        let awake = graph.both(began, floor);
        match self.last {
            // With its work unknown, the step's end is all that shows the deadline.
            Some(last) => {
                let slack = slack_of(due - line.due(last.time));
                let (met, by) = match work {
                    Span::ZERO => (end.wall, graph.then(awake, Charge::Work(lane), end)),
                    _ => (graph.wall(began), began),
                };
                self.meet(graph, by, met - due, slack, Mark { wall: met, ..end });
                if by != began {
                    return by;
                }
            }
            // What it is behind by at its first deadline came of starting up, and of no step that follows.
            None => (self.last, self.counted) = (Some(end), (end.wall - due - work).max(Span::ZERO)),
        }
        awake
    }

    /// Catching up after a miss is not another.
    fn meet(&mut self, graph: &Graph, ready: Id, lateness: Span, slack: Span, mark: Mark) {
        let since = self.last.replace(mark).map_or(WallTime::ZERO, |last| last.wall);
        let (lateness, misses) = (lateness.max(Span::ZERO), &mut self.misses);
        misses.deadlines += 1;
        self.counted = self.counted.min(lateness);
        let preempted = std::mem::take(&mut self.preempted);
        if lateness - self.counted > slack {
            let mut work: BTreeMap<Lane, (Span, SimTime)> = BTreeMap::new();
            let mut nodes = Vec::new();
            work.insert(Lane::CLOCK, (mark.wall - graph.wall(ready).max(since), mark.time));
            for leg in graph.path_to(ready).take(LEGS).take_while(|leg| leg.end.wall > since) {
                let lane = match leg.charge {
                    Charge::Work(lane) => self.instances.first_of(lane),
                    Charge::Coordination | Charge::Unexplained => Lane::CLOCK,
                    _ => continue,
                };
                work.entry(lane).or_insert((Span::ZERO, leg.end.time)).0 += leg.length;
                nodes.push((lane, leg.id));
            }
            if let Some((lane, (longest, time))) = work.into_iter().max_by_key(|(_, (length, _))| *length) {
                let is_the_machines = preempted > (lateness - self.counted) * MOST;
                misses.preempted += u64::from(is_the_machines);
                let lane = if is_the_machines { Lane::CLOCK } else { lane };
                self.overruns.extend(nodes.iter().filter(|(whose, _)| *whose == lane).map(|(_, node)| *node));
                let caused = Caused { count: 1, lateness: lateness - self.counted, longest, times: vec![time] };
                misses.by_lane.entry(lane).or_default().merge(&caused);
            }
            misses.count += 1;
            self.counted = lateness;
        }
        if misses.count > 0 && lateness > misses.worst {
            (misses.worst, misses.worst_at) = (lateness, mark);
        }
        misses.behind = if self.counted > slack { lateness } else { Span::ZERO };
    }
}
