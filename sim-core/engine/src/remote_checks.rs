//! What a real program may say, and when.

use super::hub::Seat;
use super::participant::{Participant, Status};
use super::{Engine, Note, Refusal, RemoteOp};
use crate::scenario::check_name;
use clockscope_trace::time::SimTime;
use clockscope_trace::words::{UnknownName, excerpt};
use clockscope_trace::{Lane, Pos, limits};

impl Engine {
    /// The lane of that name, or `None` if one could be made for it.
    fn lane_or_room(&self, name: &str) -> Result<Option<Lane>, Refusal> {
        check_name(name)?;
        let lane = self.names.find_lane(name);
        if lane.is_none() && self.participants.len() > limits::PARTICIPANTS {
            return Err(Refusal::TooManyParticipants);
        }
        Ok(lane)
    }

    fn is_scripted(&self, lane: Lane) -> bool {
        !self.participants[lane.index()].script.remote
    }

    fn is_seated(&self, lane: Lane) -> bool {
        matches!(self.hub.seat(lane), Seat::Holding | Seat::Asked(_))
    }

    /// Whether a program could join under this name now.
    pub fn check_join(&self, name: &str) -> Result<(), Refusal> {
        match self.lane_or_room(name)? {
            Some(lane) if self.is_scripted(lane) => Err(Refusal::Scripted(name.to_owned())),
            Some(lane) if self.is_seated(lane) => Err(Refusal::NameInUse(excerpt(name))),
            _ => Ok(()),
        }
    }

    pub(super) fn check_remote(&self, who: &str, op: &RemoteOp) -> Result<(), Refusal> {
        if matches!(op, RemoteOp::Join { .. }) {
            return self.check_join(who);
        }
        let participant = match self.names.find_lane(who) {
            Some(lane) if self.is_seated(lane) && !self.is_scripted(lane) => &self.participants[lane.index()],
            _ => return Err(Refusal::NotJoined(who.to_owned())),
        };
        match op {
            RemoteOp::Wait { .. } | RemoteOp::Sync { .. } if participant.status != Status::Working => {
                Err(Refusal::OutOfTurn)
            }
            RemoteOp::Sync { with } if self.names.find_lane(with).is_none() => {
                Err(UnknownName::new("participant", with, self.names.participant_names()).into())
            }
            RemoteOp::Send { to, name, .. } => {
                check_name(name)?;
                match self.lane_or_room(to)? {
                    Some(lane) if self.is_scripted(lane) => self.injectable(to, name).map(drop),
                    _ => Ok(()),
                }
            }
            RemoteOp::Answer { id, .. } => match (&participant.rare, Pos::try_from(*id)) {
                (Some(rare), Ok(ask)) if rare.answering.owes(ask) => Ok(()),
                _ => Err(Refusal::NoSuchAsk(*id)),
            },
            RemoteOp::Note(note) => check_note(participant, note),
            _ => Ok(()),
        }
    }
}

fn check_note(participant: &Participant, note: &Note) -> Result<(), Refusal> {
    let has_been = |own: SimTime| (SimTime::ZERO..=participant.now).contains(&participant.master_time(own));
    match note {
        Note::Phase { start, planned, .. } if planned.0 < 0 || !has_been(*start) => Err(Refusal::BadPhase),
        Note::Extend { by, .. } if by.0 <= 0 => Err(Refusal::BadExtension),
        Note::Event { name } | Note::Phase { name, .. } | Note::Extend { name, .. } => check_name(name),
    }
}
