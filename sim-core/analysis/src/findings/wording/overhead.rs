//! A part of the wall time that is no participant's work, where that is what a run mostly waits for.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, times};

use super::Words;
use crate::findings::Context;
use crate::findings::bottleneck::{Coordination, Overhead};
use crate::functions::BetweenSteps;
use crate::thresholds::MOST;
use crate::thresholds::bottleneck::SHORT_HANDOVER;

pub(super) fn overhead_words(
    context: &Context<'_>,
    overhead: &Overhead,
    length: Span,
    between_steps: Option<&BetweenSteps>,
) -> Words {
    let (share, percent) = (format!("{length} of the run's {}", context.wall()), length.percent_of(context.wall()));
    match overhead {
        Overhead::Startup => {
            let has_closing = context.figures.is_some_and(|figures| figures.closing.percent_of(context.wall()) > 0);
            let (what, when) = match has_closing {
                true => ("Start-up and closing down take", "before stepping had begun, or after it was over"),
                false => ("Start-up takes", "before stepping had begun"),
            };
            Words::new(format!("{what} {percent}% of the run"), format!("{share} went by {when}."))
                .remedy("Loading less at the start, or a longer run, lowers that share.")
        }
        Overhead::Closing(lane) => {
            let whose = lane.map(|lane| format!(", in {}", context.name(lane))).unwrap_or_default();
            Words::new(
                format!("Closing down takes {percent}% of the run"),
                format!("{share} went by after the last step{whose}."),
            )
            .remedy("Saving or plotting less at the end, or a longer run, lowers that share.")
        }
        Overhead::Pacing => {
            let speed = context.figures.and_then(|figures| figures.paced.speed);
            let speed = speed.map(|speed| format!(", at {speed}× real time")).unwrap_or_default();
            let cause = format!(
                "For {share} ({percent}%) it kept to the real clock{speed}, and quicker work would not have shortened that."
            );
            Words::new("The real clock sets the pace", cause)
                .remedy("A higher speed, or no pacing, would shorten the run.")
        }
        Overhead::Unexplained(_) if let Some(function) = between_steps => explained_by_samples(context, function),
        Overhead::Unexplained(seen) => unexplained(context, *seen, &share, percent),
        Overhead::Coordination(cause) => {
            let (cause, remedy) = coordination(context, cause, &share);
            Words::new(format!("Coordination takes {percent}% of the run"), cause)
                .and(between_steps.map(by_the_samples))
                .and(cost_of_recording(context))
                .remedy(remedy)
        }
    }
}

fn by_the_samples(BetweenSteps { name, place, caller, percent }: &BetweenSteps) -> String {
    let caller = caller.as_ref().map(|(name, place)| format!(", reached from {name} ({place})")).unwrap_or_default();
    format!("By the samples, {percent}% of the time between steps is in {name} ({place}){caller}.")
}

fn explained_by_samples(context: &Context<'_>, function: &BetweenSteps) -> Words {
    let length = context.figures.map_or(Span::ZERO, |figures| figures.between_steps());
    let title = format!("{}% of the run goes by between steps", length.percent_of(context.wall()));
    Words::new(title, format!("For {length} of the run's {} no participant was at work.", context.wall()))
        .and(by_the_samples(function))
        .remedy(format!("Look at why {} takes so long, or take fewer steps.", function.name))
}

fn cost_of_recording(context: &Context<'_>) -> Option<String> {
    let gaps = context.figures?.coordination;
    (context.origin.recording.is_some() && gaps.total.per(gaps.count) < SHORT_HANDOVER).then(|| {
        "Recording itself takes up to a few µs at each step, so a plain run may spend much less there.".to_owned()
    })
}

pub(super) fn is_one_process(context: &Context<'_>) -> bool {
    let mut processes = context.names.participants().map(|lane| context.names.groups(lane).first());
    let first = processes.next().flatten().filter(|_| !context.totals.master_clock);
    first.is_some() && processes.all(|process| process == first)
}

fn unexplained(context: &Context<'_>, seen: Option<Lane>, share: &str, percent: i64) -> Words {
    let gaps = context.figures.map(|figures| figures.unexplained).unwrap_or_default();
    let (how, remedy) = match gaps.longest.filter(|gap| gap.length > gaps.total * MOST) {
        Some(gap) => (
            format!("{} of that is one pause, before {}", gap.length, context.time(gap.end.time)),
            "Look at what else the machine, or the person at it, did then.",
        ),
        None => (
            format!("that is about {} at each of {}", gaps.total.per(gaps.count), count(gaps.count, "wait")),
            match is_one_process(context) {
                true => {
                    "Look for code outside any step, such as a callback, or for a participant that is not recorded; recording it would settle this."
                }
                false => {
                    "Look for a participant that is not recorded, a slow link, or pacing; recording every program, `depends` lines or --speed would settle this."
                }
            },
        ),
    };
    let seen = seen.map(|lane| {
        let gain = context.with_percent(context.set_gain(lane));
        format!("Of the work that is seen, halving {}'s would save the most, {gain}.", context.set_name(lane))
    });
    let cause = format!(
        "For {share} it waited for something that the records do not show, so no bottleneck can be named: {how}."
    );
    let words = Words::new(format!("{percent}% of the run is unexplained"), cause).and(seen);
    match context.is_machine_busy() {
        true => words
            .and("The machine was busy, so those may be waits for a processor.".to_owned())
            .remedy("Record it again on a quiet machine first."),
        false => words,
    }
    .remedy(remedy)
}

/// The cause and the remedy.
fn coordination(context: &Context<'_>, cause: &Coordination, share: &str) -> (String, String) {
    let gaps = context.figures.map(|figures| figures.coordination).unwrap_or_default();
    let (what, remedy) = if is_one_process(context) {
        (
            "the library's own scheduling, or code outside any step, such as a callback",
            "Fewer or longer steps, or less in callbacks, would shorten it.",
        )
    } else {
        ("brokers, links or the operating system", "Fewer or longer steps, or a faster transport, would shorten it.")
    };
    let general = format!(
        "For {share} the run waited for no participant's work, but for {what}: {} at each of {}.",
        gaps.total.per(gaps.count),
        count(gaps.count, "handover")
    );
    match *cause {
        Coordination::Timeouts(lane) => {
            let (who, lost) = (context.name(lane), context.with_percent(context.share(lane).timeouts));
            (
                format!("Waits for {who} that timed out took {lost}."),
                format!("Have {who} send in time, or give up sooner."),
            )
        }
        Coordination::Link(lane) => {
            let (who, link) = (context.name(lane), context.with_percent(context.share(lane).link));
            let round_trip = context.totals[lane].steps.round_trip();
            (
                format!("The run waited {link} for {who}'s link, which takes {round_trip} there and back."),
                format!("A shorter link to {who}, or fewer steps, would save the most."),
            )
        }
        Coordination::Iterations(lane) => {
            let (who, totals) = (context.name(lane), &context.totals[lane]);
            let instants = totals.steps.instants().max(1);
            let each = times((totals.grants + instants / 2) / instants);
            (
                format!("{general} {who} iterates: it is granted each of its times about {each}."),
                "Fewer iterations a step, as with a looser tolerance, would shorten it.".to_owned(),
            )
        }
        Coordination::ShortSteps(lane, percent) => {
            let (who, totals) = (context.name(lane), &context.totals[lane]);
            let stride = (totals.now - totals.first_time).per(totals.grants - 1);
            let every =
                if context.counts_steps() { String::new() } else { format!(", one every {stride} of simulated time") };
            (
                format!("{general} {who} takes {percent}% of all steps{every}."),
                format!("Longer steps for {who} would shorten it."),
            )
        }
        Coordination::Handovers => (general, remedy.to_owned()),
    }
}
