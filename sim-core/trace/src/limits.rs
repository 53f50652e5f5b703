//! The most that is accepted. Each is set well above what people bring, and refused by name.

/// Bytes in a scenario file.
pub const SCENARIO_BYTES: usize = 16 << 20;
/// Participants in a run, counting copies, or lanes in a log.
pub const PARTICIPANTS: usize = 100_000;
/// Levels of `Repeat`, `Chance` and `InTurn` inside one another.
pub const NESTING: usize = 32;
/// Events, periods and random places over all participants, each copy having its own.
pub const SCRIPT_SLOTS: usize = 20_000_000;
/// Bytes in a name.
pub const NAME_BYTES: usize = 1024;
/// Bytes in one line of a log or of the wire.
pub const LINE_BYTES: usize = 1 << 20;
/// Bytes in a log or a session.
pub const FILE_BYTES: u64 = 16 << 30;
/// Records kept, unless a flag raises it.
pub const RECORDS: u64 = 100_000_000;
/// Records that a trace can index, whatever the flags say.
pub const RECORDS_AT_MOST: u64 = 4_000_000_000;
