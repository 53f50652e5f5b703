//! The engine's records, checkpoints and own clocks.
