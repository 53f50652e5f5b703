//! Notices that the machine has slept, where the wall clock goes on meanwhile: on macOS and Windows.

use clockscope_trace::time::Span;

use super::native;

/// The two clocks tick at different moments, and anything shorter may come of that.
const SHORTEST: Span = Span::SECOND;

pub struct Sleeps {
    /// How far the wall clock is ahead of the time awake.
    lead: i64,
}

/// The wall clock is read first, so that a delay between the two readings cannot look like sleep.
fn lead() -> i64 {
    native::now() - native::time_awake()
}

impl Sleeps {
    pub fn watch() -> Self {
        Self { lead: lead() }
    }

    /// For how long it has slept since this was last asked.
    pub fn length(&mut self) -> Option<Span> {
        self.note(lead())
    }

    fn note(&mut self, lead: i64) -> Option<Span> {
        let gained = Span(lead - self.lead);
        self.lead = self.lead.max(lead);
        (gained >= SHORTEST).then_some(gained)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sleep_is_told_once_and_a_slow_reading_is_none() {
        let mut sleeps = Sleeps { lead: 0 };
        let told = [16, -5_000, 16, 60_016, 60_016].map(|millis| sleeps.note(Span::millis(millis).0));
        assert_eq!(told, [None, None, None, Some(Span::millis(60_000)), None]);
    }
}
