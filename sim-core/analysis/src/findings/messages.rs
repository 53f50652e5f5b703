//! Messages that were missing when needed, read late, or never read.

use rustc_hash::FxHashMap;

use super::detector::{Before, Detector, RARE_KINDS};
use super::jumps::Clocks;
use super::{Context, Finding, FindingKind, STRICT_FOR_ALL, Severity, any_of, ranked};
use crate::Histogram;
use crate::totals::{Seat, Totals};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::{count, grouped, times};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Outcome, Pos, Record, RecordView, Word};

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
            let missing = traffic.missing(context, *route);
            if context.totals.master_clock {
                [missing, traffic.stale(context, *route), traffic.unread(context, *route)]
            } else {
                // A log need not have every read, so one that it lacks proves nothing.
                [missing, traffic.waits_for_step(context, *route, context.clocks()).filter(|_| clocks_agree), None]
            }
        };
        routes.into_iter().flat_map(found).flatten().collect()
    }
}

impl Messages {
    pub fn any_were_read(&self) -> bool {
        self.0.values().any(|traffic| traffic.read > 0)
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

    fn missing(&self, context: &Context<'_>, (from, to, name): Route) -> Option<Finding> {
        let (pos, miss) = self.first_miss?;
        let (sender, receiver, message) = (context.names.lane(from), context.names.lane(to), context.names.word(name));
        let came = match self.came {
            Some(wall) => format!("It came {} of wall time later", wall - miss.wall),
            None => "It has not come since".to_owned(),
        };
        let again = if self.missed > 1 { format!(" ({} in all)", times(self.missed)) } else { String::new() };
        let looked = format!("{receiver} looked for {message} at {}", miss.sim);
        let (cause, remedy, change) = match miss.kind {
            Kind::Require if self.came.is_none() && context.end.is_some() => {
                (format!("{looked}{again}, and it never came."), format!("Have {sender} send it first."), None)
            }
            Kind::Require if self.came.is_some() && self.first_sent > miss.sim => (
                format!(
                    "{looked}{again}, but {sender} first sends it at {} of simulated time, so this is no race.",
                    self.first_sent
                ),
                format!("Have {sender} send it earlier, or {receiver} look later."),
                None,
            ),
            Kind::Require => (
                format!("{looked} before it had arrived{again}. {came}."),
                format!(
                    "Strict timing makes {receiver} wait for {sender} first; a quicker {sender} also wins the race."
                ),
                context.settable(to, STRICT_FOR_ALL),
            ),
            _ => (
                format!("{receiver} timed out waiting for {message} at {}{again}. {came}.", miss.sim),
                format!("Have {sender} send it every time, or allow a longer timeout."),
                None,
            ),
        };
        let title = format!("{receiver} missed {message} from {sender}");
        let finding = context.finding(FindingKind::Missing, Severity::Warning, &[from, to], pos, title, cause);
        Some(finding.at(miss.sim).counted(self.missed).remedy_by(remedy, change))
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
        let (cause, remedy) = if self.oldest_met_the_join {
            (
                format!("{message} from {sender} waited for {receiver} to join, and was up to {age} old by then."),
                format!("Start {receiver} sooner."),
            )
        } else {
            (
                format!(
                    "{message} from {sender} waits for {receiver}'s next grant, and was up to {age} old by then{pace}."
                ),
                format!("With {}, or shorter steps, {receiver} reads it sooner.", waking(context, to)),
            )
        };
        let severity = if overtaken.is_some() { Severity::Warning } else { Severity::Note };
        let title = format!("{receiver} reads {message} up to {age} late");
        let finding = context.finding(FindingKind::StaleMessage, severity, &[to, from], pos, title, cause);
        Some(finding.at(self.oldest_read_at).counted(self.stale).remedy(remedy))
    }

    /// A reader that samples a quicker sender always has a fresh message, and lockstep's is one step old.
    fn waits_for_step(&self, context: &Context<'_>, (from, to, name): Route, clocks: &Clocks) -> Option<Finding> {
        const ENOUGH: u64 = 3;
        let (usual, (worst, pos)) = (self.freshest.median(), self.oldest);
        let (readers_step, senders_step) = (clocks.usual_stride(to), clocks.usual_stride(from));
        let interval = (self.last_sent.0 - self.first_sent).per(self.sent.saturating_sub(1));
        let is_backlog = usual.per(3) > clocks.longest_stride(to).max(clocks.longest_stride(from));
        let sends_at_every_step = senders_step > Span::ZERO
            && (interval <= senders_step + senders_step.per(2) || self.sent * 3 >= clocks.strides(from) * 2);
        let is_sampled = sends_at_every_step || interval < readers_step.per(2) && self.sent > 0;
        let waits = usual > senders_step + senders_step.per(20) && usual >= readers_step.per(5) && !is_sampled;
        if self.freshest.count() < ENOUGH || readers_step == Span::ZERO || self.awaited || !(waits || is_backlog) {
            return None;
        }
        let (sender, receiver) = (context.names.lane(from), context.names.lane(to));
        let message = Some(context.names.word(name)).filter(|name| !name.is_empty()).unwrap_or("a message");
        let (why, remedy) = if is_backlog {
            (
                format!("is several steps old when {receiver} reads it"),
                "Unless that delay is meant, look for a queue that is read more slowly than it is filled.".to_owned(),
            )
        } else {
            (
                format!("waits for {receiver}'s next step, which comes every {readers_step}"),
                format!("Have {receiver} wake when it comes, or take shorter steps."),
            )
        };
        let cause = format!("{message} from {sender} {why}. Its median age is {usual}, and its worst {worst}.");
        let title = format!("{receiver} reads {message} up to {worst} late");
        let severity = if is_backlog && self.sent <= self.read + 2 { Severity::Note } else { Severity::Warning };
        let finding = context.finding(FindingKind::StaleMessage, severity, &[to, from], pos, title, cause);
        Some(finding.at(self.oldest_read_at).counted(self.stale).remedy(remedy))
    }

    fn unread(&self, context: &Context<'_>, (from, to, name): Route) -> Option<Finding> {
        let unread = self.sent.checked_sub(self.read).filter(|unread| *unread > 0 && to != Lane::CLOCK)?;
        let (sender, receiver, message) = (context.names.lane(from), context.names.lane(to), context.names.word(name));
        let (why, remedy) = match context.totals[to].seat {
            Seat::Left if !context.totals[to].has_died && (self.read == 0 || unread > 1) => {
                ("had left", format!("Keep {receiver} in the run for longer"))
            }
            Seat::Absent
                if context.end.is_some()
                    || self.dropped > 0
                    || !context.totals[to].has_joined && context.totals[from].is_remote =>
            {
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
        let dropped = match self.dropped {
            0 => String::new(),
            dropped => format!(", and the hub dropped {} of them to bound its memory", grouped(dropped)),
        };
        let (since, pos) = self.oldest_unread;
        let cause = format!(
            "{sender} sent {message} from {since} on, but {receiver} {why}: {} went unread{dropped}.",
            count(unread, "message")
        );
        let title = format!("{receiver} never read {message}");
        let finding = context.finding(FindingKind::StaleMessage, Severity::Warning, &[to, from], pos, title, cause);
        Some(finding.at(since).counted(unread).remedy(remedy + "."))
    }
}
