//! Gives each sampled stack to the lane that was at work in its thread. Between steps, the clock's lane gets it.

use clockscope_formats::Observation;
use clockscope_trace::{Kind, Lane, Record};

use super::Observer;
use super::lanes::State;
use crate::sampler::Sample;
use crate::supervisor::Stage;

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
            let own = probe.lanes.values().filter(|lane| !self.lanes[**lane].works_elsewhere());
            at_work.extend(own.filter(encloses).filter_map(|lane| Some((*lane, self.lanes[*lane].thread?))));
        }
        // A compiled simulator names its own callbacks.
        at_work.retain(|(lane, _)| self.lanes[*lane].handling.is_none());
        // Of the lanes at work in one thread, the last to begin is the one that runs.
        at_work.sort_by_key(|(lane, thread)| (*thread, std::cmp::Reverse(self.lanes[*lane].began)));
        at_work.dedup_by_key(|(_, thread)| *thread);
        if at_work.is_empty() {
            at_work.extend(self.thread_between_steps(sample).map(|thread| (Lane::CLOCK, thread)));
        }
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
            let seen = if lane == Lane::CLOCK { seen.at(self.furthest()) } else { seen };
            self.trace.push(seen.valued(sample.weight.0));
        }
    }

    /// The one thread that runs all lanes, if it was busy with none of them: in its library's scheduler, or a callback.
    ///
    /// Where lanes have several threads, or keep to real time, such a stack would only show a wait.
    fn thread_between_steps(&self, sample: &Sample) -> Option<u64> {
        let is_waiting = |state| matches!(state, State::Waiting(_) | State::Resting);
        let mut thread = None;
        for (_, status) in self.lanes.present() {
            let is_here = self.probes.get(status.probe)?.pid == sample.pid && !status.works_elsewhere();
            thread = thread.or(status.thread);
            let is_in_another_thread = status.thread.is_some() && status.thread != thread;
            if !is_here || is_in_another_thread || !is_waiting(status.state) {
                return None;
            }
        }
        thread.filter(|_| self.moved_at <= sample.began && self.pace.is_none() && self.stage() == Stage::Running)
    }
}
