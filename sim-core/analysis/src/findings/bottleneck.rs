//! Who takes the wall time: the most in total, not the longest step.

use super::{Context, Finding, FindingKind, Severity, ranked};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::words::count;
use clockscope_trace::{Lane, Traits};

/// Less than this share of the wall time makes no one the bottleneck.
const LEAST_PERCENT: i64 = 20;

pub(super) fn finding(context: &Context<'_>) -> Option<Finding> {
    let holding = |lane: Lane| &context.holding.lanes[lane.index()];
    let lane = context.names.participants().max_by_key(|lane| (holding(*lane).blamed, std::cmp::Reverse(*lane)))?;
    let (blamed, wall) = (holding(lane).blamed, context.totals.wall - WallTime::ZERO);
    let percent = blamed.percent_of(wall);
    // An owner sets the pace by definition.
    if percent < LEAST_PERCENT || context.names.participants().len() < 2 || context.holding.owner == Some(lane) {
        return None;
    }
    let who = context.names.lane(lane);
    let (cause, remedy) = where_the_time_goes(context, lane, false);
    // The same participant's `held_ns` is given close by, and the two must not seem to disagree.
    let blocked = if blamed == holding(lane).alone {
        ""
    } else {
        ", with time spent blocked counted against the peer waited for"
    };
    let inferred = if context.traits.contains(Traits::MASTER_CLOCK) {
        ""
    } else {
        " (Inferred: a log shows who was at work, not who waited for whom.)"
    };
    let text = format!(
        "The run waited on {who} for {blamed} of its {wall} ({percent}%{blocked}): {cause}.{} {remedy} would save the most.{inferred}",
        movement(context)
    );
    Some(context.finding(
        FindingKind::Bottleneck,
        Severity::Note,
        &[lane],
        holding(lane).longest.1,
        format!("{who} is the bottleneck"),
        text,
    ))
}

/// Whether it is the participant's answers, its link or its own work, and the remedy for that.
/// `spike_matters` says that one long step could explain what is being asked about.
pub(super) fn where_the_time_goes(context: &Context<'_>, lane: Lane, spike_matters: bool) -> (String, String) {
    let (who, totals, holding) =
        (context.names.lane(lane), &context.totals[lane], &context.holding.lanes[lane.index()]);
    let (steps, link) = (&totals.steps, totals.steps.round_trip());
    let step = if steps.count == 0 { totals.busy(context.totals.wall) } else { steps.typical() };
    if holding.through_others.percent_of(holding.blamed) > 50 {
        let blocked = format!("others were blocked on it for {}", holding.through_others);
        if link.percent_of(holding.through_others.per(holding.waited_for)) > 50 {
            (
                format!("{blocked}, mostly for its link, which takes {link} there and back"),
                format!("A shorter link to {who}"),
            )
        } else {
            (blocked, format!("Quicker answers from {who}, or fewer waits for them,"))
        }
    } else if steps.has_spike() && (spike_matters || steps.longest.0.percent_of(steps.total) > 50) {
        let (length, at) = steps.longest;
        (
            format!("its step at {at} takes {length}, and the others about {}", steps.mean_of_rest()),
            "Making that step quicker".to_owned(),
        )
    } else if link.percent_of(step) > 50 {
        let step = step.max(link);
        (
            format!("of its {step} a step, {link} is its link and {} its work", step - link),
            format!("A shorter link to {who}, or fewer steps,"),
        )
    } else {
        (
            format!("it takes {step} a step, over {}", count(totals.grants, "step")),
            format!("Making {who} quicker, or its steps fewer,"),
        )
    }
}

/// A sentence if the bottleneck changes hands, else nothing.
fn movement(context: &Context<'_>) -> String {
    let mut leaders: Vec<(Lane, SimTime)> = Vec::new();
    for period in &context.holding.periods {
        let leader = ranked(&period.blamed, |span: &Span| *span).first().map(|(lane, span)| (**lane, **span));
        if let Some((lane, _)) = leader.filter(|leader| leader.1.percent_of(context.holding.period_length()) >= 40)
            && leaders.last().is_none_or(|last| last.0 != lane)
        {
            leaders.push((lane, period.starts));
        }
    }
    let enough_steps = leaders.iter().all(|(lane, _)| context.totals[*lane].grants >= 32);
    match leaders.as_slice() {
        [(first, _), later @ ..] if (1..=2).contains(&later.len()) && enough_steps => {
            let later: Vec<String> =
                later.iter().map(|(lane, from)| format!("{} from about {from}", context.names.lane(*lane))).collect();
            format!(" The bottleneck moves: {} at first, then {}.", context.names.lane(*first), later.join(", then "))
        }
        _ => String::new(),
    }
}
