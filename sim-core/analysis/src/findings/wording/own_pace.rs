use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::own_pace::{How, OffPace};

impl Wording for OffPace {
    fn words(&self, context: &Context<'_>) -> Words {
        let pace = format!("The run was to keep to {}× real time, and ran at {:.2}×.", self.stated, self.kept);
        let words = match self.how {
            How::Ahead => Words::new("Nothing holds the run to real time", pace),
            How::Oversleeps { script, period, turn } => {
                let who = context.name(script);
                Words::new(format!("{who} sleeps though the run is behind"), pace).and(format!(
                    "A step is due every {period}, and usually comes after {turn}, for most of which {who} is asleep or \
                     waiting. A sleep that is timed from the start of each step runs a little over, and that adds up."
                ))
            }
        };
        words.remedy("Work out from the start of the run when each step is due, and sleep only until then.")
    }
}
