//! Messages that were missing when needed, read late, or never read.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, RARE_KINDS};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of, ranked};
use crate::Histogram;
use crate::lanes::LaneStatus;
use crate::thresholds::MOST;
use crate::thresholds::clocks::{TICK_ROUNDING, UNREAD_IN_STEP};
use crate::thresholds::messages::{
    BACKLOG_STEPS, ENOUGH_READS, EVERY_STEP, MOST_STEPS, NOTABLE_WAIT, OLD_FOR_THE_RUN, ONE_STEP_OLD,
};
use crate::totals::Totals;
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Outcome, Pos, Record, RecordView, Word};

/// Sender, receiver and the message's name.
pub(super) type Route = (Lane, Lane, Word);

pub(super) struct Missing {
    pub route: Route,
    pub miss: Miss,
    pub count: u64,
    /// How much wall time after the first miss it came.
    pub came_after: Option<Span>,
    pub at: SimTime,
    record: Pos,
}

pub(super) enum Miss {
    NeverCame,
    /// It is first sent at this later time.
    SentLater(SimTime),
    Race,
    TimedOut,
}

pub(super) struct Stale {
    pub route: Route,
    pub why: Staleness,
    pub oldest: Span,
    count: u64,
    severity: Severity,
    at: SimTime,
    record: Pos,
}

pub(super) enum Staleness {
    /// It waited at the hub for its receiver to join.
    MetTheJoin,
    /// With the sender's interval, if newer messages overtook it.
    WaitsForGrant {
        sent_every: Option<Span>,
    },
    Backlog {
        usual: Span,
    },
    WaitsForStep {
        usual: Span,
        readers_step: Span,
    },
}

pub(super) struct NeverRead {
    pub route: Route,
    pub why: Unreadable,
    pub count: u64,
    pub dropped: u64,
    pub since: SimTime,
    record: Pos,
}

pub(super) enum Unreadable {
    HadLeft,
    NeverJoined,
    HadNoGrant,
}

#[derive(Clone, Default)]
struct Traffic {
    sent: u64,
    read: u64,
    first_sent: SimTime,
    last_sent: (SimTime, Pos),
    /// The first that was sent while none was waiting to be read.
    oldest_unread: (SimTime, Pos),
    stale: u64,
    /// In a log, the age of the newest message that each of the reader's steps took.
    freshest: Histogram,
    reading: Option<(SimTime, Span)>,
    /// Those that were thrown away because too many waited for their receiver to join.
    dropped: u64,
    oldest: (Span, Pos),
    oldest_read_at: SimTime,
    /// Whether the oldest had waited at the hub for its receiver to join.
    oldest_met_the_join: bool,
    /// An `Await` takes it at once, whenever its handler runs.
    awaited: bool,
    missed: u64,
    first_miss: Option<(Pos, Record)>,
    /// When the first one came after that miss.
    came: Option<WallTime>,
}

#[derive(Clone, Default)]
pub(super) struct Messages(FxHashMap<Route, Traffic>);

impl Detector for Messages {
    const READS: Kinds = RARE_KINDS;

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, Before { totals, .. }: Before<'_>) {
        let (own, or_no_one) = (record.lane, Option::<Lane>::unwrap_or_default);
        let route = match record.view() {
            RecordView::Send { message, to, .. } => (own, or_no_one(to), message),
            RecordView::Arrive { message, from, .. }
            | RecordView::Recv { message, from, .. }
            | RecordView::Require { message, from, .. }
            | RecordView::Awaited { what: message, from, .. }
                if !record.is(Flags::ANSWER) =>
            {
                (or_no_one(from), own, message)
            }
            _ => return,
        };
        self.0.entry(route).or_default().fold(pos, record, totals);
    }

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        // The age of a message means nothing between clocks that disagree.
        let clocks_agree = !any_of(earlier, &[FindingKind::ClockJump, FindingKind::ClocksDiverge]);
        let routes = ranked(&self.0, |traffic| {
            (traffic.missed, traffic.oldest.0, traffic.last_sent.1, traffic.first_miss.map(|miss| miss.0))
        });
        let found = |(route, traffic): (&Route, &Traffic)| {
            // A log need not have every read, so one that it lacks proves nothing.
            let (stale, unread) = match context.totals.master_clock {
                true => (traffic.waits_for_grant(context, *route), traffic.unread(context, *route)),
                false => (traffic.waits_for_step(context, *route).filter(|_| clocks_agree), None),
            };
            let missing = traffic.missing(context, *route).map(|missing| context.conclude(&missing));
            [missing, stale.map(|stale| context.conclude(&stale)), unread.map(|unread| context.conclude(&unread))]
        };
        routes.into_iter().flat_map(found).flatten().collect()
    }
}

impl Messages {
    pub fn any_were_read(&self) -> bool {
        self.0.values().any(|traffic| traffic.read > 0)
    }
}

impl Traffic {
    fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals) {
        let arrives = record.kind == Kind::Arrive || record.kind == Kind::Send && !record.is(Flags::DELAYED);
        if arrives && self.first_miss.is_some() {
            self.came.get_or_insert(record.wall);
        }
        match record.view() {
            RecordView::Send { sent, .. } => {
                if self.sent == 0 {
                    self.first_sent = sent;
                }
                if self.sent <= self.read {
                    self.oldest_unread = (sent, pos);
                }
                self.dropped += u64::from(record.is(Flags::FAILED));
                (self.sent, self.last_sent) = (self.sent + 1, (sent, pos));
            }
            RecordView::Recv { sent, .. } => {
                let now = if totals.master_clock { totals[record.lane].now } else { record.sim };
                let age = now - sent;
                if !totals.master_clock {
                    match &mut self.reading {
                        Some((step, freshest)) if *step == now => *freshest = age.min(*freshest),
                        earlier => earlier.replace((now, age)).into_iter().for_each(|(_, age)| self.freshest.add(age)),
                    }
                }
                self.read += 1;
                self.stale += u64::from(age > Span::ZERO);
                if age > self.oldest.0 {
                    (self.oldest, self.oldest_met_the_join) = ((age, pos), totals[record.lane].grants == 1);
                    self.oldest_read_at = now;
                }
            }
            RecordView::Require { found: false, .. } | RecordView::Awaited { timed_out: true, .. } => {
                self.missed += 1;
                self.first_miss.get_or_insert((pos, *record));
            }
            _ => {}
        }
        self.awaited |= record.kind == Kind::Awaited;
    }

    fn missing(&self, context: &Context<'_>, route: Route) -> Option<Missing> {
        let (record, first) = self.first_miss?;
        let miss = match first.kind {
            Kind::Require if self.came.is_none() && context.end.is_some() => Miss::NeverCame,
            Kind::Require if self.came.is_some() && self.first_sent > first.sim => Miss::SentLater(self.first_sent),
            Kind::Require => Miss::Race,
            _ => Miss::TimedOut,
        };
        let came_after = self.came.map(|wall| wall - first.wall);
        Some(Missing { route, miss, count: self.missed, came_after, at: first.sim, record })
    }

    /// The mean simulated time between two messages.
    fn interval(&self) -> Span {
        (self.last_sent.0 - self.first_sent).per(self.sent.saturating_sub(1))
    }

    fn found_stale(&self, route: Route, why: Staleness, severity: Severity) -> Stale {
        let (oldest, record) = self.oldest;
        Stale { route, why, oldest, count: self.stale, severity, at: self.oldest_read_at, record }
    }

    /// One step old is the rule, so it takes a whole sending interval to be worth a note.
    fn waits_for_grant(&self, context: &Context<'_>, route: Route) -> Option<Stale> {
        let (age, interval) = (self.oldest.0, Some(self.interval()).filter(|interval| *interval > Span::ZERO));
        let old = interval.unwrap_or(Span(context.totals.sim.0) * OLD_FOR_THE_RUN);
        if self.awaited || age == Span::ZERO || age + TICK_ROUNDING < old {
            return None;
        }
        let sent_every = interval.filter(|interval| age > *interval + TICK_ROUNDING);
        let why =
            if self.oldest_met_the_join { Staleness::MetTheJoin } else { Staleness::WaitsForGrant { sent_every } };
        Some(self.found_stale(route, why, if sent_every.is_some() { Severity::Warning } else { Severity::Note }))
    }

    /// A reader that samples a quicker sender always has a fresh message, and lockstep's is one step old.
    fn waits_for_step(&self, context: &Context<'_>, route: Route) -> Option<Stale> {
        let ((from, to, _), clocks, usual) = (route, context.clocks(), self.freshest.median());
        let (readers_step, senders_step) = (clocks.usual_stride(to), clocks.usual_stride(from));
        if self.freshest.count() < ENOUGH_READS || readers_step == Span::ZERO || self.awaited {
            return None;
        }
        if usual > clocks.longest_stride(to).max(clocks.longest_stride(from)) * BACKLOG_STEPS {
            // A delay that is meant leaves no queue at the end.
            let grows = self.sent > self.read + UNREAD_IN_STEP as u64;
            let severity = if grows { Severity::Warning } else { Severity::Note };
            return Some(self.found_stale(route, Staleness::Backlog { usual }, severity));
        }
        let sends_at_every_step = senders_step > Span::ZERO
            && (self.interval() <= senders_step * EVERY_STEP || MOST_STEPS.is_reached(self.sent, clocks.strides(from)));
        let is_sampled = sends_at_every_step || self.interval() < readers_step * MOST && self.sent > 0;
        let waits = usual > senders_step * ONE_STEP_OLD && usual >= readers_step * NOTABLE_WAIT && !is_sampled;
        waits.then(|| self.found_stale(route, Staleness::WaitsForStep { usual, readers_step }, Severity::Warning))
    }

    fn unread(&self, context: &Context<'_>, route: Route) -> Option<NeverRead> {
        let ((from, to, _), totals) = (route, context.totals);
        let count = self.sent.checked_sub(self.read).filter(|unread| *unread > 0 && to != Lane::CLOCK)?;
        let (since, record) = self.oldest_unread;
        let is_awaited_in_vain = !totals[to].has_joined && totals[from].is_remote;
        let why = match totals.states[to].status {
            LaneStatus::Left if !totals[to].has_died && (self.read == 0 || count > 1) => Unreadable::HadLeft,
            LaneStatus::Left => return None,
            LaneStatus::Absent if context.end.is_some() || self.dropped > 0 || is_awaited_in_vain => {
                Unreadable::NeverJoined
            }
            // The last step's messages have no next grant; that alone is no fault.
            _ if context.outcome() == Outcome::Finished && self.read == 0 && !self.awaited && since < totals.sim => {
                Unreadable::HadNoGrant
            }
            _ => return None,
        };
        Some(NeverRead { route, why, count, dropped: self.dropped, since, record })
    }
}

impl Diagnosis for Missing {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (from, to, name) = self.route;
        Facts::new(FindingKind::Missing, Severity::Warning, self.record)
            .about([from, to])
            .at(self.at)
            .counted(self.count)
            .figure("message", context.names.word(name))
            .figure_if("came_after_ns", self.came_after)
    }
}

impl Diagnosis for Stale {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (from, to, name) = self.route;
        let usual = match self.why {
            Staleness::Backlog { usual } | Staleness::WaitsForStep { usual, .. } => Some(usual),
            Staleness::MetTheJoin | Staleness::WaitsForGrant { .. } => None,
        };
        Facts::new(FindingKind::StaleMessage, self.severity, self.record)
            .about([to, from])
            .at(self.at)
            .counted(self.count)
            .figure("message", context.names.word(name))
            .figure("oldest_ns", self.oldest)
            .figure_if("median_age_ns", usual)
    }
}

impl Diagnosis for NeverRead {
    fn facts(&self, context: &Context<'_>) -> Facts {
        let (from, to, name) = self.route;
        Facts::new(FindingKind::StaleMessage, Severity::Warning, self.record)
            .about([to, from])
            .at(self.since)
            .counted(self.count)
            .figure("message", context.names.word(name))
            .figure("dropped", self.dropped)
    }
}
