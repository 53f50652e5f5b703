//! The engine's records, checkpoints and own clocks.

mod hashes;
mod seeded;
