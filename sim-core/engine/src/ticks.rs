//! `every`: events at whole multiples of a period.

use super::draws::duration_at;
use super::ending::Halt;
use super::queue::Job;
use super::{Engine, Flow};
use clockscope_trace::time::{Duration, SimTime, Span};
use clockscope_trace::{Flags, Kind, Lane, Record};

#[derive(Clone)]
pub(super) struct Ticker {
    /// The multiples count from here: the join, its own clock's zero, or the last tick before the period changed.
    base: SimTime,
    period: Duration,
    multiple: u64,
    stamp: SimTime,
}

impl Engine {
    pub(super) fn start_tickers(&mut self, lane: Lane) -> Flow {
        let participant = &mut self.participants[lane.index()];
        let now = participant.now;
        // With a clock of its own, it ticks when that reads a multiple.
        let base = if participant.script.offset.is_some() { participant.master_time(SimTime::ZERO) } else { now };
        for (_, place) in &participant.script.every {
            let period = duration_at(place, &self.settings).clone();
            let multiple = period.count_in(now - base).unwrap_or(0);
            participant.tickers.push(Ticker { base, period, multiple, stamp: now });
        }
        (0..participant.tickers.len() as u32).try_for_each(|index| self.queue_tick(lane, index))
    }

    /// Queues the first multiple that is still ahead.
    pub(super) fn queue_tick(&mut self, lane: Lane, index: u32) -> Flow {
        let participant = &mut self.participants[lane.index()];
        let (now, cause) = (participant.now, participant.cause);
        let (event, place) = &participant.script.every[index as usize];
        let (event, period) = (*event, duration_at(place, &self.settings));
        let ticker = &mut participant.tickers[index as usize];
        if ticker.period != *period {
            *ticker = Ticker { base: ticker.stamp, period: period.clone(), multiple: 0, stamp: ticker.stamp };
        }
        let passed = if ticker.stamp == now {
            period.fixed().map(|_| ticker.multiple)
        } else {
            period.count_in(now - ticker.base)
        };
        let (stamp, skipped) = match passed {
            Some(passed) => {
                let skipped = passed.saturating_sub(ticker.multiple);
                ticker.multiple = passed + 1;
                (period.multiple(ticker.multiple).and_then(|span| ticker.base.checked_add(span)), skipped)
            }
            // A random period has no multiples: each gap is drawn afresh.
            None => (now.checked_add(participant.streams.draw(place, &self.settings).max(Span(1))), 0),
        };
        let stamp = stamp.ok_or_else(Halt::overflow)?;
        ticker.stamp = stamp;
        if skipped > 0 {
            let name = participant.script.name_of(event);
            self.emit(Record::new(Kind::Skip, lane).named(name).valued(skipped as i64).after(cause));
        }
        self.enqueue(lane, Job::Tick(index), event, stamp, Flags::TICK, Some(cause));
        Ok(())
    }
}
