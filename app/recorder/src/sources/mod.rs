//! The files that a recorded command's processes write, and that we read as they grow.

mod log;
mod output;
mod streams;
mod tail;

pub use self::log::{Log, Transcriber, WholeRun};
pub use self::output::Output;
pub use self::streams::{News, Streams};
pub use self::tail::Tail;
