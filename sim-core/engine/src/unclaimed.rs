//! Traffic that waits at the hub for someone who has not joined.

use rustc_hash::FxHashMap;

use super::links::Packet;
use clockscope_trace::Lane;

/// What a message costs to keep, apart from its data.
const ENVELOPE_BYTES: u64 = 256;

/// All names together may have this many times what one may.
const SHARES: u64 = 4;

#[derive(Clone, Default)]
struct Pile {
    packets: Vec<Packet>,
    bytes: u64,
    has_overflowed: bool,
}

#[derive(Clone, Default)]
pub(super) struct Unclaimed {
    piles: FxHashMap<Lane, Pile>,
    bytes: u64,
    /// Those for whom a message has been dropped, in that order.
    pub overflowed: Vec<Lane>,
}

impl Unclaimed {
    pub fn len(&self) -> usize {
        self.piles.values().map(|pile| 1 + pile.packets.len()).sum()
    }

    /// Makes room for a message, or says that there is none.
    pub fn reserve(&mut self, to: Lane, data: Option<&str>, limit: u64) -> bool {
        let bytes = ENVELOPE_BYTES + data.map_or(0, str::len) as u64;
        let pile = self.piles.entry(to).or_default();
        let fits = pile.bytes + bytes <= limit && self.bytes + bytes <= limit.saturating_mul(SHARES);
        if fits {
            pile.bytes += bytes;
            self.bytes += bytes;
        } else if !std::mem::replace(&mut pile.has_overflowed, true) {
            self.overflowed.push(to);
        }
        fits
    }

    pub fn keep(&mut self, packet: Packet) {
        self.piles.entry(packet.to).or_default().packets.push(packet);
    }

    pub fn claim(&mut self, lane: Lane) -> Vec<Packet> {
        let pile = self.piles.remove(&lane).unwrap_or_default();
        self.bytes -= pile.bytes;
        pile.packets
    }
}
