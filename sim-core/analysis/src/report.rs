//! The report, and the fold that builds it in memory that does not grow with the run.

use serde::Serialize;

use super::findings::{Context, Detectors, Finding};
use super::holding::Holding;
use super::totals::Totals;
use clockscope_trace::{Flags, Kind, Names, Outcome, Pos, Record, Traits, outcome_of};

/// What a run came to. It serialises as `clockscope run --json` prints it.
///
/// Times are nanoseconds. A figure that the trace cannot give is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How the run ended.
    pub outcome: Outcome,
    /// Why it ended, in words; empty while it is open.
    pub reason: String,
    /// Whether it ended as it should and met every expectation.
    pub passed: bool,
    /// The furthest that simulated time got.
    pub sim_ns: i64,
    /// How long it took.
    pub wall_ns: Option<i64>,
    /// How many records it made.
    pub records: u64,
    /// A stable hash of each participant's events, by name and simulated time.
    pub fingerprint: String,
    /// In the scenario's order, then in the order of joining.
    pub participants: Vec<ParticipantTotals>,
    /// The gravest first.
    pub findings: Vec<Finding>,
}

/// One participant's share of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ParticipantTotals {
    /// Its name.
    pub name: String,
    /// Including the first.
    pub grants: Option<u64>,
    /// Handlers run, for events and messages.
    pub events: u64,
    /// Wall time from grants to requests as the hub sees them, so a slow link counts.
    pub busy_ns: Option<i64>,
    /// The part of `busy_ns` in which no one else was busy.
    pub held_ns: Option<i64>,
    /// How often its phases were extended.
    pub extensions: u64,
    /// The sum of those extensions.
    pub drift_ns: i64,
}

#[derive(Clone, Default)]
pub struct Tally {
    count: Pos,
    traits: Traits,
    totals: Totals,
    holding: Holding,
    detectors: Detectors,
    end: Option<(Pos, Record)>,
    expectation_failed: bool,
}

impl Tally {
    pub fn fold(&mut self, records: &[Record], names: &Names) {
        self.totals.learn(names);
        self.holding.learn(names);
        for (record, pos) in records.iter().zip(self.count..) {
            self.holding.pass_time(pos, record);
            self.detectors.fold(pos, record, &self.totals, &self.holding);
            self.holding.fold(pos, record, names);
            self.totals.fold(pos, record);
            self.traits |= record.shows();
            match record.kind {
                Kind::Expect => self.expectation_failed |= record.is(Flags::FAILED),
                Kind::End => self.end = Some((pos, *record)),
                _ => {}
            }
        }
        self.count += records.len();
    }

    /// `names` must be those that the last `fold` was given.
    pub fn report(&self, names: &Names) -> Report {
        let has_busy = self.traits.contains(Traits::WALL | Traits::GRANTS);
        let participants = names.participants().map(|lane| {
            let totals = &self.totals[lane];
            ParticipantTotals {
                name: names.lane(lane).to_owned(),
                grants: self.traits.contains(Traits::GRANTS).then_some(totals.grants),
                events: totals.events,
                busy_ns: has_busy.then_some(totals.busy(self.totals.wall).0),
                held_ns: has_busy.then_some(self.holding.lanes[lane.index()].alone.0),
                extensions: totals.extensions,
                drift_ns: totals.drift.0,
            }
        });
        let context =
            Context { names, traits: self.traits, totals: &self.totals, holding: &self.holding, end: self.end };
        Report {
            outcome: context.outcome(),
            reason: self.end.map(|(_, end)| names.word(end.name).to_owned()).unwrap_or_default(),
            passed: !self.expectation_failed
                && self.end.is_some_and(|(_, end)| !end.is(Flags::FAILED) && outcome_of(&end) != Outcome::Open),
            sim_ns: self.totals.sim.0,
            wall_ns: self.traits.contains(Traits::WALL).then_some(self.totals.wall.0),
            records: self.count as u64,
            fingerprint: self.totals.fingerprint(names),
            participants: participants.collect(),
            findings: self.detectors.findings(&context),
        }
    }
}

/// The sum of every participant's drift.
pub fn total_drift(report: &Report) -> i64 {
    report.participants.iter().fold(0, |sum, participant| participant.drift_ns.saturating_add(sum))
}
