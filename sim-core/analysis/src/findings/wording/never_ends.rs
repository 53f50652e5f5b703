use clockscope_trace::words::list;
use clockscope_trace::{Traits, Word};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::never_ends::{NeverEnds, NoEndSet};

impl Wording for NeverEnds {
    fn words(&self, context: &Context<'_>) -> Words {
        let timers = self.timers.iter().map(|(lane, name, period)| match *name {
            Word::NONE => format!("{} every {period}", context.name(*lane)),
            name => format!("{}'s {} every {period}", context.name(*lane), context.names.word(name)),
        });
        let (timers, (lane, ended), now) = (list(&timers.collect::<Vec<_>>()), self.last, context.totals.sim);
        let end = match context.traits.contains(Traits::QUEUES) {
            true => "Nothing else is scheduled, not even a stop.",
            false => "Whether it was given a time to end at is not recorded.",
        };
        Words::new(
            format!("Only {}'s timer keeps the run going", context.name(self.timers[0].0)),
            format!(
                "The last of the run's other work was {}'s, at {ended}. From there to {now}, where the records end, there \
                 are only timers that set themselves again: {timers}. {end}",
                context.name(lane)
            ),
        )
        .remedy(format!("Look at why the condition to stop was not met by {ended}, and give the run a time to end at."))
    }
}

impl Wording for NoEndSet {
    fn words(&self, context: &Context<'_>) -> Words {
        let why = match self.set_up_until {
            Some(time) => {
                format!("All that was scheduled at its start had run by {time}, and no stop is seen in its queue")
            }
            None => "It was started with no time to end at".to_owned(),
        };
        let cause = format!(
            "The run was cut off at {}. {why}, so it ends only when nothing is left to do, or its own code stops it.",
            context.totals.sim
        );
        let recurring: Vec<&str> = self.recurring.iter().map(|name| context.names.word(*name)).collect();
        Words::new("The run has no time to end at", cause)
            .and((!recurring.is_empty()).then(|| format!("The commonest events at the end are {}.", list(&recurring))))
            .remedy("If anything in it repeats for good, set the time to end at before the run begins.")
    }
}
