//! An input that nothing feeds, a message that no one gets, and a participant that is turned away or expected in vain.

use rustc_hash::FxHashSet;

use super::connections::Route;
use super::detector::{Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::setup::PortSort;
use super::{Context, Finding, FindingKind, Severity};
use clockscope_trace::time::SimTime;
use clockscope_trace::words::nearest;
use clockscope_trace::{Flags, Kinds, Lane, Outcome, Pos, Record, Word, terms};

/// The nearest name is sought for only so many, since each search goes through all names.
const NAMES_SOUGHT: usize = 16;

pub(super) struct Unconnected {
    pub what: Loose,
    pub lane: Lane,
    /// The most alike of the names that exist, and whether it is a slip away.
    pub nearest: Option<(String, bool)>,
    severity: Severity,
    record: Pos,
}

pub(super) enum Loose {
    Input(Word),
    Messages { route: Route, count: u64, since: SimTime },
    Refused { why: Word, roll: Option<RollCall> },
    Expected(RollCall),
}

pub(super) struct RollCall {
    pub broker: Word,
    pub expected: u64,
    pub joined: Vec<Lane>,
    record: Pos,
}

#[derive(Clone, Default)]
pub(super) struct LooseEnds;

impl Detector for LooseEnds {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[]);

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let found = absentees(context).into_iter().chain(inputs(context)).chain(messages(context));
        found.map(|one| context.conclude(&one)).collect()
    }
}

fn roll_call(context: &Context<'_>) -> Option<RollCall> {
    let (record, expects) = context.option(Lane::CLOCK, terms::EXPECTS)?;
    let is_member = |lane: &Lane| context.totals[*lane].has_joined && context.totals[*lane].caller.is_none();
    let joined = context.names.participants().filter(is_member).collect();
    Some(RollCall { broker: expects.note, expected: expects.data().number()? as u64, joined, record })
}

fn absentees(context: &Context<'_>) -> Vec<Unconnected> {
    // One that tries again, and gets in, was only early.
    let refused = context.complaints(terms::REFUSED).filter(|(_, it)| context.totals[it.lane].grants == 0);
    let mut found: Vec<Unconnected> = refused
        .map(|(record, it)| Unconnected {
            what: Loose::Refused { why: it.note, roll: roll_call(context) },
            lane: it.lane,
            nearest: None,
            severity: Severity::Warning,
            record,
        })
        .collect();
    let has_begun = context.names.participants().any(|lane| context.totals[lane].grants > 0);
    let is_short = |roll: &RollCall| (roll.joined.len() as u64) < roll.expected;
    if let Some(roll) =
        roll_call(context).filter(is_short).filter(|_| !has_begun && context.outcome() == Outcome::Stalled)
    {
        let (record, lane) = (roll.record, Lane::CLOCK);
        found.push(Unconnected { what: Loose::Expected(roll), lane, nearest: None, severity: Severity::Error, record });
    }
    found
}

fn nearest_port(context: &Context<'_>, name: Word, ports: &[(Pos, Record)], index: usize) -> Option<(String, bool)> {
    let names = ports.iter().filter(|_| index < NAMES_SOUGHT).map(|(_, port)| context.names.word(port.name));
    nearest(context.names.word(name), names).map(|(name, is_close)| (name.to_owned(), is_close))
}

fn inputs(context: &Context<'_>) -> Vec<Unconnected> {
    let outputs = context.ports(PortSort::Output);
    // An output may be registered after the input was asked about.
    let known: FxHashSet<Word> = outputs.iter().map(|(_, port)| port.name).collect();
    let is_unfed = |(_, port): &(Pos, Record)| port.is(Flags::FAILED) && !known.contains(&port.name);
    let unfed = context.ports(PortSort::Input).into_iter().filter(is_unfed).enumerate();
    let found = unfed.map(|(index, (record, port))| Unconnected {
        what: Loose::Input(port.name),
        lane: port.lane,
        nearest: nearest_port(context, port.name, &outputs, index),
        severity: Severity::Warning,
        record,
    });
    found.collect()
}

fn messages(context: &Context<'_>) -> Vec<Unconnected> {
    let (connections, endpoints) = (&context.detectors.connections, context.ports(PortSort::Endpoint));
    let known: FxHashSet<Word> = endpoints.iter().map(|(_, port)| port.name).collect();
    let is_astray =
        |route: &Route| route.to == Lane::CLOCK && route.target != Word::NONE && !known.contains(&route.target);
    let mut astray: Vec<_> = connections.messages.iter().filter(|(route, _)| is_astray(route)).collect();
    if astray.is_empty() || endpoints.is_empty() {
        return Vec::new();
    }
    astray.sort_by_key(|(_, traffic)| traffic.first);
    let read = connections.messages_read();
    let sent =
        |name: Word| connections.messages.iter().filter(|(it, _)| it.name == name).map(|(_, it)| it.sent).sum::<u64>();
    // The endpoint may be that of a participant with no probe in it.
    let with_ports: FxHashSet<Lane> = [PortSort::Output, PortSort::Input, PortSort::Endpoint]
        .into_iter()
        .flat_map(|sort| context.ports(sort))
        .map(|(_, port)| port.lane)
        .collect();
    let are_all_known = roll_call(context).is_some_and(|roll| roll.expected <= with_ports.len() as u64);
    let found = astray.into_iter().take(NAMES_SOUGHT).enumerate().filter_map(|(index, (route, traffic))| {
        // A filter or an alias may have taken them somewhere.
        let missing = sent(route.name).saturating_sub(read.get(&route.name).copied().unwrap_or(0));
        let address = context.names.word(route.target);
        let mut complaints = context.complaints(terms::WARNING).chain(context.complaints(terms::ERROR));
        let is_sure = are_all_known || complaints.any(|(_, it)| context.names.word(it.note).contains(address));
        (missing >= traffic.sent).then(|| Unconnected {
            what: Loose::Messages { route: *route, count: traffic.sent, since: traffic.first.1 },
            lane: route.from,
            nearest: nearest_port(context, route.target, &endpoints, index),
            severity: if is_sure { Severity::Warning } else { Severity::Note },
            record: traffic.first.0,
        })
    });
    found.collect()
}

impl Unconnected {
    pub fn is_sure(&self) -> bool {
        self.severity != Severity::Note
    }
}

impl Diagnosis for Unconnected {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let facts = Facts::new(FindingKind::Unconnected, self.severity, self.record)
            .about([self.lane])
            .figure_if("nearest", self.nearest.as_ref().map(|(name, _)| name.as_str()));
        match &self.what {
            Loose::Input(name) => facts.figure("name", context.names.word(*name)),
            Loose::Messages { route, count, since } => {
                facts.at(*since).counted(*count).figure("name", context.names.word(route.target))
            }
            Loose::Refused { roll, .. } => facts.figure_if("expected", roll.as_ref().map(|roll| roll.expected)),
            Loose::Expected(roll) => facts.figure("expected", roll.expected).figure("joined", roll.joined.len() as u64),
        }
    }
}
