//! Other programs' logs, as traces.
//!
//! Bytes go through [`text`] (or [`bag`]) to the format's importer, which writes to a [`Builder`]. Formats whose lines
//! may be out of order keep them in a [`sorter`] until they are released.

mod actr;
mod assembler;
mod bag;
mod builder;
mod cognitive;
mod csv;
mod dates;
mod error;
mod file;
mod follower;
mod helics;
mod jsonl;
mod line;
mod ns3;
mod omnetpp;
mod pyactr;
mod reader;
mod sorter;
mod stints;
mod text;

pub use self::assembler::{Assembler, Observation};
pub use self::bag::SqliteBag;
pub use self::error::LogError;
pub use self::file::LogFile;
pub use self::follower::{Follower, Polled};
pub use self::reader::LogReader;
pub(crate) use self::text::is_log;

use self::builder::Builder;
use self::error::Unreadable;
use clockscope_trace::time::Span;

/// A kind of log that is made of lines.
struct Format {
    name: &'static str,
    /// Whether only this format could have the line.
    recognises: fn(&str) -> bool,
    importer: fn() -> Box<dyn LineImporter>,
    /// Whether other text normally lies between its lines, and so may well end the file.
    has_other_text: bool,
}

const FORMATS: &[&Format] =
    &[&jsonl::FORMAT, &helics::FORMAT, &ns3::FORMAT, &omnetpp::FORMAT, &pyactr::FORMAT, &actr::FORMAT, &csv::FORMAT];

/// Every kind of log, in words.
fn known_formats() -> String {
    FORMATS.iter().map(|format| format.name).chain([bag::NAME]).collect::<Vec<_>>().join(", ")
}

pub(crate) fn is_bag(head: &[u8]) -> bool {
    head.starts_with(bag::MAGIC)
}

/// How much of what it holds an importer is to let go of.
#[derive(Clone, Copy, PartialEq)]
enum Release {
    /// What is at least this much wall time older than the newest line. More may come.
    OlderThan(Span),
    /// The log has ended.
    Everything,
}

/// What every format does once it has been fed. One that writes its records as it reads needs none of it.
trait Importer: Send {
    fn release(&mut self, _how: Release, _builder: &mut Builder) -> Result<(), LogError> {
        Ok(())
    }

    /// Writes the records of one released line. Returns whether there was one.
    fn write_next(&mut self, _builder: &mut Builder) -> Result<bool, LogError> {
        Ok(false)
    }

    /// What the reader should know about the log so far.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}

trait LineImporter: Importer {
    /// `line` is trimmed, and not empty.
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable>;

    /// Reads many lines, and gives the index of each that it could not. For a format that can do so in parallel.
    fn read_lines(&mut self, lines: &[&str], builder: &mut Builder) -> Vec<(usize, Unreadable)> {
        let results = lines.iter().map(|line| self.read_line(line, builder));
        results.enumerate().filter_map(|(index, result)| Some((index, result.err()?))).collect()
    }

    /// Whether a last line that lacks its newline can be seen to be whole.
    fn is_whole(&self, _line: &str) -> bool {
        true
    }
}
