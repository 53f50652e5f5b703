//! A line that has been read and waits to be sorted, and the few bytes that it waits in.

use std::sync::Arc;

use clockscope_trace::time::{SimTime, WallTime};
use clockscope_trace::{Flags, Kind, Lane, NO_TIME, Pos, Record, Word};

bitflags::bitflags! {
    /// What a line says for itself. The rest is carried over from earlier lines, to sort it by.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub(super) struct States: u8 {
        const WALL = 1;
        const SIM = 1 << 1;
        const VALUE = 1 << 2;
        const NUMBER = 1 << 3;
        const EXTRA = 1 << 4;
        /// An event whose name is a line of a cognitive model's trace.
        const ACTION = 1 << 5;
        /// Its wall time had a fraction, which was rounded away.
        const ROUNDED_WALL = 1 << 6;
    }
}

#[derive(Clone)]
pub(super) struct Line {
    /// Its times are as the log has them, and its `cause` is the `number` of another line.
    pub record: Record,
    pub states: States,
    /// Which part of the file it is in, where the file itself shows runs one after another.
    pub section: u32,
    /// Its position when it was written.
    pub number: Pos,
    /// Whatever else its format needs.
    pub extra: i64,
    /// Its fields that mean nothing to us.
    pub fields: Option<Arc<str>>,
}

const COLUMNS: usize = 12;
const HAS_FIELDS: u16 = 1 << COLUMNS;

impl Line {
    pub fn new(record: Record) -> Self {
        Self { record, states: States::empty(), section: 0, number: 0, extra: 0, fields: None }
    }

    pub fn at(mut self, wall: Option<i64>, sim: Option<SimTime>) -> Self {
        self.states.set(States::WALL, wall.is_some());
        self.states.set(States::SIM, sim.is_some());
        (self.record.wall, self.record.sim) = (WallTime(wall.unwrap_or(0)), sim.unwrap_or_default());
        self
    }

    fn stated<T>(&self, what: States, value: T) -> Option<T> {
        self.states.contains(what).then_some(value)
    }

    pub fn wall(&self) -> Option<i64> {
        self.stated(States::WALL, self.record.wall.0)
    }

    pub fn sim(&self) -> Option<SimTime> {
        self.stated(States::SIM, self.record.sim)
    }

    pub fn value(&self) -> Option<i64> {
        self.stated(States::VALUE, self.record.value)
    }

    /// The time that a request or a call is for. Unlike a record's, it may be negative.
    pub fn asked(&self) -> Option<SimTime> {
        self.value().filter(|value| *value != NO_TIME).map(SimTime)
    }

    pub fn extra(&self) -> Option<i64> {
        self.stated(States::EXTRA, self.extra)
    }

    fn columns(&self) -> [i64; COLUMNS] {
        let Record { kind, flags, lane, peer, name, note, wall, sim, value, cause } = self.record;
        let tag = kind as i64 | i64::from(self.states.bits()) << 8 | i64::from(flags.bits()) << 16;
        let cause = cause.map_or(0, |cause| (cause as i64).wrapping_add(1));
        let [lane, peer, name, note, section] = [lane.0, peer.0, name.0, note.0, self.section].map(i64::from);
        [tag, lane, wall.0, sim.0, value, peer, name, note, cause, self.number as i64, self.extra, section]
    }

    fn from_columns(columns: &[i64; COLUMNS], fields: Option<Arc<str>>) -> Option<Self> {
        let [tag, lane, wall, sim, value, peer, name, note, cause, number, extra, section] = *columns;
        let record = Record {
            kind: *Kind::ALL.get(usize::from(tag as u8))?,
            flags: Flags::from_bits_retain((tag >> 16) as u32),
            lane: Lane(lane as u32),
            peer: Lane(peer as u32),
            name: Word(name as u32),
            note: Word(note as u32),
            wall: WallTime(wall),
            sim: SimTime(sim),
            value,
            cause: (cause as Pos).checked_sub(1),
        };
        let states = States::from_bits_retain((tag >> 8) as u8);
        Some(Self { record, states, section: section as u32, number: number as Pos, extra, fields })
    }
}

/// Lines one after another, each as the columns in which it differs from the one before.
///
/// A difference is its length in bytes, and then those. That takes no branch to write or read, as a varint would.
#[derive(Default)]
pub(super) struct Packed {
    pub bytes: Vec<u8>,
    read: usize,
    last: [i64; COLUMNS],
}

/// A number is always read as eight bytes, so so many follow the last.
const PADDING: usize = 8;
const LONGEST_LINE: usize = 2 + (COLUMNS + 1) * 9;

/// Returns its end.
#[inline]
fn put(number: i64, bytes: &mut [u8; LONGEST_LINE], at: usize) -> usize {
    let zigzag = ((number << 1) ^ (number >> 63)) as u64;
    let length = 8 - (zigzag | 1).leading_zeros() as usize / 8;
    bytes[at] = length as u8;
    bytes[at + 1..at + 9].copy_from_slice(&zigzag.to_le_bytes());
    at + 1 + length
}

impl Packed {
    pub fn of<'a>(lines: impl ExactSizeIterator<Item = &'a Line>) -> Self {
        let (mut bytes, mut last) = (Vec::with_capacity(lines.len() * 20), [0; COLUMNS]);
        let mut packed = [0; LONGEST_LINE];
        for line in lines {
            let columns = line.columns();
            let (mut changed, mut end) = (0_u16, 2);
            for index in 0..COLUMNS {
                if columns[index] != last[index] {
                    changed |= 1 << index;
                    end = put(columns[index].wrapping_sub(last[index]), &mut packed, end);
                }
            }
            if let Some(fields) = &line.fields {
                changed |= HAS_FIELDS;
                end = put(fields.len() as i64, &mut packed, end);
            }
            packed[..2].copy_from_slice(&changed.to_le_bytes());
            bytes.extend_from_slice(&packed[..end]);
            if let Some(fields) = &line.fields {
                bytes.extend_from_slice(fields.as_bytes());
            }
            last = columns;
        }
        bytes.extend([0; PADDING]);
        bytes.shrink_to_fit();
        Self::from_bytes(bytes)
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    #[inline]
    fn get(&mut self) -> Option<i64> {
        let [length, eight @ ..] = *self.bytes.get(self.read..)?.first_chunk::<9>()?;
        self.read += 1 + usize::from(length);
        let zigzag = u64::from_le_bytes(eight) & u64::MAX >> (64 - 8 * u32::from(length.clamp(1, 8)));
        Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }
}

impl Iterator for Packed {
    type Item = Line;

    #[inline]
    fn next(&mut self) -> Option<Line> {
        let changed =
            u16::from_le_bytes(*self.bytes.get(self.read..self.bytes.len().checked_sub(PADDING)?)?.first_chunk()?);
        self.read += 2;
        let mut columns = changed & (HAS_FIELDS - 1);
        while columns != 0 {
            let index = columns.trailing_zeros() as usize;
            self.last[index] = self.last[index].wrapping_add(self.get()?);
            columns &= columns - 1;
        }
        let mut fields = None;
        if changed & HAS_FIELDS != 0 {
            let length = self.get()? as usize;
            fields = Some(str::from_utf8(self.bytes.get(self.read..)?.get(..length)?).ok()?.into());
            self.read += length;
        }
        Line::from_columns(&self.last, fields)
    }
}
