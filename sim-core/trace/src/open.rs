//! The opening records that nothing has closed yet.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Kind, Kinds, Lane, Pos, Record};

/// The things that can be outstanding for a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    Events,
    /// Sent to the lane, and not yet read.
    Messages,
    Phases,
    Syncs,
    /// Asks of the lane that it has not answered.
    Answers,
}

impl Pending {
    pub(super) const ALL: [Self; 5] = [Self::Events, Self::Messages, Self::Phases, Self::Syncs, Self::Answers];

    pub(super) fn opener(self) -> Kind {
        match self {
            Self::Events => Kind::Schedule,
            Self::Messages => Kind::Send,
            Self::Phases => Kind::PhaseStart,
            Self::Syncs => Kind::Sync,
            Self::Answers => Kind::Ask,
        }
    }

    pub(super) fn closers(self) -> Kinds {
        match self {
            Self::Events => Kinds::of(&[Kind::Event, Kind::Cancel]),
            Self::Messages => Kind::Recv.into(),
            Self::Phases => Kind::Phase.into(),
            Self::Syncs => Kind::Synced.into(),
            Self::Answers => Kind::Answer.into(),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct OpenRecords {
    by_lane: Vec<[BTreeSet<u32>; Pending::ALL.len()]>,
}

impl OpenRecords {
    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record) {
        let (what, lane, opens) = match record.kind {
            Kind::Schedule => (Pending::Events, record.lane, true),
            Kind::Event | Kind::Cancel => (Pending::Events, record.lane, false),
            Kind::Send => (Pending::Messages, record.peer, true),
            Kind::Recv => (Pending::Messages, record.lane, false),
            Kind::PhaseStart => (Pending::Phases, record.lane, true),
            Kind::Phase => (Pending::Phases, record.lane, false),
            Kind::Sync => (Pending::Syncs, record.lane, true),
            Kind::Synced => (Pending::Syncs, record.lane, false),
            Kind::Ask => (Pending::Answers, record.peer, true),
            Kind::Answer => (Pending::Answers, record.lane, false),
            _ => return,
        };
        if self.by_lane.len() <= lane.index() {
            self.by_lane.resize_with(lane.index() + 1, Default::default);
        }
        let open = &mut self.by_lane[lane.index()][what as usize];
        if opens {
            open.insert(pos as u32);
        } else if let Some(cause) = record.cause {
            open.remove(&(cause as u32));
        }
    }

    /// Those opened at or before `pos`.
    pub fn still_open(&self, lane: Lane, what: Pending, pos: Pos) -> impl Iterator<Item = Pos> {
        self.by_lane
            .get(lane.index())
            .into_iter()
            .flat_map(move |open| open[what as usize].range(..=pos as u32))
            .map(|pos| *pos as Pos)
    }
}
