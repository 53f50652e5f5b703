use clockscope_trace::terms;
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, grouped};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::connections::{StaleValues, Staleness};

impl Wording for StaleValues {
    fn words(&self, context: &Context<'_>) -> Words {
        let route = self.route;
        let (writer, reader, name) = (context.name(route.from), context.name(route.to), context.names.word(route.name));
        match self.why {
            Staleness::SetLate { age, is_one_step } => {
                let (input, age) = (context.names.word(route.target), context.simulated(age));
                let caller = context.totals[route.to].caller.map_or("Its caller", |caller| context.name(caller));
                let late = if is_one_step { "a step".to_owned() } else { age.clone() };
                Words::new(
                    format!("{input} is set {late} late"),
                    format!(
                        "{caller} sets {input} to a value of {name} that is {age} old, {}, though {writer} has by then \
                         stepped on and has a newer one. So {reader} lags {writer} by {age} more than the coupling needs.",
                        count(self.count, "time")
                    ),
                )
                .and("(Inferred from the values being the same.)".to_owned())
                .remedy(format!("Get {name} and set {input} together, with no step in between."))
            }
            Staleness::Unread => {
                let [own, readers] = [route.from, route.to].map(|lane| context.clocks().usual_stride(lane));
                let steps = (readers > own && own > Span::ZERO).then(|| {
                    let (own, readers) = (context.simulated(own), context.simulated(readers));
                    format!("{writer} steps every {own}, and {reader} every {readers}.")
                });
                let (unread, sent) = (grouped(self.count), count(self.sent, "value"));
                Words::new(
                    format!("{reader} misses most values of {name}"),
                    format!("{unread} of the {sent} that {writer} wrote were overwritten or left unread by {reader}."),
                )
                .and(steps)
                .remedy(format!("If each one matters, shorten {reader}'s step, or send them as messages."))
            }
            Staleness::ReaderLeft => {
                let [went_on, left] = [route.from, route.to].map(|lane| context.time(context.totals[lane].now));
                let (unread, sent) = (grouped(self.count), count(self.sent, "value"));
                Words::new(
                    format!("{reader} leaves at {left}, and {writer} goes on to {went_on}"),
                    format!("{reader} never read {unread} of the {sent} of {name}."),
                )
                .remedy("Unless that is meant, compare the times at which they are to end, and their units.")
            }
            Staleness::AtEnd => {
                let is_deaf = context.option(route.to, terms::UNINTERRUPTIBLE).is_some();
                let messages = count(self.count, "message");
                let sender = route.from.participant().map(|_| format!(" of {writer}")).unwrap_or_default();
                let words = Words::new(
                    format!("{reader} reads {messages} only at the end of time"),
                    format!(
                        "{reader} got {messages}{sender}, from {name}, only once it had been granted the end of time."
                    ),
                );
                match is_deaf {
                    true => words
                        .and(format!("{reader} is uninterruptible, so a message does not wake it."))
                        .remedy("Turn that flag off, or ask for the times at which it is to look."),
                    false => words.remedy(format!("Have {reader} read its messages at each of its steps.")),
                }
            }
        }
    }
}
