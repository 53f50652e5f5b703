//! A name cannot give orders to the terminal that an output is shown on.

use serde_json::json;

use crate::support::*;

/// Escape, delete, the one-byte forms of two commands, a tab, a reversal, and text that looks like their spellings.
const NAME: &str = "a\x1b[2J\x7f\u{9b}31m\u{9d}0;b\x07\t\u{202e}c\\u{1b}␊C:\\d";

#[track_caller]
fn assert_harmless(text: &str, what: &str) {
    let raw: Vec<char> = text.chars().filter(|c| *c != '\n' && (c.is_control() || *c == '\u{202e}')).collect();
    assert!(raw.is_empty() && text.contains("31m"), "{what} has {raw:?} in {text:?}");
}

#[test]
fn no_output_has_them_raw_and_those_that_read_back_give_the_same_name() {
    let folder = Folder::new();
    let step = |step: i64| {
        let lines = [
            json!({"ev": "grant", "who": NAME, "t": step * MS, "wall": step * 10 * MS, NAME: NAME}),
            json!({"ev": "event", "who": NAME, "name": NAME, "note": NAME, "wall": step * 10 * MS}),
            json!({"ev": "request", "who": NAME, "t": (step + 1) * MS, "wall": (step * 10 + 9) * MS}),
        ];
        lines.map(|line| format!("{line}\n")).concat()
    };
    folder.write("log", (0..20).map(step).collect::<String>() + "\u{9b}31m unread\n");
    for command in ["report log", "report log --json", "report log --unread", "what-if log", "what-if log --json"] {
        let (out, error) = folder.run(command, 0);
        assert_harmless(&(out + &error), command);
    }
    let participants = folder.json("report log", 0)["participants"].clone();
    assert_eq!(participants[0]["name"], NAME);
    for ending in ["html", "svg", "ron", "json", "jsonl", "csv"] {
        folder.run(&format!("export log -o out.{ending}"), 0);
        assert_harmless(&folder.read(&format!("out.{ending}")), ending);
    }
    for ending in ["jsonl", "csv"] {
        assert_eq!(folder.json(&format!("report out.{ending}"), 0)["participants"], participants);
        folder.run(&format!("export out.{ending} -o again.jsonl"), 0);
        assert_eq!(folder.read("again.jsonl"), folder.read("out.jsonl"));
    }
}
