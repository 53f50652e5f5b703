//! Turns a bag's messages into lines that wait to be sorted.

use std::collections::BTreeSet;

use mcap::records::{MessageHeader, Record as Entry};
use rustc_hash::FxHashMap;

use super::log_clock::LogClock;
use super::stamp::{Layout, package_of, stamp_of, unpacked};
use crate::import::Builder;
use crate::import::line::Line;
use crate::import::sorter::Sorter;
use crate::import::stints::Stints;
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{count, excerpt, list};
use clockscope_trace::{Kind, Lane, Names, Record, Word, limits};

/// Their types begin as a header does only if they have one.
const COMMON_PACKAGES: [&str; 6] =
    ["sensor_msgs", "geometry_msgs", "nav_msgs", "trajectory_msgs", "visualization_msgs", "diagnostic_msgs"];

#[derive(Clone)]
struct Schema {
    name: Word,
    layout: Option<Layout>,
    is_common: bool,
}

struct Channel {
    /// As it was met.
    lane: Lane,
    name: Word,
    layout: Layout,
}

/// What the messages of a type that the bag does not define have shown.
#[derive(Default)]
struct Guess {
    is_common: bool,
    messages: u64,
    misfits: u64,
    /// The least and the greatest stamp that is set.
    stamps: Option<(SimTime, SimTime)>,
    /// Whether a stamp has been near the time at which it was logged, by either clock.
    has_been_timely: bool,
}

impl Guess {
    fn note(&mut self, stamp: Option<SimTime>, nows: [Option<SimTime>; 2]) {
        self.messages += 1;
        self.misfits += u64::from(stamp.is_none());
        let Some(stamp) = stamp.filter(|stamp| *stamp > SimTime::ZERO) else { return };
        let (least, greatest) = self.stamps.unwrap_or((stamp, stamp));
        self.stamps = Some((least.min(stamp), greatest.max(stamp)));
        self.has_been_timely |= nows.iter().flatten().any(|now| now.0.abs_diff(stamp.0) <= Span::SECOND.0 as u64);
    }

    /// Two numbers and a text look like a header too, but do not keep time.
    fn has_header(&self) -> bool {
        const MISFITS_ONE_IN: u64 = 20;
        let moves = self.stamps.is_some_and(|(least, greatest)| greatest - least >= Span::MILLISECOND);
        self.misfits * MISFITS_ONE_IN <= self.messages && (self.is_common || moves && self.has_been_timely)
    }
}

#[derive(Default)]
pub(super) struct Topics {
    schemas: FxHashMap<u16, Schema>,
    channels: FxHashMap<u16, Channel>,
    pub as_met: Names,
    guesses: FxHashMap<Lane, Guess>,
    unstamped: BTreeSet<String>,
    unreadable: u64,
    pub clock: LogClock,
    pub stints: Stints,
    pub sorter: Sorter,
}

impl Topics {
    pub fn read(&mut self, entry: Entry<'_>, builder: &mut Builder) {
        match entry {
            Entry::Schema { header, data } => {
                let layout = Layout::of(&header.name, &String::from_utf8_lossy(&data));
                let name = builder.names.intern(&excerpt(header.name.rsplit('/').next().unwrap_or_default()));
                let is_common = COMMON_PACKAGES.contains(&package_of(&header.name));
                self.schemas.insert(header.id, Schema { name, layout, is_common });
            }
            Entry::Channel(channel) => {
                let is_readable = channel.message_encoding == "cdr" && channel.topic.len() <= limits::NAME_BYTES;
                let Some(&Schema { name, layout: Some(layout), is_common }) =
                    self.schemas.get(&channel.schema_id).filter(|_| is_readable)
                else {
                    self.channels.remove(&channel.id);
                    self.unstamped.insert(excerpt(&channel.topic));
                    return;
                };
                let is_the_clock = layout == Layout::Clock && channel.topic == "/clock";
                let lane = if is_the_clock { Lane::CLOCK } else { self.as_met.intern_lane(&channel.topic, None) };
                if layout == Layout::Undefined {
                    self.guesses.entry(lane).or_default().is_common = is_common;
                }
                self.channels.insert(channel.id, Channel { lane, name, layout });
            }
            Entry::Message { header, data } => self.hold(&header, &unpacked(&data), builder),
            _ => {}
        }
    }

    /// A line's `value` is when a `/clock` was published, and its `extra` is a frame's hash.
    fn hold(&mut self, header: &MessageHeader, message: &[u8], builder: &mut Builder) {
        let Some(channel) = self.channels.get(&header.channel_id) else { return };
        let (stamp, logged) = (stamp_of(channel.layout, message), i64::try_from(header.log_time).ok());
        let guess = self.guesses.get_mut(&channel.lane);
        let is_guessed = guess.is_some();
        if let Some(guess) = guess {
            guess.note(stamp.as_ref().map(|stamp| stamp.time), [self.clock.now(), logged.map(SimTime)]);
        }
        let (Some(stamp), Some(logged)) = (stamp, logged) else {
            self.unreadable += u64::from(channel.layout != Layout::Transforms && !is_guessed);
            return;
        };
        let published = i64::try_from(header.publish_time).unwrap_or(0);
        let record = match channel.lane {
            Lane::CLOCK => Record::new(Kind::Advance, Lane::CLOCK).valued(published),
            lane => Record::new(Kind::Event, lane).named(channel.name),
        };
        let mut line = Line::new(record).at(Some(logged), Some(stamp.time));
        line.number = builder.held as usize;
        line.extra = i64::from(twox_hash::XxHash64::oneshot(0, stamp.frame) as u32);
        if !is_guessed {
            builder.foresee(stamp.time);
        }
        if channel.lane == Lane::CLOCK {
            self.clock.note_tick(stamp.time, logged, published);
            let key = self.sorter.order().key(&line);
            self.stints.note(&mut line, Some(stamp.time), key);
        }
        line.section = self.stints.section;
        self.sorter.push(line);
        builder.held += 1;
    }

    /// What [`Builder::foresee`] was not told, while it was not known whether these are times at all.
    pub fn guessed_stamps(&self) -> impl Iterator<Item = SimTime> {
        let ranges = self.guesses.values().filter(|guess| guess.has_header()).filter_map(|guess| guess.stamps);
        ranges.flat_map(<[SimTime; 2]>::from)
    }

    pub fn has_stamps(&self, met: Lane) -> bool {
        self.guesses.get(&met).is_none_or(Guess::has_header)
    }

    pub fn has_clock(&self) -> bool {
        self.clock.now().is_some()
    }

    pub fn notices(&self) -> Vec<String> {
        let (mut unreadable, mut unstamped, mut taken) = (self.unreadable, self.unstamped.clone(), BTreeSet::new());
        for (lane, guess) in self.guesses.iter().filter(|(_, guess)| guess.messages > 0) {
            let topic = excerpt(self.as_met.lane(*lane));
            if !guess.has_header() {
                unstamped.insert(topic);
                continue;
            }
            unreadable += guess.misfits;
            taken.extend(Some(topic).filter(|_| !guess.is_common));
        }
        let listed = |topics: BTreeSet<String>| list(&Vec::from_iter(topics));
        let mut notices = Vec::new();
        if unreadable > 0 {
            notices.push(format!("No stamp could be read from {}.", count(unreadable, "message")));
        }
        if !self.has_clock() {
            notices.push("The bag has no /clock, so it cannot tell what the simulator's time was.".to_owned());
        }
        if !unstamped.is_empty() {
            notices.push(format!("Topics with no header stamp are left out: {}.", listed(unstamped)));
        }
        if !taken.is_empty() {
            let topics = listed(taken);
            notices.push(format!("The bag does not define its types. By their bytes, these have a header: {topics}."));
        }
        notices
    }
}
