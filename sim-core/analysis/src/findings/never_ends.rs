//! A run that had to be stopped, long after everything but its timers had come to an end.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Traits, Word};

use super::beats::Beat;
use super::detector::{Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity, any_of};
use crate::thresholds::rhythm::{IDLE_TAIL, TIMER_BEATS};

pub(super) struct NeverEnds {
    /// The most frequent first: whose, its event's name if it has one, and its period.
    pub timers: Vec<(Lane, Word, Span)>,
    /// The last thing that was no timer.
    pub last: (Lane, SimTime),
    beats: u64,
    record: Pos,
}

#[derive(Clone, Default)]
pub(super) struct Timers;

impl Detector for Timers {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[]);

    fn findings(&self, context: &Context<'_>, earlier: &[Finding]) -> Vec<Finding> {
        let was_stopped =
            context.outcome() == Outcome::Open && context.traits.contains(Traits::ENDINGS) && !context.is_growing;
        // A run in real time is often meant to go on until it is stopped.
        let is_paced = context.figures.is_some_and(|figures| figures.paced.speed.is_some());
        let is_explained = any_of(earlier, &[FindingKind::Stall, FindingKind::Livelock, FindingKind::Died]);
        let found = (was_stopped && !is_paced && !is_explained && !context.counts_steps()).then(|| diagnose(context));
        Vec::from_iter(found.flatten().map(|found| context.conclude(&found)))
    }
}

fn diagnose(context: &Context<'_>) -> Option<NeverEnds> {
    let (beats, now) = (&context.detectors.beats, context.totals.sim);
    let steps = (0..).map(Lane).zip(&beats.steps).filter(|(lane, _)| context.totals[*lane].events == 0);
    let steps = steps.map(|(lane, beat)| ((lane, Kind::Grant, Word::NONE), beat));
    let all = steps.chain(beats.named.iter().map(|(key, beat)| (*key, beat))).filter(|(_, beat)| beat.last.is_some());
    let is_timer = |((lane, kind, _), beat): &((Lane, Kind, Word), &Beat)| {
        let is_running = beat.last.is_some_and(|(_, last)| now - last <= beat.streak.length);
        matches!(kind, Kind::Grant | Kind::Event)
            && context.totals[*lane].caller.is_none()
            && is_running
            && beat.streak.count > 1
    };
    let (mut timers, others): (Vec<_>, Vec<_>) = all.partition(is_timer);
    timers.sort_by_key(|(_, beat)| (std::cmp::Reverse(beat.streak.count), beat.streak.first));
    // What happens only once is setting up.
    others.iter().find(|(_, beat)| beat.count > 1)?;
    let (lane, (record, ended)) = others
        .iter()
        .filter_map(|(key, beat)| Some((key.0, beat.last?)))
        .max_by_key(|(_, (pos, time))| (*time, *pos))?;
    let quiet_from =
        timers.iter().map(|(_, beat)| SimTime(beat.streak.first.1.0 - beat.streak.length.0)).fold(ended, SimTime::max);
    // Whatever is due later than the timers' next beats, such as a stop, may end it.
    let longest = timers.iter().map(|(_, beat)| beat.streak.length).max()?;
    let is_due = |time: SimTime| time - now > longest;
    let asks_for_later = beats.steps.iter().any(|steps| steps.asked.is_some_and(is_due));
    let has_more_to_come = beats.has_too_many || is_due(beats.furthest_scheduled) || asks_for_later;
    let count = timers[0].1.streak.count;
    let is_idle = count >= TIMER_BEATS && now - quiet_from >= (quiet_from - SimTime::ZERO) * IDLE_TAIL;
    (is_idle && !has_more_to_come).then(|| NeverEnds {
        timers: timers.iter().map(|((lane, _, name), beat)| (*lane, *name, beat.streak.length)).collect(),
        last: (lane, ended),
        beats: count,
        record,
    })
}

impl Diagnosis for NeverEnds {
    fn facts(&self, context: &Context<'_>) -> Facts {
        // Only where the queue is seen is it known that no end was set.
        let severity = if context.traits.contains(Traits::QUEUES) { Severity::Warning } else { Severity::Note };
        Facts::new(FindingKind::NeverEnds, severity, self.record)
            .about(self.timers.iter().map(|(lane, ..)| *lane))
            .at(self.last.1)
            .counted(self.beats)
    }
}
