//! The ways of blocking while holding the clock: strict timing's syncs, `Await`, and a phase's
//! answer.

use rustc_hash::{FxHashMap, FxHashSet};

use super::agenda::{Task, Ticket};
use super::ending::Halt;
use super::links::{Body, Message, Packet};
use super::participant::Status;
use super::{Engine, Flow};
use crate::scenario::Followups;
use clockscope_trace::time::Span;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

/// Messages counted by sender and name.
#[derive(Clone, Default)]
pub(super) struct Mailbox(FxHashMap<(Lane, Word), Counts>);

#[derive(Clone, Default)]
struct Counts {
    arrived: u64,
    awaited: u64,
}

impl Mailbox {
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone)]
pub(super) enum Blocked {
    /// On the replies to these syncs.
    Sync(FxHashSet<Pos>),
    Message {
        opening: Record,
        opened: Pos,
        timer: Option<Ticket>,
        followups: Followups,
    },
    Answer {
        opening: Record,
        opened: Pos,
        slot: u32,
    },
}

impl Engine {
    fn block(&mut self, lane: Lane, blocked: Blocked) -> Flow {
        self.running.take_if(|running| *running == lane);
        let participant = self.participant(lane);
        participant.status = Status::Blocked;
        participant.rare().blocked = Some(blocked);
        self.reply_to_syncs(lane)
    }

    fn unblock(&mut self, lane: Lane) {
        let participant = self.participant(lane);
        participant.status = Status::Working;
        participant.rare().blocked = None;
    }

    pub(super) fn sync_with(&mut self, lane: Lane, peers: &[Lane]) -> Flow {
        let cause = self.participant(lane).cause;
        let mut syncs = FxHashSet::default();
        for peer in peers {
            let record = self.emit(Record::new(Kind::Sync, lane).with(*peer).after(cause));
            self.send_up(Packet { from: lane, to: *peer, delayed: false, body: Body::Sync { record } })?;
            syncs.insert(record);
        }
        self.block(lane, Blocked::Sync(syncs))
    }

    pub(super) fn receive_sync_reply(&mut self, lane: Lane, from: Lane, sync: Pos) -> Flow {
        // A remote may have died, and even joined again, since it sent the sync.
        let Some(Blocked::Sync(open)) = &mut self.participant(lane).rare().blocked else {
            return Ok(());
        };
        if !open.remove(&sync) {
            return Ok(());
        }
        let all_replied = open.is_empty();
        self.emit(Record::new(Kind::Synced, lane).with(from).after(sync));
        if all_replied {
            self.unblock(lane);
            if self.participant(lane).script.remote {
                self.deliver_synced(lane);
            } else {
                self.agenda.make_ready(Task::Act(lane));
            }
        }
        Ok(())
    }

    pub(super) fn require(
        &mut self,
        lane: Lane,
        from: Lane,
        message: Word,
        followups: Followups,
        strict: Option<bool>,
    ) -> Flow {
        let participant = self.participant(lane);
        if !std::mem::take(&mut participant.rare().synced_for_require) && participant.is_strict(strict) {
            // This action runs again when the sync is over.
            participant.rare().synced_for_require = true;
            if let Some(frame) = participant.frames.last_mut() {
                frame.next -= 1;
            }
            return self.sync_with(lane, &[from]);
        }
        let found = participant.rare().mailbox.0.get(&(from, message)).is_some_and(|counts| counts.arrived > 0);
        let cause = participant.cause;
        let looked = self.emit(
            Record::new(Kind::Require, lane).with(from).named(message).flagged(Flags::FAILED.when(!found)).after(cause),
        );
        self.follow_up(lane, if found { followups.then } else { followups.failed }, looked);
        Ok(())
    }

    pub(super) fn await_message(
        &mut self,
        lane: Lane,
        from: Lane,
        message: Word,
        timeout: Option<Span>,
        followups: Followups,
    ) -> Flow {
        let cause = self.participant(lane).cause;
        let opening = Record::new(Kind::Await, lane).with(from).named(message);
        let opened = self.emit(opening.after(cause));
        if self.claim(lane, from, message) {
            self.close_await(opening, opened, followups, true);
            return Ok(());
        }
        let expires = timeout.map(|timeout| self.wall.checked_add(timeout).ok_or_else(Halt::overflow)).transpose()?;
        let timer = expires.map(|at| self.agenda.add(Task::Timeout(lane, opened), at, self.wall));
        self.block(lane, Blocked::Message { opening, opened, timer, followups })
    }

    /// Takes a message that has not been awaited yet. A wait that times out takes none, so one
    /// lost message does not leave every later wait one behind.
    fn claim(&mut self, lane: Lane, from: Lane, message: Word) -> bool {
        let Counts { arrived, awaited } = self.participant(lane).rare().mailbox.0.entry((from, message)).or_default();
        let found = arrived > awaited;
        *awaited += u64::from(found);
        found
    }

    fn close_await(&mut self, opening: Record, opened: Pos, followups: Followups, arrived: bool) {
        let closed =
            self.emit(Record { kind: Kind::Awaited, ..opening }.flagged(Flags::FAILED.when(!arrived)).after(opened));
        self.follow_up(opening.lane, if arrived { followups.then } else { followups.failed }, closed);
    }

    pub(super) fn count_arrival(&mut self, lane: Lane, message: &Message) -> Flow {
        let rare = self.participant(lane).rare();
        rare.mailbox.0.entry((message.from, message.name)).or_default().arrived += 1;
        if let Some(Blocked::Message { opening, .. }) = rare.blocked
            && self.claim(lane, opening.peer, opening.name)
        {
            self.resume_after_await(lane, true);
        }
        Ok(())
    }

    pub(super) fn time_out(&mut self, lane: Lane, await_record: Pos) -> Flow {
        let blocked = &self.participant(lane).rare().blocked;
        if matches!(blocked, Some(Blocked::Message { opened, .. }) if *opened == await_record) {
            self.resume_after_await(lane, false);
        }
        Ok(())
    }

    fn resume_after_await(&mut self, lane: Lane, arrived: bool) {
        if let Some(Blocked::Message { opening, opened, timer, followups }) = self.participant(lane).rare().blocked {
            if let Some(timer) = timer {
                self.agenda.withdraw(timer);
            }
            self.unblock(lane);
            self.close_await(opening, opened, followups, arrived);
            self.agenda.make_ready(Task::Act(lane));
        }
    }

    pub(super) fn await_answer(&mut self, lane: Lane, peer: Lane, phase: Word, slot: u32, cause: Pos) -> Flow {
        let opening = Record::new(Kind::Await, lane).with(peer).named(phase).flagged(Flags::ANSWER);
        let opened = self.emit(opening.after(cause));
        self.block(lane, Blocked::Answer { opening, opened, slot })
    }

    pub(super) fn unblock_for_answer(&mut self, lane: Lane, answered: u32, accepted: bool) -> Flow {
        match self.participant(lane).rare().blocked {
            Some(Blocked::Answer { opening, opened, slot }) if slot == answered => {
                self.unblock(lane);
                self.emit(Record { kind: Kind::Awaited, ..opening }.after(opened));
                self.end_phase(lane, slot, accepted)?;
                self.finish_handler(lane)
            }
            _ => Ok(()),
        }
    }
}
