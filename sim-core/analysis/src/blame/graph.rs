//! What had to happen before what, and how long each thing took once it could begin.

use std::ops::Range;

use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Lane, Pos};
use serde::{Deserialize, Serialize};

/// What a stretch of wall time was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Charge {
    Work(Lane),
    /// Coordination that is known to be one participant's link.
    Link(Lane),
    /// Coordination that is a wait for this participant, given up.
    Timeout(Lane),
    Coordination,
    /// A wait that nothing in the trace accounts for.
    Unexplained,
    Pacing,
    /// By the user, at the gate.
    Held,
    Startup,
    /// What this participant did after its last step. It is the clock's lane if no one was at work.
    Closing(Lane),
}

/// Why a wait is taken to have been for another participant, the surest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// The trace says so: our own clock, a call, a dependency or a library's own rule.
    #[default]
    Stated,
    /// The one is never granted a time beyond what the other has asked for, or more than some lookahead beyond it.
    Order,
    /// The one's waits end with the other's steps, again and again.
    Timing,
}

pub(super) type Id = u32;

/// The start of the graph's stretch of the run. It also stands for all that came before.
pub(super) const ORIGIN: Id = 0;

/// How many gains are worked out side by side.
pub(super) const AT_ONCE: usize = 4;

/// Where in the trace a node is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    pub wall: WallTime,
    pub time: SimTime,
    pub record: u32,
}

impl Mark {
    pub fn pos(self) -> Pos {
        self.record as Pos
    }
}

/// It begins when both of `after` have ended, and ends at `wall`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub wall: WallTime,
    pub time: SimTime,
    pub record: u32,
    /// The one that ended last, and so released it, comes first.
    pub after: [Id; 2],
    pub charge: Charge,
    /// For the edge from whatever released it.
    pub evidence: Evidence,
}

/// Nodes come after all that they need, so one pass in order runs the graph.
#[derive(Clone)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    /// How many of them take time. The others only join two.
    timed: usize,
}

/// One node's share of the critical path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub(super) id: Id,
    pub charge: Charge,
    pub evidence: Evidence,
    pub length: Span,
    pub end: Mark,
}

impl Graph {
    pub fn starting(wall: WallTime) -> Self {
        let (charge, evidence) = (Charge::Startup, Evidence::Stated);
        let origin = Node { wall, time: SimTime::ZERO, record: 0, after: [ORIGIN; 2], charge, evidence };
        Self { nodes: vec![origin], timed: 0 }
    }

    pub fn with_room_for(mut self, nodes: usize) -> Self {
        self.nodes.reserve(nodes);
        self
    }

    /// Whether nothing took time beside this path, as when all lanes share one thread.
    pub fn is_all_on(&self, path: &[Leg]) -> bool {
        // A pause cuts a node into several legs.
        path.len() == self.timed && path.iter().all(|leg| leg.charge != Charge::Held)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn wall(&self, id: Id) -> WallTime {
        self.nodes[id as usize].wall
    }

    #[inline]
    fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() as Id - 1
    }

    /// Charges the time from `after` to `until`. If there is none, that is `after` itself.
    #[inline(always)]
    pub fn then(&mut self, after: Id, charge: Charge, until: Mark) -> Id {
        if until.wall <= self.wall(after) {
            return after;
        }
        let Mark { wall, time, record } = until;
        self.timed += 1;
        self.push(Node { wall, time, record, after: [after; 2], charge, evidence: Evidence::Stated })
    }

    pub fn set_evidence(&mut self, id: Id, evidence: Evidence) {
        self.nodes[id as usize].evidence = evidence;
    }

    /// The moment at which both have ended.
    #[inline(always)]
    pub fn both(&mut self, a: Id, b: Id) -> Id {
        let (early, late) = (a.min(b), a.max(b));
        if early == late || early == ORIGIN || self.nodes[late as usize].after.contains(&early) {
            return late;
        }
        let after = if self.wall(b) > self.wall(a) { [b, a] } else { [a, b] };
        self.push(Node { after, ..self.nodes[after[0] as usize] })
    }

    /// The nodes that nothing comes after.
    pub fn loose_ends(&self) -> Vec<Id> {
        let mut is_needed = vec![false; self.len()];
        self.nodes.iter().flat_map(|node| node.after).for_each(|id| is_needed[id as usize] = true);
        (0..self.len() as Id).filter(|id| !is_needed[*id as usize]).collect()
    }

    #[inline]
    fn leg(&self, id: Id) -> Leg {
        let Node { wall, time, record, after, charge, evidence } = self.nodes[id as usize];
        Leg { id, charge, evidence, length: wall - self.wall(after[0]), end: Mark { wall, time, record } }
    }

    /// Back from a node along whatever released each one.
    pub fn path_to(&self, end: Id) -> impl Iterator<Item = Leg> {
        self.path_by(end, |node| node.after[0])
    }

    fn path_by(&self, end: Id, releaser: impl Fn(&Node) -> Id) -> impl Iterator<Item = Leg> {
        std::iter::successors(Some(end), move |id| Some(releaser(&self.nodes[*id as usize])))
            .take_while(|id| *id != ORIGIN)
            .map(|id| self.leg(id))
            .filter(|leg| leg.length > Span::ZERO)
    }

    /// The critical path after [`saving`](Self::saving) has run the whole graph into `ends`.
    pub fn path_after(&self, end: Id, ends: &[f64]) -> impl Iterator<Item = Leg> {
        self.path_by(end, |Node { after: [a, b], .. }| if ends[*b as usize] > ends[*a as usize] { *b } else { *a })
    }

    /// Each participant's work, on the path or off it. A lane's comes in its order.
    pub fn work(&self) -> impl Iterator<Item = (Lane, Leg)> {
        (1..self.len() as Id).map(|id| self.leg(id)).filter_map(|leg| match leg.charge {
            Charge::Work(lane) if leg.length > Span::ZERO => Some((lane, leg)),
            _ => None,
        })
    }

    /// How much sooner `part.end` comes after `part.start` with each participant's work multiplied by its `scale`.
    /// `ends` is left with the time of each node of the part.
    #[inline]
    pub fn saving(&self, part: Range<Id>, scale: impl Fn(Lane) -> f64, ends: &mut Vec<f64>) -> Span {
        self.saving_by_node(part, |_, lane| scale(lane), ends)
    }

    /// Like [`saving`](Self::saving), with a scale for each piece of work.
    #[inline]
    pub fn saving_by_node(&self, part: Range<Id>, scale: impl Fn(Id, Lane) -> f64, ends: &mut Vec<f64>) -> Span {
        let first = part.start as usize;
        ends.clear();
        ends.push(0.0);
        for node in &self.nodes[first + 1..=part.end as usize] {
            let [a, b] = node.after.map(|id| ends[(id as usize).saturating_sub(first)]);
            let length = (node.wall - self.wall(node.after[0])).0 as f64;
            let factor =
                if let Charge::Work(lane) = node.charge { scale((first + ends.len()) as Id, lane) } else { 1.0 };
            ends.push(a.max(b) + length * factor);
        }
        self.wall(part.end) - self.wall(part.start) - Span(ends[ends.len() - 1].round() as i64)
    }

    /// What halving each of these participants alone would save in a part. One pass does them all.
    /// A lane's work counts as that of the lane that `owner` gives for it.
    pub fn gains(
        &self,
        part: Range<Id>,
        lanes: [Lane; AT_ONCE],
        owner: impl Fn(Lane) -> Lane,
        ends: &mut Vec<[f64; AT_ONCE]>,
    ) -> [Span; AT_ONCE] {
        let first = part.start as usize;
        ends.clear();
        ends.push([0.0; AT_ONCE]);
        for node in &self.nodes[first + 1..=part.end as usize] {
            let [a, b] = node.after.map(|id| ends[(id as usize).saturating_sub(first)]);
            let length = (node.wall.0 - self.wall(node.after[0]).0) as f64;
            let worker = if let Charge::Work(lane) = node.charge { owner(lane).0 } else { u32::MAX };
            ends.push(std::array::from_fn(|one| {
                let ready = if a[one] > b[one] { a[one] } else { b[one] };
                ready + length * if lanes[one].0 == worker { 0.5 } else { 1.0 }
            }));
        }
        let length = self.wall(part.end) - self.wall(part.start);
        ends[ends.len() - 1].map(|end| length - Span((end + 0.5) as i64))
    }

    /// The parts between the nodes that every path to `end` goes through, the last first. What is saved in one
    /// part changes nothing in another, so a participant's gain needs only those in which it is on the path.
    pub fn independent_parts(&self, end: Id) -> Vec<Range<Id>> {
        let mut is_needed = vec![false; self.len()];
        is_needed[end as usize] = true;
        let (mut parts, mut part_end, mut reach) = (Vec::new(), end, end);
        for id in (ORIGIN..=end).rev() {
            if id == reach && id < part_end {
                parts.push(id..part_end);
                part_end = id;
            }
            if is_needed[id as usize] {
                for before in self.nodes[id as usize].after {
                    is_needed[before as usize] = true;
                    reach = reach.min(before);
                }
            }
        }
        parts
    }
}
