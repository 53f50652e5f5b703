//! ROS 2 bags in MCAP. `/clock` is the clock's lane, and each topic with a header stamp has one of its own.
//!
//! A message is an event that lies where the clock was when it was recorded and carries its stamp, so the gap
//! between the two is its age.

mod container;
mod stamp;

use std::collections::BTreeSet;
use std::ops::Range;

use mcap::records::{MessageHeader, Record as Entry};
use rustc_hash::FxHashMap;

use self::container::Container;
use self::stamp::{Layout, stamp_of};
use super::line::Line;
use super::sorter::{Key, Sorter};
use super::stints::Stints;
use super::{Builder, Importer, LogError, Release};
use clockscope_trace::time::SimTime;
use clockscope_trace::words::{count, excerpt, list};
use clockscope_trace::{Flags, Kind, Lane, Names, Record, Traits, Word, limits};

pub(super) const NAME: &str = "ROS 2 bag (MCAP)";
pub(super) const MAGIC: &[u8] = mcap::MAGIC;

#[derive(Clone)]
struct Schema {
    name: Word,
    layout: Option<Layout>,
}

struct Channel {
    /// As it was met.
    lane: Lane,
    name: Word,
    layout: Layout,
}

/// Turns the file's messages into lines.
#[derive(Default)]
struct Topics {
    schemas: FxHashMap<u16, Schema>,
    channels: FxHashMap<u16, Channel>,
    as_met: Names,
    unstamped: BTreeSet<String>,
    unreadable: u64,
    has_clock: bool,
    stints: Stints,
    sorter: Sorter,
}

impl Topics {
    fn read(&mut self, entry: Entry<'_>, builder: &mut Builder) {
        match entry {
            Entry::Schema { header, data } => {
                let layout = Layout::of(&header.name, &String::from_utf8_lossy(&data));
                let name = builder.names.intern(&excerpt(header.name.rsplit('/').next().unwrap_or_default()));
                self.schemas.insert(header.id, Schema { name, layout });
            }
            Entry::Channel(channel) => {
                let is_readable = channel.message_encoding == "cdr" && channel.topic.len() <= limits::NAME_BYTES;
                let Some(&Schema { name, layout: Some(layout) }) =
                    self.schemas.get(&channel.schema_id).filter(|_| is_readable)
                else {
                    self.channels.remove(&channel.id);
                    self.unstamped.insert(excerpt(&channel.topic));
                    return;
                };
                let is_the_clock = layout == Layout::Clock && channel.topic == "/clock";
                let lane = if is_the_clock { Lane::CLOCK } else { self.as_met.intern_lane(&channel.topic, None) };
                self.channels.insert(channel.id, Channel { lane, name, layout });
            }
            Entry::Message { header, data } => self.hold(&header, &data, builder),
            _ => {}
        }
    }

    fn hold(&mut self, header: &MessageHeader, message: &[u8], builder: &mut Builder) {
        let Some(channel) = self.channels.get(&header.channel_id) else { return };
        let (Some(stamp), Ok(wall)) = (stamp_of(channel.layout, message), i64::try_from(header.log_time)) else {
            self.unreadable += u64::from(channel.layout != Layout::Transforms);
            return;
        };
        let record = match channel.lane {
            Lane::CLOCK => Record::new(Kind::Advance, Lane::CLOCK),
            lane => Record::new(Kind::Event, lane).named(channel.name),
        };
        let mut line = Line::new(record).at(Some(wall), Some(stamp.time));
        line.extra = i64::from(twox_hash::XxHash64::oneshot(0, stamp.frame) as u32);
        builder.foresee(stamp.time);
        if channel.lane == Lane::CLOCK {
            self.has_clock = true;
            let key = self.sorter.order().key(&line);
            self.stints.note(&mut line, Some(stamp.time), key);
        }
        line.section = self.stints.section;
        self.sorter.push(line);
        builder.held += 1;
    }
}

#[derive(Default)]
pub(super) struct Bag {
    container: Container,
    topics: Topics,
    run: Option<Range<Key>>,
    /// The latest stamp from each source: a lane, and a frame's hash.
    stamps: FxHashMap<(Lane, i64), SimTime>,
}

impl Bag {
    pub fn feed(&mut self, bytes: &[u8], builder: &mut Builder) {
        self.container.feed(bytes, &mut |entry| self.topics.read(entry, builder));
    }

    pub fn end(&mut self, builder: &mut Builder) {
        self.container.end(&mut |entry| self.topics.read(entry, builder));
    }

    fn write_message(&mut self, line: &Line, builder: &mut Builder) {
        let (stamp, wall) = (line.record.sim, line.record.wall.0);
        let lane = builder.lane_at(self.topics.as_met.lane(line.record.lane), '/');
        let now = match (self.topics.has_clock, builder.has_simulated_times()) {
            (true, _) if builder.stated_time_of(Lane::CLOCK).is_some() => builder.time_of(Lane::CLOCK),
            // A real robot's clock is the calendar's.
            (false, false) => SimTime(wall),
            _ => stamp,
        };
        let mut event = Record { lane, ..line.record }.valued(stamp.0);
        if stamp == SimTime::ZERO && self.stamps.get(&(lane, line.extra)).is_none_or(|before| *before == stamp) {
            // A node that leaves the stamp unset says nothing of the message's age.
            event.value = builder.time_of(lane).max(now).0;
        }
        let goes_back = builder.is_jump(self.stamps.insert((lane, line.extra), stamp), stamp);
        event.flags = Flags::JUMP.when(goes_back) | Flags::DISPLACED.when(goes_back || builder.is_stray_date(stamp));
        builder.push(event, Some(now), Some(wall));
    }
}

impl Importer for Bag {
    fn release(&mut self, how: Release, builder: &mut Builder) -> Result<(), LogError> {
        let runs = self.topics.stints.runs();
        builder.runs = runs.len();
        self.run = runs.into_iter().nth(builder.wanted_run.wrapping_sub(1));
        Ok(self.topics.sorter.release(how)?)
    }

    fn write_next(&mut self, builder: &mut Builder) -> Result<bool, LogError> {
        let Some((key, line)) = self.topics.sorter.pop()? else { return Ok(false) };
        if self.run.as_ref().is_some_and(|run| run.contains(&key)) {
            builder.start(NAME, Traits::WALL);
            match line.record.kind {
                Kind::Advance => drop(builder.push_reading(line.record, line.record.sim, line.wall())),
                _ => self.write_message(&line, builder),
            }
        }
        Ok(true)
    }

    fn notices(&self) -> Vec<String> {
        let (damage, topics, mut notices) = (&self.container.damage, &self.topics, Vec::new());
        if damage.is_cut_short {
            notices.push("The bag is cut short, and was read as far as it goes.".to_owned());
        }
        if let Some(compression) = &damage.unknown_compression {
            notices.push(format!("Chunks compressed with {} cannot be read; zstd and lz4 can.", excerpt(compression)));
        } else if damage.bad_records > 0 {
            notices.push(format!("The bag is damaged: {} of it could not be read.", count(damage.bad_records, "part")));
        }
        if topics.unreadable > 0 {
            notices.push(format!("No stamp could be read from {}.", count(topics.unreadable, "message")));
        }
        if !topics.has_clock {
            notices.push("The bag has no /clock, so it cannot tell what the simulator's time was.".to_owned());
        }
        if !topics.unstamped.is_empty() {
            let names: Vec<_> = topics.unstamped.iter().collect();
            notices.push(format!("Topics with no header stamp are left out: {}.", list(&names)));
        }
        notices
    }
}
