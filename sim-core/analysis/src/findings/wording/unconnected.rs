use clockscope_trace::Word;
use clockscope_trace::words::{count, excerpt, grouped};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::unconnected::{Loose, Unconnected};

fn broker(context: &Context<'_>, name: Word) -> String {
    format!("The broker {}", context.names.word(name)).trim_end().to_owned()
}

impl Wording for Unconnected {
    fn words(&self, context: &Context<'_>) -> Words {
        let who = context.name(self.lane);
        let nearest = |what: &str| self.nearest.as_ref().map(|(name, _)| format!("The nearest {what} is {name}."));
        let remedy = |otherwise: &str| match &self.nearest {
            Some((name, true)) => format!("If {name} is meant, mend the name; otherwise {otherwise}."),
            _ => format!("Check the name, or {otherwise}."),
        };
        match &self.what {
            Loose::Input(name) => {
                let name = context.names.word(*name);
                Words::new(
                    format!("Nothing feeds {who}'s input {name}"),
                    format!("{who} subscribes to {name}, which nobody publishes, so it only ever gets its default."),
                )
                .and(nearest("publication"))
                .remedy(remedy("start whoever publishes it"))
            }
            Loose::Messages { route, count: sent, since } => {
                let (to, messages) = (context.names.word(route.target), count(*sent, "message"));
                let since = context.time(*since);
                let (title, fate) = match self.is_sure() {
                    true => (
                        format!("No one gets {who}'s {messages} to {to}"),
                        "There is no such endpoint, so none was delivered.",
                    ),
                    false => (
                        format!("No one is seen to get {who}'s {messages} to {to}"),
                        "No participant that was recorded has that endpoint; one that was not recorded may.",
                    ),
                };
                Words::new(title, format!("From {since} on, {who} sent {messages} to {to}. {fate}"))
                    .and(nearest("endpoint"))
                    .remedy(remedy("start whoever has that endpoint"))
            }
            Loose::Refused { why, roll } => {
                let why = excerpt(context.names.word(*why));
                let full = roll.as_ref().filter(|roll| roll.joined.len() as u64 >= roll.expected);
                let words = Words::new(
                    format!("{who} was turned away"),
                    format!("{who} tried to join, and the library said: “{why}”. The run went on without it."),
                );
                match full {
                    Some(roll) => words
                        .and(format!(
                            "{} waits for only {}, and began with {}.",
                            broker(context, roll.broker),
                            count(roll.expected, "federate"),
                            context.listed(roll.joined.iter().copied())
                        ))
                        .remedy(format!("Count {who} in the broker's number of federates.")),
                    None => words.remedy("Check its name, its broker's address, and the broker's number of federates."),
                }
            }
            Loose::Expected(roll) => {
                let (expected, joined) = (count(roll.expected, "federate"), grouped(roll.joined.len() as u64));
                Words::new(
                    format!("{} expects {expected}, and {joined} joined", broker(context, roll.broker)),
                    format!(
                        "It lets no one begin until it has {expected}, and only {} were seen to join.",
                        context.listed(roll.joined.iter().copied())
                    ),
                )
                .remedy("Start the missing one, or lower the broker's number of federates.")
            }
        }
    }
}
