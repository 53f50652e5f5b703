//! What a hunt says of its verdict.

use std::ops::{Range, RangeInclusive};

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::{count, list};

use super::Difference;
use crate::Delay;

/// As in "pump by 100 ms in its steps before 3 s".
fn delayed(delay: &Delay) -> String {
    let steps = match (delay.during.start, delay.during.end) {
        (SimTime::ZERO, SimTime::MAX) => "each of its steps".to_owned(),
        (SimTime::ZERO, end) => format!("its steps before {end}"),
        (start, _) => format!("its steps from {start} on"),
    };
    format!("{} by {} in {steps}", delay.who, delay.by)
}

pub fn varies(difference: &Difference) -> String {
    format!(
        "It varies from run to run, with nothing changed: {}.\n\
         Look there for a random number with no seed, the order of a set, the real clock, or a race that is close.",
        difference.text
    )
}

pub fn differed_once(delay: &Delay, difference: &Difference) -> String {
    format!(
        "It varies. One run differed, with a delay of {}: {}.\n\
         Two more runs with that delay did not, so it is not known whether the delay was the cause.",
        delayed(delay),
        difference.text
    )
}

pub fn same(plain_runs: u32, delays: &[Delay], untried: &[String], left_out: &[String]) -> String {
    let mut text = format!(
        "It gave the same steps, events, values, output and exit status in {}",
        count(plain_runs.into(), "plain run")
    );
    text +=
        if delays.is_empty() { ". It has no lane that can be delayed." } else { ", and with each of these delays:" };
    text.extend(delays.iter().map(|delay| format!("\n- {}", delayed(delay))));
    if !untried.is_empty() {
        text += &format!("\nThere were no runs left to delay {}.", list(untried));
    }
    if !left_out.is_empty() {
        text += &format!("\nThese lines were taken to tell of wall time, and were left out: {}.", list(left_out));
    }
    text + "\nA race that needs another delay, or two at once, would be missed."
}

pub fn timing(
    delay: &Delay,
    difference: &Difference,
    threshold: Range<Span>,
    steps: Option<RangeInclusive<SimTime>>,
    is_cured: bool,
    is_as_plain: bool,
) -> String {
    let (who, least) = (&delay.who, threshold.end);
    let threshold = match threshold.start {
        Span::ZERO => format!("A delay of {least} is enough, and less was not tried."),
        harmless => format!("A delay of {least} is enough, and one of {harmless} is not."),
    };
    let step = match steps {
        Some(steps) if steps.start() == steps.end() => {
            format!(" The first step that matters is the one at {}.", steps.end())
        }
        Some(steps) => format!(" The first step that matters lies from {} to {}.", steps.start(), steps.end()),
        None => String::new(),
    };
    let cure = match (is_cured, is_as_plain) {
        (true, true) => "Strict timing cures it: with that on, the delay changes nothing.",
        (true, false) => {
            "Strict timing cures it: with that on, the delay changes nothing. Its result is not the plain run's, which rests on who is quicker."
        }
        (false, _) => {
            "Strict timing does not cure it, so look for where the program reads the real clock or has a timeout."
        }
    };
    format!(
        "The result depends on how long {who} takes. With a delay of {}: {}.\n{threshold}{step}\n{cure}",
        delayed(delay),
        difference.text
    )
}
