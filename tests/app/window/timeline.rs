use clockscope_analysis::Severity;
use clockscope_trace::Kind;
use egui::{Key, Modifiers, vec2};

use crate::support::*;

#[test]
fn a_mark_explains_itself_on_hover_and_is_selected_by_a_click() {
    let mut window = Window::finished("example:key-press");
    window.click("Fit");
    let extension = window.positions_of(Kind::Extend)[3];
    let on_it = window.0.state().point_of(extension).unwrap() + vec2(8.0, 0.0);
    window.press(Key::Home);
    window.0.hover_at(on_it);
    window.wait_for("model extends preparation");
    window.point(Modifiers::NONE, &[on_it]);
    assert_eq!(window.document().selected, Some(extension));
}

#[test]
fn it_zooms_about_the_pointer_pans_measures_and_fits() {
    let mut window = Window::finished("example:two-models");
    window.choose(&["Simulated", "Fit"]);
    let advances = window.positions_of(Kind::Advance);
    let place =
        |window: &Window, index: usize| window.0.state().point_of(window.positions_of(Kind::Event)[index]).unwrap();
    let (first, second) = (place(&window, 0), place(&window, 1));
    assert_eq!(advances.len(), 3);

    window.point(Modifiers::SHIFT, &[first, first.lerp(second, 0.5), second]);
    window.assert_shows(&["1 s simulated"]);

    window.0.hover_at(first);
    window.press(Key::W);
    assert!((place(&window, 0).x - first.x).abs() < 0.5);
    assert!(((place(&window, 1).x - first.x) / (second.x - first.x) - 1.5).abs() < 0.01);

    window.point(Modifiers::NONE, &[first, first - vec2(30.0, 0.0), first - vec2(100.0, 0.0)]);
    assert!((place(&window, 0).x - (first.x - 100.0)).abs() < 1.0);
    window.press(Key::F);
    assert_eq!(place(&window, 1), second);
}

#[test]
fn zoomed_out_one_extension_among_very_many_records_can_be_clicked() {
    let needle = r#"(until: "100s", participants: [
        (name: "model", cost: "10us", every: {"tick": "1ms"}, extension: "1ms", start: [Schedule("look", "61s")],
         on: {"tick": [], "look": [Ask(to: "eye", phase: "encoding", planned: "0")]}),
        (name: "eye", answer: "1us"),
    ])"#;
    let folder = Folder::new();
    let mut window = Window::finished(folder.write("needle.ron", needle));
    let [extension] = window.positions_of(Kind::Extend)[..] else { panic!("{}", window.extensions()) };
    assert!(window.document().trace().len() > 400_000);
    for axis in ["Simulated", "Wall", "Steps"] {
        window.choose(&[axis, "Go to the start", "Fit"]);
        let on_it = window.0.state().point_of(extension).unwrap();
        window.0.run_steps(30);
        window.point(Modifiers::NONE, &[on_it]);
        assert_eq!(window.document().selected, Some(extension), "{axis}");
    }
}

#[test]
fn of_thousands_of_lanes_only_those_in_view_are_made() {
    let folder = Folder::new();
    let crowd = r#"(until: "2ms", participants: [(name: "n", copies: 3000, every: {"e": "1ms"}, on: {"e": []})])"#;
    let mut window = Window::start(folder.write("crowd.ron", crowd), Default::default(), [1440.0, 860.0]);
    window.run_to_end();
    let lanes = |window: &Window| {
        window.text().lines().filter(|line| line.starts_with("Lane ")).map(str::to_owned).collect::<Vec<_>>()
    };
    let before = lanes(&window);
    assert!((10..60).contains(&before.len()), "{before:?}");
    window.press(Key::PageDown);
    assert!(!lanes(&window).contains(&before[0]));
}

/// In the strip that shows the whole run.
fn ticks_drawn(window: &Window) -> usize {
    let strip = window.control("The whole run").rect();
    let meshes = window.0.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
        egui::Shape::Mesh(mesh) if strip.expand(3.0).contains_rect(mesh.calc_bounds()) => Some(mesh),
        _ => None,
    });
    meshes.map(|mesh| mesh.vertices.len() / 4).sum()
}

#[test]
fn the_whole_run_strip_follows_findings_that_change_with_no_new_record() {
    let folder = Folder::new();
    let line = |ev: &str, who: &str, sim: i64, wall: i64| {
        format!("{}\n", serde_json::json!({"ev": ev, "who": who, "t": sim * MS, "wall": wall * MS}))
    };
    let steps = (0..10).flat_map(|step| {
        let grants = ["a", "b"].map(|who| line("grant", who, step, step * 2));
        [grants, ["a", "b"].map(|who| line("request", who, step + 1, step * 2 + 1))].concat()
    });
    let a_falls_silent = [line("grant", "a", 10, 20), line("grant", "b", 10, 20), line("request", "b", 11, 400)];
    let mut window = Window::open(folder.write("live.jsonl", steps.chain(a_falls_silent).collect::<String>()));
    let when_ended = ticks_drawn(&window);
    for (is_followed, ticks) in [(true, 0), (false, when_ended)] {
        window.choose(&["File", "Follow the file as it grows"]);
        window.until("the verdict changes", |window| {
            window.document().report().findings.iter().all(|finding| finding.severity == Severity::Note) == is_followed
        });
        assert_eq!(ticks_drawn(&window), ticks, "followed: {is_followed}");
    }
    assert!(when_ended > 0);
}

#[test]
fn among_many_lanes_the_one_that_a_finding_names_is_in_view() {
    let folder = Folder::new();
    let crowd = r#"(until: "9ms", participants: [
        (name: "n", copies: 200, every: {"e": "1ms"}, on: {"e": []}),
        (name: "culprit", start: [Schedule("e", "5ms")], on: {"e": [Hang]}),
    ])"#;
    let mut window = Window::start(folder.write("crowd.ron", crowd), Default::default(), [1440.0, 860.0]);
    window.run_to_end();
    assert!(window.control("The lanes").rect().contains_rect(window.control("Lane culprit").rect()));
}

#[test]
fn the_readout_gives_the_time_at_which_the_cursor_stands() {
    let mut window = Window::open("example:two-models");
    window.choose(&["Simulated", "Go to the start", "Playback speed", "0.001×", "Play"]);
    window.until("it is between two records", |window| window.document().head().is_some());
    window.click("Pause");
    window.settle();
    window.assert_shows(&[&format!("simulated {}", clockscope_trace::time::Span(window.document().cursor_value()))]);
}

#[test]
fn a_live_view_rolls_at_a_steady_scale_until_it_is_zoomed() {
    use std::io::Write;
    let folder = Folder::new();
    let step = |second: i64| {
        let line = |ev, wall: i64| {
            format!("{}\n", serde_json::json!({"ev": ev, "who": "a", "t": second * MS, "wall": wall * MS}))
        };
        line("request", second * 100) + &line("grant", second * 100 + 1)
    };
    let path = folder.write("live.jsonl", (0..10).map(step).collect::<String>());
    let mut window = Window::open(&path);
    window.choose(&["File", "Follow the file as it grows"]);
    let grow = |window: &mut Window, steps: std::ops::Range<i64>| {
        let lines: String = steps.clone().map(step).collect();
        std::fs::File::options().append(true).open(&path).unwrap().write_all(lines.as_bytes()).unwrap();
        window.until("the cursor is at the new end", |window| window.at_cursor().sim.0 == (steps.end - 1) * MS);
        let viewport = window.document().viewport();
        assert!((0.5..1.0).contains(&viewport.share_of(window.document().cursor_value())));
        viewport.span()
    };
    let first = grow(&mut window, 10..100);
    assert_eq!(grow(&mut window, 100..300), first);
    window.press(Key::F);
    assert!(grow(&mut window, 300..400) > 5.0 * first);
}
