//! Why a participant takes as long as it does: its answers, its link, its start or its own work.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::count;

use super::Context;

pub(super) struct StepCost {
    /// A clause.
    pub cause: String,
    /// The subject of a sentence.
    pub remedy: String,
}

pub(super) fn growing_cost(context: &Context<'_>, lane: Lane) -> Option<StepCost> {
    let ([early, late], who) = (context.totals[lane].steps.growth()?, context.names.lane(lane));
    Some(StepCost {
        cause: format!("its steps keep growing, from {early} early on to {late} later in the run"),
        remedy: format!("Bounding what {who} builds up as it goes, such as a history or a queue,"),
    })
}

/// `spike_matters` says that one long step could explain what is being asked about.
pub(super) fn step_cost(context: &Context<'_>, lane: Lane, spike_matters: bool) -> StepCost {
    let (who, totals, holding) =
        (context.names.lane(lane), &context.totals[lane], &context.holding.lanes[lane.index()]);
    let (steps, link) = (&totals.steps, totals.steps.round_trip());
    let step = if steps.count() == 0 { context.totals.busy(lane) } else { steps.typical() };
    let (cause, remedy) = if holding.through_others.percent_of(holding.blamed) > 50 {
        let blocked = format!("others were blocked on it for {}", holding.through_others);
        if link.percent_of(holding.through_others.per(holding.waited_for)) > 50 {
            (
                format!("{blocked}, mostly for its link, which takes {link} there and back"),
                format!("A shorter link to {who}"),
            )
        } else {
            (blocked, format!("Quicker answers from {who}, or fewer waits for them,"))
        }
    } else if steps.initializing() > context.share(lane).critical.per(2).max(Span::ZERO) && steps.initializing() > step
    {
        (format!("it takes {} to initialize", steps.initializing()), format!("Making {who} initialize more quickly"))
    } else if steps.has_spike() && (spike_matters || steps.longest.length.percent_of(steps.total) > 50) {
        let longest = steps.longest;
        (
            format!(
                "its step at {} takes {}, and the others about {}",
                longest.time,
                longest.length,
                steps.mean_of_rest()
            ),
            "Making that step quicker".to_owned(),
        )
    } else if let Some(StepCost { cause, remedy }) = growing_cost(context, lane) {
        (cause, remedy)
    } else if link.percent_of(step) > 50 {
        let step = step.max(link);
        (
            format!("of its {step} a step, {link} is its link and {} its work", step - link),
            format!("A shorter link to {who}, or fewer steps,"),
        )
    } else {
        (
            format!("it takes {step} a step, over {}", count(totals.grants.max(steps.count()), "step")),
            format!("Making {who} quicker, or its steps fewer,"),
        )
    };
    StepCost { cause, remedy }
}
