//! Where the time went and what went wrong, on real logs and on generated ones.

mod comings_and_goings;
mod gate;
mod healthy;
mod logs;
mod planted;
mod predictions;
mod samples;
mod stamps;
mod write;
