use clockscope_trace::{Lane, Traits};

use super::{Wording, Words};
use crate::StepSort;
use crate::findings::Context;
use crate::findings::silence::{AllWaiting, Blocked, Silent, StuckInEvent};
use crate::lanes::{Awaiting, LaneStatus};

/// What each of these lanes has asked for, and with `names_blockers` whom it needs that has not got as far.
fn requests(context: &Context<'_>, lanes: &[Lane], names_blockers: bool) -> Option<String> {
    const TOLD: usize = 6;
    let states = &context.totals.states;
    let asked = |lane: Lane| if let LaneStatus::Asked { time, .. } = states[lane].status { Some(time) } else { None };
    let request = |lane: &Lane| {
        let (totals, wanted) = (&context.totals[*lane], asked(*lane)?);
        let what = match wanted {
            _ if totals.grants == 0 => "to begin".to_owned(),
            Some(time) => format!("at {} for {}", context.time(totals.now), context.time(time)),
            None => return None,
        };
        let is_behind = |other: &Lane| states[*other].status != LaneStatus::Left && asked(*other).flatten() <= wanted;
        let blockers: Vec<Lane> = context.graph.stated_needs(*lane).iter().copied().filter(is_behind).collect();
        let needs =
            (names_blockers && !blockers.is_empty()).then(|| format!(", and needs {}", context.listed(blockers)));
        Some(format!("{} asked {what}{}", context.name(*lane), needs.unwrap_or_default()))
    };
    let told: Vec<String> = lanes.iter().filter_map(request).take(TOLD).collect();
    (!told.is_empty()).then(|| told.join("; ") + ".")
}

impl Wording for Silent {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, totals) = (context.name(self.lane), &context.totals[self.lane]);
        let time = self.step.map(|step| context.time(step.time)).unwrap_or_default();
        let never_started = format!("{who} never started");
        let (title, what, doing) = match self.step.map(|step| step.sort) {
            None if totals.has_joined => {
                (never_started, "joined, and never asked for a time".to_owned(), "starts up".to_owned())
            }
            None => (never_started, "never joined".to_owned(), "has yet to join".to_owned()),
            Some(StepSort::Initializing) => {
                (never_started, "began to initialize, and never asked to start".to_owned(), "initializes".to_owned())
            }
            Some(StepSort::Called) => (
                format!("{who} never returned from {}{time}", if context.counts_steps() { "" } else { "its step to " }),
                format!("was called to reach {time}, and never returned"),
                format!("works to reach {time}"),
            ),
            Some(StepSort::BetweenCalls | StepSort::Closing) => (
                format!("{who} never went on from {time}"),
                format!("had its last call return at {time}, and made no other"),
                format!("works at {time}"),
            ),
            Some(StepSort::Granted) => (
                format!("{who} never came back from {time}"),
                format!("was granted {time}, and never came back"),
                format!("works at {time}"),
            ),
        };
        let silence = self.step.filter(|_| context.traits.contains(Traits::WALL)).map(|step| {
            let usual = (totals.steps.count() > 0)
                .then(|| format!(", where its median step is {}", totals.steps.lengths.median()));
            format!(
                "It has been silent since {} of wall time, for {}{}.",
                step.began,
                step.length,
                usual.unwrap_or_default()
            )
        });
        let waiting = (!self.kept_waiting.is_empty()).then(|| {
            let asked = requests(context, &self.kept_waiting, false).map(|asked| format!(" {asked}"));
            format!(
                "It keeps {} waiting.{}",
                context.listed(self.kept_waiting.iter().copied()),
                asked.unwrap_or_default()
            )
        });
        let polls = context.detectors.callers.of(self.lane).filter(|trips| trips.steps == 0).map(|trips| {
            format!("It makes round trips to its simulator, {}, but never calls for a step.", trips.listed(context))
        });
        if !self.is_stuck {
            return Words::new(
                format!("The records end while {who} {doing}"),
                format!("The last that is known of {who} is that it {doing}."),
            )
            .and(silence)
            .and(waiting)
            .and(format!("Either the log was cut there, or {who} hung or died; these records cannot tell which."))
            .remedy("The rest of the log would settle it, and so would `clockscope record --stall-after`.");
        }
        let is_watched = context.traits.contains(Traits::ENDINGS);
        let inferred = (!is_watched).then(|| {
            let is_overdue = self.step.is_none_or(|step| step.length > totals.steps.longest_usual());
            let unless = if is_overdue { "" } else { "Unless the log was cut there, " };
            format!("{unless}{who} hung or died; a log cannot tell which. (Inferred from the log.)")
        });
        let remedy = match context.stack_of(self.lane) {
            Some(_) => "Its stack shows where it is stuck.".to_owned(),
            None if is_watched => format!("Look at what {who} does at that time."),
            None => {
                format!("Look at what {who} does at that time; `clockscope record` gives a Python program's stack.")
            }
        };
        Words::new(title, format!("{who} {what}.")).and(silence).and(polls).and(waiting).and(inferred).remedy(remedy)
    }
}

impl Wording for StuckInEvent {
    fn words(&self, context: &Context<'_>) -> Words {
        let (who, at) = (context.name(self.lane), context.time(self.time));
        Words::new(
            format!("{who} never came back from its event at {at}"),
            format!("The last event to begin was {who}'s, at {at}, and nothing followed it."),
        )
        .remedy("Look at that event's handler, or at what the program does once its last event has run.")
    }
}

impl Wording for Blocked {
    fn words(&self, context: &Context<'_>) -> Words {
        let links = self.chain.iter().map(|(lane, block)| {
            let verb = if block.awaiting == Awaiting::Sync { "syncs with" } else { "waits for" };
            format!("{} {verb} {}", context.name(*lane), context.name(block.peer))
        });
        let (root, links) = (context.name(self.blamed[0]), links.collect::<Vec<_>>().join("; "));
        let cause = format!("The records end at {} with no one at work: {links}.", context.time(self.time));
        Words::new(format!("{root} never gives what is waited for"), cause)
            .remedy(format!("Have {root} send before it waits, or give the wait a timeout."))
    }
}

impl AllWaiting {
    /// For where what they asked for shows why no one moves.
    fn explained(&self, context: &Context<'_>) -> Option<Words> {
        let (under_way, late): (Vec<Lane>, Vec<Lane>) =
            self.waiting.iter().partition(|lane| context.totals[**lane].grants > 0);
        let (others, at) = (context.listed(under_way.iter().copied()), context.time(self.time));
        if !late.is_empty() && !under_way.is_empty() {
            let late = context.listed(late);
            let cause =
                format!("Nothing moved after {at}, once {late} had asked to begin in a run that was under way.");
            let words = Words::new(format!("The run stops as {late} joins"), cause);
            let remedy =
                format!("Start {late} with the others, or look at what the library needs of one that joins late.");
            return Some(words.and(requests(context, &under_way, false)).remedy(remedy));
        }
        let has_no_time =
            |lane: &Lane| matches!(context.totals.states[*lane].status, LaneStatus::Asked { time: None, .. });
        let is_told = context.traits.contains(Traits::REQUESTED_TIMES);
        (is_told && under_way.len() > 1 && under_way.iter().all(has_no_time)).then(|| {
            let cause = format!(
                "Nothing moved after {at}. Each has asked for the end of time, or to be woken only by its input, so none \
                 that was recorded is left to wake the others."
            );
            Words::new(format!("{others} wait for each other at {at}"), cause)
                .remedy("Have one that has finished leave without asking again, or have it ask for a time that will come.")
        })
    }
}

impl Wording for AllWaiting {
    fn words(&self, context: &Context<'_>) -> Words {
        if let Some(words) = self.explained(context) {
            return words;
        }
        let cause = format!(
            "Nothing moved after {}, and no one that was recorded was at work, so the recording cannot tell who is to blame.",
            context.time(self.time)
        );
        let waiting = (!self.waiting.is_empty()).then(|| context.listed(self.waiting.iter().copied()));
        let has_begun = self.waiting.iter().any(|lane| context.totals[*lane].grants > 0);
        let title = match (&waiting, self.waiting.len() > 1) {
            (None, _) => "Nothing moves".to_owned(),
            (Some(who), are_several) => {
                let what = if has_begun { format!("at {}", context.time(self.time)) } else { "to begin".to_owned() };
                format!("{who} {} {what}", if are_several { "wait" } else { "waits" })
            }
        };
        Words::new(title, cause)
            .and(requests(context, &self.waiting, true).or(waiting.map(|who| format!("Still waiting: {who}."))))
            .remedy("Look for a participant that was not started or not recorded, a broker that expects more of them, or a circle of waits.")
    }
}
