//! `run` and `serve` when their surroundings fail.
