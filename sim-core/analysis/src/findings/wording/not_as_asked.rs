use clockscope_trace::words::{count, grouped, list};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::not_as_asked::{Habit, How, NotAsAsked};

impl Wording for NotAsAsked {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, totals) = (context.name(self.lane), &context.totals[self.lane]);
        let Habit { from, asked, got, .. } = self.habit;
        let often = grouped(self.habit.count);
        match &self.how {
            How::Woken { by } => {
                let by = list(&by.iter().map(|(name, _)| context.names.word(*name)).collect::<Vec<_>>());
                let usual = context.clocks().usual_stride(self.lane);
                Words::new(
                    format!("{who} is woken early by {by}"),
                    format!(
                        "{who} asks for steps of {asked}, but {by} wakes it after {usual}, and it then asks for another \
                         {asked}. That happened in {often} of its {}, first at {}.",
                        count(totals.grants, "step"),
                        from.checked_add(got).unwrap_or(from)
                    ),
                )
                .remedy(format!(
                    "If {who} takes each step to be {asked} long, make it uninterruptible, or have it ask again until it \
                     gets the time that it wanted."
                ))
            }
            How::HeldToPeriod { period } => Words::new(
                format!("{who} asks for steps of {asked}, and gets {got}"),
                format!(
                    "Its period is {period}, so each time that it asks for is rounded up to that: {often} of them were."
                ),
            )
            .remedy(format!("If it is to step every {asked}, give it that period.")),
            How::Idle => {
                let caller = totals.caller.map_or("Its caller", |caller| context.name(caller));
                Words::new(
                    format!("{who} is called again and again to reach {from}"),
                    format!(
                        "{caller} asked {who} for a time that it had already reached in {often} of its {}, so {who} never \
                         got past {from}.",
                        count(totals.grants, "call")
                    ),
                )
                .remedy("Check whether the call takes the time to reach or a step's length, and that its argument grows.")
            }
        }
    }
}
