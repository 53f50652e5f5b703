use crate::Names;

/// How much of a run there is up to some point: a count of each thing that grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub records: usize,
    pub inputs: usize,
    /// Including the clock's.
    pub lanes: usize,
    /// Including the empty one.
    pub words: usize,
}

impl Default for Cut {
    fn default() -> Self {
        Self::START
    }
}

impl Cut {
    /// Before anything has happened.
    pub const START: Self = Self { records: 0, inputs: 0, lanes: 1, words: 1 };

    pub fn new(records: usize, inputs: usize, names: &Names) -> Self {
        Self { records, inputs, lanes: names.lane_count(), words: names.word_count() }
    }

    /// What lies before both.
    pub fn within(self, other: Self) -> Self {
        Self {
            records: self.records.min(other.records),
            inputs: self.inputs.min(other.inputs),
            lanes: self.lanes.min(other.lanes),
            words: self.words.min(other.words),
        }
    }

    /// Whether it reaches at least as far as `other` in everything.
    pub fn covers(self, other: Self) -> bool {
        self.within(other) == other
    }
}
