use clockscope_trace::words::grouped;

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::queues::{Backlog, Deadlock};

impl Wording for Backlog {
    fn words(&self, context: &Context<'_>) -> Words {
        let (resource, queue) = (context.names.word(self.resource), self.queue);
        let cause = format!(
            "It has not been empty since {}. Of the {} that have joined it since, {} still wait at the end, so waiting \
             times depend on how long the run is.",
            queue.since,
            grouped(queue.joined),
            grouped(queue.waiting)
        );
        Words::new(format!("The queue for {resource} keeps growing"), cause)
            .remedy("Unless that overload is meant, compare the rates of arrival and of service, and their units.")
    }
}

impl Wording for Deadlock {
    fn words(&self, context: &Context<'_>) -> Words {
        let holders = self.circle.iter().cycle().skip(1);
        let links = self.circle.iter().zip(holders).map(|(claim, holder)| {
            let (who, resource) = (context.name(claim.made.lane), context.names.word(claim.made.name));
            format!("{who} waits for {resource}, which {} holds", context.name(holder.made.lane))
        });
        let cause = format!("From {} to the end, {}.", self.since, links.collect::<Vec<_>>().join("; "));
        match self.circle[..] {
            [only] => Words::new(format!("{} waits for what it holds", context.name(only.made.lane)), cause)
                .remedy("Release a resource before requesting it again."),
            _ => {
                let who = context.listed(self.circle.iter().map(|claim| claim.made.lane));
                Words::new(format!("{who} wait for each other"), cause)
                    .remedy("Have every process request its resources in the same order.")
            }
        }
    }
}
