//! The `clockscope` program. This library exists so that its tests and benchmarks can drive the
//! window; it is not an API. To embed the engine, use `clockscope-core`.

#![doc(hidden)]

pub mod cli;
mod examples;
pub mod files;
mod folding;
mod hunt;
pub mod progress;
pub mod record;
pub mod remote;
mod runs;
pub mod ui;
mod what_if;
pub mod worker;

use clockscope_analysis as analysis;
use clockscope_engine::{self as engine, scenario};
use clockscope_formats as formats;
pub use clockscope_recorder::system;
use clockscope_timeline::{self as timeline, view};
use clockscope_trace::{self as trace, limits, time, words};
