//! What the lines that gave no record show about the whole log.

use crate::import::Unreadable;
use clockscope_trace::words::count;

#[derive(Default)]
pub(super) struct LeftOut {
    /// Whether the trace is part of a program's whole output, as a logger's prefix on its first line shows.
    is_among_output: Option<bool>,
    other_output: u64,
    /// How many had a fraction in a time, and in which field.
    fractions: Option<(u64, &'static str)>,
}

impl LeftOut {
    pub fn begin(&mut self, first_line: &str) {
        self.is_among_output.get_or_insert(!first_line.starts_with('{'));
    }

    /// Returns whether the line should have been understood.
    pub fn note(&mut self, why: &Unreadable) -> bool {
        match why {
            Unreadable::OtherText if self.is_among_output == Some(true) => {
                self.other_output += 1;
                return false;
            }
            Unreadable::Fraction(field @ ("t" | "wall")) => self.fractions.get_or_insert((0, field)).0 += 1,
            _ => {}
        }
        true
    }

    /// If many lines have seconds in a field, so have those that were read, where the number happened to be whole.
    pub fn field_in_seconds(&self, lines_read: u64) -> Option<&'static str> {
        const ONE_IN: u64 = 10;
        self.fractions.filter(|(lines, _)| lines * ONE_IN >= lines_read).map(|(_, field)| field)
    }

    pub fn notice(&self) -> Option<String> {
        (self.other_output > 0).then(|| format!("Passed over: {} of other output.", count(self.other_output, "line")))
    }
}
