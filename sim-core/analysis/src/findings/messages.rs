//! Messages that were missing when needed, read late, or never read.

use rustc_hash::FxHashMap;

use super::{Context, Finding, FindingKind, Severity, ranked};
use crate::totals::{Seat, Totals};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::{count, times};
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record, Word};

/// Each tick of a period such as 30 Hz is rounded on its own, so equal steps differ a little.
const ROUNDING: Span = Span(2);

/// Sender, receiver and the message's name.
type Route = (Lane, Lane, Word);

#[derive(Clone, Default)]
struct Traffic {
    sent: u64,
    read: u64,
    first_sent: SimTime,
    last_sent: (SimTime, Pos),
    /// The first that was sent while none was waiting to be read.
    oldest_unread: (SimTime, Pos),
    stale: u64,
    oldest: (Span, Pos),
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

impl Messages {
    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals) {
        let route = match record.kind {
            Kind::Send => (record.lane, record.peer, record.name),
            Kind::Arrive | Kind::Recv | Kind::Require | Kind::Awaited if !record.is(Flags::ANSWER) => {
                (record.peer, record.lane, record.name)
            }
            _ => return,
        };
        self.0.entry(route).or_default().fold(pos, record, totals);
    }

    pub fn findings(&self, context: &Context<'_>) -> Vec<Finding> {
        let routes = ranked(&self.0, |traffic| {
            (traffic.missed, traffic.oldest.0, traffic.last_sent.1, traffic.first_miss.map(|miss| miss.0))
        });
        let found = |(route, traffic): (&Route, &Traffic)| {
            [traffic.missing(context, *route), traffic.stale(context, *route), traffic.unread(context, *route)]
        };
        routes.into_iter().flat_map(found).flatten().collect()
    }
}

/// What the option that wakes a receiver is called, where that receiver is written.
fn waking(context: &Context<'_>, receiver: Lane) -> &'static str {
    if context.totals[receiver].is_remote { "`wake` on its wait" } else { "wake_on_message" }
}

impl Traffic {
    fn fold(&mut self, pos: Pos, record: &Record, totals: &Totals) {
        let arrives = record.kind == Kind::Arrive || record.kind == Kind::Send && !record.is(Flags::DELAYED);
        if arrives && self.first_miss.is_some() {
            self.came.get_or_insert(record.wall);
        }
        let sent = SimTime(record.value);
        match record.kind {
            Kind::Send => {
                if self.sent == 0 {
                    self.first_sent = sent;
                }
                if self.sent <= self.read {
                    self.oldest_unread = (sent, pos);
                }
                (self.sent, self.last_sent) = (self.sent + 1, (sent, pos));
            }
            Kind::Recv => {
                let age = if totals.master_clock { totals[record.lane].now } else { record.sim } - sent;
                self.read += 1;
                self.stale += u64::from(age > Span::ZERO);
                if age > self.oldest.0 {
                    (self.oldest, self.oldest_met_the_join) = ((age, pos), totals[record.lane].grants == 1);
                }
            }
            Kind::Require | Kind::Awaited if record.is(Flags::FAILED) => {
                self.missed += 1;
                self.first_miss.get_or_insert((pos, *record));
            }
            _ => {}
        }
        self.awaited |= record.kind == Kind::Awaited;
    }

    fn missing(&self, context: &Context<'_>, (from, to, name): Route) -> Option<Finding> {
        let (pos, miss) = self.first_miss?;
        let (sender, receiver, message) = (context.names.lane(from), context.names.lane(to), context.names.word(name));
        let came = match self.came {
            Some(wall) => format!("It came {} of wall time later", wall - miss.wall),
            None => "It has not come since".to_owned(),
        };
        let again = if self.missed > 1 { format!(" ({} in all)", times(self.missed)) } else { String::new() };
        let text = match miss.kind {
            Kind::Require if self.came.is_none() && context.end.is_some() => {
                format!(
                    "{receiver} looked for {message} at {}{again}, and it never came. Have {sender} send it first.",
                    miss.sim
                )
            }
            Kind::Require if self.came.is_some() && self.first_sent > miss.sim => format!(
                "{receiver} looked for {message} at {}{again}, but {sender} first sends it at {} of simulated time, so this is no race. Have {sender} send it earlier, or {receiver} look later.",
                miss.sim, self.first_sent
            ),
            Kind::Require => format!(
                "{receiver} looked for {message} at {} before it had arrived{again}. {came}. Strict timing makes {receiver} wait for {sender} first; a quicker {sender} also wins the race.",
                miss.sim
            ),
            _ => format!(
                "{receiver} timed out waiting for {message} at {}{again}. {came}. Have {sender} send it every time, or allow a longer timeout.",
                miss.sim
            ),
        };
        let title = format!("{receiver} missed {message} from {sender}");
        Some(Finding {
            count: self.missed,
            ..context.finding(FindingKind::Missing, Severity::Warning, &[from, to], pos, title, text)
        })
    }

    /// One step old is the rule, so it takes a whole sending interval to be worth a note.
    fn stale(&self, context: &Context<'_>, (from, to, name): Route) -> Option<Finding> {
        let (age, pos) = self.oldest;
        let interval = Some((self.last_sent.0 - self.first_sent).per(self.sent.saturating_sub(1)))
            .filter(|interval| *interval > Span::ZERO);
        if self.awaited || age == Span::ZERO || age + ROUNDING < interval.unwrap_or(Span(context.totals.sim.0 / 10)) {
            return None;
        }
        let (sender, receiver, message) = (context.names.lane(from), context.names.lane(to), context.names.word(name));
        let overtaken = interval.filter(|interval| age > *interval + ROUNDING);
        let pace =
            overtaken.map(|interval| format!(", though {sender} sends one every {interval}")).unwrap_or_default();
        let text = if self.oldest_met_the_join {
            format!(
                "{message} from {sender} waited for {receiver} to join, and was up to {age} old by then. Start {receiver} sooner."
            )
        } else {
            format!(
                "{message} from {sender} waits for {receiver}'s next grant, and was up to {age} old by then{pace}. With {}, or shorter steps, {receiver} reads it sooner.",
                waking(context, to)
            )
        };
        let severity = if overtaken.is_some() { Severity::Warning } else { Severity::Note };
        Some(Finding {
            count: self.stale,
            ..context.finding(
                FindingKind::StaleMessage,
                severity,
                &[to, from],
                pos,
                format!("{receiver} reads {message} up to {age} late"),
                text,
            )
        })
    }

    fn unread(&self, context: &Context<'_>, (from, to, name): Route) -> Option<Finding> {
        let unread = self.sent.checked_sub(self.read).filter(|unread| *unread > 0 && to != Lane::CLOCK)?;
        let (sender, receiver, message) = (context.names.lane(from), context.names.lane(to), context.names.word(name));
        let (why, remedy) = match context.totals[to].seat {
            Seat::Left if !context.totals[to].has_died && (self.read == 0 || unread > 1) => {
                ("had left", format!("Keep {receiver} in the run for longer"))
            }
            Seat::Absent if context.end.is_some() => {
                ("never joined", "Check the name, and that the program is started".to_owned())
            }
            Seat::Left => return None,
            // The last step's messages have no next grant; that alone is no fault.
            _ if context.outcome() == Outcome::Finished
                && self.read == 0
                && !self.awaited
                && self.oldest_unread.0 < context.totals.sim =>
            {
                (
                    "had no grant after that",
                    format!("With {}, {receiver} is granted when a message comes", waking(context, to)),
                )
            }
            _ => return None,
        };
        let text = format!(
            "{sender} sent {message} from {} on, but {receiver} {why}: {} went unread. {remedy}.",
            self.oldest_unread.0,
            count(unread, "message")
        );
        let title = format!("{receiver} never read {message}");
        Some(Finding {
            count: unread,
            ..context.finding(
                FindingKind::StaleMessage,
                Severity::Warning,
                &[to, from],
                self.oldest_unread.1,
                title,
                text,
            )
        })
    }
}
