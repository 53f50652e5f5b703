use egui::{Key, Modifiers};

use crate::support::*;

const COMMENTED: &str = r#"// Kept by the form.
Scenario(until: "1s", participants: [
    (name: "a", cost: "1ms", every: {"tick": "100ms"}, on: {"tick": []}), // So is this.
])
"#;

#[test]
fn a_mistake_is_shown_at_its_line_and_the_mended_text_runs_at_once() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("mine.ron", COMMENTED.replace("cost", "cots")));
    window.assert_shows(&["line 3", "`cost`"]);
    window.type_into("Scenario text", COMMENTED);
    window.settle();
    window.click("Save the text");
    assert_eq!(window.document().report().participants[0].events, 10);
    assert_eq!(folder.read("mine.ron"), COMMENTED);
    assert!(!window.document().has_unsaved_work());
}

#[test]
fn the_form_adds_and_changes_a_participant_and_keeps_the_comments() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("mine.ron", COMMENTED));
    window.press_with(Modifiers::COMMAND, Key::E);
    window.choose(&["+ Participant", "A periodic simulator"]);
    window.enter("Name of simulator", "camera");
    for (field, value) in [("camera: cost", "7ms"), ("camera: latency", "1ms"), ("camera: step every", "4Hz")] {
        window.type_into(field, value);
    }
    window.click("Save the text");
    window.settle();
    let camera = &window.document().report().participants[1];
    assert_eq!((camera.events, camera.busy_ns), (4, Some(5 * 9 * MS)));
    assert_says(&folder.read("mine.ron"), &["// Kept by the form.", "// So is this.", "4Hz"]);
}

#[test]
fn a_new_scenario_starts_from_an_example_and_is_saved_by_name() {
    let folder = Folder::new();
    let mut window = Window::open("example:key-press");
    window.choose(&["File", "New from an example", "Two models, one clock", "Save the text"]);
    window.give_path(&folder.path("new"));
    assert_eq!(folder.read("new.ron"), include_str!("../../../assets/examples/two-models.ron"));
}

#[test]
fn a_file_changed_on_disk_offers_a_reload() {
    let folder = Folder::new();
    let mut window = Window::finished(folder.write("mine.ron", COMMENTED));
    folder.write("mine.ron", COMMENTED.replace("100ms", "50ms"));
    window.wait_for("on disk");
    window.click_part("Reload");
    window.until("it has reloaded", |window| window.document().runs().len() == 2);
    window.run_to_end();
    assert_eq!(window.document().report().participants[0].events, 20);
}

#[test]
fn in_the_editor_the_save_key_saves_the_text_and_revert_brings_it_back() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("mine.ron", COMMENTED));
    window.press_with(Modifiers::COMMAND, Key::E);
    window.click("Text");
    window.type_into("Scenario text", "oops");
    window.click("Revert");
    assert_eq!(window.document().scenario_text(), COMMENTED);
    window.type_into("Scenario text", &COMMENTED.replace("1ms", "2ms"));
    window.press_with(Modifiers::COMMAND, Key::S);
    assert_says(&folder.read("mine.ron"), &["2ms"]);

    window.choose(&["File", "Save session as…"]);
    window.give_path(&folder.path("other.ron"));
    window.assert_shows(&["A session is not text"]);
    assert!(!folder.path("other.ron").exists());
}

#[test]
fn a_model_a_slow_camera_and_an_arm_are_built_in_the_form_and_each_change_runs_at_once() {
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "New scenario", "Templates", "One participant"]);
    window.choose(&["+ Participant", "A sensor", "+ Participant", "An actuator"]);
    window.choose(&["Add an action to model on tick", "Ask"]);
    window.enter("model on tick, action 1: then", "seen");
    window.choose(&["Add an action to model on seen", "Move", "model on seen, action 1: to", "arm"]);
    window.type_into("model: tick every", "500ms");
    let drift = |window: &mut Window| {
        window.settle();
        assert_eq!((window.document().report().sim_ns, window.document().runs().len()), (1000 * MS, 2));
        window.document().report().participants[0].drift_ns
    };
    window.enter("camera: answer", "0");
    let quick = drift(&mut window);
    window.enter("camera: answer", "4ms");
    assert!(drift(&mut window) > quick);
    window.assert_shows(&["model drifts"]);

    window.click("Remove camera");
    assert!(!window.document().scenario_text().contains("camera") && drift(&mut window) == 0);
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(drift(&mut window) > quick);
}

#[test]
fn the_text_completes_a_word_and_says_all_that_is_missing() {
    let folder = Folder::new();
    let lacking = r#"(until: "1s", participants: [(name: "a", every: {"x": "1s", "y": "1s"})])"#;
    let mut window = Window::open(folder.write("mine.ron", lacking));
    window.assert_shows(&["a has no `x`", "a has no `y`"]);
    window.click("Add the missing events");
    window.type_into("Scenario text", "start: [wor");
    window.press(Key::Tab);
    assert_eq!(window.document().scenario_text(), r#"start: [Work("5ms")"#);
}

#[test]
fn typing_runs_each_sound_text_in_one_tab_named_by_what_differs_and_is_undone_as_one() {
    let folder = Folder::new();
    let mut window = Window::finished(folder.write("mine.ron", COMMENTED));
    window.press_with(Modifiers::COMMAND, Key::E);
    window.click("Text");
    for (cost, busy) in [("2ms", 2), ("3m s", 2), ("3ms", 3), ("4ms", 4)] {
        window.type_into("Scenario text", &COMMENTED.replace("1ms", cost));
        window.settle();
        assert_eq!(window.document().report().participants[0].busy_ns, Some(11 * busy * MS), "{cost}");
        assert_eq!(window.document().runs().len(), 2);
    }
    assert_eq!(window.document().shown().name(), "a cost 4ms");
    window.choose(&["Edit", "Undo"]);
    assert_eq!((window.document().scenario_text(), window.document().runs().len()), (COMMENTED, 1));
    window.choose(&["Edit", "Redo"]);
    assert_says(window.document().scenario_text(), &["4ms"]);
}

#[test]
fn a_name_runs_without_enter_and_leaves_no_empty_event_and_one_that_nothing_runs_says_so() {
    let mut window = Window::open("example:two-models");
    window.choose(&["File", "New scenario", "Templates", "One participant"]);
    window.type_into("model: tick every", "");
    window.press(Key::Backspace);
    window.settle();
    window.assert_shows(&["Nothing runs this", "Nothing to do after"]);
    window.choose(&["Add an action to model at the start", "Schedule"]);
    assert_says(window.document().scenario_text(), &[r#""next": []"#]);
    window.type_into("model at the start, action 1: event", "tick");
    window.until("it has run", |window| !window.document().scenario_text().contains("next"));
    assert!(!window.text().contains("Nothing runs this"));
    window.choose(&["Templates", "Two simulators that exchange messages"]);
    assert_eq!(window.document().runs().len(), 3);
}
