//! The core library: the time model, the analyses and the file formats.

#![allow(clippy::unwrap_used)]

mod advice;
mod analysis;
mod blame;
mod editing;
mod engine;
mod exports;
mod findings;
mod generate;
mod imports;
mod indexes;
mod language;
mod logs;
mod properties;
mod recorded;
mod rules;
mod sessions;
mod store;
mod support;
mod worked;
