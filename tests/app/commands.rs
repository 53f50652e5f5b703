//! Each command's output and exit status.

use serde_json::{Value, json};

use crate::support::*;

fn pressed_at(folder: &Folder, trace: &str) -> Vec<i64> {
    let lines = folder.json_lines(trace);
    let pressed = lines.iter().filter(|line| line["ev"] == "event" && line["name"] == "pressed");
    pressed.map(|line| line["t"].as_i64().unwrap() / MS).collect()
}

#[test]
fn run_prints_the_verdict_first_and_the_same_as_json() {
    let folder = Folder::new();
    let text = folder.run("run example:key-press", 0).0;
    assert_says(text.lines().nth(1).unwrap(), &["finished at 2 s", "86.4 ms"]);
    let report = folder.json("run example:key-press", 0);
    assert_eq!((&report["wall_ns"], &report["participants"][0]["drift_ns"]), (&json!(86_400_000), &json!(350 * MS)));
    assert_eq!(finding(&report, "drift")["who"], json!(["model", "keyboard"]));
    assert_says(&text, &[finding(&report, "drift")["text"].as_str().unwrap()]);
}

#[test]
fn each_flag_changes_the_run() {
    let folder = Folder::new();
    for (flags, pressed) in [
        ("--strict on --until 800ms", [350, 550, 750]),
        ("--set answer=9ms", [650, 1150, 1650]),
        ("--at 700ms:strict=on --until 1100ms", [350, 600, 850]),
        ("--at 500ms:strict=on --until 900ms", [350, 600, 800]),
    ] {
        folder.run(&format!("run example:key-press {flags} --trace t.jsonl"), 0);
        assert_eq!(pressed_at(&folder, "t.jsonl")[..3], pressed, "{flags}");
    }
    assert_says(&folder.run("run example:key-press --at 5s:strict=on", 0).1, &["never reached 5 s"]);
    assert_eq!(folder.json("run example:two-models --clock realtime", 0)["wall_ns"], 3002 * MS);
    assert_eq!(folder.json("run example:two-models --clock realtime --speed 2", 0)["wall_ns"], 1502 * MS);
    assert_eq!(folder.json("run example:slow-link --hard-limit 50ms", 1)["outcome"], "aborted");
    assert_ne!(
        folder.json("run example:crowd --seed 1", 0)["wall_ns"],
        folder.json("run example:crowd --seed 2", 0)["wall_ns"]
    );
    assert_eq!(folder.json("run example:key-press --max-records 100", 1)["outcome"], "limit");
}

#[test]
fn the_exit_status_tells_a_bad_run_from_bad_input() {
    let folder = Folder::new();
    assert_eq!(folder.json("run example:hung-sensor --save hung.clockscope", 1)["outcome"], "stalled");
    assert_eq!(folder.json("report hung.clockscope", 0)["outcome"], "stalled");
    finding(&folder.json("run example:schedule-now --legacy-schedule-now on", 1), "expectation");
    folder.write("typo.ron", "Scenario(participants: [\n  (name: \"a\", cots: \"1ms\"),\n])");
    folder.write("notes.txt", "dear diary");
    for (arguments, parts) in [
        ("run typo.ron", &["typo.ron:2:15", "`cost`", "^"][..]),
        ("run example:keypress", &["`key-press`"]),
        ("run key-press", &["example:key-press"]),
        ("run example:key-press --set anser=1ms", &["`answer`"]),
        ("run example:key-press --at 1s:stict=on", &["`strict`"]),
        ("run example:key-press --at 1s:speed=2", &["clock=realtime;speed=2"]),
        ("run example:key-press --until 5", &["unit"]),
        ("run example:key-press --clock owned:modle", &["`model`"]),
        ("run example:key-press --speed 2", &["--clock realtime"]),
        ("report notes.txt", &["HELICS", "ACT-R", "ns-3"]),
        ("report hung.clockscope --strict on", &["already recorded"]),
        ("export hung.clockscope -o out.gif", &[".svg"]),
        ("run example:key-press --save x --trace x", &["already used"]),
        ("serve --listen 0.0.0.0:0", &["loopback"]),
        ("reprot", &["`report`"]),
    ] {
        assert_says(&folder.run(arguments, 2).1, parts);
    }
}

#[test]
fn pacing_changes_no_record() {
    let folder = Folder::new();
    folder.run("run example:crowd --trace fast.jsonl", 0);
    folder.run("run example:crowd --trace paced.jsonl --paced", 0);
    assert!(folder.read("fast.jsonl") == folder.read("paced.jsonl"));
}

#[test]
fn every_example_prints_runs_saves_replays_and_reads_back() {
    let folder = Folder::new();
    let examples = folder.json("examples", 0);
    assert_eq!(examples.as_array().unwrap().len(), std::fs::read_dir(project_file("assets/examples")).unwrap().count());
    for name in examples.as_array().unwrap().iter().map(|example| example["name"].as_str().unwrap()) {
        folder.write("mine.ron", folder.run(&format!("examples {name}"), 0).0);
        let report = folder.json("report mine.ron", 0);
        assert_eq!(
            folder.json("run mine.ron --save s.clockscope", i32::from(report["passed"] == false)),
            report,
            "{name}"
        );
        folder.run("replay s.clockscope", 0);
        folder.run("export s.clockscope -o s.jsonl", 0);
        assert_eq!(folder.json("report s.jsonl", 0), report, "{name}");
        folder.run("diff s.clockscope s.jsonl", 0);
    }
}

#[test]
fn diff_names_the_first_difference_and_the_trade() {
    let folder = Folder::new();
    folder.run("run example:key-press --strict on --save strict.clockscope", 0);
    let text = folder.run("diff example:key-press strict.clockscope", 1).0;
    assert_says(&text, &["First difference", "removes 350 ms of drift", "24% more wall time"]);
    folder.fetch("tests/samples/multirate.txt");
    folder.fetch("tests/samples/multirate-physics-halved.txt");
    assert_eq!(folder.json("diff multirate.txt multirate-physics-halved.txt", 0)["same"], true);
}

#[test]
fn hunt_finds_bug_376_and_nothing_without_it() {
    let folder = Folder::new();
    let hunt = "hunt example:schedule-now --set packet=10s --vary work=0..300ms";
    let caught = folder.json(&format!("{hunt} --legacy-schedule-now on --save failing.clockscope"), 1);
    let [threshold] = &caught["thresholds"].as_array().unwrap()[..] else { panic!("{caught:#}") };
    assert_eq!((&threshold["below_ns"], &threshold["above_ns"]), (&json!(100 * MS - 1), &json!(100 * MS)));
    finding(&folder.json("report failing.clockscope", 0), "expectation");
    assert_eq!(folder.json(hunt, 0)["thresholds"], json!([]));
    assert_says(&folder.run(hunt, 0).0, &["no threshold", "can miss"]);
}

#[test]
fn hunt_gives_the_share_of_seeds_that_fail_and_each_does_fail() {
    let folder = Folder::new();
    folder.write("coin.ron", r#"(participants: [(name: "a", start: [Chance(0.25, [ScheduleNow("e")])], on: {"e": []})], expect: [Never("e")])"#);
    let seeds = folder.json("hunt coin.ron --seeds 400", 1)["seeds"].take();
    assert!((0.18..0.32).contains(&seeds["share_failed"].as_f64().unwrap()), "{seeds}");
    folder.run(&format!("run coin.ron --seed {}", seeds["failed"][3]), 1);
}

#[test]
fn export_goes_by_the_extension() {
    let folder = Folder::new();
    for output in ["k.svg", "k.CSV", "k.json"] {
        folder.run(&format!("export example:key-press -o {output}"), 0);
    }
    assert_says(&folder.read("k.svg"), &["<svg", ">keyboard<", ">+50 ms<"]);
    assert_eq!(folder.read("k.CSV").lines().filter(|row| row.contains(",extend,")).count(), 7);
    assert!(
        serde_json::from_str::<Value>(&folder.read("k.json")).unwrap()["traceEvents"].as_array().unwrap().len() > 100
    );
}

#[test]
fn a_users_text_stays_text_in_a_terminal_and_in_a_figure() {
    let folder = Folder::new();
    let line = |ev: &str, wall: i64| json!({"ev": ev, "who": "<b>&\u{1b}[2J", "t": wall, "wall": wall}).to_string();
    folder.write("odd.jsonl", [line("grant", 0), line("request", 5), line("grant", 9)].join("\n"));
    folder.run("export odd.jsonl -o odd.svg", 0);
    for text in [folder.run("report odd.jsonl", 0).0, folder.read("odd.svg")] {
        assert!(text.contains("[2J") && !text.contains('\u{1b}'), "{text}");
    }
    assert_says(&folder.read("odd.svg"), &["&lt;b&gt;&amp;"]);
}

#[test]
fn lines_not_understood_are_counted_and_can_be_listed() {
    let folder = Folder::new();
    folder.write("log.jsonl", "My run\n{\"ev\":\"grant\",\"t\":0}\n{\"ev\":\"request\",\"t\":5}\n{\"ev\":\"gra");
    let (out, notes) = folder.run("report log.jsonl --unread", 0);
    assert_says(&notes, &["cut off", "2 lines were not understood"]);
    assert_says(&out, &["1 My run"]);
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let folder = Folder::new();
    for command in ["", "run", "serve", "report", "replay", "diff", "hunt", "export", "examples"] {
        assert_says(&folder.run(&format!("{command} --help"), 0).0, &["Example"]);
    }
    assert_says(&folder.run("completions bash", 0).0, &["--legacy-schedule-now"]);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_run() {
    let folder = Folder::new();
    let output = folder.command("").env_clear().env("HOME", folder.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_says(&String::from_utf8_lossy(&output.stderr), &["apt install", "clockscope run"]);
}

#[test]
fn a_dash_is_standard_input_and_can_be_read_once_for_each_run() {
    let folder = Folder::new();
    folder.fetch("tests/samples/helics/appended.txt");
    folder.write("mine.ron", folder.run("examples key-press", 0).0);
    folder.run("run mine.ron --save s.clockscope", 0);
    for (command, name) in [
        ("report - --fail-on error --json", "appended.txt"),
        ("diff - - --run 1,2 --json", "appended.txt"),
        ("run - --json", "mine.ron"),
        ("replay - --json", "s.clockscope"),
    ] {
        let piped = folder.command(command).stdin(std::fs::File::open(folder.path(name)).unwrap()).output().unwrap();
        let words = command.split(' ').map(|word| if word == "-" { name } else { word });
        let named = folder.command("").args(words).output().unwrap();
        let printed = String::from_utf8(named.stdout).unwrap().replace(name, "-");
        assert!(printed.contains("fingerprint"), "{command}");
        assert_eq!((piped.status, String::from_utf8(piped.stdout).unwrap()), (named.status, printed), "{command}");
    }
}
