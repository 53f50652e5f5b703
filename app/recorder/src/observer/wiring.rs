//! What a library says of how its lanes are wired and set up: ports, options, the roll call, errors, and claims on resources.

use rustc_hash::FxHashMap;

use clockscope_trace::{Data, Flags, Kind, Lane, Pos, Record, Trips, Word, terms};

use super::{Observer, ProbeId};
use crate::protocol::{PortKind, Stated, WiringNote};

/// So many steps in a row must begin off their grid before the times are taken to be summed.
const STEPS_OFF_GRID: u32 = 20;
/// A product of a step and its number lies within this many roundings of the true time.
const ROUNDINGS: f64 = 4.0;

#[derive(Default)]
pub struct Wiring {
    /// Those that wait, and the slots that are held.
    claims: FxHashMap<(ProbeId, i64), Claim>,
    /// For each lane, how many of its latest steps began off their grid.
    off_grid: FxHashMap<Lane, u32>,
}

#[derive(Clone, Copy)]
struct Claim {
    record: Pos,
    lane: Lane,
    clock: u32,
    resource: Word,
    sort: Word,
    is_slot: bool,
}

impl Observer {
    pub(super) fn wire(&mut self, id: ProbeId, note: WiringNote, wall: i64) {
        let record = match note {
            WiringNote::Port { lane, name, kind, to, connected } => {
                let Some(lane) = self.lane_of(id, lane) else { return };
                let name = self.intern(&name);
                for target in &to {
                    let target = self.intern(target);
                    self.flows.fed_by.insert(target, name);
                }
                let flags = Flags::INPUT.when(kind == PortKind::Input)
                    | Flags::MESSAGE.when(kind == PortKind::Endpoint)
                    | Flags::FAILED.when(connected == Some(false));
                Record::new(Kind::Port, lane).named(name).flagged(flags)
            }
            WiringNote::Option { lane, name, value } => {
                let Some(lane) = lane.map_or(Some(Lane::CLOCK), |lane| self.lane_of(id, lane)) else { return };
                self.flows.go_last.extend((name == terms::WAITS_FOR_CURRENT_TIME).then_some(lane));
                let option = Record::new(Kind::Config, lane).named(self.intern(&name));
                match value.parse() {
                    Ok(number) => option.holding(Data::Number(number)),
                    Err(_) => option.holding(Data::Unknown).noting(self.intern(&value)),
                }
            }
            WiringNote::Expects { name, count } => {
                let expects = Record::new(Kind::Config, Lane::CLOCK).named(self.intern(terms::EXPECTS));
                expects.noting(self.intern(&name)).holding(Data::Number(count.into()))
            }
            WiringNote::Refused { name, why } => {
                let lane = self.trace.names_mut().intern_lane(&self.masker.text(&name), None);
                self.complaint(lane, terms::REFUSED, &why).flagged(Flags::FAILED)
            }
            WiringNote::Error { lane, text, is_warning } => {
                let lane = lane.and_then(|lane| self.probes.get(id)?.lane_even_if_left(lane)).unwrap_or(Lane::CLOCK);
                self.complaint(lane, if is_warning { terms::WARNING } else { terms::ERROR }, &text)
            }
        };
        // These may come before any lane has joined, and only a lane begins the trace.
        if record.lane == Lane::CLOCK && !self.trace.has_started() {
            return self.early_records.push(record);
        }
        self.start(wall);
        self.put(record, wall);
    }

    fn complaint(&mut self, lane: Lane, sort: &str, text: &str) -> Record {
        Record::new(Kind::Complaint, lane).named(self.intern(sort)).noting(self.intern(text.trim()))
    }

    pub(super) fn claim(&mut self, id: ProbeId, lane: Lane, (resource, claim): (Word, i64), sort: &str, wall: i64) {
        let (is_slot, sort) = (sort == terms::REQUEST, self.trace.names_mut().intern(sort));
        let record = self.put(Record::new(Kind::Claim, lane).named(resource).noting(sort), wall);
        let clock = self.lanes[lane].clock;
        self.flows.wiring.claims.insert((id, claim), Claim { record, lane, clock, resource, sort, is_slot });
    }

    /// Gives or releases. Its claimant may be waiting or gone, so the time is its clock's.
    pub(super) fn settle(&mut self, id: ProbeId, claim: i64, kind: Kind, is_unawaited: bool, wall: i64) {
        let (claims, key) = (&mut self.flows.wiring.claims, (id, claim));
        let Some(claim) = claims.get(&key).copied() else { return };
        if kind == Kind::Release || !claim.is_slot {
            claims.remove(&key);
        }
        let now = self.probes.get(id).and_then(|probe| probe.clocks.get(claim.clock)).map_or(0, |clock| clock.reached);
        let record = Record::new(kind, claim.lane).named(claim.resource).noting(claim.sort).after(claim.record);
        let flags = Flags::IDLE.when(is_unawaited) | Flags::DELAYED.when(kind == Kind::Give && claim.is_slot);
        self.put(Record { sim: self.axis.position(now), ..record.flagged(flags) }, wall);
    }

    pub(super) fn trips(&mut self, lane: Lane, name: Word, trips: Trips, wall: i64) {
        self.put(Record::new(Kind::Trips, lane).named(name).valued(trips.to_value()), wall);
    }

    /// A trace's times are whole nanoseconds, so only here can it be seen that a caller adds its steps up in floats.
    #[inline]
    pub(super) fn check_grid(&mut self, lane: Lane, times: [Option<Stated>; 2], wall: i64) {
        let [Some(Stated::Float(start)), Some(Stated::Float(end))] = times else { return };
        if end <= start || self.lanes[lane].time.unit != 1.0 {
            return;
        }
        let error = |time: f64| (time - (time * 1e9).round() / 1e9).abs();
        let is_off = error(start) > ROUNDINGS * f64::EPSILON * start.abs() && error(start).max(error(end)) < 1e-11;
        let streak = self.flows.wiring.off_grid.entry(lane).or_default();
        if *streak == STEPS_OFF_GRID {
            return;
        }
        *streak = if is_off { *streak + 1 } else { 0 };
        if *streak == STEPS_OFF_GRID {
            let name = self.trace.names_mut().intern(terms::SUMMED);
            self.put(Record::new(Kind::Config, lane).named(name).holding(Data::Number(start)), wall);
        }
    }
}
