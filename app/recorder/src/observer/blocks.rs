//! Work that stops for another process, and steps that are made in another process than their lane's.

use rustc_hash::FxHashMap;

use clockscope_formats::Observation;
use clockscope_trace::{Kind, Lane, Record};

use super::lanes::State;
use super::{Observer, ProbeId};
use crate::protocol::Blocking;

/// By each channel's number, the lane that last sent something over it.
pub type Senders = FxHashMap<i64, Lane>;

impl Observer {
    pub(super) fn block(&mut self, id: ProbeId, lane: Lane, blocking: Blocking, wall: i64) {
        let sender = |channel| self.senders.get(&channel).copied();
        let record = match blocking {
            Blocking::Offer { channel } => {
                self.senders.insert(channel, lane);
                return;
            }
            Blocking::Begin { what, channel } if self.lanes[lane].is_at_work() => {
                let (what, peer) = (self.word(id, what), sender(channel));
                self.stop_work(lane, wall);
                // What it waits for may be held, and strict timing must not wait for it in turn.
                self.gate.end_step(lane, None, wall);
                self.lanes[lane].awaited = Some(what);
                Record::new(Kind::Await, lane).named(what).with(peer.unwrap_or(Lane::CLOCK))
            }
            Blocking::Begin { .. } => return,
            Blocking::End { peer, channel, catches_up } => {
                let peer = self.lane_of(id, peer).or(sender(channel));
                let status = &mut self.lanes[lane];
                let Some(what) = status.awaited.take() else { return };
                status.began = wall;
                if catches_up {
                    status.time.reach(self.axis.reached());
                }
                Record::new(Kind::Awaited, lane).named(what).with(peer.unwrap_or(Lane::CLOCK))
            }
        };
        self.trace.push(Observation::new(record, wall));
    }

    /// From now on, `number` in this stream means the lane that the process `pid` calls `theirs`.
    pub(super) fn share(&mut self, id: ProbeId, number: u32, pid: u32, theirs: u32) {
        let owners = self.probes.values().filter(|probe| probe.pid == pid);
        let lane = owners.filter_map(|probe| probe.lane(theirs)).find(|lane| self.lanes[*lane].state != State::Gone);
        if let (Some(lane), Some(probe)) = (lane, self.probes.get_mut(id)) {
            probe.lanes.insert(number, lane);
            self.lanes[lane].served_by = Some(id);
        }
    }
}
