use clockscope_trace::words::count;

use super::step_cost::step_cost;
use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::lag::{Behind, Course};

impl Wording for Behind {
    fn words(&self, context: &Context<'_>) -> Words {
        let Self { worst, at, .. } = *self;
        let (title, course) = match self.course {
            Course::Aborted(reason) => {
                ("The hard limit aborted the run".to_owned(), context.names.word(reason).to_owned())
            }
            Course::Slipped(by) => {
                (format!("The real clock slipped by {by}"), format!("It was set back by {by} in all"))
            }
            Course::Growing { each_step } => (
                format!("{} behind the real clock, and growing", self.last),
                format!(
                    "The run falls {each_step} further behind at each step, and is {} behind at {}",
                    self.last, context.totals.sim
                ),
            ),
            Course::Late => (
                format!("Up to {worst} behind the real clock"),
                format!("{} came late, by up to {worst} at {at}", count(self.late_advances, "advance")),
            ),
        };
        let Some(lane) = self.blamed.first().and_then(|lane| lane.participant()) else {
            return Words::new(title, format!("{course}. Most of it is the clock's own oversleeping."))
                .remedy("Less `oversleep`, or a lower speed, would help.");
        };
        let cost = step_cost(context, lane, !self.is_growing);
        Words::new(title, format!("{course}. Most of it is due to {}: {}.", context.name(lane), cost.cause))
            .remedy(format!("{} would help, and so would a lower speed.", cost.remedy))
    }
}
