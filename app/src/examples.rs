//! The scenarios that ship inside the program.

use crate::scenario::Scenario;
use crate::words::UnknownName;

macro_rules! examples {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../assets/examples/", $name, ".ron")))),*] };
}

/// Each name and its text. The window opens on the first.
pub const EXAMPLES: &[(&str, &str)] = examples! {
    "key-press" "two-models" "startup-race" "schedule-now" "owned-clock" "hung-sensor" "crowd"
    "slow-link" "dropped-frame" "everyone-waits" "lockstep-no-reply" "order-varies" "own-clock"
};

pub fn find(name: &str) -> Result<(&'static str, &'static str), UnknownName> {
    let wanted = name.trim().trim_end_matches(".ron").replace('_', "-");
    let example = EXAMPLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted));
    example.copied().ok_or_else(|| UnknownName::new("example", name, EXAMPLES.iter().map(|(name, _)| *name)))
}

/// Each name and its title.
pub fn titles() -> Vec<(&'static str, String)> {
    EXAMPLES
        .iter()
        .map(|(name, text)| (*name, Scenario::parse(text).map(|scenario| scenario.name).unwrap_or_default()))
        .collect()
}
