use clockscope_trace::words::{count, times};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::diverge::{Coupling, Divergence, Growth};

impl Wording for Divergence {
    fn words(&self, context: &Context<'_>) -> Words {
        let ([ahead, behind], Self { apart, each_step, .. }) = (self.lanes.map(|lane| context.name(lane)), self);
        let coupling = match self.coupling {
            Coupling::Messages => "exchange messages in step",
            Coupling::InTurn => "are called in turn",
            Coupling::Caller => "go in step, since one calls the other",
        };
        let (how, remedy) = match self.growth {
            Growth::MayBeUnits { ratio } => (
                format!(
                    "because {ahead} counts {ratio:.1} times as fast. The records cannot tell if that is just another unit"
                ),
                "If both count seconds, give them the same step.".to_owned(),
            ),
            Growth::MayBeTwoRates => (
                format!(
                    "by {each_step} a step. The records cannot tell if one rounds its step, or they have two rates on one clock"
                ),
                "If they are meant to have the same step, give it to both in whole ticks.".to_owned(),
            ),
            Growth::Steady => (
                format!("steadily, by {each_step} a step, as when one of them rounds its step"),
                "Give both the same step in whole ticks, or work out each time from the step's number.".to_owned(),
            ),
            Growth::InSteps { largest } => (
                format!(
                    "in whole steps, {} by up to {largest}, as when a step is counted twice or lost",
                    times(self.moves)
                ),
                format!(
                    "Look at what {ahead} and {behind} do at {}, and have one take its time from the other.",
                    self.at
                ),
            ),
        };
        let cause = format!(
            "{ahead} and {behind} {coupling}, but after {} {ahead} is {apart} ahead. The gap grows {how}.",
            count(self.meetings, "step")
        );
        Words::new(format!("{ahead} runs {apart} ahead of {behind}"), cause).remedy(remedy)
    }
}
