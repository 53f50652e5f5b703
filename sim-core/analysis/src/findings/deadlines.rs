//! A paced log or recording that misses its deadlines.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, grouped, list};

use super::detector::{Detector, Runs};
use super::step_cost::growing_cost;
use super::{Context, Finding, FindingKind, Severity};

/// A busy machine makes any program this late now and then.
const HICCUP: Span = Span::millis(10);

#[derive(Clone, Default)]
pub(super) struct MissedDeadlines;

impl Detector for MissedDeadlines {
    const RUNS: Runs = Runs::Foreign;

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(finding(context))
    }
}

fn finding(context: &Context<'_>) -> Option<Finding> {
    let figures = context.figures?;
    let (misses, speed) = (&figures.misses, figures.paced.speed?);
    let mut culprits: Vec<_> = misses.by_lane.iter().collect();
    culprits.sort_by_key(|(_, caused)| std::cmp::Reverse(caused.lateness));
    let (first, caused) = *culprits.first()?;
    let clauses: Vec<String> = culprits
        .iter()
        .map(|(lane, caused)| {
            let mut times: Vec<String> = caused.times.iter().map(ToString::to_string).collect();
            if caused.count > times.len() as u64 {
                times.truncate(3);
                times.push("later".to_owned());
            }
            match lane.participant() {
                Some(lane) => format!(
                    "{} caused {}, with steps of up to {} at {}",
                    context.names.lane(lane),
                    grouped(caused.count),
                    caused.longest,
                    list(&times)
                ),
                None => format!("{} came with no one at work, at {}", grouped(caused.count), list(&times)),
            }
        })
        .collect();
    let ending = match misses.behind {
        Span::ZERO => "The run caught up.".to_owned(),
        behind => format!("The run did not catch up, and ends {behind} behind."),
    };
    let inferred = if figures.paced.is_inferred { " (The pacing is inferred from the log's timing.)" } else { "" };
    let growing = first.participant().and_then(|lane| growing_cost(context, lane));
    let mut cause = format!(
        "At {speed}× real time the run missed {} of {}, by up to {} at {}: {}. {ending}{inferred}",
        grouped(misses.count),
        count(misses.deadlines, "deadline"),
        misses.worst,
        misses.worst_at.time,
        clauses[..clauses.len().min(3)].join("; "),
    );
    // Slight lateness is the machine's doing, or that of two steps due close together, unless one lane keeps overrunning.
    let between_deadlines = Span(context.totals.sim.0).per(misses.deadlines);
    let period = speed.wall_for(context.clocks().usual_stride(*first).max(between_deadlines)).unwrap_or_default();
    let keeps_overrunning = *first != Lane::CLOCK && caused.count >= 3 && caused.longest >= period.per(2);
    let is_noise = misses.worst < HICCUP && !keeps_overrunning;
    let who: Vec<Lane> = culprits.iter().map(|(lane, _)| **lane).take_while(|lane| *lane != Lane::CLOCK).collect();
    let (title, remedy) = match who.first().map(|lane| context.names.lane(*lane)) {
        Some(who) => {
            let remedy = match growing {
                Some(growing) => {
                    cause += &format!(" As for {who}, {}.", growing.cause);
                    format!("{} would help; a lower speed only puts it off.", growing.remedy)
                }
                None => format!("Make those steps of {who} quicker, or spread their work; a lower speed also helps."),
            };
            (format!("{who} makes the run miss {}", count(caused.count, "deadline")), remedy)
        }
        None => (
            format!("The run misses {}", count(misses.count, "deadline")),
            "A quieter machine, a faster transport, longer steps or a lower speed would help.".to_owned(),
        ),
    };
    let severity = if is_noise { Severity::Note } else { Severity::Warning };
    let finding = context.finding(FindingKind::Lag, severity, &who, misses.worst_at.pos(), title, cause);
    Some(finding.at(misses.worst_at.time).counted(misses.count).remedy(remedy))
}
