use clockscope_trace::words::{grouped, times};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::livelock::Livelock;

impl Wording for Livelock {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, at, repeats) =
            (context.name(self.lane), context.time(self.repeats.time), grouped(self.repeats.count));
        let likewise = (!self.others.is_empty())
            .then(|| format!("The same goes for {}.", context.listed(self.others.iter().copied())));
        if self.repeats.is_at_end {
            let cause = format!(
                "After {at}, {who} was granted the end of time, which says that nothing more will come. It went on \
                 asking for time, and the records end in that loop."
            );
            return Words::new(format!("{who} goes on asking after the end of time"), cause)
                .and(likewise)
                .remedy("Leave the loop once the granted time has reached the end of time.");
        }
        let what = match context.totals[self.lane].grants {
            0 => format!("runs {repeats} events at {at}"),
            _ => format!("is granted {at} {repeats} times over"),
        };
        let usual = match self.repeats.usual {
            0 => String::new(),
            usual => format!(", where it never had an instant more than {} before", times(usual)),
        };
        Words::new(format!("{who} never gets past {at}"), format!("{who} {what}{usual}, and the records end there."))
            .and(likewise)
            .remedy("Look for a step that has shrunk or rounded to zero, or an iteration with no limit.")
    }
}
