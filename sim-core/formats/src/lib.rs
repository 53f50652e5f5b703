//! Files in and out: sessions, other tools' logs, and exports.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

mod csv_cells;
pub mod export;
mod import;
mod jsonl_fields;
mod recognise;
pub mod safe_json;
pub mod session;

use std::io::{self, Read};

pub use self::import::{Assembler, Follower, LogError, LogFile, LogReader, Observation, Polled, SqliteBag};
pub use self::recognise::{Recognised, recognise};

use self::session::{Session, SessionError};
use clockscope_trace::{Origin, OutOfMemory, Trace, limits};

/// What a file turned out to be.
pub enum Opened {
    /// Its text, not yet checked.
    Scenario(String),
    Session(Box<Session>),
    Log(Box<Trace>),
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error("a scenario may be at most {} MB", limits::SCENARIO_BYTES >> 20)]
    LargeScenario,
    #[error("line {line} is not UTF-8; save the file with the UTF-8 encoding")]
    NotUtf8 { line: usize },
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// What [`open`] can read, in words.
pub const OPENABLE: &str =
    "a scenario (RON), a Clockscope session, a JSON-lines trace, a simulator's log or a ROS 2 bag";

/// Recognises a file by its content, and reads it. `run` picks one of several runs, from 1.
pub fn open(file: impl Read, run: Option<usize>) -> Result<Opened, OpenError> {
    Ok(match recognise(file)? {
        Recognised::Scenario(text) => Opened::Scenario(text),
        Recognised::Session(file) => Opened::Session(Box::new(session::read_run(file, run)?)),
        Recognised::Log(file) => Opened::Log(Box::new(read_log(LogFile::new(file, run))?)),
    })
}

pub fn read_log(mut log: LogFile<impl Read>) -> Result<Trace, OpenError> {
    let mut trace = Trace::new(Origin::default());
    while let Some(batch) = log.next_batch()? {
        trace.try_append(&batch)?;
    }
    *trace.origin_mut() = log.origin();
    Ok(trace)
}
