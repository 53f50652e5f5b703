//! One stream's events, between being read and having their turn.
//!
//! They wait as their probe wrote them. Each is decoded only as it is handed over, which is much quicker than storing it.

use super::Event;
use super::event::{NOTE, WORD_BYTES, body};

/// A longer event may be copied into the stream in any order, so it is whole only once another follows it.
const LONGEST_WHOLE_AT_ONCE: usize = 64;

type Word = [u8; WORD_BYTES];

#[derive(Default)]
pub struct Queue {
    words: Vec<Word>,
    /// Where the first event begins.
    front: usize,
}

struct Head {
    kind: u8,
    flags: u8,
    lane: u32,
}

/// The event that `words` begin with, unless it has not all been written: its head, its fields and its wall time.
#[inline(always)]
fn first_event(words: &[Word]) -> Option<(Head, &[Word], i64)> {
    let head = u64::from_le_bytes(*words.first()?);
    let [_, fields @ .., wall] = words.get(..usize::from((head >> 16) as u16))? else { return None };
    let head = Head { kind: head as u8, flags: (head >> 8) as u8, lane: (head >> 32) as u32 };
    (head.kind != 0).then_some((head, fields, i64::from_le_bytes(*wall)))
}

impl Queue {
    pub fn bytes(&self) -> usize {
        (self.words.len() - self.front) * WORD_BYTES
    }

    /// Adds the whole events that `bytes` begin with, and returns their length in bytes.
    ///
    /// `is_complete` says that nobody is still writing these bytes. `stamp` is given each event's wall time, and a note's
    /// text, and returns the wall time that the event is to have.
    #[inline]
    pub fn extend(
        &mut self,
        bytes: &[u8],
        is_complete: bool,
        mut stamp: impl FnMut(i64, Option<&[u8]>) -> i64,
    ) -> usize {
        self.words.drain(..std::mem::take(&mut self.front));
        let (first, mut next) = (self.words.len(), self.words.len());
        self.words.extend_from_slice(bytes.as_chunks().0);
        while let Some((Head { kind, .. }, fields, wall)) = first_event(&self.words[next..]) {
            let length = fields.len() + 2;
            let is_followed = || self.words.get(next + length).is_some_and(|head| head[0] != 0);
            if wall == 0 || length * WORD_BYTES > LONGEST_WHOLE_AT_ONCE && !is_complete && !is_followed() {
                break;
            }
            let wall = stamp(wall, (kind == NOTE).then_some(fields.as_flattened()));
            next += length;
            self.words[next - 1] = wall.to_le_bytes();
        }
        self.words.truncate(next);
        (next - first) * WORD_BYTES
    }

    pub fn first_wall(&self) -> Option<i64> {
        first_event(&self.words[self.front..]).map(|(.., wall)| wall)
    }

    /// Hands over the events up to that wall time. Those that mean nothing to us are passed over.
    #[inline(always)]
    pub fn take_up_to(&mut self, until: i64, mut take: impl FnMut(Event)) {
        let mut rest = &self.words[self.front..];
        while let Some((Head { kind, flags, lane }, fields, wall)) = first_event(rest)
            && wall <= until
        {
            rest = &rest[fields.len() + 2..];
            if let Some(body) = body(kind, flags, fields) {
                take(Event { lane, wall, body });
            }
        }
        self.front = self.words.len() - rest.len();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::protocol::{Body, Stated};

    fn event(kind: u8, flags: u8, fields: &[u8], wall: i64) -> Vec<u8> {
        let length = (fields.len() / WORD_BYTES + 2) as u16;
        [&[kind, flags][..], &length.to_le_bytes(), &7_u32.to_le_bytes(), fields, &wall.to_le_bytes()].concat()
    }

    fn decoded(bytes: &[u8], is_complete: bool) -> (Vec<Event>, usize) {
        let (mut queue, mut events) = (Queue::default(), Vec::new());
        let used = queue.extend(bytes, is_complete, |wall, _| wall);
        queue.take_up_to(i64::MAX, |event| events.push(event));
        (events, used)
    }

    #[test]
    fn an_event_that_is_still_being_written_is_left_for_later() {
        let grant = event(4, 0, &1.5_f64.to_le_bytes(), 99);
        let unfinished = event(3, 0, &2.0_f64.to_le_bytes(), 0);
        let (events, used) = decoded(&[&grant[..], &unfinished].concat(), false);
        assert_eq!(used, grant.len());
        assert!(matches!(
            events[..],
            [Event { lane: 7, wall: 99, body: Body::Grant { time: Some(Stated::Float(1.5)), .. } }]
        ));
    }

    #[test]
    fn a_long_event_waits_for_its_seal_and_unknown_kinds_are_passed_over() {
        let note = event(15, 0, format!("{:80}", r#"{"is":"exec"}"#).as_bytes(), 5);
        assert_eq!(decoded(&note, false).1, 0);
        let sealed = [note, event(200, 0, &[0; 16], 6), event(14, 0, &[], 6)].concat();
        let (events, used) = decoded(&sealed, false);
        assert_eq!((events.len(), used), (1, sealed.len()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_events_are_read_the_same_wherever_the_bytes_are_cut(
            events in prop::collection::vec((1..20_u8, any::<u8>(), prop::collection::vec(any::<[u8; 8]>(), 0..9)), 0..12),
            cut in 0..900_usize,
        ) {
            let bytes: Vec<u8> = events.iter().flat_map(|(kind, flags, fields)| event(*kind, *flags, fields.as_flattened(), 1)).collect();
            let (mut pieces, used) = decoded(&bytes[..cut.min(bytes.len())], false);
            pieces.extend(decoded(&bytes[used..], true).0);
            prop_assert_eq!(format!("{pieces:?}"), format!("{:?}", decoded(&bytes, true).0));
        }
    }
}
