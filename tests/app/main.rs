//! The program, end to end: the real binary, real sockets and the window's own controls.
//!
//! The ignored tests need a display or SimPy, and `.ci/run` runs them.

#![allow(clippy::unwrap_used)]

mod bags;
mod commands;
mod control_characters;
mod docs;
mod fuzzed;
mod installed;
mod keeping;
mod large_sessions;
mod losing_nothing;
mod misbehaving_clients;
mod predicting;
mod python;
mod real_window;
mod recording;
mod replacing;
mod seeing;
mod serving;
mod support;
mod window;
mod wire;
