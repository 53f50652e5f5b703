//! A log or a recording cannot say that someone hung, only that it ends with someone not back.
//!
//! A log that was cut ends the same way. What tells them apart is that the silence is longer than the lane's steps
//! ever were, or that someone saw the run stand still. Where nothing does, the finding gives both readings.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Record, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::lanes::{Block, LaneStatus};
use crate::thresholds::endings::{
    LEAST_SILENCE, LONG_FOR_THE_RUN, OVERDUE, OVERDUE_AT_STANDSTILL, PATIENCE, STEPS_FOR_HABIT,
};
use crate::{Step, StepSort};

/// Someone who has not come back, or never began.
pub(super) struct Silent {
    pub lane: Lane,
    /// `None` if it never began.
    pub step: Option<Step>,
    pub kept_waiting: Vec<Lane>,
    /// Otherwise the records may just have been cut.
    pub is_stuck: bool,
}

/// A simulator that runs one event at a time, and was seen to stall, is still in its last.
#[derive(Clone, Copy)]
pub(super) struct StuckInEvent {
    pub lane: Lane,
    pub time: SimTime,
    record: Pos,
}

/// Lanes that are blocked on each other, or on one that is not going to reply.
pub(super) struct Blocked {
    /// Each lane with what it is blocked on, from a victim towards the root.
    pub chain: Vec<(Lane, Block)>,
    /// The root first.
    pub blamed: Vec<Lane>,
    pub time: SimTime,
}

/// The run was seen to stand still, with no one at work.
pub(super) struct AllWaiting {
    /// The furthest behind first.
    pub waiting: Vec<Lane>,
    pub time: SimTime,
    record: Pos,
}

#[derive(Clone, Default)]
pub(super) struct Silence {
    last_event: Option<StuckInEvent>,
}

impl Detector for Silence {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Event]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        self.last_event = Some(StuckInEvent { lane: record.lane, time: record.sim, record: pos });
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        let is_stalled = context.outcome() == Outcome::Stalled;
        if any_of(earlier, &[FindingKind::Livelock]) || context.outcome() == Outcome::Finished {
            return Vec::new();
        }
        if !context.traits.contains(Traits::GRANTS) {
            return Vec::from_iter(self.last_event.filter(|_| is_stalled).map(|stuck| context.conclude(&stuck)));
        }
        let mut silent = silent(context);
        let is_any_stuck = silent.iter().any(|one| one.is_stuck);
        // A lane that keeps no one waiting may simply have been done.
        let may_be_cut = |one: &Silent| !one.kept_waiting.is_empty() && !is_under_way(context);
        silent.retain(|one| {
            if is_any_stuck { one.is_stuck || may_be_cut(one) && one.step.is_some() } else { may_be_cut(one) }
        });
        // One that never began and holds no one up is a bystander, if anyone else can be named.
        if silent.iter().any(|one| one.step.is_some() || !one.kept_waiting.is_empty()) {
            silent.retain(|one| one.step.is_some() || !one.kept_waiting.is_empty());
        }
        silent.sort_by_key(|one| one.step.map(|step| (step.began, step.record)));
        if !silent.is_empty() || is_under_way(context) {
            return silent.iter().map(|one| context.conclude(one)).collect();
        }
        let all_waiting = || all_waiting(context).filter(|_| is_stalled).map(|all| context.conclude(&all));
        Vec::from_iter(blocked(context).map(|blocked| context.conclude(&blocked)).or_else(all_waiting))
    }
}

/// Whether the records were broken off by someone who saw no hang, are still coming, or end with the run held.
pub(super) fn is_under_way(context: &Context<'_>) -> bool {
    let states = &context.totals.states;
    let is_held = states.held_by_user + states.held_for_real_clock > 0;
    context.outcome() != Outcome::Stalled && (context.is_growing || context.traits.contains(Traits::ENDINGS) || is_held)
}

/// A log was not cut where another run follows in it.
fn is_followed(context: &Context<'_>) -> bool {
    context.origin.run.is_some_and(|(run, runs)| run < runs)
}

impl Silent {
    fn time(&self) -> SimTime {
        self.step.filter(|step| step.sort != StepSort::Initializing).map_or(SimTime(-1), |step| step.time)
    }

    fn length(&self, context: &Context<'_>) -> Span {
        let since_joining = context.totals.wall - context.totals.states[self.lane].since_wall;
        self.step.map_or(since_joining - context.held(), |step| step.length)
    }

    /// With `is_standstill`, no one is at work but those that keep others waiting.
    fn judge(&self, context: &Context<'_>, says_endings: bool, is_standstill: bool) -> bool {
        let (totals, silence) = (&context.totals[self.lane], self.length(context));
        let (longest, keeps_waiting) = (totals.steps.longest_usual(), !self.kept_waiting.is_empty());
        // A recorder takes stacks when nothing has moved for long.
        let is_unusual = silence > longest * OVERDUE || totals.stack.is_some();
        // In a log that is known to be cut, the line that ends this silence may be among those that are lost.
        if is_under_way(context)
            || context.origin.is_cut_off() && !is_followed(context) && context.outcome() == Outcome::Open
        {
            return is_unusual && silence >= PATIENCE;
        }
        if context.outcome() == Outcome::Stalled || keeps_waiting && (is_followed(context) || totals.stack.is_some()) {
            return true;
        }
        let is_missed = keeps_waiting || says_endings && self.step.is_some();
        if totals.steps.count() < STEPS_FOR_HABIT {
            let has_begun_without_it = || context.names.participants().any(|lane| context.totals[lane].grants > 0);
            let never_began = self.step.is_none_or(|step| step.sort == StepSort::Initializing);
            let least = if never_began && has_begun_without_it() { LEAST_SILENCE } else { PATIENCE };
            return is_missed && is_unusual && silence >= least;
        }
        let is_long = silence >= LEAST_SILENCE || silence > context.wall() * LONG_FOR_THE_RUN;
        is_missed && is_unusual && is_long
            || keeps_waiting && is_standstill && is_long && silence > longest * OVERDUE_AT_STANDSTILL
    }
}

impl Diagnosis for Silent {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (kind, severity) = match self.is_stuck {
            true => (FindingKind::Stall, Severity::Error),
            // A log to which whole runs have been added is less likely to have been cut.
            false if context.origin.run.is_some() && !context.origin.is_cut_off() => {
                (FindingKind::CutShort, Severity::Warning)
            }
            false => (FindingKind::CutShort, Severity::Note),
        };
        let since = context.totals.states[self.lane].since;
        let (record, at) = self.step.map_or((since, SimTime::ZERO), |step| (step.record, step.time));
        Facts::new(kind, severity, record)
            .about([self.lane])
            .at(at)
            .figure_if("silent_ns", context.traits.contains(Traits::WALL).then(|| self.length(context)))
            .figure("kept_waiting", self.kept_waiting.len() as u64)
    }
}

impl Diagnosis for StuckInEvent {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Stall, Severity::Error, self.record).about([self.lane]).at(self.time)
    }
}

impl Diagnosis for Blocked {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let record = self.chain.last().map_or(0, |(_, block)| block.record);
        Facts::new(FindingKind::Stall, Severity::Error, record).about(self.blamed.iter().copied()).at(self.time)
    }
}

impl Diagnosis for AllWaiting {
    fn facts(&self, _: &Context<'_>) -> Facts {
        Facts::new(FindingKind::Stall, Severity::Error, self.record).about(self.waiting.iter().copied()).at(self.time)
    }
}

/// Everyone who is at work at the end or never began, with those that each keeps waiting.
fn silent(context: &Context<'_>) -> Vec<Silent> {
    let (totals, states, lanes) = (context.totals, &context.totals.states, context.names.participants());
    let needed: FxHashSet<&Lane> = lanes.clone().flat_map(|lane| context.graph.stated_needs(lane)).collect();
    let mut silent = Vec::new();
    for lane in lanes.clone() {
        let never_began = states[lane].status == LaneStatus::Absent
            && !totals[lane].has_called
            && !states[lane].is_calling()
            && totals[lane].events == 0;
        if states.working.has(lane) || never_began && (totals[lane].has_joined || needed.contains(&lane)) {
            let step = states[lane].step_up_to(totals.wall);
            silent.push(Silent { lane, step, kept_waiting: Vec::new(), is_stuck: false });
        }
    }
    silent.sort_by_key(Silent::time);
    let places: FxHashMap<Lane, usize> = silent.iter().enumerate().map(|(place, one)| (one.lane, place)).collect();
    for one in silent.iter_mut().filter(|one| one.step.is_some_and(|step| step.sort == StepSort::Called)) {
        one.kept_waiting.extend(totals[one.lane].caller.filter(|caller| states[*caller].is_calling()));
    }
    for lane in lanes.clone() {
        let stated = states[lane].first_block().map(|block| block.peer);
        let wanted = match states[lane].status {
            LaneStatus::Asked { time, .. } => time.unwrap_or(totals[lane].now),
            _ if stated.is_some() => totals[lane].now,
            _ => continue,
        };
        let needs = stated.iter().chain(context.graph.stated_needs(lane));
        let mut holders: Vec<usize> =
            needs.filter_map(|on| places.get(on)).copied().filter(|place| silent[*place].time() <= wanted).collect();
        if holders.is_empty() {
            // It has gone past those that stopped earlier, so it waits for the last to stop before its own time.
            let before = silent.partition_point(|one| one.time() <= wanted);
            let latest = before.checked_sub(1).map(|last| silent[last].time());
            holders.extend((0..before).rev().take(16).take_while(|place| Some(silent[*place].time()) == latest));
        }
        holders.dedup();
        holders.into_iter().for_each(|place| silent[place].kept_waiting.push(lane));
    }
    // Those that were not yet under way can only have kept waiting those that are not far along either.
    for one in silent.iter_mut().filter(|one| one.step.is_none() && !needed.contains(&one.lane)) {
        one.kept_waiting.retain(|lane| totals[*lane].grants <= 1);
    }
    let says_endings = context.traits.intersects(Traits::ENDINGS | Traits::SLEEPS_IN_STEPS)
        || lanes.clone().any(|lane| totals[lane].left_properly);
    let is_standstill = silent.iter().all(|one| one.step.is_none() || !one.kept_waiting.is_empty());
    for one in &mut silent {
        one.is_stuck = one.judge(context, says_endings, is_standstill);
    }
    // A broker writes its profile whole, so one that ends with everyone waiting for one federate ends so for a reason.
    // The same goes for any log in which someone has already hung.
    let is_brokers = context.traits.contains(Traits::SLEEPS_IN_STEPS) && silent.len() == 1;
    let is_whole = !context.origin.is_cut_off() && (is_brokers || silent.iter().any(|one| one.is_stuck));
    if is_whole && is_standstill && !is_under_way(context) {
        silent.iter_mut().for_each(|one| one.is_stuck |= one.step.is_some());
    }
    silent
}

fn blocked(context: &Context<'_>) -> Option<Blocked> {
    let states = &context.totals.states;
    let block_of = |lane: Lane| states[lane].first_block().copied().filter(|block| block.peer != Lane::CLOCK);
    let mut lane = context.names.participants().find(|lane| block_of(*lane).is_some())?;
    let (mut chain, mut blamed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    while seen.insert(lane) {
        blamed.push(lane);
        let Some(block) = block_of(lane) else { break };
        chain.push((lane, block));
        lane = block.peer;
    }
    blamed.reverse();
    // Otherwise the reply may have been on its way when the log was cut.
    let is_hopeless =
        chain.len() == blamed.len() || states[lane].status == LaneStatus::Left || context.outcome() == Outcome::Stalled;
    let time = context.totals[*blamed.get(1).filter(|_| is_hopeless)?].now;
    Some(Blocked { chain, blamed, time })
}

fn all_waiting(context: &Context<'_>) -> Option<AllWaiting> {
    let totals = context.totals;
    if totals.states.held_by_user > 0 || context.names.participants().any(|lane| totals[lane].has_died) {
        return None;
    }
    let mut waiting: Vec<Lane> =
        context.names.participants().filter(|lane| totals.states[*lane].is_waiting()).collect();
    waiting.sort_by_key(|lane| totals[*lane].now);
    // One that is yet to begin has no time.
    let first_under_way = waiting.iter().find(|lane| totals[**lane].grants > 0);
    let time = first_under_way.map_or(totals.sim, |lane| totals[*lane].now);
    Some(AllWaiting { waiting, time, record: context.end?.record })
}
