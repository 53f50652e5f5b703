use std::sync::Arc;

/// A list that only grows. Its full chunks never move, so growing leaves no holes in memory, and
/// they are shared, so a clone copies only the tail.
#[derive(Clone, Debug)]
pub struct Chunked<T, const CHUNK: usize = 16_384> {
    sealed: Vec<Arc<[T]>>,
    tail: Vec<T>,
}

impl<T, const CHUNK: usize> Default for Chunked<T, CHUNK> {
    fn default() -> Self {
        Self { sealed: Vec::new(), tail: Vec::new() }
    }
}

impl<T, const CHUNK: usize> Chunked<T, CHUNK> {
    pub fn len(&self) -> usize {
        self.sealed.len() * CHUNK + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.tail.push(item);
        if self.tail.len() == CHUNK {
            self.sealed.push(self.tail.drain(..).collect());
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        match self.sealed.get(index / CHUNK) {
            Some(chunk) => chunk.get(index % CHUNK),
            None => self.tail.get(index - self.sealed.len() * CHUNK),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.sealed.iter().flat_map(|chunk| chunk.iter()).chain(&self.tail)
    }

    pub fn iter_from(&self, first: usize) -> impl ExactSizeIterator<Item = &T> {
        (first..self.len()).map(|index| &self[index])
    }

    /// Its first `count` items.
    pub fn prefix(&self, count: usize) -> Self
    where
        T: Clone,
    {
        let count = count.min(self.len());
        let last = self.sealed.get(count / CHUNK).map_or(&self.tail[..], |chunk| chunk);
        Self { sealed: self.sealed[..count / CHUNK].to_vec(), tail: last[..count % CHUNK].to_vec() }
    }

    /// How many items the two begin with alike.
    pub fn common_len(&self, other: &Self) -> usize
    where
        T: PartialEq,
    {
        let shared = CHUNK * self.sealed.iter().zip(&other.sealed).take_while(|(a, b)| Arc::ptr_eq(a, b)).count();
        shared + self.iter_from(shared).zip(other.iter_from(shared)).take_while(|(a, b)| a == b).count()
    }

    /// As [`slice::partition_point`].
    pub fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> usize {
        let whole_chunks = self.sealed.partition_point(|chunk| is_before(&chunk[CHUNK - 1]));
        let rest = self.sealed.get(whole_chunks).map_or(&self.tail[..], |chunk| chunk);
        whole_chunks * CHUNK + rest.partition_point(is_before)
    }
}

impl<T, const CHUNK: usize> std::ops::Index<usize> for Chunked<T, CHUNK> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        match self.sealed.get(index / CHUNK) {
            Some(chunk) => &chunk[index % CHUNK],
            None => &self.tail[index - self.sealed.len() * CHUNK],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_slice_at_every_length() {
        let mut list = Chunked::<usize, 4>::default();
        for length in 0..20 {
            assert!(list.iter().copied().eq(0..length) && list.get(length).is_none());
            assert!((0..length).all(|index| list[index] == index));
            assert!((0..=length + 1).all(|limit| list.partition_point(|item| *item < limit) == limit.min(length)));
            for count in 0..=length {
                let mut prefix = list.prefix(count);
                assert!(prefix.iter().copied().eq(0..count));
                prefix.push(99);
                assert_eq!(prefix.common_len(&list), count);
            }
            list.push(length);
        }
    }
}
