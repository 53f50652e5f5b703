//! A table by number. Every event looks up several, and nearly all numbers are small, so those need no hashing.

use rustc_hash::FxHashMap;

const SMALL: u32 = 1024;

pub struct ByNumber<T> {
    small: Vec<Option<T>>,
    large: FxHashMap<u32, T>,
}

impl<T> Default for ByNumber<T> {
    fn default() -> Self {
        Self { small: Vec::new(), large: FxHashMap::default() }
    }
}

impl<T> ByNumber<T> {
    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<&T> {
        if number < SMALL { self.small.get(number as usize)?.as_ref() } else { self.large.get(&number) }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: u32) -> Option<&mut T> {
        if number < SMALL { self.small.get_mut(number as usize)?.as_mut() } else { self.large.get_mut(&number) }
    }

    pub fn insert(&mut self, number: u32, item: T) {
        if number < SMALL {
            self.small.resize_with(self.small.len().max(number as usize + 1), || None);
            self.small[number as usize] = Some(item);
        } else {
            self.large.insert(number, item);
        }
    }

    pub fn remove(&mut self, number: u32) -> Option<T> {
        if number < SMALL { self.small.get_mut(number as usize)?.take() } else { self.large.remove(&number) }
    }

    pub fn is_empty(&self) -> bool {
        self.values().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let small = (0..).zip(&self.small).filter_map(|(number, item)| Some((number, item.as_ref()?)));
        small.chain(self.large.iter().map(|(number, item)| (*number, item)))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.small.iter().flatten().chain(self.large.values())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.small.iter_mut().flatten().chain(self.large.values_mut())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_numbers_are_kept_alike() {
        let (mut table, numbers) = (ByNumber::default(), [0, 7, SMALL - 1, SMALL, u32::MAX]);
        numbers.into_iter().for_each(|number| table.insert(number, number));
        assert!(numbers.into_iter().all(|number| table.get(number) == Some(&number)));
        assert_eq!([7, SMALL, 8, SMALL + 1].map(|number| table.remove(number)), [Some(7), Some(SMALL), None, None]);
        assert_eq!(Vec::from_iter(table.iter().map(|(number, _)| number)), [0, SMALL - 1, u32::MAX]);
    }
}
