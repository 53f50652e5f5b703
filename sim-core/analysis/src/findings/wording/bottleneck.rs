use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::list;

use super::overhead::{is_one_process, overhead_words};
use super::step_cost::set_cost;
use super::{Wording, Words, in_function};
use crate::Evidence;
use crate::findings::Context;
use crate::findings::bottleneck::{Bottleneck, Culprits};
use crate::functions::HotFunction;
use crate::steps::ProcessorTime;
use crate::thresholds::MOST;
use crate::thresholds::bottleneck::{NOTABLY_PREEMPTED, OFF_PATH_FACTOR};

impl Wording for Bottleneck {
    fn words(&self, context: &Context<'_>) -> Words {
        let of_work = self.culprits.as_ref().map(|it| self.work_words(context, it).and(self.movement(context)));
        let of_overhead = self
            .overhead
            .as_ref()
            .map(|(overhead, length)| overhead_words(context, overhead, *length, self.between_steps.as_ref()));
        let words = match (of_overhead, of_work) {
            (Some(mut both), Some(work)) => {
                both.title += &format!("; of the rest, {}", work.title);
                both.remedies.extend(work.remedies);
                both.and(work.cause)
            }
            (overhead, work) => overhead.or(work).unwrap_or_else(|| Words::new("", "")),
        };
        words.and(found_wait(context)).and(other_reading(context)).and(basis(context))
    }
}

impl Bottleneck {
    fn movement(&self, context: &Context<'_>) -> Option<String> {
        let spells = self.intervals.iter().map(|one| {
            format!("{} from {} to {}", context.set_name(one.lane), context.time(one.from), context.time(one.to))
        });
        let spells: Vec<String> = spells.collect();
        (!spells.is_empty()).then(|| format!("The bottleneck moves: {}.", spells.join(", then ")))
    }

    fn work_words(&self, context: &Context<'_>, culprits: &Culprits) -> Words {
        let names = list(&culprits.lanes().iter().map(|lane| context.set_name(*lane)).collect::<Vec<_>>());
        let most_alone = |lanes: &[Lane]| {
            context.with_percent(lanes.iter().map(|lane| context.set_gain(*lane)).max().unwrap_or_default())
        };
        let tie = format!("{names} tie as the bottleneck");
        match culprits {
            Culprits::One(lane) => one_words(context, *lane, self.function.as_ref(), self.overhead.is_some()),
            Culprits::InTurn(lanes) => {
                let critical = lanes.iter().fold(Span::ZERO, |sum, lane| sum + context.set_critical(*lane));
                let cause = format!(
                    "The run waited on them in turn for {}, about equally. Halving the work of one would save up to {}.",
                    context.with_percent(critical),
                    most_alone(lanes)
                );
                // Those that call each other, or that one scheduler runs, cannot work at the same time.
                let must_take_turns =
                    is_one_process(context) || lanes.iter().any(|lane| context.totals[*lane].has_called);
                let or = if must_take_turns { "" } else { ", or let them work at the same time" };
                Words::new(tie, cause)
                    .and(processor(context, lanes))
                    .remedy(format!("Speed up whichever is easiest{or}."))
            }
            Culprits::Together(lanes, gain) => {
                let cause = format!(
                    "Halving the work of one alone would save at most {}, but of all of them together, {}.",
                    most_alone(lanes),
                    context.with_percent(*gain)
                );
                Words::new(tie, cause).and(processor(context, lanes)).remedy("Speed them up together.")
            }
            Culprits::NoOne => {
                let lanes: Vec<Lane> = context.instances().firsts().collect();
                let cause = if lanes.iter().any(|lane| context.share(*lane).set_gain.is_partial) {
                    "Too many share the critical path for each one's gain to be worked out.".to_owned()
                } else {
                    let most = most_alone(&lanes);
                    format!("Halving the work of any one would save at most {most}, and no few together save a tenth.")
                };
                Words::new("No one participant is the bottleneck", cause)
                    .remedy("Speed up what they have in common, or take fewer steps.")
            }
        }
    }
}

/// `comes_second` says that something which is no one's work takes more of the run.
fn one_words(context: &Context<'_>, first: Lane, function: Option<&HotFunction>, comes_second: bool) -> Words {
    let (who, lanes) = (context.set_name(first), context.instances().lanes_of(first));
    let (critical, cost) = (context.set_critical(first), set_cost(context, first, false));
    let work = lanes.iter().fold(Span::ZERO, |sum, lane| sum + context.work(*lane));
    let unheld = if context.held() > Span::ZERO { ", not counting the time that it was held" } else { "" };
    let cause = format!(
        "The run waited on {who} for {critical} of its {} ({}%{unheld}): {}.",
        context.wall(),
        critical.percent_of(context.wall()),
        cost.cause
    );
    let off_path = (work > critical * OFF_PATH_FACTOR)
        .then(|| format!("Its steps take {work} in all, and for the rest of that the run waits for something else."));
    let whose = match function {
        Some(_) => format!("all of {who}'s"),
        None if lanes.len() > 1 => "their".to_owned(),
        None => "its".to_owned(),
    };
    let halving = format!("Halving {whose} work would save {}.", context.with_percent(context.set_gain(first)));
    let gain = |lane: Lane| context.share(lane).gain.saved;
    let heaviest = lanes.iter().copied().max_by_key(|lane| gain(*lane));
    let heaviest =
        heaviest.filter(|lane| lanes.len() > 1 && gain(*lane) > context.set_gain(first) * OFF_PATH_FACTOR * MOST);
    let one_of_them = heaviest.filter(|lane| !context.is_notably_preempted(&[*lane])).map(|lane| {
        let name = if context.name(lane) == who { format!("{who} #1") } else { context.name(lane).to_owned() };
        format!("Halving that of {name} alone would save {}.", context.with_percent(gain(lane)))
    });
    // A script that does nothing between its calls is most likely fed by another process.
    let (_, time) = processor_time(context, &[first]);
    let (title, remedy) = if context.totals[first].grants == 0 && time.idle > work * MOST {
        (", but is mostly idle", format!("Find what {who} waits for between its calls, and speed that up."))
    } else {
        ("", format!("{} would save the most{}.", cost.remedy, if comes_second { " of the rest" } else { "" }))
    };
    Words::new(format!("{who} is the bottleneck{title}"), cause)
        .and(off_path)
        .and(in_function(function))
        .and(halving)
        .and(one_of_them)
        .and(processor(context, &[first]))
        .remedy(remedy)
}

/// The work of these sets, and how it was spent.
fn processor_time(context: &Context<'_>, firsts: &[Lane]) -> (Span, ProcessorTime) {
    let (mut work, mut all) = (Span::ZERO, ProcessorTime::default());
    for lane in firsts.iter().flat_map(|first| context.instances().lanes_of(*first)) {
        let time = context.totals[*lane].steps.processor().unwrap_or_default();
        work += context.work(*lane);
        all.idle += (time.idle - context.share(*lane).slept).max(Span::ZERO);
        all.preempted += time.preempted;
    }
    (work, all)
}

/// Says so where the steps of these sets were mostly not computing.
fn processor(context: &Context<'_>, firsts: &[Lane]) -> Option<String> {
    let (work, ProcessorTime { idle, preempted, .. }) = processor_time(context, firsts);
    if idle > work * MOST {
        Some(format!(
            "For {}% of those steps the program was idle: asleep, or waiting on a file, a pipe or a process that has no lane.",
            idle.percent_of(work).min(100)
        ))
    } else {
        (preempted > work * NOTABLY_PREEMPTED).then(|| {
            let percent = preempted.percent_of(work).min(100);
            let doubt = if preempted > work * MOST { " On a quiet machine the ranking may differ." } else { "" };
            format!(
                "For {percent}% of those steps the program was ready to run, and the machine ran something else.{doubt}"
            )
        })
    }
}

/// The waits that no one stated and the plain order did not show.
fn found_wait(context: &Context<'_>) -> Option<String> {
    let clauses = context.figures?.found_waits.iter().map(|((lane, on), need)| {
        let (who, other) = (context.name(*lane), context.name(*on));
        match need.evidence {
            Evidence::Timing => format!("{who}'s waits end with {other}'s steps"),
            _ if need.lookahead == Span::ZERO => format!("{who} never runs ahead of {other}"),
            _ => format!("{who} runs at most {} ahead of {other}", context.simulated(need.lookahead)),
        }
    });
    let clauses: Vec<String> = clauses.collect();
    (!clauses.is_empty()).then(|| format!("By the records, {}.", list(&clauses)))
}

/// Where a lane's steps come at real time, the records may not tell a sleep from work.
fn other_reading(context: &Context<'_>) -> Option<String> {
    let paced = &context.figures?.paced;
    if let Some(sleeper) = paced.sleeper.filter(|sleeper| sleeper.may_be_busy) {
        let (who, slept) = (context.name(sleeper.lane), context.share(sleeper.lane).slept);
        return Some(format!(
            "That is so if {who} sleeps for the {slept} that it takes. If it is busy instead, and at real time by chance, then {who} is the bottleneck."
        ));
    }
    let who = context.name(paced.may_sleep?);
    Some(format!(
        "That is so if {who} is busy. It also runs at about real time: if it sleeps to keep to that, the real clock sets the pace, and --speed 1 says so."
    ))
}

fn basis(context: &Context<'_>) -> Option<String> {
    let figures = context.figures?;
    let most_work = context.instances().firsts().map(|lane| context.set_critical(lane)).max()?;
    if figures.paced.is_inferred && figures.pacing > most_work {
        Some("(The pacing is inferred from the log's timing.)".to_owned())
    } else if figures.is_inferred() && context.names.participants().len() > 1 {
        Some("(Inferred: the log shows who was at work, not who waited for whom.)".to_owned())
    } else {
        None
    }
}
