//! What is to happen, in wall order: within an instant arrivals go before actions, and each kind
//! is first come, first served.

use std::collections::{BTreeMap, VecDeque};

use super::links::Packet;
use clockscope_trace::time::WallTime;
use clockscope_trace::{Lane, Pos};

#[derive(Clone)]
pub(super) enum Task {
    Join(Lane),
    External(usize),
    AtHub(Packet),
    Delivered(Packet),
    /// The ask at the head of this participant's queue has had its time.
    Answered(Lane),
    /// For the `Await` at this position.
    Timeout(Lane, Pos),
    Act(Lane),
}

/// Names a task that is still in the future.
pub(super) type Ticket = (WallTime, u64);

#[derive(Clone, Default)]
pub(super) struct Agenda {
    arrivals: VecDeque<Task>,
    actions: VecDeque<Task>,
    future: BTreeMap<Ticket, Task>,
    tickets: u64,
}

impl Agenda {
    pub fn add(&mut self, task: Task, at: WallTime, now: WallTime) -> Ticket {
        self.tickets += 1;
        if at > now {
            self.future.insert((at, self.tickets), task);
        } else {
            self.make_ready(task);
        }
        (at, self.tickets)
    }

    pub fn withdraw(&mut self, ticket: Ticket) {
        self.future.remove(&ticket);
    }

    pub fn make_ready(&mut self, task: Task) {
        match task {
            Task::Act(_) | Task::Timeout(..) => self.actions.push_back(task),
            _ => self.arrivals.push_back(task),
        }
    }

    /// Makes ready all that is due at `wall`.
    pub fn release(&mut self, wall: WallTime) {
        while let Some(first) = self.future.first_entry().filter(|first| first.key().0 <= wall) {
            let task = first.remove();
            self.make_ready(task);
        }
    }

    pub fn len(&self) -> usize {
        self.arrivals.len() + self.actions.len() + self.future.len()
    }

    pub fn has_ready(&self) -> bool {
        !self.arrivals.is_empty() || !self.actions.is_empty()
    }

    /// Who is to act, if nothing else is ready.
    #[inline]
    pub fn lone_actor(&self) -> Option<Lane> {
        match self.actions.front() {
            Some(Task::Act(lane)) if self.actions.len() == 1 && self.arrivals.is_empty() => Some(*lane),
            _ => None,
        }
    }

    pub fn pop_ready(&mut self) -> Option<Task> {
        self.arrivals.pop_front().or_else(|| self.actions.pop_front())
    }

    pub fn next_wall(&self) -> Option<WallTime> {
        self.future.first_key_value().map(|(ticket, _)| ticket.0)
    }
}
