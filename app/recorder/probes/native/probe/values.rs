//! The values that pass between lanes.

use std::sync::OnceLock;

use crate::probe::{Lane, Probe};
use crate::stream::Kind;

/// Of anything longer, only the two ends are summed.
const MOST_BYTES: usize = 1 << 16;
// The flags of a `write` or a `read`.
const DIGEST: u8 = 1;
const NO_DATA: u8 = 2;
const NO_VALUE: u8 = 4;
const SET_BY_CALLER: u8 = 8;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(f64),
    Bytes(&'a [u8]),
    Vector(&'a [f64]),
    /// The library's own way to say that it has none.
    Missing,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Written,
    Read,
    /// Read, from a caller who does not say where it came from.
    Set,
}

pub fn crc32<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u32 {
    static TABLE: OnceLock<[u32; 256]> = OnceLock::new();
    let shift = |sum: u32, _| (sum >> 1) ^ (0xedb8_8320 * (sum & 1));
    let table = TABLE.get_or_init(|| std::array::from_fn(|byte| (0..8).fold(byte as u32, shift)));
    !bytes.into_iter().fold(!0, |sum: u32, byte| table[usize::from(sum as u8 ^ byte)] ^ (sum >> 8))
}

pub fn digest(bytes: &[u8]) -> u64 {
    let (start, rest) = bytes.split_at(bytes.len().min(MOST_BYTES / 2));
    let end = &rest[rest.len().saturating_sub(MOST_BYTES / 2)..];
    (bytes.len() as u64) << 32 | u64::from(crc32(start.iter().chain(end)))
}

impl Probe {
    pub fn value(&mut self, flow: Flow, lane: Lane, name: u64, value: Value) {
        let (flags, data) = match value {
            Value::Missing => (NO_VALUE, 0),
            _ if !self.stream.shared.wants_values() => (NO_DATA, 0),
            Value::Unknown => (NO_DATA, 0),
            Value::Number(number) => (0, number.to_bits()),
            Value::Bytes(bytes) => (DIGEST, digest(bytes)),
            Value::Vector(numbers) => match numbers.iter().find(|number| !number.is_finite()) {
                Some(bad) => (0, bad.to_bits()),
                None => (DIGEST, digest(unsafe { numbers.align_to().1 })),
            },
        };
        let kind = if flow == Flow::Written { Kind::Write } else { Kind::Read };
        self.stream.write(kind, flags | if flow == Flow::Set { SET_BY_CALLER } else { 0 }, lane.id, &[name, data]);
    }
}
