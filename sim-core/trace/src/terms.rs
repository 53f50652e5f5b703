//! The names in `Config`, `Complaint` and `Claim` records that the analysis knows. They are part of the saved formats.

/// On the clock's lane: how many participants the broker in its `note` waits for.
pub const EXPECTS: &str = "expects";
/// The lane's steps begin at sums of floats that have left their grid, such as the time in its data.
pub const SUMMED: &str = "summed time";
/// On the clock's lane: 1 while the run has been given no time to end at, and otherwise 0.
pub const ENDLESS: &str = "endless";
/// The lane makes a timeout and throws it away, at the place in its `note`.
pub const DROPPED_TIMEOUT: &str = "dropped timeout";
/// HELICS's options.
pub const PERIOD: &str = "period";
pub const UNINTERRUPTIBLE: &str = "uninterruptible";
pub const WAITS_FOR_CURRENT_TIME: &str = "wait_for_current_time_update";

/// The sorts of complaint.
pub const ERROR: &str = "error";
pub const WARNING: &str = "warning";
pub const REFUSED: &str = "refused";

/// The sorts of claim: for a slot that must be given back, for an item, and for room for one.
pub const REQUEST: &str = "request";
pub const GET: &str = "get";
pub const PUT: &str = "put";
