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
