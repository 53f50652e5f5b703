//! Simulators with a queue of events, such as ns-3: what scheduled each event, and what each callback took.

use rustc_hash::FxHashMap;

use clockscope_formats::Observation;
use clockscope_trace::time::Span;
use clockscope_trace::words::{count, list};
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

use super::{Observer, ProbeId};
use crate::protocol::Scheduled;

const CALLBACKS_NAMED: usize = 5;
/// Shorter events are added up to this before they are a sample, so that they make few records.
const A_SAMPLE: Span = Span::MILLISECOND;

#[derive(Clone, Copy)]
pub struct Pending {
    record: Pos,
    lane: Lane,
    name: Word,
    flags: Flags,
}

/// The event that a lane is running.
#[derive(Clone, Copy)]
pub struct Handling {
    record: Pos,
    pub name: Word,
    began: i64,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    total: Span,
    runs: u64,
    /// What no sample stands for yet.
    unsampled: Span,
}

/// The wall time in each callback of each lane.
#[derive(Default)]
pub struct Callbacks(FxHashMap<(Lane, Word), Spent>);

impl Observer {
    #[inline]
    pub(super) fn schedule(&mut self, id: ProbeId, lane: Lane, event: Scheduled, by: u32, flags: Flags, wall: i64) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        let name = probe.words.get(event.name).copied().unwrap_or(Word::NONE);
        let cause = probe.lane(by).and_then(|by| self.lanes[by].handling).map(|handling| handling.record);
        let status = &self.lanes[lane];
        let now = probe.clocks.get(status.clock).map_or(status.time.now, |clock| clock.reached);
        let stamp = self.axis.position(event.time.map_or(now, |time| status.time.nanos(time)));
        let schedule = Record::new(Kind::Schedule, lane).named(name).valued(stamp.0).flagged(flags).after(cause);
        let record = self.trace.push_finished(Record { sim: self.axis.position(now), ..schedule }, Some(wall));
        probe.pending.insert(event.id, Pending { record, lane, name, flags });
    }

    /// An event that has run, or was never told of, may be cancelled too.
    pub(super) fn cancel(&mut self, id: ProbeId, event: u64, wall: i64) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        let Some(Pending { record, lane, name, .. }) = probe.pending.remove(&event) else { return };
        let Some(clock) = probe.clocks.get(self.lanes[lane].clock).filter(|_| self.lanes[lane].is_present()) else {
            return;
        };
        let cancel = Record::new(Kind::Cancel, lane).named(name).after(record);
        self.trace.push_finished(Record { sim: self.axis.position(clock.reached), ..cancel }, Some(wall));
    }

    #[inline]
    pub(super) fn handle(&mut self, id: ProbeId, lane: Lane, event: Scheduled, caller: u32, wall: i64) {
        let Some(probe) = self.probes.get_mut(id) else { return };
        let (pending, name) = (probe.pending.remove(&event.id), probe.words.get(event.name).copied());
        let time = event.time;
        match probe.lane(caller) {
            Some(caller) => self.call(lane, [time; 2], Some(caller), wall),
            None => self.grant(lane, time, Flags::empty(), wall),
        }
        let (name, sim) = (name.unwrap_or(Word::NONE), self.trace.time_of(lane));
        let flags = pending.map_or(Flags::empty(), |pending| pending.flags);
        let ran = Record::new(Kind::Event, lane).named(name).valued(sim.0).flagged(flags);
        let record = self.trace.push_finished(Record { sim, ..ran.after(pending.map(|it| it.record)) }, Some(wall));
        self.lanes[lane].handling = Some(Handling { record, name, began: wall });
    }

    /// At the end of a lane's step. Its callback is told as a sampled stack of one function.
    #[inline(always)]
    pub(super) fn stop_handling(&mut self, lane: Lane, wall: i64) {
        let Some(Handling { name, began, .. }) = self.lanes[lane].handling.take() else { return };
        let spent = self.callbacks.0.entry((lane, name)).or_default();
        spent.total += Span(wall - began);
        spent.unsampled += Span(wall - began);
        spent.runs += 1;
        if spent.unsampled >= A_SAMPLE {
            let sample = Observation::new(Record::new(Kind::Sample, lane).noting(name), wall);
            self.trace.push(sample.valued(std::mem::take(&mut spent.unsampled).0));
        }
    }

    /// The callbacks that took the most wall time over all lanes, if there was more than one.
    pub fn slowest_callbacks(&self) -> Option<String> {
        let mut by_name: FxHashMap<Word, (Span, u64)> = FxHashMap::default();
        for ((_, name), spent) in &self.callbacks.0 {
            let (total, runs) = by_name.entry(*name).or_default();
            *total += spent.total;
            *runs += spent.runs;
        }
        let mut callbacks: Vec<_> = by_name.into_iter().map(|(name, (total, runs))| (total, runs, name)).collect();
        callbacks.sort_by_key(|(total, runs, _)| std::cmp::Reverse((*total, *runs)));
        let all: i64 = callbacks.iter().map(|(total, ..)| total.0).sum();
        let percent = |total: Span| (total.0 as f64 * 100.0 / all as f64).round();
        let largest = callbacks.iter().take(CALLBACKS_NAMED).take_while(|(total, ..)| percent(*total) >= 1.0);
        let told = |(total, runs, name): &(Span, u64, Word)| {
            format!("{} {}% ({total} in {})", self.trace.names().word(*name), percent(*total), count(*runs, "event"))
        };
        let told: Vec<String> = largest.map(told).collect();
        (callbacks.len() > 1 && !told.is_empty())
            .then(|| format!("Of the wall time in events, by callback: {}.", list(&told)))
    }
}
