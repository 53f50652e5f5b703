//! The core library: the time model, the analyses and the file formats.

#![allow(clippy::unwrap_used)]

mod advice;
mod analysis;
mod editing;
mod exports;
mod findings;
mod generate;
mod imports;
mod indexes;
mod language;
mod properties;
mod recorded;
mod rules;
mod sessions;
mod support;
mod worked;
