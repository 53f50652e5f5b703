//! The thread that makes a run's records: orders go in and updates come out, over bounded channels.
//!
//! A full channel slows the worker and drops nothing. Each run has a worker and channels of its
//! own, so nothing from before a fork can reach the run after it.

mod driver;
mod feeds;
mod link;
mod pacer;
mod relay;
mod thread;

pub use driver::{Driver, Turn};
pub use feeds::Reread;
pub(crate) use feeds::{follow, reread};
pub(crate) use link::{Link, Order, Update, Wake, Worker};
pub use pacer::{Pace, Sleeper};
pub(crate) use relay::{nothing_yet, relay, run_of};
pub(crate) use thread::{Start, drive};
