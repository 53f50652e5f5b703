//! Why a participant takes as long as it does: its answers, its link, its start or its own work.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::count;

use crate::findings::Context;
use crate::thresholds::MOST;

pub(super) struct StepCost {
    /// A clause.
    pub cause: String,
    /// The subject of a sentence.
    pub remedy: String,
}

pub(super) fn growing_cost(context: &Context<'_>, lane: Lane) -> Option<StepCost> {
    let ([early, late], who) = (context.totals[lane].steps.growth()?, context.set_name(lane));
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
    // Its last step went on into closing down, which is not what it takes a step.
    let closes_down = totals.grants > 0 && context.share(lane).closing > Span::ZERO;
    let step = match steps.count() {
        0 => context.totals.busy(lane),
        _ if closes_down => steps.mean_of_rest(),
        _ => steps.typical(),
    };
    let (cause, remedy) = if holding.through_others > holding.blamed * MOST {
        let blocked = format!("others were blocked on it for {}", holding.through_others);
        if link > holding.through_others.per(holding.waited_for) * MOST {
            (
                format!("{blocked}, mostly for its link, which takes {link} there and back"),
                format!("A shorter link to {who}"),
            )
        } else {
            (blocked, format!("Quicker answers from {who}, or fewer waits for them,"))
        }
    } else if context.totals.master_clock && context.share(lane).critical * MOST > context.totals.busy(lane) {
        // Only answering is work outside a step.
        ("it spends that time answering asks".to_owned(), format!("Quicker answers from {who}, or fewer asks,"))
    } else if steps.initializing() > context.share(lane).critical * MOST && steps.initializing() > step {
        (format!("it takes {} to initialize", steps.initializing()), format!("Making {who} initialize more quickly"))
    } else if steps.has_spike()
        && !closes_down
        && steps.longest.preempted <= steps.longest.length * MOST
        && (spike_matters || steps.longest.length > steps.total * MOST)
    {
        let longest = steps.longest;
        (
            format!(
                "its {}{} takes {}, and the others about {}",
                if context.counts_steps() { "" } else { "step at " },
                context.time(longest.time),
                longest.length,
                steps.mean_of_rest()
            ),
            "Making that step quicker".to_owned(),
        )
    } else if let Some(StepCost { cause, remedy }) = growing_cost(context, lane) {
        (cause, remedy)
    } else if link > step * MOST {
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

/// Like [`step_cost`], for all the instances of a lane together.
pub(super) fn set_cost(context: &Context<'_>, first: Lane, spike_matters: bool) -> StepCost {
    let (who, lanes) = (context.set_name(first), context.instances().lanes_of(first));
    if lanes.len() == 1 {
        return step_cost(context, first, spike_matters);
    }
    let steps = context.set_lengths(first).count();
    let step = lanes.iter().fold(Span::ZERO, |sum, lane| sum + context.work(*lane)).per(steps);
    StepCost {
        cause: format!(
            "its {} take {step} a step, over {}",
            count(lanes.len() as u64, "instance"),
            count(steps, "step")
        ),
        remedy: format!("Making {who} quicker, or its instances or their steps fewer,"),
    }
}
