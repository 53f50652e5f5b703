use super::{Kind, Lane, Record};

/// A set of lanes that knows at once when it has just one.
#[derive(Clone, Default)]
pub struct Holders {
    members: Vec<bool>,
    count: usize,
    /// The exclusive or of the members' numbers.
    mixed: u32,
}

impl Holders {
    #[inline]
    pub fn set(&mut self, lane: Lane, member: bool) {
        if self.members.len() <= lane.index() {
            self.members.resize(lane.index() + 1, false);
        }
        if std::mem::replace(&mut self.members[lane.index()], member) != member {
            self.count = if member { self.count + 1 } else { self.count - 1 };
            self.mixed ^= lane.0;
        }
    }

    /// Follows who holds the clock: from a grant until the next request, as the hub sees them.
    #[inline(always)]
    pub fn fold(&mut self, record: &Record) {
        match record.kind {
            Kind::Grant | Kind::Call => self.set(record.lane, true),
            Kind::Request | Kind::Return | Kind::Leave => self.set(record.lane, false),
            _ => {}
        }
    }

    pub fn has(&self, lane: Lane) -> bool {
        self.members.get(lane.index()) == Some(&true)
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn alone(&self) -> Option<Lane> {
        (self.count == 1).then_some(Lane(self.mixed))
    }
}
