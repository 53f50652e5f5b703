use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Chunked;

/// Items numbered in the order in which they came, and found by a key. A clone shares nearly all of it.
#[derive(Clone, Debug)]
pub(crate) struct Numbered<T> {
    pub items: Chunked<T, 1024>,
    slots: Arc<HashTable<Slot>>,
}

/// It keeps its hash, so that the table grows without looking at any item.
#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    number: u32,
}

#[inline]
fn short_hash(key: impl Hash) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}

/// The table takes bits from both ends.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Chunked::default(), slots: Arc::default() }
    }
}

impl<T: Clone> Numbered<T> {
    #[inline]
    pub fn find(&self, key: impl Hash, is_it: impl Fn(&T) -> bool) -> Option<u32> {
        let slot = self.slots.find(widened(short_hash(key)), |slot| is_it(&self.items[slot.number as usize]))?;
        Some(slot.number)
    }

    pub fn push(&mut self, key: impl Hash, item: T) -> u32 {
        let slot = Slot { hash: short_hash(key), number: self.items.len() as u32 };
        Arc::make_mut(&mut self.slots).insert_unique(widened(slot.hash), slot, |slot| widened(slot.hash));
        self.items.push(item);
        slot.number
    }

    pub fn prefix(&self, count: usize) -> Self {
        let mut slots = self.slots.clone();
        if count < self.items.len() {
            Arc::make_mut(&mut slots).retain(|slot| (slot.number as usize) < count);
        }
        Self { items: self.items.prefix(count), slots }
    }
}
