//! A clock and stamped messages, as a bag has them.

use clockscope_analysis::Run;
use clockscope_core::{FindingKind, Report};
use clockscope_trace::time::{SimTime, WallTime};
use clockscope_trace::{Batch, Kind, Lane, Names, Origin, Record};

use super::write::Dice;
use crate::support::*;

/// 800 ticks of 10 ms at half speed, with a message of this age at every tenth.
fn report_with_ages(mut age_at: impl FnMut(i64) -> i64) -> Report {
    let mut names = Names::default();
    let (scan, mut records) = (names.intern_lane("/scan", None), Vec::new());
    for tick in 0..800 {
        let (sim, wall) = (SimTime((1000 + tick * 10) * MS), WallTime(tick * 20 * MS));
        records.push(Record { sim, wall, ..Record::new(Kind::Advance, Lane::CLOCK) });
        if tick % 10 == 5 {
            records.push(Record { sim, wall, ..Record::new(Kind::Event, scan).valued(sim.0 - age_at(tick)) });
        }
    }
    let mut run = Run::new(Origin::default());
    run.append(&Batch { names: names.since(&mut Default::default()), records, ..Batch::default() });
    run.report()
}

#[test]
fn a_steady_or_a_noisy_age_is_a_figure_and_no_fault() {
    let steady = report_with_ages(|_| 30 * MS);
    assert_eq!((steady.participants[0].median_age_ns, steady.real_time_factor), (Some(30 * MS), Some(0.5)));
    assert!(steady.findings.is_empty());
    for seed in 0..200 {
        let mut dice = Dice(seed);
        assert!(report_with_ages(|_| dice.between(0, 900 * MS)).findings.is_empty(), "{seed}");
    }
}

#[test]
fn stamps_that_drift_from_the_clock_are_named_with_their_direction() {
    for (sign, title) in [(1, "/scan falls 795 ms behind the clock"), (-1, "/scan runs 795 ms ahead of the clock")] {
        let found = &report_with_ages(|tick| sign * tick * MS).findings[0];
        assert_eq!((found.kind, &found.title[..], found.apart_ns), (FindingKind::ClocksDiverge, title, Some(795 * MS)));
    }
}
