//! Each participant's counts, its fingerprint, and where it stands.

use twox_hash::XxHash64;

use super::steps::Steps;
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, Names, Pos, Record, Traits, Word};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Seat {
    #[default]
    Absent,
    Holding,
    /// `None` is idle, unless it waits for change.
    Asked {
        time: Option<SimTime>,
        change: bool,
    },
    Left,
}

#[derive(Clone, Default)]
pub(super) struct LaneTotals {
    pub seat: Seat,
    /// The record that put it there, and its wall time.
    pub seated: (Pos, WallTime),
    pub now: SimTime,
    pub grants: u64,
    pub events: u64,
    /// The wall time of its first grant.
    pub joined: WallTime,
    pub is_hung: bool,
    pub has_died: bool,
    pub is_remote: bool,
    pub steps: Steps,
    request_sent: WallTime,
    pub extensions: u64,
    pub drift: Span,
    event_hash: u64,
    grant_hash: u64,
}

impl LaneTotals {
    pub fn busy(&self, wall: WallTime) -> Span {
        if self.seat == Seat::Holding { self.steps.total + (wall - self.seated.1) } else { self.steps.total }
    }
}

#[derive(Clone, Default)]
pub(super) struct Totals {
    lanes: Vec<LaneTotals>,
    word_hashes: Vec<u64>,
    /// Under our own clock a follower's now may be behind it; in a log, each line has its own time.
    pub master_clock: bool,
    pub sim: SimTime,
    pub wall: WallTime,
}

impl std::ops::Index<Lane> for Totals {
    type Output = LaneTotals;

    fn index(&self, lane: Lane) -> &LaneTotals {
        &self.lanes[lane.index()]
    }
}

#[inline]
fn chain(hash: u64, name: u64, time: SimTime) -> u64 {
    XxHash64::oneshot(hash ^ name, &time.0.to_le_bytes())
}

impl Totals {
    pub fn learn(&mut self, names: &Names) {
        self.lanes.resize_with(names.lane_count(), LaneTotals::default);
        let new_words = (self.word_hashes.len()..names.word_count()).map(|word| names.word(Word(word as u32)));
        self.word_hashes.extend(new_words.map(|word| XxHash64::oneshot(0, word.as_bytes())));
    }

    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record) {
        (self.sim, self.wall) = (self.sim.max(record.sim), record.wall);
        let lane = &mut self.lanes[record.lane.index()];
        let seat = match record.kind {
            Kind::Grant => {
                if lane.grants == 0 {
                    lane.joined = record.wall;
                }
                lane.grants += 1;
                if lane.events == 0 {
                    lane.grant_hash = chain(lane.grant_hash, 1, record.sim);
                }
                Seat::Holding
            }
            Kind::Request => {
                if record.is(Flags::DELAYED) {
                    lane.steps.add_crossing(record.wall - lane.request_sent);
                }
                Seat::Asked { time: record.time(), change: record.is(Flags::CHANGE) }
            }
            Kind::Leave => {
                lane.has_died = record.is(Flags::FAILED);
                Seat::Left
            }
            Kind::Join => return lane.is_remote = record.is(Flags::REMOTE),
            Kind::Start => return self.master_clock = Traits::of(record).contains(Traits::MASTER_CLOCK),
            Kind::GrantArrived => return lane.steps.add_crossing(record.wall - lane.seated.1),
            Kind::Hang => return lane.is_hung = true,
            Kind::RequestSent => return lane.request_sent = record.wall,
            Kind::Event => {
                let now = if self.master_clock { lane.now } else { record.sim };
                lane.events += 1;
                return lane.event_hash = chain(lane.event_hash, self.word_hashes[record.name.0 as usize], now);
            }
            Kind::Extend => {
                lane.extensions += 1;
                return lane.drift += record.span();
            }
            _ => return,
        };
        if lane.seat == Seat::Holding {
            lane.steps.add(record.wall - lane.seated.1, lane.now);
        }
        if seat == Seat::Holding {
            lane.now = record.sim;
        }
        (lane.seat, lane.seated) = (seat, (pos, record.wall));
    }

    /// Participants count by name, so the order in which real programs joined does not matter.
    pub fn fingerprint(&self, names: &Names) -> String {
        let of_lane = |lane: Lane| {
            let totals = &self[lane];
            XxHash64::oneshot(
                if totals.events > 0 { totals.event_hash } else { totals.grant_hash },
                names.lane(lane).as_bytes(),
            )
        };
        format!("{:016x}", names.participants().map(of_lane).fold(0, u64::wrapping_add))
    }
}
