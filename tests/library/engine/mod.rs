//! The engine's records, checkpoints and own clocks.

mod hashes;
mod own_clocks;
mod replaying;
mod seeded;
mod what_if;
