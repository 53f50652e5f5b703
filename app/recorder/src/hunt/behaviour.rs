//! What a run did, apart from how long it took: each lane's steps, events and values by simulated time.
//!
//! Which instance gets which lane, and which worker of a pool gets which episode, is chance. So the instances of one
//! name are taken together, and each episode by its own time.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use clockscope_trace::time::SimTime;
use clockscope_trace::words::list;
use clockscope_trace::{Flags, Kind, Names, Pos, Record, Recording, instance_of};

use crate::observer::NEW_EPISODE;

/// One thing that a lane did. Its texts are hashed, so that two runs' can be compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Act {
    /// In nanoseconds, in its own episode.
    time: i64,
    who: u64,
    kind: u8,
    name: u64,
    value: i64,
}

/// Turns a trace's records into acts.
#[derive(Clone, Default)]
struct Acts {
    /// Where each lane's present episode began.
    episodes: Vec<SimTime>,
}

impl Acts {
    fn of(&mut self, record: &Record, names: &Names) -> Option<Act> {
        self.episodes.resize(self.episodes.len().max(record.lane.index() + 1), SimTime::ZERO);
        let episode = &mut self.episodes[record.lane.index()];
        let name = names.word(record.name);
        let value = match record.kind {
            Kind::Join => {
                *episode = SimTime(-record.value.min(0));
                return None;
            }
            Kind::Event if name == NEW_EPISODE => {
                *episode = record.sim;
                return None;
            }
            _ if record.is(Flags::INFERRED) => return None,
            Kind::Grant | Kind::Event | Kind::Send | Kind::Recv | Kind::Phase | Kind::Extend | Kind::Return => 0,
            Kind::Value => record.value,
            Kind::Read => record.sim.0 - record.value,
            _ => return None,
        };
        let who = FxBuildHasher.hash_one(instance_of(names.lane(record.lane)));
        Some(Act {
            time: (record.stated() - *episode).0,
            who,
            kind: record.kind as u8,
            name: FxBuildHasher.hash_one(name),
            value,
        })
    }
}

/// As in "pump has a step at 3 s".
fn in_words(record: &Record, names: &Names) -> String {
    let (who, name, time) = (names.lane(record.lane), names.word(record.name), record.stated());
    match record.kind {
        Kind::Grant => format!("{who} has a step at {time}"),
        Kind::Return => format!("{who} has a step to {time}"),
        Kind::Send => format!("{who} sends {name} at {time}"),
        Kind::Recv => format!("{who} reads {name} at {time}"),
        Kind::Value => {
            let verb = match (record.is(Flags::INPUT), record.is(Flags::MESSAGE)) {
                (true, _) => "reads",
                (false, true) => "sends",
                (false, false) => "writes",
            };
            let data = Some(record.data()).filter(|data| data.is_known());
            format!("{who} {verb} {name}{} at {time}", data.map(|data| format!(" as {data}")).unwrap_or_default())
        }
        Kind::Read => format!("{who} reads at {time} the {name} of {}", SimTime(record.value)),
        Kind::Extend => format!("{who} extends {name} at {time}"),
        _ => format!("{who} has `{name}` at {time}"),
    }
}

/// Where two runs part.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Neither is known where only their output or their ending differs.
    pub who: Option<String>,
    pub at: Option<SimTime>,
    /// The record of the first run at which they part, if it has one.
    pub record: Option<Pos>,
    pub text: String,
}

pub struct Behaviour {
    pub recording: Recording,
    acts: Vec<(Act, Pos)>,
}

impl Behaviour {
    pub fn of(recording: Recording) -> Self {
        let mut reader = Acts::default();
        let acts =
            (0..).zip(recording.iter()).filter_map(|(pos, record)| Some((reader.of(&record, &recording.names)?, pos)));
        let mut acts: Vec<_> = acts.collect();
        acts.sort_unstable();
        Self { recording, acts }
    }

    /// Of its acts at `time` that `other` lacks, the one that came first: the rest may follow from it.
    fn first_unmatched(&self, other: &Self, time: i64) -> Option<(Act, Pos)> {
        let at = |acts: &[(Act, Pos)]| {
            acts.partition_point(|it| it.0.time < time)..acts.partition_point(|it| it.0.time <= time)
        };
        let mut theirs: FxHashMap<Act, usize> = FxHashMap::default();
        other.acts[at(&other.acts)].iter().for_each(|(act, _)| *theirs.entry(*act).or_default() += 1);
        let is_unmatched = |(act, _): &&(Act, Pos)| match theirs.get_mut(act).filter(|count| **count > 0) {
            Some(count) => {
                *count -= 1;
                false
            }
            None => true,
        };
        self.acts[at(&self.acts)].iter().filter(is_unmatched).min_by_key(|(_, pos)| *pos).copied()
    }

    /// What this run has in place of another's `act`: the next of that lane, kind and name.
    fn counterpart(&self, other: &Self, act: Act) -> Option<Pos> {
        let is_alike = |it: &&(Act, Pos)| {
            (it.0.who, it.0.kind, it.0.name) == (act.who, act.kind, act.name) && it.0.time >= act.time
        };
        let mut candidates = self.acts.iter().filter(is_alike);
        candidates.find(|it| other.acts.binary_search_by_key(&it.0, |(act, _)| *act).is_err()).map(|(_, pos)| *pos)
    }

    /// Who steps at an instant, in the order of their first steps there. `None` if two work at once, so that it is chance.
    fn turns_at(&self, time: SimTime) -> Option<Vec<&str>> {
        const MOST_LANES: usize = 64;
        let (mut order, mut at_work) = (Vec::new(), None);
        for record in self.recording.iter().filter(|record| record.sim == time) {
            let who = instance_of(self.recording.names.lane(record.lane));
            match record.kind {
                Kind::Grant if at_work.replace(record.lane).is_some() || order.len() > MOST_LANES => return None,
                Kind::Grant if !order.contains(&who) => order.push(who),
                Kind::Request | Kind::Leave if at_work == Some(record.lane) => at_work = None,
                _ => {}
            }
        }
        Some(order)
    }

    /// Where the same lanes take their turns in another order, as when they are started from a set.
    fn other_order(&self, other: &Self, time: SimTime, names: [&str; 2]) -> Option<String> {
        let (own, theirs) = (self.turns_at(time)?, other.turns_at(time)?);
        let is_shuffled = own != theirs && own.len() == theirs.len() && own.iter().all(|who| theirs.contains(who));
        let ([first, second], own, theirs) = (names, list(&own), list(&theirs));
        is_shuffled.then(|| format!(". At {time} the order of steps is {own} in {first}, but {theirs} in {second}"))
    }

    /// `names` are what to call the two runs.
    pub fn first_difference(&self, other: &Self, names: [&str; 2]) -> Option<Difference> {
        let same = self.acts.iter().zip(&other.acts).take_while(|(own, other)| own.0 == other.0).count();
        let time = [self, other].iter().filter_map(|run| run.acts.get(same)).map(|(act, _)| act.time).min()?;
        let own = self.first_unmatched(other, time).map(|found| (found, [self, other], names, true));
        let theirs =
            || other.first_unmatched(self, time).map(|found| (found, [other, self], [names[1], names[0]], false));
        let ((act, pos), [has, lacks], [has_name, lacks_name], is_own) = own.or_else(theirs)?;
        let (record, instead) = (has.recording.get(pos), lacks.counterpart(has, act));
        let what = in_words(&record, &has.recording.names);
        let text = match instead.map(|pos| in_words(&lacks.recording.get(pos), &lacks.recording.names)) {
            Some(instead) => format!("in {has_name} {what}, and in {lacks_name} {instead}"),
            None => format!("in {has_name} {what}, and in {lacks_name} it does not"),
        };
        let order = (record.kind == Kind::Grant).then(|| self.other_order(other, record.sim, names)).flatten();
        let text = text + &order.unwrap_or_default();
        let who = has.recording.names.lane(record.lane).to_owned();
        Some(Difference {
            who: Some(who),
            at: Some(record.stated()),
            record: if is_own { Some(pos) } else { instead },
            text,
        })
    }
}

/// What an earlier run did before some time, for a new run to be checked against as it goes.
#[derive(Clone, Debug)]
pub struct Expected {
    /// By their hashes, with how often each came.
    acts: Arc<HashMap<u64, u32>>,
    before: SimTime,
}

impl Expected {
    /// Up to the time of the record at `pos`.
    pub fn of(recording: &Recording, pos: Pos) -> Self {
        let (before, mut reader, mut acts) = (recording.get(pos).sim, Acts::default(), HashMap::new());
        for record in recording.iter().filter(|record| record.sim < before) {
            reader
                .of(&record, &recording.names)
                .inspect(|act| *acts.entry(FxBuildHasher.hash_one(act)).or_default() += 1);
        }
        Self { acts: Arc::new(acts), before }
    }
}

pub struct Checker {
    left: HashMap<u64, u32>,
    before: SimTime,
    reader: Acts,
}

impl Checker {
    pub fn new(expected: &Expected) -> Self {
        Self { left: (*expected.acts).clone(), before: expected.before, reader: Acts::default() }
    }

    /// The first of these that the earlier run did not have, in words.
    pub fn check(&mut self, records: &[Record], names: &Names) -> Option<String> {
        records.iter().filter(|record| record.sim < self.before).find_map(|record| {
            let act = FxBuildHasher.hash_one(self.reader.of(record, names)?);
            let left = self.left.entry(act).or_default();
            let is_new = *left == 0;
            *left = left.saturating_sub(1);
            is_new.then(|| format!("{}, which it did not have before", in_words(record, names)))
        })
    }
}
