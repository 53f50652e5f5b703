//! Mistakes in a scenario are shown where they are, with what was probably meant.

use clockscope_core::Simulation;
use clockscope_formats::{Opened, open};

use crate::support::*;

#[test]
fn each_mistake_has_its_line_column_and_nearest_name() {
    let text = example("key-press");
    for (right, wrong, points_at, says) in [
        ("cost:", "cots:", "cots", "did you mean `cost`"),
        ("Move(", "move(", "move(", "did you mean `Move`"),
        ("role: Sensor", "role: Sensr", "Sensr", "did you mean `Sensor`"),
        (r#"to: "keyboard""#, r#"to: "keybord""#, "\"keybord", "did you mean `keyboard`"),
        (r#"then: "pressed""#, r#"then: "presed""#, "\"presed", "did you mean `pressed`"),
        ("$answer", "$anser", "\"$anser", "did you mean `answer`"),
        (r#""2ms""#, r#""2""#, "\"2\"", "needs a unit"),
        (r#""2ms""#, "2ms", "2ms,", "double quotes"),
        (r#""250ms""#, r#""0""#, "\"0\"", "above zero"),
        (r#"name: "screen""#, r#"name:  "model""#, "\"model\", role: Sensor", "already a participant"),
        ("role: Model", r#"role: "Model""#, "\"Model", "without quotes"),
        (r#"cost: "2ms","#, r#"cost: "2ms""#, "latency", "comma"),
    ] {
        let broken = text.replacen(right, wrong, 1);
        let error = Simulation::new(&broken).unwrap_err();
        let pointed: String = broken.lines().nth(error.line - 1).unwrap().chars().skip(error.column - 1).collect();
        assert!(pointed.starts_with(points_at), "{wrong}: {error} points at `{pointed}`");
        assert_says(&error.message, &[says]);
    }
}

#[test]
fn values_out_of_range_and_inputs_past_a_limit_are_refused() {
    let nested =
        |depth: usize| format!(r#"(name: "a", start: [{}{}])"#, "Repeat(1, [".repeat(depth), "])".repeat(depth));
    assert!(Simulation::new(&scenario("", &nested(32))).is_ok());
    for (fields, cast, says) in [
        ("clock: RealTime(speed: 0),", r#"(name: "a")"#, "above zero"),
        (r#"params: {"p": "0"},"#, r#"(name: "a", extension: "$p")"#, "above zero"),
        ("", r#"(name: "a", start: [Chance(1.5, [])])"#, "from 0 to 1"),
        ("", r#"(name: "a", copies: 99999999999)"#, "at most 100,000"),
        ("", r#"(name: "a", on: {"e": [], "e": []})"#, "twice"),
        ("", r#"(name: "a", start: [Send(to: "a", message: "m")])"#, "add \"m\": [] to the `on` of a"),
        ("", &nested(33), "limit of 32"),
        ("", &nested(100_000), "limit of 32"),
    ] {
        assert_says(&Simulation::new(&scenario(fields, cast)).unwrap_err().message, &[says]);
    }
}

#[test]
fn settings_are_checked_against_the_scenario() {
    let simulation = Simulation::new(&example("key-press")).unwrap();
    for (setting, says) in [
        ("anser=1ms", "`answer`"),
        ("clock=owned:modle", "`model`"),
        ("strict=maybe", "on nor off"),
        ("answer=5", "unit"),
    ] {
        assert_says(&simulation.clone().set(setting).unwrap_err().to_string(), &[says]);
    }
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_run() {
    let clean = example("key-press");
    let saved = format!("\u{feff}\r\n// A title\r\n{}", clean.replace('\n', "  \r\n").replace("ms\"", " MS\""));
    for bytes in [saved.clone().into_bytes(), saved.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let Ok(Opened::Scenario(text)) = open(bytes.as_slice(), None) else { panic!("not read as a scenario") };
        assert_eq!(run(&text, &[]).report(), run(&clean, &[]).report());
    }
}

#[test]
fn no_break_spaces_and_cr_are_taken_in_a_file_and_named_in_typed_text() {
    use clockscope_formats::{Opened, open};
    let clean = format!("// A title.\n{}", example("key-press"));
    let pasted = clean.replace("    ", "\u{a0}\u{a0}\u{a0}\u{a0}");
    let Ok(Opened::Scenario(opened)) = open(pasted.replace('\n', "\r").as_bytes(), None) else { panic!() };
    assert_eq!(opened, clean);
    assert_says(&clockscope_core::Simulation::new(&pasted).err().unwrap().to_string(), &["line 3", "U+00A0"]);
}
