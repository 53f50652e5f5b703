use std::io;

use clockscope_trace::limits;
use clockscope_trace::words::{count, grouped};

/// Why a log cannot be opened at all.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is empty. {}", openable())]
    Empty,
    #[error("its format is not recognised. {}", openable())]
    Unknown,
    #[error("it is {kind}, which Clockscope does not read; {advice}")]
    NeedsConverting { kind: &'static str, advice: &'static str },
    #[error("it is an SQLite database, but no ROS 2 bag, or one whose beginning is damaged")]
    NotABag,
    #[error("its `{field}` has fractions, but must be whole nanoseconds; for seconds, call the field `{field}_s`")]
    NotNanoseconds { field: &'static str },
    #[error("line {line} is longer than the limit of {} MB", limits::LINE_BYTES >> 20)]
    LongLine { line: u64 },
    #[error("a log may have at most {}", count(limits::PARTICIPANTS as u64, "lane"))]
    TooManyLanes,
    #[error("a log may have at most {}", count(limits::RECORDS, "record"))]
    TooManyRecords,
    #[error("it holds {}, so there is no run {wanted}", count(*runs as u64, "run"))]
    NoSuchRun { wanted: usize, runs: usize },
    /// `clues` are the first line that was not understood, and the notices.
    #[error("it was taken for this format: {format}, but nothing in it gives a record{}", after(clues))]
    NoRecords { format: &'static str, clues: Vec<String> },
}

fn openable() -> String {
    format!("Clockscope opens a scenario (RON), a session, and these logs: {}", super::known_formats())
}

fn after(clues: &[String]) -> String {
    clues.iter().map(|clue| format!(". {}", clue.trim_end_matches('.'))).collect()
}

/// Why one line was left out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("not of this format")]
    OtherText,
    #[error("cut off")]
    CutOff,
    #[error("not valid JSON")]
    NotJson,
    #[error("it has no `{0}`")]
    Lacks(&'static str),
    #[error("a grant needs `t` or `t_s`")]
    GrantWithoutTime,
    #[error("`{0}` has the wrong type")]
    WrongType(&'static str),
    #[error("`{0}` is whole nanoseconds; for seconds, write `{0}_s`")]
    NotNanoseconds(&'static str),
    #[error("`{0}` has a fraction, but is whole nanoseconds; for seconds, write `{0}_s`")]
    Fraction(&'static str),
    #[error("`{0}_s` is not a number of seconds")]
    NotSeconds(&'static str),
    #[error("`{0}` is negative")]
    Negative(&'static str),
    #[error("`speed` must be a number above zero")]
    NotASpeed,
    #[error("its {0} is not a number")]
    NotANumber(&'static str),
    #[error("its time is too large")]
    TooLate,
    #[error("a name may have at most {} bytes", grouped(limits::NAME_BYTES as u64))]
    LongName,
}

/// The name, if it is within the limit.
pub(super) fn checked_name(name: &str) -> Result<&str, Unreadable> {
    if name.len() > limits::NAME_BYTES { Err(Unreadable::LongName) } else { Ok(name) }
}
