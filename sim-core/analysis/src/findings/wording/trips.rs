use clockscope_trace::words::{count, grouped, list};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::trips::RoundTrips;

impl RoundTrips {
    /// `3,000 of lane.getLength and 15 of vehicle.getIDList`.
    pub(super) fn listed(&self, context: &Context<'_>) -> String {
        let calls =
            self.calls.iter().map(|(name, trips)| format!("{} of {}", grouped(trips.count), context.names.word(*name)));
        let calls: Vec<String> = calls.collect();
        // A study often asks for four or five things of each vehicle, and each name is worth seeing.
        match calls.split_at_checked(3).filter(|(_, rest)| rest.len() > 1) {
            Some((first, rest)) => format!("{}, {}", first.join(", "), list(rest)),
            None => list(&calls),
        }
    }
}

impl Wording for RoundTrips {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, trips, takes) = (context.name(self.lane), count(self.all.count, "round trip"), self.all.takes);
        if self.steps == 0 {
            let cause =
                format!("{who} made {trips} to its simulator, whose time never moved: {}.", self.listed(context));
            return Words::new(format!("{who} never calls for a step"), cause)
                .remedy("Unless it only means to read the model, have its loop call for a step.");
        }
        let remedy = match context.names.word(self.calls[0].0).contains(".set") {
            true => "Send only what has changed.",
            false => "Subscribe to what changes, so that it comes with each step, and ask only once for what does not.",
        };
        let percent = takes.percent_of(self.wall);
        Words::new(
            format!("{who}'s round trips take {percent}% of the stepping"),
            format!(
                "{who} made {trips} to its simulator, about {} a step, and waited {takes} for them: {}.",
                grouped(self.all.count / self.steps.max(1)),
                self.listed(context)
            ),
        )
        .remedy(remedy)
    }
}
