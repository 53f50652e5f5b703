//! What was looked for, and what this trace could not tell, so that silence is not taken for health.

use clockscope_trace::words::list;
use clockscope_trace::{Outcome, Traits};

use super::{Context, Finding, FindingKind, any_of, silence};

#[derive(Default)]
pub(crate) struct Coverage {
    pub checked: Vec<String>,
    pub cannot_tell: Vec<String>,
}

pub(crate) fn coverage(context: &Context<'_>, findings: &[Finding]) -> Coverage {
    let has_messages = context.detectors.messages.any_were_read();
    let mut coverage = Coverage::default();
    let mut add = |is_checked: bool, checked: &[&str], cannot_tell: &str| {
        if is_checked {
            coverage.checked.extend(checked.iter().map(|what| (*what).to_owned()));
        } else if !cannot_tell.is_empty() {
            coverage.cannot_tell.push(cannot_tell.to_owned());
        }
    };
    let has = |traits| context.traits.contains(traits);
    if has(Traits::MASTER_CLOCK) {
        add(
            true,
            &["stalls", "deaths", "drift", "lag", "late followers", "missing and stale messages", "slow steps"],
            "",
        );
        return coverage;
    }
    let lanes = context.names.participants();
    let has_calls = lanes.clone().any(|lane| context.totals[lane].has_called);
    add(has(Traits::GRANTS), &["stalls", "livelocks"], "who waits for whom, or whether anyone hung (it has no grants)");
    add(true, &["clock jumps"], "");
    add(context.has_ages(), &["stamps that drift from the clock"], "");
    add(
        context.figures.is_some(),
        &["slow steps"],
        if has(Traits::WALL) { "" } else { "where the wall time went (it has none)" },
    );
    if has(Traits::GRANTS) {
        add(has_messages || has_calls, &["diverging clocks"], "");
        add(has_messages, &["stale messages"], "how old messages were (it has none)");
    }
    if let Some(figures) = context.figures {
        add(
            figures.paced.speed.is_some(),
            &["missed deadlines"],
            "whether it was meant to keep to real time (--speed says so)",
        );
        if let Some(sleeper) = figures.paced.sleeper {
            add(
                false,
                &[],
                &format!("how much of each step of {} is sleep, but by inference", context.names.lane(sleeper.lane)),
            );
        }
    }
    let unsure =
        if any_of(findings, &[FindingKind::Livelock]) { Vec::new() } else { silence::stalls_and_unsure(context).1 };
    let unsure: Vec<&str> = unsure.iter().map(|lane| context.names.lane(*lane)).collect();
    if !unsure.is_empty() {
        add(false, &[], &format!("whether {} finished (the records end in the middle of a step)", list(&unsure)));
    } else if context.outcome() == Outcome::Open && lanes.clone().any(|lane| context.totals[lane].is_waiting()) {
        add(false, &[], "whether the run ended or stuck (its records end in waiting)");
    }
    coverage
}
