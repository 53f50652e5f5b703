//! Carries out what the gate decides, and tells whoever is watching how things stand.

use clockscope_trace::Snapshot;
use clockscope_trace::time::{SimTime, Span};

use super::Watch;
use crate::gate::Effect;
use crate::{GateStatus, Update, system};

/// After a lane has been let through, the next is likely to come this soon.
const NEXT_ARRIVAL: Span = Span::millis(50);
/// A process answers for its frames within this, unless C code keeps its interpreter from running.
const WAIT_FOR_FRAMES: Span = Span::millis(1_500);
/// A process writes the frames of all its lanes within this.
const FRAMES_SETTLE: Span = Span::millis(50);

#[derive(Default)]
pub struct Gating {
    /// Whether an event or an order has come since the status was last worked out.
    pub has_news: bool,
    admitted_at: i64,
    sent: Option<GateStatus>,
    /// How often lanes had moved when their frames were last asked for.
    frames_asked_at: Option<u64>,
    snapshot: Option<SnapshotUnderWay>,
}

struct SnapshotUnderWay {
    time: SimTime,
    done_by: i64,
}

impl Gating {
    pub fn has_just_admitted(&self, now: i64) -> bool {
        Span(now - self.admitted_at) < NEXT_ARRIVAL
    }
}

impl Watch {
    /// Gives the time at which the run is to end, once it has been reached.
    pub(super) fn run_gate(&mut self) -> Option<SimTime> {
        let observer = &mut self.observer;
        let effects = observer.gate.tick(self.heard_up_to, observer.trace.names(), &mut system::activity);
        // Before any answer, since a pass is good only while the byte is the one that it was given under.
        let mut written = self.launched.control.set_gate(observer.gate.epoch());
        let mut until = None;
        self.gating.has_news |= !effects.is_empty();
        for effect in effects {
            match effect {
                Effect::Admit(arrival, pass) => {
                    let (id, answer) = self.observer.answer(&arrival, pass);
                    written = written.and(self.streams.answer(id, arrival.ticket, answer));
                    self.gating.admitted_at = self.now;
                }
                Effect::Changed(change) => self.observer.changed(change, self.heard_up_to),
                Effect::NotWaitedFor(lane) => self.sink.notice(format!(
                    "Under strict timing {} seemed to wait for a lane that was held, so that one was let through.",
                    self.observer.trace.names().lane(lane)
                )),
                Effect::Snapshot(time) => {
                    self.observer.forget_frames();
                    written = written.and(self.launched.control.ask_for_frames());
                    self.gating.snapshot = Some(SnapshotUnderWay { time, done_by: self.now + WAIT_FOR_FRAMES.0 });
                }
                Effect::ReachedUntil(time) => until = Some(time),
                Effect::Refused(why) => self.sink.say(why),
            }
        }
        self.finish_snapshot();
        if let Err(error) = written.and(self.tell_status()) {
            self.sink.error(format!("cannot give the gate's orders, so the program goes on unrecorded: {error}"));
            self.observer.gate.open_for_good();
            self.launched.folder.dismiss_probes();
        }
        until
    }

    fn finish_snapshot(&mut self) {
        let Some(snapshot) = &mut self.gating.snapshot else { return };
        if self.observer.has_frames_of_all() {
            snapshot.done_by = snapshot.done_by.min(self.now + FRAMES_SETTLE.0);
        }
        if let Some(SnapshotUnderWay { time, .. }) = self.gating.snapshot.take_if(|it| self.now >= it.done_by) {
            let snapshot = Snapshot { at: time, lanes: self.observer.frames() };
            self.sink.origin.recording.get_or_insert_default().snapshots.push(snapshot);
            self.observer.gate.snapshot_taken(time);
        }
    }

    fn tell_status(&mut self) -> std::io::Result<()> {
        if !std::mem::take(&mut self.gating.has_news) && self.gating.sent.is_some() {
            return Ok(());
        }
        let has_gate = self.observer.has_had_lanes() || !self.logs.has_lines();
        let mut status = GateStatus { has_gate, ..self.observer.gate.status() };
        let asked_at = status.paused.as_ref().map(|_| self.observer.moves);
        if asked_at.is_some() {
            status.frames = self.observer.frames();
        }
        if std::mem::replace(&mut self.gating.frames_asked_at, asked_at) != asked_at {
            match asked_at {
                Some(_) => self.launched.control.ask_for_frames()?,
                None => self.observer.forget_frames(),
            }
        }
        if self.gating.sent.as_ref() != Some(&status) {
            self.send_records();
            self.gating.sent = Some(status.clone());
            self.sink.send(Update::Gate(status));
        }
        Ok(())
    }
}
