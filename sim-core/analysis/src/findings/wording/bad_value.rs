use clockscope_trace::Flags;
use clockscope_trace::words::list;

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::bad_value::BadValue;

impl Wording for BadValue {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, name) = (context.name(self.first.lane), context.names.word(self.first.name));
        let (data, at) = (self.first.data(), context.time(self.first.sim));
        let spread = list(&self.spread.iter().map(|name| context.names.word(*name)).collect::<Vec<_>>());
        let is_input = self.first.is(Flags::INPUT);
        if is_input && data.number().is_some_and(f64::is_finite) {
            return Words::new(
                format!("{who} computes with an input that has no value"),
                format!(
                    "At {at} {who} read {name} before anything had been written to it, and got {data}, which is its \
                     library's “no value”. Its output {spread} then became about as large."
                ),
            )
            .remedy("Give the input a default, or check that it has been updated before using it.");
        }
        let what = if data.number().is_some_and(f64::is_infinite) { "infinite".to_owned() } else { data.to_string() };
        let verb = if is_input { "is given" } else { "writes" };
        let reached = || format!("It reached {}.", context.listed(self.reached.iter().copied()));
        let remedy = match is_input {
            true => format!("at where {who}'s caller gets that value."),
            false => format!("at what {who} reads and computes in that step."),
        };
        Words::new(
            format!("{name} is {what} at {at}"),
            format!("It first appears at {at}, where {who} {verb} {name} as {data}."),
        )
        .and((!self.reached.is_empty()).then(reached))
        .and((!self.spread.is_empty()).then(|| format!("After it {spread} went bad too.")))
        .remedy(if self.is_fault {
            format!("Look {remedy}")
        } else {
            format!("If that does not just stand for “no value”, look {remedy}")
        })
    }
}
