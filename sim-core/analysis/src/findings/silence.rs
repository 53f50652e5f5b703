//! A log or a recording cannot say that someone hung, only that it ends with someone not back.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::list;
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Record, Traits};
use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, Runs};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::holding::Awaiting;
use crate::totals::Seat;
use crate::{Step, StepSort};

/// A step is overdue at this many times the lane's longest.
const OVERDUE: u64 = 4;

/// While records still come, no step is overdue before this.
const PATIENCE: Span = Span::millis(2000);

/// Someone who has not come back, or never began.
struct Silent {
    lane: Lane,
    /// `None` if it never began.
    step: Option<Step>,
    kept_waiting: Vec<Lane>,
}

impl Silent {
    fn time(&self) -> SimTime {
        self.step.filter(|step| step.sort != StepSort::Initializing).map_or(SimTime(-1), |step| step.time)
    }
}

#[derive(Clone, Default)]
pub(super) struct Silence {
    last_event: Option<(Pos, Record)>,
}

impl Detector for Silence {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Event]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        self.last_event = Some((pos, *record));
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        match self.last_event {
            _ if any_of(earlier, &[FindingKind::Livelock]) => Vec::new(),
            Some((pos, event)) if !context.traits.contains(Traits::GRANTS) && context.outcome() == Outcome::Stalled => {
                vec![stuck_in_event(context, pos, &event)]
            }
            _ => stalls_and_unsure(context).0,
        }
    }
}

/// A simulator that runs one event at a time, and was seen to stall, is still in its last.
fn stuck_in_event(context: &Context<'_>, pos: Pos, event: &Record) -> Finding {
    let (who, at) = (context.names.lane(event.lane), event.sim);
    let title = format!("{who} never came back from its event at {at}");
    let cause = format!("The last event to begin was {who}'s, at {at}, and nothing followed it.");
    let finding = context.finding(FindingKind::Stall, Severity::Error, &[event.lane], pos, title, cause);
    finding.at(at).remedy("Look at that event's handler, or at what the program does once its last event has run.")
}

/// The stalls, and the lanes that were at work at the end with nothing to say whether they were stuck.
pub(super) fn stalls_and_unsure(context: &Context<'_>) -> (Vec<Finding>, Vec<Lane>) {
    if context.outcome() == Outcome::Finished || !context.traits.contains(Traits::GRANTS) {
        return Default::default();
    }
    let is_stalled = context.outcome() == Outcome::Stalled;
    // Its records were broken off by someone who saw no hang, or are still coming.
    let is_under_way = !is_stalled && (context.is_growing || context.traits.contains(Traits::ENDINGS));
    let says_endings = context.traits.intersects(Traits::ENDINGS | Traits::SLEEPS_IN_STEPS)
        || context.names.participants().any(|lane| context.totals[lane].left_properly);
    let is_overdue = |one: &Silent| {
        let longest = context.totals[one.lane].steps.lengths.max();
        let silence = one.step.map_or(context.totals.wall - context.totals[one.lane].seated.1, |step| step.length);
        // A recorder takes stacks when nothing has moved for long.
        let is_unusual = silence.per(OVERDUE) > longest || context.totals[one.lane].stack.is_some();
        is_unusual && silence >= if is_under_way { PATIENCE } else { Span::millis(20) }
    };
    let is_stuck = |one: &Silent| match is_under_way {
        true => is_overdue(one),
        false => is_stalled || !one.kept_waiting.is_empty() || says_endings && one.step.is_some() && is_overdue(one),
    };
    let (mut stuck, unsure): (Vec<Silent>, Vec<Silent>) = silent(context).into_iter().partition(is_stuck);
    // One that never began and holds no one up is a bystander, if anyone else can be named.
    if stuck.iter().any(|one| one.step.is_some() || !one.kept_waiting.is_empty()) {
        stuck.retain(|one| one.step.is_some() || !one.kept_waiting.is_empty());
    }
    stuck.sort_by_key(|one| one.step.map(|step| (step.began, step.record)));
    let mut found: Vec<Finding> = stuck.iter().map(|one| word(context, one, is_stalled || is_overdue(one))).collect();
    if found.is_empty() && !is_under_way {
        found.extend(circle(context).or_else(|| all_waiting(context).filter(|_| is_stalled)));
    }
    (found, unsure.iter().filter(|one| one.step.is_some() && !is_under_way).map(|one| one.lane).collect())
}

fn blocked_on(context: &Context<'_>, lane: Lane) -> Option<(Pos, Lane)> {
    context.holding.lanes[lane.index()].first_block().map(|block| (block.record, block.peer))
}

fn silent(context: &Context<'_>) -> Vec<Silent> {
    let (totals, lanes) = (context.totals, context.names.participants());
    let needed: rustc_hash::FxHashSet<&Lane> =
        lanes.clone().flat_map(|lane| context.graph.stated_needs(lane)).collect();
    let mut silent = Vec::new();
    for lane in lanes.clone() {
        let never_began = totals[lane].seat == Seat::Absent && !totals[lane].has_called && totals[lane].events == 0;
        if totals.turns.is_at_work(lane) && blocked_on(context, lane).is_none() {
            silent.push(Silent { lane, step: totals.turns.unfinished(lane, totals.wall), kept_waiting: Vec::new() });
        } else if never_began && (totals[lane].has_joined || needed.contains(&lane)) {
            silent.push(Silent { lane, step: None, kept_waiting: Vec::new() });
        }
    }
    silent.sort_by_key(Silent::time);
    let places: FxHashMap<Lane, usize> = silent.iter().enumerate().map(|(place, one)| (one.lane, place)).collect();
    for one in silent.iter_mut().filter(|one| one.step.is_some_and(|step| step.sort == StepSort::Called)) {
        one.kept_waiting.extend(totals[one.lane].caller.filter(|caller| totals.turns.is_calling(*caller)));
    }
    for lane in lanes {
        let stated = blocked_on(context, lane).map(|(_, peer)| peer);
        let wanted = match totals[lane].seat {
            Seat::Asked { time, .. } => time.unwrap_or(totals[lane].now),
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
    silent
}

fn word(context: &Context<'_>, one: &Silent, is_sure: bool) -> Finding {
    let (who, totals) = (context.names.lane(one.lane), &context.totals[one.lane]);
    let (title, what) = match one.step {
        None if totals.has_joined => {
            (format!("{who} never started"), format!("{who} joined, and never asked for a time"))
        }
        None => (format!("{who} never started"), format!("{who} never joined")),
        Some(Step { sort: StepSort::Initializing, .. }) => {
            (format!("{who} never started"), format!("{who} began to initialize, and never asked to start"))
        }
        Some(Step { sort: StepSort::Called, time, .. }) => (
            format!("{who} never returned from its step to {time}"),
            format!("{who} was called to reach {time}, and never returned"),
        ),
        Some(Step { sort: StepSort::BetweenCalls, time, .. }) => (
            format!("{who} never went on from {time}"),
            format!("{who} had its last call return at {time}, and made no other"),
        ),
        Some(Step { time, .. }) => {
            (format!("{who} never came back from {time}"), format!("{who} was granted {time}, and never came back"))
        }
    };
    let mut cause = format!("{what}.");
    if let Some(step) = one.step.filter(|_| context.traits.contains(Traits::WALL)) {
        let usual = if totals.steps.count() > 0 {
            format!(", where its median step is {}", totals.steps.lengths.median())
        } else {
            String::new()
        };
        cause += &format!(" It has been silent since {} of wall time, for {}{usual}.", step.began, step.length);
    }
    let waiting: Vec<&str> = one.kept_waiting.iter().map(|lane| context.names.lane(*lane)).collect();
    if !waiting.is_empty() {
        cause += &format!(" It keeps {} waiting.", list(&waiting));
    }
    if !context.traits.contains(Traits::ENDINGS) {
        let unless = if is_sure { String::new() } else { "Unless the log was just cut there, ".to_owned() };
        cause += &format!(" {unless}{who} hung or died; a log cannot tell which. (Inferred from the log.)");
    }
    let (record, at) = one.step.map_or((totals.seated.0, SimTime::ZERO), |step| (step.record, step.time));
    let finding = context.finding(FindingKind::Stall, Severity::Error, &[one.lane], record, title, cause).at(at);
    match (&finding.stack, context.traits.contains(Traits::ENDINGS)) {
        (Some(_), _) => finding.remedy("Its stack shows where it is stuck."),
        (None, true) => finding.remedy(format!("Look at what {who} does at that time.")),
        (None, false) => finding.remedy(format!(
            "Look at what {who} does at that time; `clockscope record` gives a Python program's stack."
        )),
    }
}

/// Lanes that are blocked on each other, or on one that is not going to reply.
fn circle(context: &Context<'_>) -> Option<Finding> {
    let mut lane = context.names.participants().find(|lane| blocked_on(context, *lane).is_some())?;
    let (mut path, mut seen, mut record) = (Vec::new(), rustc_hash::FxHashSet::default(), 0);
    let mut links = Vec::new();
    while seen.insert(lane) {
        path.push(lane);
        let Some((pos, peer)) = blocked_on(context, lane).filter(|(_, peer)| *peer != Lane::CLOCK) else { break };
        let is_sync =
            context.holding.lanes[lane.index()].first_block().is_some_and(|block| block.awaiting == Awaiting::Sync);
        let verb = if is_sync { "syncs with" } else { "waits for" };
        links.push(format!("{} {verb} {}", context.names.lane(lane), context.names.lane(peer)));
        (lane, record) = (peer, pos);
    }
    path.reverse();
    let (root, at) = (context.names.lane(*path.get(1).and(path.first())?), context.totals[path[1]].now);
    let cause = format!("The records end at {at} with no one at work: {}.", links.join("; "));
    let finding = context.finding(
        FindingKind::Stall,
        Severity::Error,
        &path,
        record,
        format!("{root} never gives what is waited for"),
        cause,
    );
    Some(finding.at(at).remedy(format!("Have {root} send before it waits, or give the wait a timeout.")))
}

fn all_waiting(context: &Context<'_>) -> Option<Finding> {
    let totals = context.totals;
    if context.names.participants().any(|lane| totals[lane].has_died) {
        return None;
    }
    let is_waiting = |lane: &Lane| matches!(totals[*lane].seat, Seat::Asked { .. });
    let mut waiting: Vec<Lane> = context.names.participants().filter(is_waiting).collect();
    waiting.sort_by_key(|lane| totals[*lane].now);
    let names: Vec<&str> = waiting.iter().map(|lane| context.names.lane(*lane)).collect();
    let (record, at) = (context.end?.record, waiting.first().map_or(totals.sim, |lane| totals[*lane].now));
    let those = if names.is_empty() { String::new() } else { format!(" Still waiting: {}.", list(&names)) };
    let cause = format!(
        "Nothing moved after {at}, and no one that was recorded was at work, so the recording cannot tell who is to blame.{those}"
    );
    let finding =
        context.finding(FindingKind::Stall, Severity::Error, &waiting, record, "Everyone is waiting".to_owned(), cause);
    Some(finding.at(at).remedy("Look for a participant that was not started or not recorded, a broker that expects more of them, or a circle of waits."))
}
