//! Where the time went and what went wrong, on real logs and on generated ones.

mod comings_and_goings;
mod endings;
mod evidence;
mod flows;
mod functions;
mod gate;
mod healthy;
mod instances;
mod logs;
mod planted;
mod predictions;
mod samples;
mod spikes;
mod stamps;
mod write;
