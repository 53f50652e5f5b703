//! The ways a run ends.

use super::participant::Status;
use super::{Engine, Flow};
use clockscope_trace::words::count;
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record};

pub(super) struct Halt {
    outcome: Outcome,
    reason: String,
    who: Lane,
    cause: Option<Pos>,
    flags: Flags,
}

impl Halt {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Box<Self> {
        Box::new(Self { outcome, reason: reason.into(), who: Lane::CLOCK, cause: None, flags: Flags::empty() })
    }

    #[cold]
    pub fn overflow() -> Box<Self> {
        Self::new(Outcome::Limit, "time overflowed: it is counted up to 292 years")
    }

    pub fn stopped(who: Lane, cause: Pos) -> Box<Self> {
        Self::new(Outcome::Finished, "a handler said Stop").by(who, Some(cause))
    }

    pub fn aborted(who: Lane, cause: Pos, reason: String) -> Box<Self> {
        Self::new(Outcome::Aborted, reason).by(who, Some(cause))
    }

    pub fn limit(who: Lane, reason: String) -> Box<Self> {
        Self::new(Outcome::Limit, reason).by(who, None)
    }

    fn flagged(mut self: Box<Self>, flags: Flags) -> Box<Self> {
        self.flags = flags;
        self
    }

    fn by(mut self: Box<Self>, who: Lane, cause: Option<Pos>) -> Box<Self> {
        (self.who, self.cause) = (who, cause);
        self
    }
}

impl Engine {
    #[inline]
    pub(super) fn settle(&mut self, flow: Flow) {
        if let Err(halt) = flow {
            self.end(&halt);
        }
    }

    #[cold]
    fn end(&mut self, halt: &Halt) {
        let mut failed = halt.outcome != Outcome::Finished;
        for verdict in self.watch.verdicts(halt.outcome, &self.names) {
            failed &= verdict.flags != Flags::OUTCOME;
            let (claim, found) = (self.names.intern(&verdict.claim), self.names.intern(&verdict.found));
            let record = Record::new(Kind::Expect, Lane::CLOCK).named(claim).noting(found).with(verdict.who);
            self.emit(record.flagged(verdict.flags).after(verdict.record));
        }
        let reason = self.names.intern(&halt.reason);
        let end = Record::new(Kind::End, Lane::CLOCK).valued(halt.outcome as i64).named(reason).with(halt.who);
        self.emit(end.flagged(halt.flags | Flags::FAILED.when(failed)).after(halt.cause));
        self.outcome = Some(halt.outcome);
    }

    /// Whether `until` is all that keeps the clock from moving.
    pub(super) fn is_out_of_time(&self) -> bool {
        self.clock.until == Some(self.clock.now) || self.wanted().is_some_and(|wanted| !self.clock.allows(wanted.0))
    }

    /// The end when nothing more can happen.
    pub(super) fn natural_end(&self) -> Box<Halt> {
        let has_status =
            |statuses: &[Status]| self.participants.iter().any(|participant| statuses.contains(&participant.status));
        let someone_waits = self.hub.earliest().is_some_and(|earliest| self.clock.allows(earliest.0))
            || self.hub.first_waiting_for_change().is_some() && !self.is_out_of_time();
        if has_status(&[Status::Hung, Status::Blocked]) || someone_waits {
            return Halt::new(Outcome::Stalled, "nothing could move");
        }
        match self.clock.until {
            Some(until) if self.is_out_of_time() => {
                Halt::new(Outcome::Finished, format!("it reached its end at {until}")).flagged(Flags::OUT_OF_TIME)
            }
            until => {
                let why =
                    if has_status(&[Status::Waiting]) { "no one had anything left to do" } else { "everyone had left" };
                let before = until.map(|until| format!(", before its end at {until}")).unwrap_or_default();
                Halt::new(Outcome::Finished, format!("{why}{before}")).flagged(Flags::IDLE.when(until.is_some()))
            }
        }
    }

    #[inline]
    pub(super) fn check_caps(&self) -> Flow {
        if self.steps_standing_still < self.caps.steps && ((self.position - self.cap_base) as u64) < self.caps.records {
            return Ok(());
        }
        Err(self.cap_reached())
    }

    #[cold]
    fn cap_reached(&self) -> Box<Halt> {
        if self.steps_standing_still < self.caps.steps {
            return Halt::limit(
                Lane::CLOCK,
                format!("it made {}; --max-records raises this cap", count(self.caps.records, "record")),
            );
        }
        let at_work = self.names.participants().find(|lane| self.participants[lane.index()].status == Status::Working);
        let reason = format!("neither time moved for {}; --max-steps raises this cap", count(self.caps.steps, "step"));
        Halt::limit(self.running.or(at_work).unwrap_or_default(), reason)
    }
}
