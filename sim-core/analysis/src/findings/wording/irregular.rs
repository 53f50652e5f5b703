use clockscope_trace::words::{count, times};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::irregular::{How, Irregular};

impl Wording for Irregular {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, at, often) = (context.name(self.lane), self.at, times(self.count));
        match self.how {
            How::Slips { name, usual, tick } => {
                let name = name.map(|name| context.names.word(name)).filter(|name| !name.is_empty());
                let what = name.map_or_else(|| format!("{who}'s step"), |name| format!("{who}'s {name}"));
                let (period, late) = (usual.length, usual.length + tick);
                Words::new(
                    format!("{what} slips a tick"),
                    format!(
                        "{what} comes every {period}, {}, but {often} it came after {late}, which is one tick of {tick} \
                         late. The first was at {at}.",
                        times(usual.count)
                    ),
                )
                .remedy("Look for a timer that compares sums of floats: count ticks instead, or allow for rounding.")
            }
            How::WallTimer { period, least, most, ticker } => {
                let ticker = ticker.participant().map_or("the simulation", |ticker| context.name(ticker));
                Words::new(
                    format!("{who} runs on the real clock"),
                    format!(
                        "{who} runs every {period} of wall time, however fast {ticker} goes. In simulated time its period \
                         varies from {least} to {most}, so its result depends on the machine's speed."
                    ),
                )
                .remedy(format!("Drive {who}'s timer from the simulated clock."))
            }
            How::Summed { start, output } => {
                let caller = context.totals[self.lane].caller.map_or("Its caller", |caller| context.name(caller));
                let cause = format!(
                    "{caller} seems to add up its steps in floating point: the times that it gives {who} leave their grid, \
                     as in {start}."
                );
                match output.map(|name| context.names.word(name)) {
                    Some(output) => Words::new(format!("{who}'s solver skips and doubles steps"), cause).and(format!(
                        "{output} grows evenly with time, but stood still or grew twice as much in {}, first at {at}.",
                        count(self.count, "step")
                    )),
                    None => Words::new(format!("{who}'s steps leave their grid"), cause)
                        .and("A solver with a fixed step of its own may then skip one, or take two.".to_owned()),
                }
                .remedy("Work each time out as the step's number times its length.")
            }
        }
    }
}
