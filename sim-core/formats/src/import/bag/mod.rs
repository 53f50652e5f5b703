//! ROS 2 bags. `/clock` is the clock's lane, and each topic with a header stamp has one of its own.
//!
//! A message is an event that lies where the clock was when it was recorded and carries its stamp, so the gap
//! between the two is its age.

mod container;
mod db3;
mod log_clock;
mod sqlite;
mod stamp;
mod topics;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::container::Container;
pub use self::db3::SqliteBag;
use self::log_clock::WallTimes;
use self::topics::Topics;
use super::line::Line;
use super::sorter::{By, Key};
use super::{Builder, Importer, LogError, Release};
use clockscope_trace::time::SimTime;
use clockscope_trace::words::{count, excerpt};
use clockscope_trace::{Flags, Kind, Lane, Record, Traits};

pub(super) const NAME: &str = "ROS 2 bag";
pub(super) const MAGIC: &[u8] = mcap::MAGIC;

#[derive(Default)]
pub(super) struct Bag {
    container: Container,
    topics: Topics,
    run: Option<Range<Key>>,
    wall_times: WallTimes,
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
        let (stamp, logged) = (line.record.sim, line.record.wall.0);
        let lane = builder.lane_at(self.topics.as_met.lane(line.record.lane), '/');
        let now = match (self.topics.has_clock(), builder.has_simulated_times()) {
            (true, _) if builder.stated_time_of(Lane::CLOCK).is_some() => builder.time_of(Lane::CLOCK),
            // A real robot's clock is the calendar's.
            (false, false) => SimTime(logged),
            _ => stamp,
        };
        let mut event = Record { lane, ..line.record }.valued(stamp.0);
        if stamp == SimTime::ZERO && self.stamps.get(&(lane, line.extra)).is_none_or(|before| *before == stamp) {
            // A node that leaves the stamp unset says nothing of the message's age.
            event.value = builder.time_of(lane).max(now).0;
        }
        let goes_back = builder.is_jump(self.stamps.insert((lane, line.extra), stamp), stamp);
        event.flags = Flags::JUMP.when(goes_back) | Flags::DISPLACED.when(goes_back || builder.is_stray_date(stamp));
        builder.push(event, Some(now), Some(logged).filter(|_| self.wall_times == WallTimes::Logged));
    }

    fn write_tick(&self, line: &Line, builder: &mut Builder) {
        let wall = match self.wall_times {
            WallTimes::Logged => line.wall(),
            WallTimes::Published => Some(line.record.value),
            WallTimes::Unknown => None,
        };
        builder.push_reading(line.record.valued(0), line.record.sim, wall);
    }
}

impl Importer for Bag {
    fn release(&mut self, how: Release, builder: &mut Builder) -> Result<(), LogError> {
        self.topics.guessed_stamps().for_each(|stamp| builder.foresee(stamp));
        if !builder.has_started() {
            self.wall_times = self.topics.clock.wall_times();
            // Sorting by simulated time would hide that it went back.
            if self.wall_times != WallTimes::Logged && self.topics.stints.is_shuffled {
                self.topics.sorter.change_order(|order| order.by = By::Number);
            }
        }
        let runs = self.topics.stints.runs();
        builder.runs = runs.len();
        self.run = runs.into_iter().nth(builder.wanted_run.wrapping_sub(1));
        Ok(self.topics.sorter.release(how)?)
    }

    fn write_next(&mut self, builder: &mut Builder) -> Result<bool, LogError> {
        let Some((key, line)) = self.topics.sorter.pop()? else { return Ok(false) };
        if self.run.as_ref().is_some_and(|run| run.contains(&key)) && self.topics.has_stamps(line.record.lane) {
            builder.start(NAME, if self.wall_times == WallTimes::Unknown { Traits::empty() } else { Traits::WALL });
            match line.record.kind {
                Kind::Advance => self.write_tick(&line, builder),
                _ => self.write_message(&line, builder),
            }
        }
        Ok(true)
    }

    fn notices(&self) -> Vec<String> {
        let (damage, mut notices) = (&self.container.damage, Vec::new());
        if damage.is_cut_short {
            notices.push("The bag is cut short, and was read as far as it goes.".to_owned());
        }
        if let Some(compression) = &damage.unknown_compression {
            notices.push(format!("Chunks compressed with {} cannot be read; zstd and lz4 can.", excerpt(compression)));
        } else if damage.bad_records > 0 {
            notices.push(format!("The bag is damaged: {} of it could not be read.", count(damage.bad_records, "part")));
        }
        notices.extend(self.wall_times.notice());
        notices.extend(self.topics.notices());
        notices
    }
}
