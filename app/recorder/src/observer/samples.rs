//! Gives each sampled stack to the lane that was at work in its thread.

use clockscope_formats::Observation;
use clockscope_trace::{Kind, Lane, Record};

use super::Observer;
use crate::sampler::Sample;

impl Observer {
    /// The processes that are worth sampling.
    pub fn pids_with_lanes(&self) -> Vec<u32> {
        let has_lanes = |probe: &&super::Probe| probe.ended.is_none() && !probe.lanes.is_empty();
        let mut pids: Vec<u32> = self.probes.values().filter(has_lanes).map(|probe| probe.pid).collect();
        pids.sort_unstable();
        pids.dedup();
        pids
    }

    /// All events up to the sample's end must have been heard, and no later one.
    pub fn sample(&mut self, sample: &Sample) {
        let mut at_work: Vec<(Lane, u64)> = Vec::new();
        for probe in self.probes.values().filter(|probe| probe.pid == sample.pid) {
            // A step that began while the stack was being read may have been given another's frames.
            let encloses = |lane: &&Lane| self.lanes[**lane].is_at_work() && self.lanes[**lane].began <= sample.began;
            at_work.extend(
                probe.lanes.values().filter(encloses).filter_map(|lane| Some((*lane, self.lanes[*lane].thread?))),
            );
        }
        // A compiled simulator names its own callbacks.
        at_work.retain(|(lane, _)| self.lanes[*lane].handling.is_none());
        // Of the lanes at work in one thread, the last to begin is the one that runs.
        at_work.sort_by_key(|(lane, thread)| (*thread, std::cmp::Reverse(self.lanes[*lane].began)));
        at_work.dedup_by_key(|(_, thread)| *thread);
        for (lane, thread) in at_work {
            // Before Python 3.11 the threads have no numbers, and only a single one can be told.
            let is_only = sample.threads.len() == 1;
            let Some(stack) = sample.threads.iter().find(|stack| stack.thread.map_or(is_only, |it| it == thread))
            else {
                continue;
            };
            let frames = match self.masked_stacks.get(&stack.frames) {
                Some(word) => *word,
                None => {
                    let word = self.intern(&stack.frames);
                    *self.masked_stacks.entry(stack.frames.clone()).or_insert(word)
                }
            };
            let seen = Observation::new(Record::new(Kind::Sample, lane).noting(frames), sample.ended);
            self.trace.push(seen.valued(sample.weight.0));
        }
    }
}
