//! What a pixel shows agrees with the records under it, at any zoom.

use std::collections::HashMap;

use clockscope_analysis::{Measure, Part, Scope};
use clockscope_timeline::{Chart, Mark, Palette, PlotKind, Scale, Shape, Target};
use clockscope_trace::time::WallTime;
use clockscope_trace::{Axis, Kind, Lane, Trace};
use egui::{Rangef, Rect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::drawn::{Drawn, Marks, WIDTH, calling, taking_turns, words};

/// From the records alone: each stretch of wall time in which a lane worked.
fn work_of(trace: &Trace, lane: Lane) -> Vec<(i64, i64)> {
    let (mut work, mut since) = (Vec::new(), None);
    let is_caller = trace.iter().any(|record| record.kind == Kind::Call && record.peer == lane);
    for record in trace.iter() {
        match (record.kind, record.lane == lane, record.peer == lane) {
            (Kind::Grant | Kind::Call, true, _) | (Kind::Return, _, true) => since = Some(record.wall.0),
            (Kind::Join, true, _) if is_caller => since = Some(record.wall.0),
            (Kind::Request | Kind::Return, true, _) | (Kind::Call, _, true) => {
                work.extend(since.take().map(|since| (since, record.wall.0)))
            }
            _ => {}
        }
    }
    work
}

/// The share of these pixels' time that was work.
fn worked(work: &[(i64, i64)], scale: &Scale, x: Rangef) -> f32 {
    let (from, to) = (scale.value_at(x.min), scale.value_at(x.max));
    let within = work[work.partition_point(|one| one.1 < from)..].iter().take_while(|one| one.0 < to);
    within.map(|one| one.1.min(to) - one.0.max(from)).sum::<i64>() as f32 / (to - from).max(1) as f32
}

/// Each bright bar of work on a lane, with the share that its height stands for.
fn bars(marks: &Marks, lane: Lane) -> Vec<(Rangef, f32)> {
    let height = marks.rows.of(lane).unwrap().bar();
    let bar = |mark: &Mark| match mark.shape {
        Shape::Block(rect) if rect.bottom() == height.max && mark.color == Palette::DARK.lane(lane) => {
            Some((rect.x_range(), rect.height() / height.span()))
        }
        _ => None,
    };
    marks.lanes.iter().filter_map(bar).collect()
}

/// Stretches of rounds, each with its own costs and a little jitter.
fn costs() -> impl Strategy<Value = Vec<[i64; 2]>> {
    let cost = (3.0..6.5_f64).prop_map(|power| 10_f64.powf(power) as i64);
    let stretch = (prop_oneof![1..4_i64, 4..1500_i64], cost.clone(), cost);
    prop::collection::vec(stretch, 1..7).prop_map(|stretches| {
        let rounds = |(count, a, b)| {
            (0..count).map(move |round: i64| [a + a * (round * 7 % 5) / 50, b + b * (round * 3 % 7) / 70])
        };
        stretches.into_iter().flat_map(rounds).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn a_lanes_work_is_as_tall_as_its_records_say(costs in costs(), has_calls in any::<bool>(), about in 0.0..0.9) {
        let run = Drawn::log(&if has_calls { calling(costs) } else { taking_turns(costs) });
        for zoom in [1.0, 2.3, 7.0, 31.0, 400.0] {
            let scale = run.scale(Axis::Wall, zoom, about);
            let marks = run.marks(scale);
            for lane in run.trace.names.participants() {
                let (work, bars) = (work_of(&run.trace, lane), bars(&marks, lane));
                for (x, share) in bars.iter().filter(|(x, _)| scale.pixels.contains(x.min) && scale.pixels.contains(x.max)) {
                    // Its ends are rounded to pixels, and it is never thinner than one.
                    let (truth, rounding) = (worked(&work, &scale, *x), 2.5 / x.span());
                    prop_assert!((truth - share).abs() <= 0.035 + rounding, "{x:?} shows {share}, not {truth}, at zoom {zoom}");
                    prop_assert!(worked(&work, &scale, x.expand(1.5)) > 0.0, "{x:?} has no work under it");
                }
                for pixel in (2..WIDTH as i32 - 2).map(|left| Rangef::new(left as f32, left as f32 + 1.0)) {
                    let is_painted = bars.iter().any(|(x, _)| x.intersects(pixel.expand(1.0)));
                    prop_assert!(is_painted || worked(&work, &scale, pixel) == 0.0, "work at {pixel:?} is lost at zoom {zoom}");
                }
            }
        }
    }

    #[test]
    fn the_clocks_lane_gives_each_its_share_of_the_waiting(costs in costs(), about in 0.0..0.9) {
        // While a script and its simulator alternate, whoever works is whom the run waits for.
        let run = Drawn::log(&calling(costs));
        let work: Vec<_> = run.trace.names.participants().map(|lane| (lane, work_of(&run.trace, lane))).collect();
        let first_call = run.trace.get(run.positions_of(Kind::Call)[0]).wall.0;
        let mut judged = 0;
        for zoom in [1.0, 5.0, 90.0] {
            let scale = run.scale(Axis::Wall, zoom, about);
            let header = run.marks(scale).header;
            let waits: Vec<&Mark> = header.iter().filter(|mark| matches!(mark.target, Target::Waited(_))).collect();
            let full = waits.iter().fold(Rect::NOTHING, |all, mark| all.union(mark.shape.bounds())).height();
            for mark in waits {
                let (rect, Target::Waited(Part::Work(lane))) = (mark.shape.bounds(), mark.target) else { continue };
                if scale.value_at(rect.left()) > first_call {
                    let truth = worked(&work[lane.index() - 1].1, &scale, rect.x_range());
                    prop_assert!((truth - rect.height() / full).abs() <= 0.02 + 1.1 / rect.width(), "{rect:?} for {truth}");
                    judged += 1;
                }
            }
        }
        prop_assert!(judged > 0 || run.trace.len() < 8);
    }

    #[test]
    fn a_plot_and_a_range_keep_their_lowest_and_highest_step(costs in costs(), zoom in 1.0..20.0, about in 0.0..0.9) {
        let run = Drawn::log(&taking_turns(costs));
        let scale = run.scale(Axis::Wall, zoom, about);
        let chart = Chart::new(PlotKind::StepCost, run.plotted(), None, &scale, &Palette::DARK);
        for lane in run.trace.names.participants() {
            let Scope { range, .. } = scale.scope();
            let steps: Vec<_> = work_of(&run.trace, lane).into_iter().filter(|step| range.contains(&step.0)).collect();
            let points = chart.lines.iter().find(|line| line.name == run.trace.names.lane(lane)).map_or(&[][..], |line| &line.points);
            for (began, ended) in &steps {
                let (x, length) = (f64::from(scale.x(*began)), (ended - began) as f64);
                let covers = |[[at, least], [_, most]]: &[[f64; 2]; 2]| (at - x).abs() <= 2.01 && (*least..=*most).contains(&length);
                prop_assert!(points.as_chunks().0.iter().any(covers));
            }
            let mut lengths: Vec<i64> = steps.iter().map(|(began, ended)| ended - began).collect();
            lengths.sort_unstable();
            prop_assert!(points.iter().all(|[_, length]| lengths.binary_search(&(*length as i64)).is_ok()));
            let spread = run.study.statistics.spread(&run.trace, Measure::Steps(lane), &scale.scope(), 3);
            prop_assert_eq!(spread.histogram.count(), lengths.len() as u64);
            prop_assert!(spread.longest.iter().map(|step| step.value).eq(lengths.iter().rev().take(3).copied()));
        }
    }
}

#[test]
fn steady_work_is_one_even_height_at_every_zoom_too_far_out_for_single_steps() {
    for log in [taking_turns(vec![[30_000, 70_000]; 20_000]), calling(vec![[30_000, 70_000]; 20_000])] {
        let run = Drawn::log(&log);
        for zoom in (0..34).map(|step| 1.15_f64.powi(step)) {
            let marks = run.marks(run.scale(Axis::Wall, zoom, 0.5));
            for (lane, share) in [("a", 0.3), ("b", 0.7)] {
                let mut bars = bars(&marks, run.lane(lane));
                bars.retain(|(x, _)| x.max > 8.0 && x.min < WIDTH - 8.0);
                assert!(matches!(bars[..], [(_, shown)] if (shown - share).abs() < 0.02), "{lane} at {zoom}: {bars:?}");
            }
        }
    }
}

#[test]
fn a_regular_run_with_a_little_jitter_has_no_gaps_and_even_shares_at_any_zoom() {
    let jittered = |round: i64, cost: i64| cost + cost * (round * 7 % 11 - 5) / 100;
    let run = Drawn::log(&calling((0..5000).map(|round| [jittered(round, 392_000), jittered(round / 2, 408_000)])));
    let mut folded = 0;
    for zoom in (0..60).map(|step| 1.08_f64.powi(step)) {
        let scale = run.scale(Axis::Wall, zoom, 0.5);
        let (marks, cycle) = (run.marks(scale), (800_000.0 / scale.span_of(1.0)) as f32);
        let mut bars = bars(&marks, run.lane("b"));
        bars.retain(|(x, _)| x.min > 60.0 || x.span() > 60.0);
        let crowds = bars.iter().filter(|(_, share)| *share < 1.0).count();
        assert!(crowds == 0 || crowds == bars.len(), "steps and crowds alternate at {cycle} pixels a cycle");
        let of_b = marks.header.iter().filter(|mark| mark.target == Target::Waited(Part::Work(run.lane("b"))));
        let inner = of_b.map(|mark| mark.shape.bounds()).filter(|rect| rect.left() > 60.0 && rect.right() < 680.0);
        let heights: Vec<f32> = inner.map(|rect| rect.height()).collect();
        if cycle < 8.0 {
            assert!(heights.iter().all(|height| (height / 34.0 - 0.51).abs() < 0.04), "{cycle}: {heights:?}");
            folded += heights.len();
        }
    }
    assert!(folded > 100);
}

#[test]
fn one_slow_step_among_very_many_stays_in_sight_though_it_is_thinner_than_a_pixel() {
    let costs = (0..60_000).map(|round| [10_000, if round == 41_234 { 200_000 } else { 10_000 }]);
    let run = Drawn::log(&taking_turns(costs));
    let slow = run.trace.find(run.lane("b"), 0..run.trace.len(), Kind::Grant).nth(41_234).unwrap().0;
    for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
        let scale = run.scale(axis, 1.0, 0.0);
        let marks = run.marks(scale).lanes;
        let beacons: Vec<_> = marks.iter().filter(|mark| matches!(mark.shape, Shape::Beacon(_))).collect();
        assert!(
            matches!(beacons[..], [only] if only.target == Target::Record(slow) && only.shape.bounds().width() >= 3.0)
        );
        assert!(words(&marks).contains(&"200 µs step"));
        let chart = Chart::new(PlotKind::Speed, run.plotted(), None, &scale, &Palette::DARK);
        let slowest = chart.lines[0].points.iter().map(|point| point[1]).fold(f64::MAX, f64::min);
        assert!((slowest - 1e6 / 210_200.0).abs() < 1e-6, "{slowest}");
    }
    // A range of whole blocks and two ragged ends counts each step once.
    let scope = Scope { axis: Axis::Simulated, range: 777_000_000..=50_001_000_000 };
    let spread = run.study.statistics.spread(&run.trace, Measure::Steps(run.lane("b")), &scope, 1);
    assert_eq!(
        (spread.histogram.count(), spread.histogram.median().0, spread.longest[0].record),
        (49_225, 10_000, slow)
    );
}

#[test]
fn zoomed_out_a_single_spike_of_lag_keeps_its_height() {
    let run = Drawn::scenario(
        r#"(clock: RealTime(), until: "60s", participants: [
        (name: "a", every: {"tick": "1ms"}, start: [Schedule("slow", "37s")], on: {"tick": [], "slow": [Work("1700us")]}),
    ])"#,
    );
    for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
        let chart = Chart::new(PlotKind::Lag, run.plotted(), None, &run.scale(axis, 1.0, 0.0), &Palette::DARK);
        let points = &chart.lines[0].points;
        let heights: Vec<f64> = points.iter().map(|point| point[1]).filter(|lag| *lag > 0.0).collect();
        assert_eq!((heights, points.len() < 3000), (vec![700_000.0], true), "{axis:?}");
    }
}

#[test]
fn with_the_critical_path_on_only_what_the_run_waited_for_is_bright() {
    let run = Drawn::file("tests/samples/helics/off-path.txt");
    let scale = run.scale(Axis::Wall, 4.0, 0.5);
    let view =
        clockscope_timeline::view::View { cursor: run.trace.len() - 1, critical_path: true, ..Default::default() };
    let marks = run.marks_of(scale, &view);
    let (from, to) = scale.ends();
    let parts: HashMap<_, _> = run
        .study
        .path()
        .unwrap()
        .parts_of(WallTime(from), WallTime(to))
        .into_iter()
        .filter_map(|(part, time)| if let Part::Work(lane) = part { Some((lane, time)) } else { None })
        .collect();
    for lane in run.trace.names.participants() {
        let area = |(x, share): (Rangef, f32)| x.intersection(scale.pixels).span().max(0.0) * share;
        let pixels: f32 = bars(&marks, lane).into_iter().map(area).sum();
        let expected = parts.get(&lane).map_or(0.0, |time| time.0 as f64 / scale.span_of(1.0)) as f32;
        assert!((pixels - expected).abs() < 0.05 * WIDTH, "{}: {pixels} for {expected}", run.trace.names.lane(lane));
    }
}
