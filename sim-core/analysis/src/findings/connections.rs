//! What passed over each connection, for the report's table; and what passed too late or not at all.

use rustc_hash::{FxHashMap, FxHashSet};

use super::detector::{Before, Detector};
use super::diagnosis::{Diagnosis, Facts};
use super::setup::PortSort;
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::report::{Carries, Connection};
use crate::thresholds::MOST;
use crate::thresholds::flows::{ENOUGH_VALUES, NEARLY_ALL};
use crate::thresholds::messages::ONE_STEP_OLD;
use crate::totals::Totals;
use crate::{Histogram, StepSort};
use clockscope_trace::time::{FLOAT_NOISE, SimTime, Span};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, Record, Word};

/// Only so many connections are followed, since a name may have a number in it.
pub(super) const MOST_FOLLOWED: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub from: Lane,
    pub to: Lane,
    pub name: Word,
    /// A value's input, if that has another name. For messages that go to no lane, their address.
    pub target: Word,
}

/// Values that do not reach their reader as they should.
pub(super) struct StaleValues {
    pub route: Route,
    pub why: Staleness,
    pub count: u64,
    pub sent: u64,
    first: (Pos, SimTime),
}

pub(super) enum Staleness {
    /// The caller sets the input to an output that its writer has since stepped past.
    SetLate {
        age: Span,
        is_one_step: bool,
    },
    Unread,
    /// The reader left the run early on, and the writer went on.
    ReaderLeft,
    /// Messages that were read only after the last step.
    AtEnd,
}

#[derive(Clone, Copy, Default)]
struct Output {
    written: u64,
    first: Pos,
    last: Pos,
}

#[derive(Clone, Default)]
pub(super) struct Traffic {
    /// Of messages. Values are counted by their output.
    pub sent: u64,
    pub first: (Pos, SimTime),
    /// Each counts once, however often it is read.
    read: u64,
    ages: Histogram,
    last_write: Option<Pos>,
    /// For a connection that is inferred, the values from before it was known.
    written_before: u64,
    is_inferred: bool,
    /// Values that were set late, or messages that were read at the end of time, and the first of them.
    late: u64,
    first_late: (Pos, SimTime),
}

#[derive(Clone, Default)]
pub(super) struct Connections {
    outputs: FxHashMap<(Lane, Word), Output>,
    values: FxHashMap<Route, Traffic>,
    pub messages: FxHashMap<Route, Traffic>,
}

fn follow<'a>(
    routes: &'a mut FxHashMap<Route, Traffic>,
    route: Route,
    pos: Pos,
    record: &Record,
) -> Option<&'a mut Traffic> {
    if routes.len() >= MOST_FOLLOWED {
        return routes.get_mut(&route);
    }
    Some(routes.entry(route).or_insert_with(|| Traffic { first: (pos, record.sim), ..Traffic::default() }))
}

impl Detector for Connections {
    const READS: Kinds = Kinds::of(&[Kind::Value, Kind::Read, Kind::Send, Kind::Recv]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        let Record { lane, peer, name, note, .. } = *record;
        match record.kind {
            Kind::Value if record.flags.intersects(Flags::INPUT | Flags::MESSAGE) => {}
            Kind::Value if self.outputs.len() < MOST_FOLLOWED || self.outputs.contains_key(&(lane, name)) => {
                let output = self.outputs.entry((lane, name)).or_insert(Output { first: pos, ..Output::default() });
                (output.written, output.last) = (output.written + 1, pos);
            }
            Kind::Read if !record.is(Flags::AGAIN) => _ = self.read_value(pos, record, totals),
            Kind::Send => {
                let target = if peer == Lane::CLOCK { note } else { Word::NONE };
                let route = Route { from: lane, to: peer, name, target };
                follow(&mut self.messages, route, pos, record).into_iter().for_each(|traffic| traffic.sent += 1);
            }
            Kind::Recv => {
                let route = Route { from: peer, to: lane, name, target: Word::NONE };
                let now = if totals.master_clock { totals[lane].now } else { record.sim };
                if let Some(traffic) = follow(&mut self.messages, route, pos, record) {
                    traffic.take(pos, record, now, record.is(Flags::OUT_OF_TIME));
                }
            }
            _ => {}
        }
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        let clocks_agree = !any_of(earlier, &[FindingKind::ClockJump, FindingKind::ClocksDiverge]);
        let values = self.values.iter().filter(|_| clocks_agree);
        let values = values.filter_map(|(route, traffic)| self.stale(context, *route, traffic));
        let messages = self.messages.iter().filter(|(_, traffic)| traffic.late > 0).map(|(route, traffic)| {
            let (count, sent, first) = (traffic.late, traffic.sent.max(traffic.read), traffic.first_late);
            StaleValues { route: *route, why: Staleness::AtEnd, count, sent, first }
        });
        let mut found: Vec<StaleValues> = values.chain(messages).collect();
        found.sort_by_key(|one| one.first);
        found.iter().map(|one| context.conclude(one)).collect()
    }
}

impl Traffic {
    fn take(&mut self, pos: Pos, read: &Record, now: SimTime, is_late: bool) {
        self.read += 1;
        // The end of time is no time, and gives no age.
        if !read.is(Flags::OUT_OF_TIME) {
            self.ages.add(now - SimTime(read.value));
        }
        if is_late && self.late == 0 {
            self.first_late = (pos, now);
        }
        self.late += u64::from(is_late);
    }
}

impl Connections {
    fn read_value(&mut self, pos: Pos, read: &Record, totals: &Totals) -> Option<()> {
        let route = Route { from: read.peer, to: read.lane, name: read.name, target: read.note };
        let (traffic, written) = (follow(&mut self.values, route, pos, read)?, SimTime(read.value));
        if traffic.read == 0 && read.is(Flags::INFERRED) {
            traffic.is_inferred = true;
            traffic.written_before = self.outputs.get(&(route.from, route.name))?.written.saturating_sub(1);
        }
        traffic.last_write = read.cause;
        // The writer already had a newer value, from no later than the reader's own time.
        let (writer, step) = (totals[route.from].now, totals.states[route.from].step_up_to(read.wall));
        let has_newer = writer - written > FLOAT_NOISE && writer - read.sim <= FLOAT_NOISE;
        let is_back = step.is_none_or(|step| step.sort != StepSort::Called);
        traffic.take(pos, read, read.sim, traffic.is_inferred && has_newer && is_back);
        Some(())
    }

    fn output(&self, route: Route) -> Output {
        self.outputs.get(&(route.from, route.name)).copied().unwrap_or_default()
    }

    fn written_for(&self, route: Route, traffic: &Traffic) -> u64 {
        self.output(route).written.saturating_sub(traffic.written_before).max(traffic.read)
    }

    fn stale(&self, context: &Context<'_>, route: Route, traffic: &Traffic) -> Option<StaleValues> {
        let (sent, clocks) = (self.written_for(route, traffic), context.clocks());
        if traffic.late >= ENOUGH_VALUES && NEARLY_ALL.is_reached(traffic.late, traffic.read) {
            let (age, step) =
                (traffic.ages.median(), clocks.usual_stride(route.from).max(clocks.usual_stride(route.to)));
            let why = Staleness::SetLate { age, is_one_step: age <= step * ONE_STEP_OLD };
            return Some(StaleValues { route, why, count: traffic.late, sent, first: traffic.first_late });
        }
        let unread = sent - traffic.read;
        let is_mostly_unread = !traffic.is_inferred && unread >= ENOUGH_VALUES && MOST.is_exceeded(unread - 1, sent);
        let (writer, reader) = (&context.totals[route.from], &context.totals[route.to]);
        let alone = writer.now - reader.now;
        let has_left = reader.left_properly
            && alone > (writer.now - writer.first_time) * MOST
            && alone > clocks.usual_stride(route.to);
        let why = if has_left { Staleness::ReaderLeft } else { Staleness::Unread };
        is_mostly_unread.then_some(StaleValues { route, why, count: unread, sent, first: traffic.first })
    }

    pub fn has_values(&self) -> bool {
        !self.outputs.is_empty()
    }

    pub fn any_values_were_read(&self) -> bool {
        !self.values.is_empty()
    }

    /// How many of each lane's messages of each name anyone read.
    pub fn messages_read(&self) -> FxHashMap<Word, u64> {
        let mut read = FxHashMap::default();
        self.messages.iter().for_each(|(route, traffic)| *read.entry(route.name).or_default() += traffic.read);
        read
    }

    pub fn table(&self, context: &Context<'_>) -> Vec<Connection> {
        let text = |word: Word| (word != Word::NONE).then(|| context.names.word(word).to_owned());
        let lane = |lane: Lane| lane.participant().map(|lane| context.name(lane).to_owned());
        let row = |route: Route, carries, traffic: &Traffic| Connection {
            name: text(route.name).unwrap_or_default(),
            from: lane(route.from),
            to: lane(route.to),
            target: text(route.target),
            carries,
            sent: traffic.sent,
            read: traffic.read,
            overwritten: 0,
            lost: 0,
            median_age_ns: (traffic.ages.count() > 0).then(|| traffic.ages.median().0),
            is_inferred: traffic.is_inferred,
            record: traffic.first.0,
        };
        let value_row = |route: Route, traffic: &Traffic| {
            let sent = self.written_for(route, traffic);
            let lost = u64::from(sent > traffic.read && traffic.last_write != Some(self.output(route).last));
            Connection { sent, overwritten: sent - traffic.read - lost, lost, ..row(route, Carries::Values, traffic) }
        };
        let mut rows: Vec<Connection> = self.values.iter().map(|(route, traffic)| value_row(*route, traffic)).collect();
        let at = |pos| Traffic { first: (pos, SimTime::ZERO), ..Traffic::default() };
        let read: FxHashSet<_> = self.values.keys().map(|route| (route.from, route.name)).collect();
        for ((from, name), output) in self.outputs.iter().filter(|(key, _)| !read.contains(key)) {
            let route = Route { from: *from, to: Lane::CLOCK, name: *name, target: Word::NONE };
            rows.push(Connection { sent: output.written, ..row(route, Carries::Values, &at(output.first)) });
        }
        for (pos, port) in context.ports(PortSort::Input).into_iter().filter(|(_, port)| port.is(Flags::FAILED)) {
            let route = Route { from: Lane::CLOCK, to: port.lane, name: port.name, target: Word::NONE };
            rows.push(row(route, Carries::Values, &at(pos)));
        }
        rows.extend(self.message_rows(row));
        rows
    }

    fn message_rows(&self, row: impl Fn(Route, Carries, &Traffic) -> Connection) -> Vec<Connection> {
        // A send need not say whom it is for. Its readers' rows then stand for it.
        let mut unsent: FxHashMap<(Lane, Word), u64> = FxHashMap::default();
        for (route, traffic) in self.messages.iter().filter(|(_, traffic)| traffic.read > traffic.sent) {
            *unsent.entry((route.from, route.name)).or_default() += traffic.read - traffic.sent;
        }
        let mut routes: Vec<_> = self.messages.iter().collect();
        routes.sort_by_key(|(_, traffic)| traffic.first);
        let rows = routes.into_iter().filter_map(|(route, traffic)| {
            let mut sent = traffic.sent.max(traffic.read);
            if let Some(unsent) = unsent.get_mut(&(route.from, route.name)).filter(|_| route.to == Lane::CLOCK) {
                let found = sent.min(*unsent);
                (sent, *unsent) = (sent - found, *unsent - found);
            }
            (sent > 0).then(|| Connection {
                sent,
                lost: sent - traffic.read,
                ..row(*route, Carries::Messages, traffic)
            })
        });
        rows.collect()
    }
}

impl Diagnosis for StaleValues {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let Route { from, to, name, .. } = self.route;
        let (severity, caller, age) = match self.why {
            // A longer delay is more likely to be meant.
            Staleness::SetLate { age, is_one_step } => {
                (if is_one_step { Severity::Warning } else { Severity::Note }, context.totals[to].caller, Some(age))
            }
            Staleness::Unread | Staleness::ReaderLeft => (Severity::Note, None, None),
            Staleness::AtEnd => (Severity::Warning, None, None),
        };
        Facts::new(FindingKind::StaleMessage, severity, self.first.0)
            .about(caller.into_iter().chain([to, from]))
            .at(self.first.1)
            .counted(self.count)
            .figure("message", context.names.word(name))
            .figure("sent", self.sent)
            .figure_if("median_age_ns", age)
    }
}
