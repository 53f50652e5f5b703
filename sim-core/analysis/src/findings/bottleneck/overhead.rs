//! Coordination, pacing or start-up, where that is the largest part of a run.

use clockscope_trace::Lane;
use clockscope_trace::time::Span;
use clockscope_trace::words::count;

use super::Run;

/// A part of the wall time that is no participant's work.
pub(super) struct Overhead {
    pub length: Span,
    pub title: String,
    pub cause: String,
    pub remedy: String,
    /// Whose link or timeouts it is, if it is one participant's.
    pub lane: Option<Lane>,
}

impl Run<'_> {
    pub(super) fn largest_overhead(&self) -> Option<Overhead> {
        let figures = self.context.figures?;
        let length = figures.coordination.max(figures.pacing).max(figures.startup);
        let (share, percent) = (format!("{length} of the run's {}", self.wall), length.percent_of(self.wall));
        let overhead =
            |title, cause, remedy: &str| Overhead { length, title, cause, remedy: remedy.to_owned(), lane: None };
        if length == figures.startup {
            return Some(overhead(
                format!("Start-up takes {percent}% of the run"),
                format!("{share} went by before stepping had begun, or after it was over."),
                "Loading less at the start, or a longer run, lowers that share.",
            ));
        }
        if length == figures.pacing {
            let speed = figures.paced.speed.map(|speed| format!(", at {speed}× real time")).unwrap_or_default();
            return Some(overhead(
                "The real clock sets the pace".to_owned(),
                format!(
                    "For {share} ({percent}%) it kept to the real clock{speed}, and quicker work would not have shortened that."
                ),
                "A higher speed, or no pacing, would.",
            ));
        }
        let (what, remedy) = if self.is_one_process() {
            (
                "the library's own scheduling, or code outside any step, such as a callback",
                "Fewer or longer steps, or less in callbacks, would shorten it.",
            )
        } else {
            (
                "brokers, links or the operating system",
                "Fewer or longer steps, or a faster transport, would shorten it.",
            )
        };
        Some(self.coordination(overhead(
            format!("Coordination takes {percent}% of the run"),
            format!(
                "For {share} the run waited for no participant's work, but for {what}: {} at each of {}.",
                length.per(figures.handovers),
                count(figures.handovers, "handover")
            ),
            remedy,
        )))
    }

    fn is_one_process(&self) -> bool {
        let names = self.context.names;
        let mut processes = names.participants().map(|lane| names.groups(lane).first());
        let first = processes.next().flatten().filter(|_| !self.context.totals.master_clock);
        first.is_some() && processes.all(|process| process == first)
    }

    /// Says more where the coordination is mostly one thing.
    fn coordination(&self, general: Overhead) -> Overhead {
        let (context, lanes) = (self.context, self.context.names.participants());
        let is_most = |part: Span| part > general.length.per(2);
        let round_trip = |lane: Lane| context.totals[lane].steps.round_trip();
        let is_far =
            |lane: Lane| lanes.clone().all(|other| other == lane || round_trip(other) <= round_trip(lane).per(2));
        let (cause, remedy, lane) =
            if let Some(lane) = lanes.clone().find(|lane| is_most(context.share(*lane).timeouts)) {
                let (who, lost) = (self.name(lane), self.with_percent(context.share(lane).timeouts));
                (
                    format!("Waits for {who} that timed out took {lost}."),
                    format!("Have {who} send in time, or give up sooner."),
                    Some(lane),
                )
            } else if let Some(lane) =
                lanes.clone().find(|lane| is_most(context.share(*lane).link)).filter(|lane| is_far(*lane))
            {
                let (who, link) = (self.name(lane), self.with_percent(context.share(lane).link));
                (
                    format!("The run waited {link} for {who}'s link, which takes {} there and back.", round_trip(lane)),
                    format!("A shorter link to {who}, or fewer steps, would save the most."),
                    Some(lane),
                )
            } else if let Some(gap) =
                context.figures.and_then(|figures| figures.longest_gap).filter(|gap| is_most(gap.length))
            {
                (
                    format!(
                        "No one was at work for {}, and {} of that is one pause, before {}.",
                        self.with_percent(general.length),
                        gap.length,
                        gap.end.time
                    ),
                    "Look at what else the machine, or the person at it, did then.".to_owned(),
                    None,
                )
            } else if let Some((lane, share)) = self.taker_of_most_steps() {
                let (who, totals) = (self.name(lane), &context.totals[lane]);
                (
                    format!(
                        "{} {who} takes {share}% of all steps, one every {} of simulated time.",
                        general.cause,
                        (totals.now - totals.first_time).per(totals.grants - 1)
                    ),
                    format!("Longer steps for {who} would shorten it."),
                    None,
                )
            } else {
                return general;
            };
        Overhead { cause, remedy, lane, ..general }
    }

    /// Whoever takes nine in ten of the steps, and its share in percent.
    fn taker_of_most_steps(&self) -> Option<(Lane, u64)> {
        let (totals, lanes) = (self.context.totals, self.context.names.participants());
        let all: u64 = lanes.clone().map(|lane| totals[lane].grants).sum();
        let most =
            lanes.max_by_key(|lane| totals[*lane].grants).filter(|lane| (2..all).contains(&totals[*lane].grants))?;
        Some((most, totals[most].grants * 100 / all)).filter(|(_, share)| *share >= 90)
    }
}
