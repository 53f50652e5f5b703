use clockscope_trace::Lane;

use super::{Wording, Words};
use crate::findings::Context;
use crate::findings::stall::{Circle, CutOff, Root, Stuck};
use crate::lanes::{Awaiting, LaneStatus};

/// What each of these lanes is waiting for.
fn links(context: &Context<'_>, lanes: &[Lane]) -> String {
    let link = |lane: &Lane| {
        let (who, state) = (context.name(*lane), &context.totals.states[*lane]);
        match (state.first_block(), state.status) {
            (Some(block), _) => {
                let what = match block.awaiting {
                    Awaiting::Sync => "a sync with".to_owned(),
                    Awaiting::Answer(phase) => format!("the answer for {} from", context.names.word(phase)),
                    Awaiting::Message(message) => format!("{} from", context.names.word(message)),
                };
                format!("{who} holds the clock, blocked on {what} {}", context.name(block.peer))
            }
            (None, LaneStatus::Asked { time: Some(time), .. }) => format!("{who} waits for the clock to reach {time}"),
            (None, _) => format!("{who} waits for the clock to move"),
        }
    };
    lanes.iter().map(link).collect::<Vec<_>>().join("; ")
}

impl Wording for CutOff {
    fn words(&self, context: &Context<'_>) -> Words {
        let cause = format!("The run was cut off because {}.", context.names.word(self.end.reason));
        Words::new(format!("{} never lets the run go on", context.name(self.lane)), cause)
            .remedy("If that is a loop, give it some time to pass.")
    }
}

impl Wording for Circle {
    fn words(&self, context: &Context<'_>) -> Words {
        let (debtor, creditor) = (context.name(self.lanes[0]), context.name(self.lanes[self.lanes.len() - 1]));
        let cause = format!("At {} they wait in a circle: {}.", context.totals.sim, links(context, &self.lanes));
        Words::new(format!("{debtor} never sends what {creditor} waits for"), cause)
            .remedy(format!("Make sure that {debtor} sends before it waits, or give the Await a timeout."))
    }
}

impl Wording for Stuck {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, now, at) = (context.name(self.lane), context.totals[self.lane].now, context.totals.sim);
        let (title, cause, remedy) = match self.root {
            Root::HungInStep => (
                format!("{who} hangs at {now}"),
                match context.holding.owner.filter(|owner| *owner != self.lane) {
                    Some(owner) => format!(
                        "{who} was granted {now} and never asked again; {} went on without it.",
                        context.name(owner)
                    ),
                    None => format!("{who} was granted {now} and never asked again, so it holds the clock for good."),
                },
                format!("Look at what {who} does at that time; if it has finished, it must leave, not fall silent."),
            ),
            Root::HungOnAsk => (
                format!("{who} never answers"),
                format!("{who} has had an ask since {at} and has not answered."),
                format!("Make {who} answer or reject every ask."),
            ),
            Root::NotThere => (
                format!("{who} is not there"),
                format!("{who} is not in the run, so what it owes will never come."),
                format!("Have {who} send it before it goes, or give the Await a timeout."),
            ),
            Root::IdleOwner => (
                format!("{who} owns the clock and is idle"),
                format!("{who} owns the clock, but at {at} has nothing scheduled, so it asks for no time."),
                format!("Give {who} a step of its own that waits for no one, or use the fast clock."),
            ),
            Root::Idle => (
                format!("{who} never sends what is awaited"),
                format!("{who} has nothing more to do at {at}, so what it owes will never come."),
                format!("Have {who} send it, or give the Await a timeout."),
            ),
        };
        let kept_waiting = || format!("It keeps {} waiting.", context.listed(self.kept_waiting.iter().copied()));
        Words::new(title, cause)
            .and((!self.victims.is_empty()).then(|| format!("Meanwhile {}.", links(context, &self.victims))))
            .and((!self.kept_waiting.is_empty()).then(kept_waiting))
            .remedy(remedy)
    }
}
