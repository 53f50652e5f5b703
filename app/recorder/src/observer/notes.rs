//! Acts on the probes' notes.

use clockscope_formats::Observation;
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::time::Speed;
use clockscope_trace::{Frame, Kind, Lane, Record};

use super::lanes::State;
use super::probe::SharedClock;
use super::time::LaneTime;
use super::{Observer, ProbeId};
use crate::gate::Pace;
use crate::protocol::{Note, Peer, Stated};

impl Observer {
    pub(super) fn note(&mut self, id: ProbeId, note: Note, wall: i64) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        match note {
            Note::Hello { script, .. } => probe.script = script,
            Note::Word { id: number, text } => {
                probe.words.insert(number, self.trace.names_mut().intern(&self.masker.text(&text)));
            }
            Note::Clock { id: number, unit, after } => {
                let offset = after.and_then(|after| probe.clocks.get(after)).map_or(0, |before| before.reached);
                let unit = Some(unit).filter(|unit| unit.is_normal() && *unit > 0.0).unwrap_or(1.0);
                probe.clocks.insert(number, SharedClock { unit, offset, reached: offset, ..SharedClock::default() });
                probe.pending.clear();
                if offset > 0 {
                    self.tell_of_episodes();
                }
            }
            Note::Running { clock, on } => {
                let shared = probe.clocks.get(clock).copied().unwrap_or_default();
                probe.clocks.insert(clock, SharedClock { is_running: on, is_paced: shared.is_paced && on, ..shared });
                self.end_steps_of(id, clock, wall);
            }
            Note::Pace { lane, clock, speed, t } => {
                clock.and_then(|clock| probe.clocks.get_mut(clock)).into_iter().for_each(|it| it.is_paced = true);
                self.keep_pace(id, lane, clock, speed, t, wall);
            }
            Note::Owner { name } => {
                let mode = name.map_or(ClockMode::Fast, |name| ClockMode::Owned(self.masker.text(&name)));
                self.changed(Change::Clock(mode), wall);
            }
            Note::Phase(phase) => _ = self.begin_phase(id, &phase, wall),
            Note::Answer { id: phase, rejects } => _ = self.answer_phase(id, phase, rejects, wall),
            Note::Extend { id: phase, by } => _ = self.extend_phase(id, phase, by, wall),
            Note::Done { id: phase, failed } => _ = self.end_phase(id, phase, failed, wall),
            Note::Depends { lane, on } => {
                let on = on.map_or(Some(Lane::CLOCK), |on| self.peer(id, &on));
                if let (Some(lane), Some(on)) = (self.lane_of(id, lane), on) {
                    self.trace.push(Observation::new(Record::new(Kind::Depends, lane).with(on), wall));
                }
            }
            Note::Send(message) => self.message(id, Kind::Send, &message, wall),
            Note::Recv(message) => self.message(id, Kind::Recv, &message, wall),
            Note::Serves { name } => probe.serves.push(name),
            Note::Shares { lane, pid, theirs } => self.share(id, lane, pid, theirs),
            Note::Stranger { interface } => drop(self.stranger.get_or_insert(self.masker.text(&interface))),
            Note::Dismissible => probe.is_dismissible = true,
            Note::Stacks(stacks) => probe.stacks = Some(stacks),
            Note::Frames { lane, frames } => {
                if let Some(lane) = probe.lane(lane) {
                    let frames = frames.into_iter().map(|frame| self.masked(frame)).collect();
                    self.frames.insert(lane, frames);
                }
            }
            Note::Failed { lane, thread, why, stack } => self.fail(id, lane, thread, &why, stack, wall),
            Note::Ending(report) => self.hear_of_ending(id, report, wall),
            Note::Exec { has_failed } => {
                probe.is_replaced = !has_failed;
                probe.ended = Some(wall).filter(|_| !has_failed);
            }
            Note::Step(search) => self.steps.hear(&search),
            Note::Wiring(note) => self.wire(id, note, wall),
            Note::Notice { text } => self.notices.push(self.masker.text(&text)),
        }
    }

    /// An exception that ends a run leaves a lane in its step, and the program may catch it and go on.
    fn end_steps_of(&mut self, id: ProbeId, clock: u32, wall: i64) {
        let is_stepping = |lane: &Lane| self.lanes[*lane].state == State::Stepping && self.lanes[*lane].call.is_none();
        let stepping = self.gate.lanes_at_work().filter(is_stepping);
        let left: Vec<Lane> =
            stepping.filter(|lane| (self.lanes[*lane].probe, self.lanes[*lane].clock) == (id, clock)).collect();
        left.into_iter().for_each(|lane| self.request(lane, None, wall));
    }

    /// A lane of another process may be spoken of before it has been heard from.
    pub(super) fn peer(&mut self, id: ProbeId, peer: &Peer) -> Option<Lane> {
        match peer {
            Peer::InThisStream(number) => self.lane_of(id, *number),
            Peer::Named(name) => {
                let name = self.masker.text(name);
                self.lanes.named(&name).or_else(|| Some(self.trace.names_mut().intern_lane(&name, None)))
            }
        }
    }

    fn keep_pace(&mut self, id: ProbeId, lane: Option<u32>, clock: Option<u32>, speed: f64, time: f64, wall: i64) {
        let Some(speed) = Speed::from_billionths((speed * 1e9).round() as i64) else { return };
        let lane = lane.and_then(|lane| self.lane_of(id, lane));
        let shared = self.probes.get(id).and_then(|probe| probe.clocks.get(clock?)).copied().unwrap_or_default();
        let own = lane.map_or(LaneTime::new(shared.unit, shared.offset), |lane| self.lanes[lane].time.clone());
        let time = self.axis.place(own.nanos(Stated::Float(time)));
        self.pace = Some(Pace { wall, time, speed });
        self.start(wall);
        let pace = Observation::new(Record::new(Kind::Pace, lane.unwrap_or(Lane::CLOCK)), wall);
        self.trace.push(pace.at(time).valued(speed.billionths()));
    }

    fn masked(&self, mut frame: Frame) -> Frame {
        frame.file = self.masker.text(&frame.file);
        for (name, value) in &mut frame.variables {
            *value = self.masker.variable(name, value);
        }
        frame
    }
}
