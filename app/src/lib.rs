//! The `clockscope` program. This library exists so that its tests and benchmarks can drive the
//! window; it is not an API. To embed the engine, use `clockscope-core`.

#![doc(hidden)]

pub mod cli;
mod examples;
pub mod files;
mod hunt;
pub mod progress;
pub mod remote;
mod runs;
pub mod timeline;
pub mod ui;
pub mod view;
pub mod worker;

use clockscope_core::internal::{analysis, engine, formats, limits, scenario, time, trace, words};
