use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, grouped, list, times};

use super::step_cost::growing_cost;
use super::{Wording, Words, in_function};
use crate::blame::Caused;
use crate::findings::Context;
use crate::findings::deadlines::MissedDeadlines;

impl Wording for MissedDeadlines<'_> {
    fn words(&self, context: &Context<'_>) -> Words {
        const TOLD: usize = 3;
        let misses = self.misses;
        let clauses: Vec<String> =
            self.culprits.iter().take(TOLD).map(|(lane, caused)| self.clause(context, *lane, caused)).collect();
        let ending = match misses.behind {
            Span::ZERO => "The run caught up.".to_owned(),
            behind => format!("The run did not catch up, and ends {behind} behind."),
        };
        let is_inferred = context.figures.is_some_and(|figures| figures.paced.is_inferred);
        let cause = format!(
            "At {}× real time the run missed {} of {}, by up to {} at {}: {}. {ending}{}",
            self.speed,
            grouped(misses.count),
            count(misses.deadlines, "deadline"),
            misses.worst,
            context.time(misses.worst_at.time),
            clauses.join("; "),
            if is_inferred { " (The pacing is inferred from the log's timing.)" } else { "" }
        );
        let Some((lane, caused)) = self.culprits.first().filter(|(lane, _)| *lane != Lane::CLOCK) else {
            return Words::new(format!("The run misses {}", count(misses.count, "deadline")), cause)
                .remedy("A quieter machine, a faster transport, longer steps or a lower speed would help.");
        };
        let who = context.set_name(*lane);
        let words = Words::new(format!("{who} makes the run miss {}", count(caused.count, "deadline")), cause).and(
            in_function(self.function.as_ref())
                .map(|sentence| format!("{who}'s work overran {}. {sentence}", times(caused.count))),
        );
        match growing_cost(context, *lane) {
            Some(growing) => words
                .and(format!("As for {who}, {}.", growing.cause))
                .remedy(format!("{} would help; a lower speed only puts it off.", growing.remedy)),
            None => words
                .remedy(format!("Make those steps of {who} quicker, or spread their work; a lower speed also helps.")),
        }
    }
}

impl MissedDeadlines<'_> {
    fn clause(&self, context: &Context<'_>, lane: Lane, caused: &Caused) -> String {
        let mut times: Vec<String> = caused.times.iter().map(|time| context.time(*time)).collect();
        if caused.count > times.len() as u64 {
            times.pop();
            times.push("later".to_owned());
        }
        let (many, times) = (grouped(caused.count), list(&times));
        match lane.participant() {
            Some(lane) => {
                format!("{} caused {many}, with steps of up to {} at {times}", context.set_name(lane), caused.longest)
            }
            None if self.misses.preempted == caused.count => {
                format!("{many} came while the machine ran something else, at {times}")
            }
            None if self.misses.preempted > 0 => {
                format!("{many} came with no one at work or the machine busy, at {times}")
            }
            None => format!("{many} came with no one at work, at {times}"),
        }
    }
}
