//! Each thing has the mark that the manual promises.

use clockscope_analysis::{Requests, why};
use clockscope_timeline::view::View;
use clockscope_timeline::{Chart, Palette, PlotKind, Shape, Target, Track, Viewport};
use clockscope_trace::{Axis, Kind, Lane};

use super::drawn::{Drawn, calling, taking_turns, words};
use crate::support::{MS, project_file};

const THREE: &str = r#"(until: "3s", participants: [
    (name: "a", cost: "1ms", every: {"e": "500ms"}, on: {"e": []}),
    (name: "b", cost: "2ms", every: {"e": "1s"}, on: {"e": []}),
    (name: "c", start: [Schedule("e", "1h")], on: {"e": []}),
])"#;

/// Just before the clock advances to this time.
fn before_advance(run: &Drawn, millis: i64) -> View {
    let advance = run.positions_of(Kind::Advance).into_iter().find(|pos| run.trace.get(*pos).sim.0 == millis * MS);
    View { cursor: advance.unwrap() - 1, ..View::default() }
}

#[test]
fn standing_requests_are_labelled_and_the_earliest_says_so() {
    let run = Drawn::scenario(THREE);
    let labels = |millis, axis| {
        let marks = run.marks_of(run.scale(axis, 1.0, 0.0), &before_advance(&run, millis)).lanes;
        let tags: Vec<_> = marks.into_iter().filter(|mark| matches!(mark.shape, Shape::Tag(..))).collect();
        words(&tags).join(" | ")
    };
    assert_eq!(labels(1500, Axis::Simulated), "1.5 s, earliest | 2 s | 3600 s →");
    assert_eq!(labels(2000, Axis::Simulated), "2 s, tied earliest | 2 s, tied earliest | 3600 s →");
    assert_eq!(labels(1500, Axis::Wall), "until 1.5 s, earliest | until 2 s | until 3600 s");
}

#[test]
fn each_granted_request_is_a_hop_of_its_own() {
    let run = Drawn::scenario(THREE);
    let scale = run.scale(Axis::Simulated, 1.0, 0.0);
    let marks = run.marks(scale);
    let hops_of_b = marks.lanes.iter().filter_map(|mark| match (&mark.shape, mark.target) {
        (Shape::Hop(arch), Target::Record(pos)) if run.trace.get(pos).lane == run.lane("b") => {
            Some([arch.left(), arch.right()])
        }
        _ => None,
    });
    let expected = [0, 1000, 2000].map(|from| [scale.x(from * MS), scale.x((from + 1000) * MS)]);
    assert_eq!(hops_of_b.collect::<Vec<_>>(), expected);
}

#[test]
fn one_whose_request_is_on_its_link_is_not_said_to_have_yet_to_ask() {
    let run = Drawn::scenario(
        r#"(until: "1s", participants: [(name: "a", latency: "1ms", every: {"e": "1s"}, on: {"e": []})])"#,
    );
    let sent = run.trace.iter().position(|record| record.kind == clockscope_trace::Kind::RequestSent).unwrap();
    assert_eq!(
        Requests::at(&run.trace, sent).outlook(&run.trace),
        "The clock waits for a, whose request is on its way."
    );
}

#[test]
fn the_outlook_names_whom_the_clock_waits_for_and_ties_as_ties() {
    let run = Drawn::scenario(THREE);
    let outlook = |pos| Requests::at(&run.trace, pos).outlook(&run.trace);
    let (alone, tied) = (before_advance(&run, 1500).cursor, before_advance(&run, 2000).cursor);
    assert_eq!(outlook(alone), "All have asked, so the clock goes to the earliest: 1.5 s, for a.");
    assert_eq!(
        outlook(alone - 1),
        "The clock waits for b, who has yet to ask. The earliest request is from a, until 1.5 s."
    );
    assert_eq!(outlook(tied), "All have asked. a and b tie for the earliest, 2 s.");
    assert!(why(&run.trace, tied + 1).text.starts_with("a and b tied for the earliest request, 2 s."));
}

#[test]
fn requests_that_are_moved_to_a_record_are_those_found_there_afresh() {
    let run = Drawn::file("assets/examples/crowd.ron");
    let (mut moved, len) = (Requests::at(&run.trace, 0), run.trace.len().min(4000));
    for pos in (0..300).map(|hop| (hop * 7 + hop % 3 * 11 + hop / 50 * 600) % len) {
        moved.move_to(&run.trace, pos);
        assert_eq!(format!("{moved:?}"), format!("{:?}", Requests::at(&run.trace, pos)), "{pos}");
    }
}

#[test]
fn a_caller_waits_for_its_call_and_works_between() {
    let run = Drawn::log(&calling([[1000, 9000]; 5]));
    let (call, back) = (run.positions_of(Kind::Call)[2], run.positions_of(Kind::Return)[2]);
    let doing = |pos| ["a", "b"].map(|name| Requests::at(&run.trace, pos).words_for(&run.trace, run.lane(name)));
    assert_eq!(
        (doing(call), doing(back)),
        (["calls b", "working"].map(String::from), ["working", "has reached 3 ms"].map(String::from))
    );
    assert_eq!(
        why(&run.trace, call).text,
        "b was to go from 2 ms to 3 ms. It worked for 9 µs of wall time while its caller waited."
    );
}

#[test]
fn the_band_names_the_clocks_mode() {
    for (example, mode) in [("key-press", "fast"), ("slow-link", "real time at 1×"), ("owned-clock", "owned by ")] {
        let run = Drawn::file(&format!("assets/examples/{example}.ron"));
        let header = run.marks(run.scale(Axis::Simulated, 1.0, 0.0)).header;
        assert!(words(&header).iter().any(|label| label.starts_with(mode)), "{example}: {:?}", words(&header));
    }
}

#[test]
fn a_jump_is_a_labelled_break_and_an_absurd_one_does_not_squash_the_run() {
    let run = Drawn::file("tests/samples/faults/clock-relayed-twice.jsonl");
    let marks = run.marks(run.scale(Axis::Wall, 1.0, 0.0)).lanes;
    assert!(marks.iter().filter(|mark| matches!(mark.shape, Shape::Break(_))).count() >= 6);
    assert!(words(&marks).iter().any(|label| label.starts_with("jumps back ")), "{:?}", words(&marks));

    let bag = Drawn::file("tests/samples/ros2/two-clocks.mcap");
    let header = bag.marks(bag.scale(Axis::Wall, 1.0, 0.0)).header;
    assert_eq!(header.iter().filter(|mark| matches!(mark.shape, Shape::Break(_))).count(), 6);
    assert!(words(&header).iter().any(|label| label.starts_with("jumps back ")), "{:?}", words(&header));

    let time = |step: i64| if step < 190 { step * MS } else { 500_000_000 * MS + step * MS };
    let lines = (0..200).map(|step| format!(r#"{{"ev":"grant","who":"a","wall":{step}000,"t":{}}}"#, time(step)));
    let leaping = Drawn::log(&lines.collect::<Vec<_>>().join("\n"));
    let span = Viewport::fitting([&leaping.trace], Axis::Simulated).span();
    assert!((189e6..220e6).contains(&span), "{span}");
}

#[test]
fn past_the_palette_lanes_of_one_colour_differ_in_their_slits() {
    let looks: std::collections::HashSet<_> =
        (1..=28).map(Lane).map(|lane| (Palette::DARK.lane(lane), Palette::slits(lane))).collect();
    assert_eq!(looks.len(), 28);
}

#[test]
fn the_first_plot_is_the_gravest_findings_and_progress_never_runs_backwards() {
    for (file, plot) in [
        ("assets/examples/key-press.ron", PlotKind::Drift),
        ("assets/examples/slow-link.ron", PlotKind::Lag),
        ("tests/samples/faults/rounded-step.jsonl", PlotKind::ClocksApart),
        ("tests/samples/faults/rare-slow-step.jsonl", PlotKind::StepCost),
        ("tests/samples/faults/clock-relayed-twice.jsonl", PlotKind::SimulatedAgainstWall),
        ("tests/samples/helics/slow-sink.txt", PlotKind::StepCost),
    ] {
        let run = Drawn::file(file);
        assert_eq!(PlotKind::Automatic.settled(&run.trace, &run.report), Some(plot), "{file}");
        for axis in [Axis::Simulated, Axis::Wall, Axis::Steps] {
            let chart = Chart::new(
                PlotKind::SimulatedAgainstWall,
                run.plotted(),
                None,
                &run.scale(axis, 1.0, 0.0),
                &Palette::DARK,
            );
            assert!(
                chart.lines[0].points.windows(2).all(|pair| pair[0][0] <= pair[1][0] && pair[0][1] <= pair[1][1]),
                "{file}"
            );
        }
    }
}

#[test]
fn a_plot_of_a_growing_run_ends_where_its_study_does() {
    let ticking = |until| {
        format!(
            r#"(until: "{until}", participants: [(name: "a", cost: "1ms", every: {{"e": "1s"}}, on: {{"e": []}})])"#
        )
    };
    let run = Drawn { study: Drawn::scenario(&ticking("5s")).study, ..Drawn::scenario(&ticking("20s")) };
    let scale = run.scale(Axis::Simulated, 1.0, 0.0);
    for kind in [PlotKind::Drift, PlotKind::SimulatedAgainstWall] {
        let chart = Chart::new(kind, run.plotted(), None, &scale, &Palette::DARK);
        assert!(chart.lines[0].points.iter().all(|[x, _]| *x <= f64::from(scale.x(6_000 * MS))), "{kind:?}");
    }
}

#[test]
fn a_value_that_has_only_just_been_written_can_be_seen() {
    let run = Drawn::log(
        r#"{"ev":"grant","who":"tank","t":0,"wall":0}
{"ev":"request","who":"tank","t":1000000000,"wall":1000}
{"ev":"grant","who":"tank","t":1000000000,"wall":2000}
{"ev":"value","who":"tank","name":"level","data":3,"wall":3000}
"#,
    );
    let scale = run.scale(Axis::Simulated, 1.0, 0.0);
    let chart = Chart::new(Track::of_value("tank", "level"), run.plotted(), None, &scale, &Palette::DARK);
    let area = egui::Rect::from_x_y_ranges(scale.pixels, 0.0..=60.0);
    let dot = Shape::Dot(egui::pos2(scale.x(1_000 * MS), chart.y_of(3.0, area)), 2.5);
    assert!(chart.scene(area, &Palette::DARK).marks.iter().any(|mark| mark.shape == dot));
}

#[test]
fn the_plot_of_clocks_that_part_ends_at_the_findings_figure() {
    for file in ["rounded-step", "frames-counted-twice"] {
        let run = Drawn::file(&format!("tests/samples/faults/{file}.jsonl"));
        let chart =
            Chart::new(PlotKind::ClocksApart, run.plotted(), None, &run.scale(Axis::Wall, 1.0, 0.0), &Palette::DARK);
        let (points, apart) = (&chart.lines[0].points, run.report.findings[0].apart_ns.unwrap() as f64);
        assert_eq!((chart.lines.len(), points[0][1]), (1, 0.0), "{file}");
        assert!((points[points.len() - 1][1] / apart - 1.0).abs() < 0.1, "{file}: {points:?}, {apart}");
    }
}

#[test]
fn no_two_labels_overlap_in_any_example_or_fault_on_any_axis_at_any_zoom() {
    let files = ["assets/examples", "tests/samples/faults"].into_iter().flat_map(|folder| {
        std::fs::read_dir(project_file(folder))
            .unwrap()
            .map(move |file| format!("{folder}/{}", file.unwrap().file_name().display()))
    });
    let mut labels_seen = 0;
    for file in files.filter(|file| !file.ends_with(".json") && !file.contains("-ok")) {
        let run = Drawn::file(&file);
        for (axis, zoom) in
            [Axis::Simulated, Axis::Wall, Axis::Steps].into_iter().flat_map(|axis| (0..8).map(move |zoom| (axis, zoom)))
        {
            let view = View { cursor: run.trace.len() * (4 + zoom % 2 * 6) / 10 - 1, ..View::default() };
            let marks = run.marks_of(run.scale(axis, 1.7_f64.powi(zoom as i32), 0.4), &view);
            let labels: Vec<&Shape> = marks
                .header
                .iter()
                .chain(&marks.lanes)
                .map(|mark| &mark.shape)
                .filter(|shape| shape.words().is_some())
                .collect();
            for (index, label) in labels.iter().enumerate() {
                let overlapped =
                    labels[..index].iter().find(|other| other.bounds().shrink(0.5).intersects(label.bounds()));
                assert_eq!(overlapped, None, "{label:?} in {file}, {axis:?}, zoom {zoom}");
            }
            labels_seen += labels.len();
        }
    }
    assert!(labels_seen > 2000);
}

#[test]
fn phases_that_overlap_have_rows_of_their_own() {
    let run = Drawn::scenario(
        r#"(until: "1s", participants: [
        (name: "model", strict: true, every: {"go": "100ms"}, on: {"go": [Ask(to: "arm", phase: "reach", planned: "250ms")]}),
        (name: "arm"),
    ])"#,
    );
    let marks = run.marks(run.scale(Axis::Simulated, 1.0, 0.0)).lanes;
    let bars: Vec<_> =
        marks.iter().filter(|mark| matches!(mark.shape, Shape::Bar(_))).map(|bar| bar.shape.bounds()).collect();
    assert!(bars.len() >= 9);
    for (index, bar) in bars.iter().enumerate() {
        assert!(bars[..index].iter().all(|other| !other.intersects(bar.shrink(0.1))), "{bar:?}");
    }
}

#[test]
fn a_hold_is_drawn_for_as_long_as_it_lasted() {
    let run = Drawn::log(
        r#"{"ev":"grant","who":"a","wall":0,"t":0}
{"ev":"request","who":"a","wall":1000000,"t":5}
{"ev":"hold","who":"a","wall":2000000,"t":0,"stamp":5}
{"ev":"grant","who":"a","wall":9000000,"t":5}
{"ev":"request","who":"a","wall":10000000,"t":9}
"#,
    );
    let scale = run.scale(Axis::Wall, 1.0, 0.0);
    let marks = run.marks(scale).lanes;
    let held = marks.iter().find(|mark| matches!(mark.shape, Shape::Hatched(..))).unwrap().shape.bounds();
    assert_eq!([held.left(), held.right()], [2, 9].map(|millis| scale.x(millis * MS)));
    assert!(words(&marks).contains(&"held 7 ms"));
}

#[test]
fn an_odd_step_is_marked_only_if_it_has_weight_beside_the_lane_that_works_the_most() {
    let labels = |odd: i64| {
        let run = Drawn::log(&taking_turns((0..40).map(|round| [50 * MS, if round == 20 { odd } else { MS / 10 }])));
        words(&run.marks(run.scale(Axis::Simulated, 1.0, 0.0)).lanes).join(" | ")
    };
    assert!(!labels(4 * MS).contains("step"), "{}", labels(4 * MS));
    assert!(labels(120 * MS).contains("120 ms step"), "{}", labels(120 * MS));
}

#[test]
fn a_wait_that_takes_no_simulated_time_has_no_bar_there() {
    let run = Drawn::log(
        r#"{"ev":"grant","who":"a","wall":0,"t":0}
{"ev":"await","who":"a","wall":1000000,"name":"its turn"}
{"ev":"awaited","who":"a","wall":9000000,"name":"its turn"}
{"ev":"request","who":"a","wall":10000000,"t":5000}
{"ev":"grant","who":"a","wall":11000000,"t":5000}
"#,
    );
    let bars = |axis| {
        let marks = run.marks(run.scale(axis, 1.0, 0.0)).lanes;
        marks.iter().filter(|mark| matches!(mark.shape, Shape::Hatched(..))).count()
    };
    assert_eq!([Axis::Simulated, Axis::Wall].map(bars), [0, 1]);
}

#[test]
fn extensions_of_phases_that_overlap_are_not_called_drift() {
    let name = |period: &str| {
        let run = Drawn::scenario(&format!(
            r#"(until: "2s", participants: [
            (name: "model", cost: "1ms", every: {{"go": "{period}"}}, on: {{"go": [Ask(to: "arm", phase: "reach", planned: "150ms")]}}),
            (name: "arm", answer: "5ms"),
        ])"#
        ));
        Chart::new(PlotKind::Drift, run.plotted(), None, &run.scale(Axis::Simulated, 1.0, 0.0), &Palette::DARK).name
    };
    assert_eq!([name("1s"), name("100ms")], ["Drift", "Extensions"]);
}
