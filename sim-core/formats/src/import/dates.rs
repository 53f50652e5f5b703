//! Tells calendar time in a simulated clock from a run that is simply long.
//!
//! A program that reads the machine's clock by mistake states some 50 years, the time since 1970. So does a model of 50
//! years. They differ in how they get there: the model by steps, and the mistake by one leap, after which it stays.

use clockscope_trace::time::{SimTime, Span};

const DAY: i64 = 86_400 * Span::SECOND.0;
const YEAR: i64 = 365 * DAY;

/// The start of the year 2000.
const EARLIEST_DATE: SimTime = SimTime(946_684_800 * Span::SECOND.0);

/// Times from here on are near the largest that fits, and stand for "never".
const NEVER: SimTime = SimTime(9_000_000_000 * Span::SECOND.0);

/// A time that is more than this many times the furthest one before it was leapt to.
const LEAP: i64 = 4;

/// Whether it can be read as a date from the year 2000 on.
pub(super) fn is_calendar_time(time: SimTime) -> bool {
    time >= EARLIEST_DATE
}

/// What a log's times show, in whatever order they come.
#[derive(Default)]
pub(super) struct Dates {
    /// The furthest time that is too small to be a date.
    furthest_simulated: SimTime,
    /// The least and the greatest of those that could be.
    large: Option<(SimTime, SimTime)>,
    /// No machine's clock is read at just such a time, but many runs end at one.
    has_whole_years: bool,
}

impl Dates {
    #[inline]
    pub fn note(&mut self, time: SimTime) {
        if !is_calendar_time(time) {
            self.furthest_simulated = self.furthest_simulated.max(time);
        } else if time < NEVER {
            let (least, greatest) = self.large.unwrap_or((time, time));
            self.large = Some((least.min(time), greatest.max(time)));
            self.has_whole_years |= [YEAR, YEAR + DAY / 4].iter().any(|year| time.0 % year == 0);
        }
    }

    /// Whether some clock counts from zero.
    pub fn has_simulated_times(&self) -> bool {
        self.furthest_simulated > SimTime::ZERO
    }

    /// Whether it is a date in a run that counts from zero, and so cannot go on that run's axis.
    #[inline]
    pub fn is_stray(&self, time: SimTime) -> bool {
        is_calendar_time(time) && self.has_simulated_times() && (time >= NEVER || !self.is_a_long_run())
    }

    fn is_a_long_run(&self) -> bool {
        let Some((least, greatest)) = self.large else { return false };
        let furthest = self.furthest_simulated.0;
        let is_reached_by_steps = least.0 / LEAP <= furthest;
        // A clock that starts at a date covers about as much time as the others do.
        let goes_on_for_years = (greatest - least).0 > YEAR + 2 * furthest;
        is_reached_by_steps || goes_on_for_years || self.has_whole_years
    }
}
