//! The actions in a handler, one a step.

use super::agenda::Task;
use super::ending::Halt;
use super::links::{Body, Packet};
use super::participant::{ChangeWait, Status};
use super::queue::{Entry, Job};
use super::{Engine, Flow};
use crate::scenario::{Handler, Op, Stamp};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, NO_TIME, Pos, Record};

impl Engine {
    /// Runs the next action. A handler whose last action took wall time ends on the step after.
    pub(super) fn continue_handler(&mut self, lane: Lane) -> Flow {
        let participant = self.participant(lane);
        let index = match participant.frames.last_mut() {
            Some(frame) if frame.next < frame.block.end => {
                frame.next += 1;
                frame.next - 1
            }
            _ => {
                self.running = Some(lane);
                return self.unwind(lane);
            }
        };
        let script = participant.script.clone();
        self.running = Some(lane);
        self.run_op(lane, &script.ops[index as usize])?;
        if self.running.is_some() { self.unwind(lane) } else { Ok(()) }
    }

    /// Leaves or repeats the lists that have run to their end.
    fn unwind(&mut self, lane: Lane) -> Flow {
        let frames = &mut self.participant(lane).frames;
        while let Some(frame) = frames.last_mut() {
            if frame.next < frame.block.end {
                return Ok(());
            }
            if frame.passes_left > 0 {
                frame.passes_left -= 1;
                frame.next = frame.block.start;
                return Ok(());
            }
            frames.pop();
        }
        self.finish_handler(lane)
    }

    fn run_op(&mut self, lane: Lane, op: &Op) -> Flow {
        let participant = self.participant(lane);
        let (now, cause) = (participant.now, participant.cause);
        match op {
            Op::Work(duration) => {
                let span = self.draw_at(lane, duration);
                let span = self.participant(lane).time_for(span);
                if span > Span::ZERO {
                    self.emit(Record::new(Kind::Work, lane).valued(span.0).after(cause));
                }
                self.running = None;
                self.after(span, Task::Act(lane))?;
            }
            Op::Schedule(event, stamp) => self.schedule(lane, *event, stamp)?,
            Op::Cancel(event) => self.cancel(lane, *event),
            Op::WaitForChange(event) => {
                let record =
                    Record::new(Kind::Schedule, lane).named(participant.script.name_of(*event)).valued(NO_TIME);
                let queued = self.emit(record.flagged(Flags::CHANGE).after(cause));
                self.participant(lane).rare().waiting_for_change.push(ChangeWait { event: *event, since: now, queued });
            }
            Op::Send { to, message } => self.send_message(lane, *to, *message, None)?,
            Op::Require { from, message, followups, strict } => {
                self.require(lane, *from, *message, *followups, *strict)?
            }
            Op::Await { from, message, timeout, followups } => {
                let timeout = timeout.as_ref().map(|timeout| self.draw_at(lane, timeout));
                self.await_message(lane, *from, *message, timeout, *followups)?;
            }
            Op::Ask { to, phase, planned, followups, strict } => {
                let planned = self.draw_at(lane, planned);
                self.begin_ask(lane, *to, *phase, planned, *followups, *strict)?;
            }
            Op::Move { to, features, execution, followups, strict } => {
                let execution = self.draw_at(lane, execution);
                self.begin_move(lane, *to, features, execution, *followups, *strict)?;
            }
            Op::Repeat(times, body) => participant.enter(*body, *times),
            Op::Chance(probability, place, body) => {
                let happens = participant.streams.happens(place, *probability);
                participant.enter(*body, happens.into());
            }
            Op::InTurn(place, bodies) => {
                if let Some(turn) = participant.streams.turn(place).checked_rem(bodies.len() as u64) {
                    participant.enter(bodies[turn as usize], 1);
                }
            }
            Op::Stop => participant.rare().stopping = true,
            Op::Leave { crashed } => {
                self.quit(lane, Status::Gone)?;
                self.reply_to_syncs(lane)?;
                self.send_up(Packet {
                    from: lane,
                    to: Lane::CLOCK,
                    delayed: false,
                    body: Body::Leave { crashed: *crashed },
                })?;
            }
            Op::Hang => {
                self.emit(Record::new(Kind::Hang, lane).after(cause));
                self.quit(lane, Status::Hung)?;
            }
        }
        Ok(())
    }

    fn quit(&mut self, lane: Lane, status: Status) -> Flow {
        self.running = None;
        let participant = self.participant(lane);
        participant.frames.clear();
        participant.status = status;
        if participant.rare().stopping { Err(Halt::stopped(lane, participant.cause)) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn schedule(&mut self, lane: Lane, event: Handler, stamp: &Stamp) -> Flow {
        let (now, cause) = (self.participant(lane).now, self.participant(lane).cause);
        let (delay, reads_real_clock) = match stamp {
            Stamp::Now => (Span::ZERO, self.settings.legacy),
            Stamp::After(delay) => (self.draw_at(lane, delay), false),
            Stamp::At(time) => {
                let own = SimTime(self.draw_at(lane, time).0);
                (self.participant(lane).master_time(own) - now, false)
            }
            Stamp::RealNow => (Span::ZERO, true),
            Stamp::RealAfter(delay) => (self.draw_at(lane, delay), true),
        };
        let unhurried = now.checked_add(delay.max(Span::ZERO)).ok_or_else(Halt::overflow)?;
        let queued = match &self.clock.real {
            Some(real) if reads_real_clock => {
                let stamp = real.read(self.wall).checked_add(delay).ok_or_else(Halt::overflow)?.max(now);
                let queued = self.enqueue(lane, Job::RealEvent(event), event, stamp, Flags::REAL, Some(cause));
                self.participant(lane).rare().unhurried_stamps.insert(queued, unhurried);
                queued
            }
            _ => self.enqueue(
                lane,
                Job::Event(event),
                event,
                unhurried,
                Flags::PAST.when(delay < Span::ZERO),
                Some(cause),
            ),
        };
        let participant = self.participant(lane);
        if participant.script.cancels {
            let handlers = participant.script.handlers.len();
            let latest = &mut participant.rare().latest;
            latest.resize(handlers, None);
            latest[event.0 as usize] = Some(queued);
        }
        Ok(())
    }

    fn cancel(&mut self, lane: Lane, event: Handler) {
        let participant = self.participant(lane);
        if let Some(queued) = participant.rare().latest.get_mut(event.0 as usize).and_then(Option::take) {
            participant.queue.cancel(queued);
            participant.rare().unhurried_stamps.remove(&queued);
            let name = participant.script.name_of(event);
            self.emit(Record::new(Kind::Cancel, lane).named(name).after(queued));
        }
    }

    #[inline(always)]
    pub(super) fn enqueue(
        &mut self,
        lane: Lane,
        job: Job,
        event: Handler,
        stamp: SimTime,
        flags: Flags,
        cause: Option<Pos>,
    ) -> Pos {
        let name = self.participant(lane).script.name_of(event);
        let queued =
            self.emit(Record::new(Kind::Schedule, lane).named(name).valued(stamp.0).flagged(flags).after(cause));
        self.participant(lane).queue.push(Entry { stamp, queued, job });
        queued
    }

    /// Schedules a `then`, `otherwise` or `rejected` for now.
    pub(super) fn follow_up(&mut self, lane: Lane, event: Option<Handler>, cause: Pos) {
        if let Some(event) = event {
            let now = self.participant(lane).now;
            self.enqueue(lane, Job::Event(event), event, now, Flags::empty(), Some(cause));
        }
    }
}
