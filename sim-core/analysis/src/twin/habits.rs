//! What each participant of a run does as a rule: when it steps, what that costs, and what it sends.

use std::collections::BTreeMap;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Lane, RecordView, Recording, Word};

use crate::lanes::LaneStates;
use crate::{Histogram, Step, StepSort};

/// So many unusually slow steps are written out one by one.
const SPIKES: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub time: SimTime,
    /// All the lane's work at that time.
    pub work: Span,
}

#[derive(Clone, Default)]
pub(super) struct Habit {
    /// Its work up to and at time zero.
    pub start: Span,
    pub first: SimTime,
    pub last: SimTime,
    pub strides: Histogram,
    pub costs: Histogram,
    pub total: Span,
    slowest: Vec<Visit>,
    under_way: Option<Visit>,
    /// How many messages it sent, by receiver and name.
    pub sends: BTreeMap<(Lane, Word), u64>,
    has_steps: bool,
}

impl Habit {
    fn visit(&mut self, time: SimTime, work: Span) {
        match &mut self.under_way {
            _ if time <= SimTime::ZERO => self.start += work,
            Some(visit) if time <= visit.time => visit.work += work,
            _ => self.close(Some(Visit { time, work })),
        }
    }

    fn close(&mut self, next: Option<Visit>) {
        let Some(visit) = std::mem::replace(&mut self.under_way, next) else { return };
        if self.costs.count() == 0 {
            self.first = visit.time;
        } else {
            self.strides.add(visit.time - self.last);
        }
        (self.last, self.total) = (visit.time, self.total + visit.work);
        self.costs.add(visit.work);
        let place = self.slowest.partition_point(|slower| slower.work >= visit.work);
        if place < SPIKES {
            self.slowest.insert(place, visit);
            self.slowest.truncate(SPIKES);
        }
    }

    /// The mean, which is the usual stride wherever that is regular.
    pub fn period(&self) -> Span {
        match self.strides.count() {
            0 => self.first - SimTime::ZERO,
            strides => (self.last - self.first).per(strides).max(Span(1)),
        }
    }

    pub fn is_regular(&self) -> bool {
        self.strides.max() - self.strides.min() <= self.period().per(100)
    }

    /// The steps that are far slower than the rest, with the work that they take beyond the median.
    pub fn spikes(&self) -> Vec<Visit> {
        let (median, high) = (self.costs.median(), self.costs.quantile(0.9));
        let stands_out = |visit: &&Visit| visit.work.per(3) > high && visit.work > Span::MILLISECOND;
        self.slowest.iter().filter(stands_out).map(|visit| Visit { work: visit.work - median, ..*visit }).collect()
    }
}

pub(super) struct Habits {
    /// By lane.
    pub lanes: Vec<Habit>,
    /// How often the run as a whole reached a new time.
    pub instants: u64,
}

impl Habits {
    pub fn of(recording: &Recording) -> Self {
        let mut habits = Self { lanes: vec![Habit::default(); recording.names.lane_count()], instants: 0 };
        let (mut steps, mut furthest) = (LaneStates::with_lanes(recording.names.lane_count()), SimTime::ZERO);
        for (pos, record) in recording.iter().enumerate() {
            steps.fold(pos, &record).filter(|step| step.sort != StepSort::Closing).inspect(|step| habits.add(step));
            let habit = &mut habits.lanes[record.lane.index()];
            match record.view() {
                RecordView::Grant { .. } | RecordView::Call { .. } => habit.has_steps = true,
                RecordView::Event { .. } if !habit.has_steps => habit.visit(record.sim, Span::ZERO),
                RecordView::Send { message, to: Some(to), .. } => *habit.sends.entry((to, message)).or_default() += 1,
                _ => {}
            }
            habits.instants += u64::from(record.sim > furthest);
            furthest = furthest.max(record.sim);
        }
        habits.lanes.iter_mut().for_each(|habit| habit.close(None));
        habits
    }

    fn add(&mut self, step: &Step) {
        let time = if step.sort == StepSort::Initializing { SimTime::ZERO } else { step.time };
        self.lanes[step.lane.index()].visit(time, step.length);
    }
}
