use clockscope_trace::Lane;
use clockscope_trace::words::{count, grouped, times};

use super::{STRICT_FOR_ALL, Wording, Words};
use crate::findings::Context;
use crate::findings::messages::{Miss, Missing, NeverRead, Route, Stale, Staleness, Unreadable};

/// The sender, the receiver and the message.
fn names_of<'a>(context: &'a Context<'_>, (from, to, name): Route) -> (&'a str, &'a str, &'a str) {
    let message = Some(context.names.word(name)).filter(|name| !name.is_empty());
    (context.name(from), context.name(to), message.unwrap_or("a message"))
}

/// What the option that wakes a receiver is called, where that receiver is written.
fn waking(context: &Context<'_>, receiver: Lane) -> &'static str {
    if context.totals[receiver].is_remote { "`wake` on its wait" } else { "wake_on_message" }
}

impl Wording for Missing {
    fn words(&self, context: &Context<'_>) -> Words {
        let (sender, receiver, message) = names_of(context, self.route);
        let came = match self.came_after {
            Some(later) => format!("It came {later} of wall time later"),
            None => "It has not come since".to_owned(),
        };
        let again = if self.count > 1 { format!(" ({} in all)", times(self.count)) } else { String::new() };
        let looked = format!("{receiver} looked for {message} at {}", self.at);
        let words = |cause: String| Words::new(format!("{receiver} missed {message} from {sender}"), cause);
        match self.miss {
            Miss::NeverCame => {
                words(format!("{looked}{again}, and it never came.")).remedy(format!("Have {sender} send it first."))
            }
            Miss::SentLater(sent) => words(format!(
                "{looked}{again}, but {sender} first sends it at {sent} of simulated time, so this is no race."
            ))
            .remedy(format!("Have {sender} send it earlier, or {receiver} look later.")),
            Miss::Race => words(format!("{looked} before it had arrived{again}. {came}.")).remedy_by(
                format!(
                    "Strict timing makes {receiver} wait for {sender} first; a quicker {sender} also wins the race."
                ),
                context.settable(self.route.1, STRICT_FOR_ALL),
            ),
            Miss::TimedOut => {
                words(format!("{receiver} timed out waiting for {message} at {}{again}. {came}.", self.at))
                    .remedy(format!("Have {sender} send it every time, or allow a longer timeout."))
            }
        }
    }
}

impl Wording for Stale {
    fn words(&self, context: &Context<'_>) -> Words {
        let ((sender, receiver, message), age) = (names_of(context, self.route), context.simulated(self.oldest));
        let words = |what: String| {
            Words::new(
                format!("{receiver} reads {message} up to {age} late"),
                format!("{message} from {sender} {what}."),
            )
        };
        let ages = |usual| format!("Its median age is {}, and its worst {age}.", context.simulated(usual));
        match self.why {
            Staleness::MetTheJoin => words(format!("waited for {receiver} to join, and was up to {age} old by then"))
                .remedy(format!("Start {receiver} sooner.")),
            Staleness::WaitsForGrant { sent_every } => {
                let pace = sent_every
                    .map(|interval| format!(", though {sender} sends one every {interval}"))
                    .unwrap_or_default();
                words(format!("waits for {receiver}'s next grant, and was up to {age} old by then{pace}")).remedy(
                    format!("With {}, or shorter steps, {receiver} reads it sooner.", waking(context, self.route.1)),
                )
            }
            Staleness::Backlog { usual } => words(format!("is several steps old when {receiver} reads it"))
                .and(ages(usual))
                .remedy("Unless that delay is meant, look for a queue that is read more slowly than it is filled."),
            Staleness::WaitsForStep { usual, readers_step } => words(format!(
                "waits for {receiver}'s next step, which comes every {}",
                context.simulated(readers_step)
            ))
            .and(ages(usual))
            .remedy(format!("Have {receiver} wake when it comes, or take shorter steps.")),
        }
    }
}

impl Wording for NeverRead {
    fn words(&self, context: &Context<'_>) -> Words {
        let (sender, receiver, message) = names_of(context, self.route);
        let (why, remedy) = match self.why {
            Unreadable::HadLeft => ("had left", format!("Keep {receiver} in the run for longer.")),
            Unreadable::NeverJoined => ("never joined", "Check the name, and that the program is started.".to_owned()),
            Unreadable::HadNoGrant => (
                "had no grant after that",
                format!("With {}, {receiver} is granted when a message comes.", waking(context, self.route.1)),
            ),
        };
        let dropped = match self.dropped {
            0 => String::new(),
            dropped => format!(", and the hub dropped {} of them to bound its memory", grouped(dropped)),
        };
        let cause = format!(
            "{sender} sent {message} from {} on, but {receiver} {why}: {} went unread{dropped}.",
            self.since,
            count(self.count, "message")
        );
        Words::new(format!("{receiver} never read {message}"), cause).remedy(remedy)
    }
}
