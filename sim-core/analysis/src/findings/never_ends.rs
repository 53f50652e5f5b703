//! A run that had to be stopped: long after everything but its timers had come to an end, or with no end set.

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Traits, Word, terms};
use rustc_hash::FxHashMap;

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

/// The run was stopped, and nothing says when it would have ended.
pub(super) struct NoEndSet {
    /// Where the queue is recorded: when the last of what was scheduled at the start fell due.
    pub set_up_until: Option<SimTime>,
    /// The events that still came at the end, the most frequent first.
    pub recurring: Vec<Word>,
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
        if !was_stopped || is_paced || is_explained || context.counts_steps() {
            return Vec::new();
        }
        let timers = diagnose(context).map(|found| context.conclude(&found));
        Vec::from_iter(timers.or_else(|| Some(context.conclude(&no_end_set(context)?))))
    }
}

fn no_end_set(context: &Context<'_>) -> Option<NoEndSet> {
    const NAMED: usize = 3;
    let (beats, now) = (&context.detectors.beats, context.totals.sim);
    let is_endless = context.option(Lane::CLOCK, terms::ENDLESS).is_some_and(|(_, it)| it.data().number() == Some(1.0));
    // A stop is scheduled at the start, or else lies well ahead.
    let has_outrun_set_up = context.traits.contains(Traits::QUEUES)
        && now - SimTime::ZERO > (beats.furthest_set_up - SimTime::ZERO) * IDLE_TAIL
        && (beats.furthest_scheduled - now) * IDLE_TAIL < now - SimTime::ZERO;
    let is_recent = |beat: &Beat| beat.last.is_some_and(|(_, last)| (now - last) * IDLE_TAIL < now - SimTime::ZERO);
    let mut counts = FxHashMap::<Word, u64>::default();
    for ((_, _, name), beat) in
        beats.named.iter().filter(|((_, kind, _), beat)| *kind == Kind::Event && is_recent(beat))
    {
        *counts.entry(*name).or_default() += beat.count;
    }
    let mut recurring: Vec<Word> = counts.keys().copied().collect();
    recurring.sort_by_key(|name| (std::cmp::Reverse(counts[name]), context.names.word(*name)));
    recurring.truncate(NAMED);
    (is_endless || has_outrun_set_up)
        .then(|| NoEndSet { set_up_until: has_outrun_set_up.then_some(beats.furthest_set_up), recurring })
}

impl Diagnosis for NoEndSet {
    fn facts(&self, context: &Context<'_>) -> Facts {
        // Its work may yet run out, or its own code stop it.
        Facts::new(FindingKind::NeverEnds, Severity::Note, context.end.map_or(0, |end| end.record))
            .at(context.totals.sim)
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
    let asks_for_later = beats.latest_asked().is_some_and(is_due);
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
