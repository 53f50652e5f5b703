//! Each participant's counts, and the run's fingerprint.

use twox_hash::XxHash64;

use crate::lanes::LaneStates;
use crate::steps::{Step, StepSort, Steps};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Lane, Names, Pos, Record, RecordView, Traits, Word};

#[derive(Clone, Default)]
pub(super) struct LaneTotals {
    pub now: SimTime,
    pub grants: u64,
    pub events: u64,
    /// The wall time of its first grant.
    pub joined: WallTime,
    pub first_time: SimTime,
    pub has_joined: bool,
    pub has_called: bool,
    /// Who called it last.
    pub caller: Option<Lane>,
    /// Where its program was last seen, since its last turn.
    pub stack: Option<Word>,
    /// Whether its source says that it left, and it did not die.
    pub left_properly: bool,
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
    #[inline]
    fn take_turn(&mut self, time: SimTime, wall: WallTime) {
        if self.grants == 0 {
            (self.joined, self.first_time) = (wall, time);
        }
        if self.events == 0 {
            self.grant_hash = chain(self.grant_hash, 1, time);
        }
        self.grants += 1;
        self.now = time;
        self.stack = None;
    }
}

#[derive(Clone, Default)]
pub(super) struct Totals {
    lanes: Vec<LaneTotals>,
    pub states: LaneStates,
    word_hashes: Vec<u64>,
    /// Under our own clock a follower's now may be behind it; in a log, each line has its own time.
    pub master_clock: bool,
    /// When a log's clock was first read.
    pub first_advance: Option<(SimTime, WallTime)>,
    pub last_join: Pos,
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
        self.states.grow_to(names.lane_count());
        let new_words = (self.word_hashes.len()..names.word_count()).map(|word| names.word(Word(word as u32)));
        self.word_hashes.extend(new_words.map(|word| XxHash64::oneshot(0, word.as_bytes())));
    }

    /// Wall time from its grants to its requests, less the calls that it made.
    pub fn busy(&self, lane: Lane) -> Span {
        self[lane].steps.total + self.unfinished(lane).map_or(Span::ZERO, |step| step.length)
    }

    /// The step that a lane is in at the last record.
    pub fn unfinished(&self, lane: Lane) -> Option<Step> {
        self.states[lane].step_up_to(self.wall).filter(|step| step.sort != StepSort::Closing)
    }

    /// Returns the step that this record ends.
    #[inline(always)]
    pub fn fold(&mut self, pos: Pos, record: &Record) -> Option<Step> {
        (self.sim, self.wall) = (self.sim.max(record.sim), record.wall);
        self.count(pos, record);
        let step = self.states.fold(pos, record)?;
        self.lanes[step.lane.index()].steps.add(&step);
        Some(step)
    }

    #[inline(always)]
    fn count(&mut self, pos: Pos, record: &Record) {
        let lane = &mut self.lanes[record.lane.index()];
        match record.view() {
            RecordView::Grant { time, .. } if !record.is(Flags::INITIAL) => {
                lane.take_turn(time, record.wall);
            }
            RecordView::Request { .. } if record.is(Flags::DELAYED) => {
                lane.steps.add_crossing(record.wall - lane.request_sent);
            }
            RecordView::Call { caller, to_reach } => {
                lane.take_turn(to_reach, record.wall);
                lane.caller = caller;
                caller.inspect(|caller| self.lanes[caller.index()].has_called = true);
            }
            RecordView::Return { caller, reached, .. } => {
                if let Some(caller) =
                    caller.map(|caller| &mut self.lanes[caller.index()]).filter(|caller| caller.grants == 0)
                {
                    caller.now = reached;
                }
            }
            RecordView::Leave { died, .. } => {
                (lane.has_died, lane.left_properly) = (died, !died && !record.is(Flags::INFERRED));
            }
            RecordView::Event { name, .. } => {
                let now = if self.master_clock { lane.now } else { record.sim };
                lane.events += 1;
                lane.event_hash = chain(lane.event_hash, self.word_hashes[name.0 as usize], now);
            }
            RecordView::Join { .. } => {
                self.last_join = pos;
                (lane.has_joined, lane.is_remote) = (true, record.is(Flags::REMOTE));
            }
            RecordView::Start { traits, .. } => self.master_clock = traits.contains(Traits::MASTER_CLOCK),
            RecordView::GrantArrived { .. } => {
                lane.steps.add_crossing(record.wall - self.states[record.lane].since_wall)
            }
            RecordView::Advance { .. } if !self.master_clock => {
                self.first_advance.get_or_insert((record.sim, record.wall));
            }
            RecordView::Hang => lane.is_hung = true,
            RecordView::RequestSent { .. } => lane.request_sent = record.wall,
            RecordView::Extend { by, .. } => (lane.extensions, lane.drift) = (lane.extensions + 1, lane.drift + by),
            RecordView::Stack { text } => lane.stack = Some(text),
            _ => {}
        }
    }

    /// Simulated time for each unit of wall time, since the first grant or the clock's first reading.
    /// The time for which the run was `held` does not count.
    pub fn real_time_factor(&self, held: Span) -> Option<f64> {
        let granted = self.lanes.iter().filter(|lane| lane.grants > 0).map(|lane| (lane.first_time, lane.joined));
        let (sim, wall) = granted.chain(self.first_advance).min()?;
        let running = self.wall - wall - held;
        (running > Span::ZERO).then(|| (self.sim - sim).0 as f64 / running.0 as f64)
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
