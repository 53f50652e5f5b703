//! A trace's lanes. They are met in the file's order, but numbered in that of the sorted lines.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use clockscope_trace::words::{count, excerpt};
use clockscope_trace::{Lane, LaneName, Names};

/// Whose a line is if it does not say, as in a trace of one program.
const UNNAMED: &str = "program";

const ALIKE_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Lanes {
    as_met: Names,
    numbers: Vec<Option<Lane>>,
    /// What a `join` line said of its lane.
    declared: FxHashMap<Lane, LaneName>,
    by_look: FxHashMap<String, Lane>,
    alike: Vec<[Lane; 2]>,
    unnamed_lines: u64,
}

/// What is left of a name without its letter case, spacing and Unicode form.
fn look(name: &str) -> String {
    name.nfkc()
        .filter(|c| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}'))
        .flat_map(char::to_lowercase)
        .collect()
}

impl Lanes {
    /// Including the clock's.
    pub fn count(&self) -> usize {
        self.as_met.lane_count()
    }

    #[inline]
    pub fn meet(&mut self, name: &str) -> Lane {
        self.as_met.find_lane(name).unwrap_or_else(|| {
            let lane = self.as_met.intern_lane(name, None);
            if let Some(other) = self.by_look.insert(look(name), lane) {
                self.alike.push([other, lane]);
            }
            lane
        })
    }

    pub fn name(&self, met: Lane) -> &str {
        self.as_met.lane(met)
    }

    pub fn unnamed(&mut self) -> Lane {
        self.unnamed_lines += 1;
        self.meet(UNNAMED)
    }

    pub fn declare(&mut self, name: LaneName) {
        let lane = self.meet(&name.name);
        self.declared.insert(lane, name);
    }

    /// The trace's number for a lane as it was met.
    #[inline]
    pub fn number(&mut self, met: Lane, names: &mut Names) -> Lane {
        if met == Lane::CLOCK {
            return met;
        }
        if self.numbers.len() <= met.index() {
            self.numbers.resize(met.index() + 1, None);
        }
        *self.numbers[met.index()].get_or_insert_with(|| {
            names.intern_grouped(
                self.declared.remove(&met).unwrap_or_else(|| LaneName::new(self.as_met.lane(met), None)),
            )
        })
    }

    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        for pair in self.alike.iter().take(ALIKE_SHOWN) {
            let [one, other] = pair.map(|lane| excerpt(self.as_met.lane(lane)));
            notices.push(format!(
                "{one:?} and {other:?} differ only in letter case, spacing or Unicode form, and are taken as two participants."
            ));
        }
        if self.unnamed_lines > 0 {
            let (lines, verb) =
                (count(self.unnamed_lines, "line"), if self.unnamed_lines == 1 { "has" } else { "have" });
            notices.push(format!("{lines} {verb} no `who`, and went to a lane called {UNNAMED}."));
        }
        notices
    }
}
