use clockscope_trace::words::{count, list};

use super::{Wording, Words, in_function};
use crate::findings::Context;
use crate::findings::slow_step::SlowStep;
use crate::thresholds::MOST;

impl Wording for SlowStep {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, longest, at) =
            (context.name(self.worst.lane), self.worst.own_length(), context.time(self.worst.time));
        let (title, which) = match self.count {
            1 if context.counts_steps() => {
                (format!("One step of {who} takes {longest}"), format!("{at} takes {longest}"))
            }
            1 => (format!("One step of {who} takes {longest}"), format!("step at {at} takes {longest}")),
            many if many > self.listed.len() as u64 => (
                format!("{} of {who} take about {}", count(many, "step"), self.mean),
                format!("steps take about {} one time in {}", self.mean, self.one_in),
            ),
            many => {
                let times = list(&self.listed.iter().map(|one| context.time(one.step.time)).collect::<Vec<_>>());
                let steps = if context.counts_steps() { times } else { format!("steps at {times}") };
                (
                    format!("{} of {who} take up to {longest}", count(many, "step")),
                    format!("{steps} take up to {longest}"),
                )
            }
        };
        let cause = format!(
            "{who}'s {which}, against a median of {}. The run waited for that, and lost {} of its {}.",
            self.usual,
            self.lost,
            context.wall()
        );
        let idle = self.worst.idle().filter(|idle| *idle > longest * MOST);
        let doubt = match idle {
            _ if !self.may_be_the_machine => None,
            Some(_) => Some("The machine was busy, so what it waited for may only have lacked a processor."),
            None => Some("A busy machine can do the same, and these records do not say whether it did."),
        };
        let suspects = match idle {
            Some(_) => "output, a lock, a sleep, a reply from another process",
            None => "output, a new plan, collecting garbage",
        };
        Words::new(title, cause)
            .and(in_function(self.function.as_ref()))
            .and(idle.map(|idle| format!("For {idle} of the longest it was not computing, but waiting.")))
            .and(doubt.map(str::to_owned))
            .remedy(format!("Look at what {who} does at {at} and not at other times: {suspects}."))
    }
}
