//! Everyone's standing request just after one record, and what the clock will do next.

use crate::state::{Standing, owner_at, standing_at};
use clockscope_trace::time::SimTime;
use clockscope_trace::words::list;
use clockscope_trace::{Activity, Flags, Kind, Lane, Outcome, Pending, Pos, RecordView, Trace, Traits};

/// Over no more records than this, a move looks again only at their lanes.
const SHORT_MOVE: usize = 2048;

#[derive(Clone, Debug)]
pub struct Requests {
    pos: Pos,
    /// By lane, less one.
    standings: Vec<Standing>,
    /// Everyone, those who matter most first: requests from the earliest, then who holds the clock, then the rest.
    pub ranked: Vec<Lane>,
    /// Who has yet to ask, the longest at it first.
    pub holders: Vec<Lane>,
    /// The earliest time asked for, if any is.
    pub earliest: Option<SimTime>,
    /// Who asked for it.
    pub earliest_lanes: Vec<Lane>,
}

impl Requests {
    pub fn at(trace: &Trace, pos: Pos) -> Self {
        let mut requests = Self {
            pos,
            standings: Vec::new(),
            ranked: Vec::new(),
            holders: Vec::new(),
            earliest: None,
            earliest_lanes: Vec::new(),
        };
        requests.move_to(trace, pos);
        requests
    }

    pub fn is_at(&self, trace: &Trace, pos: Pos) -> bool {
        pos == self.pos && self.standings.len() == trace.names.participants().len()
    }

    /// `trace` must be the one that it was made from, which may have grown.
    pub fn move_to(&mut self, trace: &Trace, pos: Pos) {
        let passed = self.pos.min(pos) + 1..=self.pos.max(pos);
        if pos.abs_diff(self.pos) > SHORT_MOVE.min(self.standings.len()) {
            self.standings.clear();
        } else {
            let mut lanes: Vec<Lane> = passed.filter_map(|pos| trace.get(pos).lane.participant()).collect();
            lanes.sort_unstable();
            lanes.dedup();
            for lane in lanes {
                if let Some(standing) = self.standings.get_mut(lane.index() - 1) {
                    *standing = standing_at(trace, lane, pos);
                }
            }
        }
        let new_lanes = trace.names.participants().skip(self.standings.len());
        self.standings.extend(new_lanes.map(|lane| standing_at(trace, lane, pos)));
        self.pos = pos;
        self.rank(trace);
    }

    fn rank(&mut self, trace: &Trace) {
        let mut keys: Vec<_> = trace.names.participants().map(|lane| (self.rank_of(lane), lane)).collect();
        keys.sort_unstable();
        self.ranked = keys.into_iter().map(|(_, lane)| lane).collect();
        let with = |is_it: &dyn Fn(&Standing) -> bool| -> Vec<Lane> {
            self.ranked.iter().copied().filter(|lane| is_it(self.standing(*lane))).collect()
        };
        let earliest = self.standings.iter().filter_map(|standing| standing.requested).min();
        let mut holders = with(&|standing| standing.activity.holds_the_clock());
        let earliest_lanes = with(&|standing| earliest.is_some() && standing.requested == earliest);
        // One that is inside a call of its own waits for the callee.
        if trace.origin.source.is_none() {
            let callers: Vec<Lane> = holders.iter().filter_map(|lane| self.standing(*lane).caller).collect();
            holders.retain(|lane| !callers.contains(lane));
        }
        (self.holders, self.earliest, self.earliest_lanes) = (holders, earliest, earliest_lanes);
    }

    fn rank_of(&self, lane: Lane) -> (u8, i64) {
        let standing = self.standing(lane);
        match (standing.activity, standing.requested) {
            (activity, _) if activity.holds_the_clock() => (1, standing.since.unwrap_or(0) as i64),
            (_, Some(time)) => (0, time.0),
            (Activity::Waiting, None) => (2, 0),
            (Activity::Absent, None) => (3, 0),
            _ => (4, 0),
        }
    }

    pub fn standing(&self, lane: Lane) -> &Standing {
        &self.standings[lane.index() - 1]
    }

    /// The lane's standing in a few words. Unlike its own records, this knows of the calls that it makes.
    pub fn words_for(&self, trace: &Trace, lane: Lane) -> String {
        let standing = self.standing(lane);
        match self.holders.iter().take(64).find(|holder| self.standing(**holder).caller == Some(lane)) {
            Some(callee) => format!("calls {}", trace.names.lane(*callee)),
            None if self.holders.is_empty() && self.caller_at_work(trace) == Some(lane) => {
                match self.held(trace).find(|held| self.standing(*held).caller == Some(lane)) {
                    Some(callee) => format!("held before it calls {}", trace.names.lane(callee)),
                    None => "working".to_owned(),
                }
            }
            None if (standing.activity, standing.requested) == (Activity::Waiting, None)
                && let Some(ask) = trace.pending(lane, self.pos, Pending::Answers).next() =>
            {
                format!("owes {} an answer", trace.names.lane(trace.get(ask).lane))
            }
            None => standing.text(trace),
        }
    }

    /// Those that stand at the gate.
    fn held(&self, trace: &Trace) -> impl Iterator<Item = Lane> {
        let has_holds = trace.kinds().has(Kind::Hold);
        let lanes = self.ranked.iter().copied().take_while(move |_| has_holds);
        lanes.filter(|lane| self.standing(*lane).since.is_some_and(|pos| trace.get(pos).kind == Kind::Hold))
    }

    /// Whoever the latest call returned to, unless it has gone.
    fn caller_at_work(&self, trace: &Trace) -> Option<Lane> {
        let mut latest = (0..=self.pos).rev().take(64).map(|pos| trace.get(pos));
        let RecordView::Return { caller, .. } = latest.find(|record| record.kind == Kind::Return)?.view() else {
            return None;
        };
        let caller = caller?;
        if self.standing(caller).activity == Activity::Absent { Some(caller) } else { None }
    }

    /// What the clock will do next, in one sentence.
    pub fn outlook(&self, trace: &Trace) -> String {
        let traits = trace.traits();
        let named = |lanes: &[Lane]| list(&lanes.iter().map(|lane| trace.names.lane(*lane)).collect::<Vec<_>>());
        let (holders, is_one) = (named(&self.holders), self.holders.len() == 1);
        let has = if is_one { "has" } else { "have" };
        if !traits.contains(Traits::GRANTS) {
            return "This log has no requests: it says only what ran.".to_owned();
        }
        if let RecordView::End { outcome, .. } = trace.get(self.pos).view() {
            return match outcome {
                Outcome::Stalled if !self.holders.is_empty() => format!("The clock is stuck: {holders} never asked."),
                Outcome::Stalled => "The clock is stuck, and no one is at work.".to_owned(),
                _ if self.earliest.is_some() => "The run is over. These requests were never granted:".to_owned(),
                _ => "The run is over.".to_owned(),
            };
        }
        if let [callee] = self.holders[..]
            && let Some(caller) = self.standing(callee).caller
        {
            return format!("{} waits for its call to {holders}.", trace.names.lane(caller));
        }
        if let Some(owner) = owner_at(trace, self.pos) {
            let name = trace.names.lane(owner);
            return match self.standing(owner).requested {
                Some(time) => format!("{name} owns the clock, so it goes to {time} without waiting for the others."),
                None => format!("{name} owns the clock, which moves when it asks."),
            };
        }
        if !traits.contains(Traits::MASTER_CLOCK) {
            return self.as_logged(trace, &holders);
        }
        match (&self.holders[..], self.earliest, &self.earliest_lanes[..]) {
            ([only], ..) if self.standing(*only).activity == Activity::InTransit => {
                let is_granted = self.standing(*only).since.is_some_and(|pos| trace.get(pos).kind == Kind::Grant);
                let what = if is_granted { "grant" } else { "request" };
                format!("The clock waits for {holders}, whose {what} is on its way.{}", self.earliest_so_far(trace))
            }
            ([_, ..], ..) => {
                format!("The clock waits for {holders}, who {has} yet to ask.{}", self.earliest_so_far(trace))
            }
            (_, Some(time), _) if time <= trace.get(self.pos).sim => {
                format!("The clock is at {time}, which is now granted to {}.", named(&self.earliest_lanes))
            }
            (_, Some(time), [only]) => {
                format!("All have asked, so the clock goes to the earliest: {time}, for {}.", named(&[*only]))
            }
            (_, Some(time), tied) => format!("All have asked. {} tie for the earliest, {time}.", named(tied)),
            _ if self.any_waits_for_change(trace) => "No one has asked for a time, only for a change.".to_owned(),
            _ if self.standings.iter().all(|one| one.activity == Activity::Absent) => "No one has joined.".to_owned(),
            _ => "No one has asked for a time.".to_owned(),
        }
    }

    /// With no master clock, the log does not say who waits for whom.
    fn as_logged(&self, trace: &Trace, holders: &str) -> String {
        let held: Vec<&str> = self.held(trace).map(|lane| trace.names.lane(lane)).collect();
        let working = match (self.holders.len(), self.caller_at_work(trace)) {
            (0, _) if held.len() == 1 => format!("{} is held before its next step.", list(&held)),
            (0, _) if !held.is_empty() => format!("{} are held before their next steps.", list(&held)),
            (0, _) if self.has_everyone_left() => "Everyone has left the run.".to_owned(),
            (0, Some(caller)) => format!("{} is at work, between calls.", trace.names.lane(caller)),
            (0, None) => "No one is at work.".to_owned(),
            (1, _) => format!("{holders} is at work, and has yet to ask."),
            _ => format!("{holders} are at work, and have yet to ask."),
        };
        working + &self.earliest_so_far(trace)
    }

    /// A further sentence, with the space before it.
    pub fn earliest_so_far(&self, trace: &Trace) -> String {
        let names: Vec<&str> = self.earliest_lanes.iter().map(|lane| trace.names.lane(*lane)).collect();
        match (self.earliest, &names[..]) {
            (None, _) => String::new(),
            (Some(time), [only]) => format!(" The earliest request is from {only}, until {time}."),
            (Some(time), tied) => format!(" {} tie for the earliest request, until {time}.", list(tied)),
        }
    }

    pub fn has_everyone_left(&self) -> bool {
        !self.standings.is_empty() && self.standings.iter().all(|standing| standing.activity == Activity::Gone)
    }

    fn any_waits_for_change(&self, trace: &Trace) -> bool {
        let waiting = self.standings.iter().filter(|standing| standing.activity == Activity::Waiting);
        waiting.filter_map(|standing| standing.since).any(|pos| trace.get(pos).is(Flags::CHANGE))
    }
}
