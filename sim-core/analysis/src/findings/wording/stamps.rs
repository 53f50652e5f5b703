use clockscope_trace::time::Span;
use clockscope_trace::words::count;

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::stamps::StampsDrift;

impl Wording for StampsDrift {
    fn words(&self, context: &Context<'_>) -> Words {
        let who = context.name(self.lane);
        let (verb, side, remedy) = if self.change > Span::ZERO {
            ("falls", "behind", "Look for a queue that backs up before it, or a clock of its own that runs slow.")
        } else {
            ("runs", "ahead of", "Have it take its stamps from the simulated clock, not from a count or the machine's.")
        };
        let cause = format!(
            "Over {}, the stamps of {who} move steadily {side} the clock, by {} in all.",
            count(self.messages, "message"),
            Span(self.change.0.saturating_abs())
        );
        Words::new(format!("{who} {verb} {} {side} the clock", self.apart), cause).remedy(remedy)
    }
}
