use clockscope_trace::time::Span;
use clockscope_trace::words::{list, times};
use clockscope_trace::{Pos, Record, terms};

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::jumps::{ClockJump, How};

impl Wording for ClockJump {
    fn words(&self, context: &Context<'_>) -> Words {
        const YEAR: i64 = 31_556_952 * Span::SECOND.0;
        let who = self.lane.participant().map_or("The clock", |lane| context.name(lane));
        let (from, to) = (context.time(self.jump.from), context.time(self.jump.to));
        match &self.how {
            How::Calendar { back } => {
                let then = match back {
                    Some(back) => format!("and then jumps back to {back}"),
                    None => "while the rest of the run counts from zero".to_owned(),
                };
                let cause = format!(
                    "{who} gives its time as {} s, which is a date in {}, {then}. That is calendar time mistaken for simulated time.",
                    self.jump.to.0 / Span::SECOND.0,
                    1970 + self.jump.to.0 / YEAR
                );
                Words::new(format!("{who} runs on calendar time"), cause)
                    .remedy("Have it wait for the simulated clock's first value, and never read the machine's (in ROS, set use_sim_time).")
            }
            How::Back { has_two_sources } => {
                let what = match self.count {
                    1 => format!("{who} goes back from {from} to {to}."),
                    backs => format!("{who} goes back {}, first from {from} to {to}.", times(backs)),
                };
                let is_then = |(pos, it): &(Pos, Record)| {
                    it.lane == self.lane && it.sim >= self.jump.from && *pos <= self.jump.record
                };
                if let Some((_, said)) = context.complaints(terms::WARNING).find(is_then) {
                    let said = format!("The library said then: “{}”", context.names.word(said.note));
                    return Words::new(format!("{who} goes back in time"), what).and(said).remedy(
                        "Mend what it warns of. An unstable model often needs a shorter step, or more damping.",
                    );
                }
                if !has_two_sources {
                    return Words::new(format!("{who} goes back in time"), what).remedy(
                        "Look for a reset, a rollback or a restart there; timers and filters seldom survive one.",
                    );
                }
                Words::new(format!("{who} has two sources of time"), what)
                    .and("Each time it then goes on from where it was, as when two sources feed one clock and one is stale.".to_owned())
                    .remedy("Find the second source or relay, and keep only one.")
            }
            How::Leap { usual, again } => {
                let again: Vec<String> = again.iter().map(|time| context.time(*time)).collect();
                let what =
                    format!("{who} leaps from {from} to {to}, where its usual step is {}.", context.simulated(*usual));
                let words = Words::new(format!("{who} leaps {}", context.simulated(self.jump.length())), what)
                    .and((!again.is_empty()).then(|| format!("It leaps again at {}.", list(&again))));
                if !self.jump.is_as_long_as_its_pause() {
                    return words.remedy(
                        "Unless it means to skip that time, look at how it works out its next step, and in which unit.",
                    );
                }
                let pause = self.jump.wall;
                words
                    .and(format!("The leap is as long as the pause in wall time before it ({pause}), so the pause was counted as simulated time."))
                    .remedy("Step by a fixed amount, or set the real clock anew on resuming.")
            }
        }
    }
}
