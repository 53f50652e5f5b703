//! One run of a command with nobody watching, kept to be compared with another.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::RecvTimeoutError;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Flags, Kind, Record, Recording, instance_of};

use super::behaviour::{Behaviour, Difference};
use super::output::{Form, Printed};
use crate::system::Exit;
use crate::{Ending, Request, Update};

/// The work was given up, as asked.
#[derive(Debug, thiserror::Error)]
#[error("it was stopped")]
pub struct Stopped;

pub struct Trial {
    pub behaviour: Behaviour,
    pub printed: Printed,
    pub ending: Box<Ending>,
}

/// Whether all its lanes are in one process, with no thread of their own.
fn has_one_thread(recording: &Recording) -> bool {
    let names = &recording.names;
    let processes: HashSet<_> = names.participants().map(|lane| names.groups(lane).first()).collect();
    let mut at_work = HashSet::new();
    let is_overlap = |record: Record| match record.kind {
        Kind::Grant => at_work.insert(record.lane) && at_work.len() > 1,
        Kind::Request | Kind::Leave => {
            at_work.remove(&record.lane);
            false
        }
        _ => false,
    };
    processes.len() == 1
        && !names.participant_names().any(|name| name.contains('/'))
        && !recording.iter().any(is_overlap)
}

impl Trial {
    /// `goes_on` is asked every so often. `say` is given each notice.
    pub fn run(request: &Request, goes_on: &mut dyn FnMut() -> bool, say: &mut dyn FnMut(String)) -> Result<Self> {
        let recorder = crate::start(request, |_| Ok(None))?;
        let (mut recording, mut is_stopped) = (Recording::default(), false);
        let ending = loop {
            match recorder.updates().recv_timeout(Duration::from_millis(50)) {
                Ok(Update::Records(batch)) => recording.append(&batch),
                Ok(Update::Replaced(whole)) => recording = *whole,
                Ok(Update::Notice(text)) => say(text),
                Ok(Update::Ended(ending)) => break ending,
                Ok(Update::Gate(_) | Update::Output(_)) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the recording broke off"),
            }
            if !is_stopped && !goes_on() {
                is_stopped = true;
                recorder.stop();
            }
        };
        if is_stopped || !goes_on() {
            return Err(Stopped.into());
        }
        recording.origin = ending.origin.clone();
        let printed =
            Printed::new(&ending.printed, has_one_thread(&recording), Span(ending.report.wall_ns.unwrap_or(0)));
        Ok(Self { behaviour: Behaviour::of(recording), printed, ending })
    }

    pub fn wall(&self) -> Span {
        Span(self.ending.report.wall_ns.unwrap_or(0))
    }

    fn how_it_ended(&self) -> String {
        match self.ending.exit {
            None if self.ending.has_reached_until => "runs to its end".to_owned(),
            None => "hangs".to_owned(),
            Some(Exit::FINE) => "ends well".to_owned(),
            Some(exit) => exit.to_string(),
        }
    }

    /// In what its lanes did, or else in how it ended, or else in what it printed.
    pub fn first_difference(&self, other: &Self, form: &Form, names: [&str; 2]) -> Option<Difference> {
        let endings = [self, other].map(Self::how_it_ended);
        let ending =
            (endings[0] != endings[1]).then(|| format!("{} {}, and {} {}", names[0], endings[0], names[1], endings[1]));
        let outward = ending.or_else(|| form.first_difference(&self.printed, &other.printed, names));
        match (self.behaviour.first_difference(&other.behaviour, names), outward) {
            (Some(first), Some(outward)) => {
                Some(Difference { text: format!("{}. In the end {outward}", first.text), ..first })
            }
            (first, outward) => first.or(outward.map(|text| Difference { who: None, at: None, record: None, text })),
        }
    }

    /// The times of the steps that the gate can delay, by the name that their lanes are instances of.
    pub fn gated_steps(&self) -> BTreeMap<String, Vec<SimTime>> {
        let recording = &self.behaviour.recording;
        let (mut steps, mut has_steps) = (BTreeMap::<String, Vec<SimTime>>::new(), HashSet::new());
        for record in
            recording.iter().filter(|it| matches!(it.kind, Kind::Grant | Kind::Call) && !it.is(Flags::INITIAL))
        {
            has_steps.insert(record.lane);
            // Only a probe's lanes are in a process.
            if !has_steps.contains(&record.peer) && !recording.names.groups(record.lane).is_empty() {
                steps.entry(instance_of(recording.names.lane(record.lane)).to_owned()).or_default().push(record.sim);
            }
        }
        steps.values_mut().for_each(|times| times.sort());
        steps
    }

    /// How long the long steps of all other lanes take.
    pub fn long_step_of_others(&self, who: &str) -> Span {
        let others =
            self.ending.report.participants.iter().filter(|it| instance_of(&it.name) != who && it.grants > Some(0));
        Span(others.filter_map(|lane| Some(lane.steps.as_ref()?.p99_ns)).max().unwrap_or(0))
    }
}
