//! ACT-R and jACT-R.

use super::*;

fn act_r() -> Option<Folder> {
    let folder = Folder::new();
    build(&folder, "sbcl", "sbcl --version && cp $PROGRAMS/actr_stand_in.lisp .")?;
    folder.write("model.lisp", "(load \"actr_stand_in.lisp\") (print (run)) (run)");
    Some(folder)
}

fn typing() -> Option<Folder> {
    let folder = Folder::new();
    build(&folder, "a JDK", "javac -d . -sourcepath $PROGRAMS/java $PROGRAMS/java/Typing.java").map(|()| folder)
}

#[test]
fn act_r_has_its_modules_productions_and_motor_phases_in_each_run() {
    let Some(folder) = act_r() else { return };
    folder.write("runs.lisp", "(run) (run)");
    let from_init_file = "sbcl --userinit actr_stand_in.lisp --non-interactive --load runs.lisp";
    for command in ["sbcl --script model.lisp", "sbcl --non-interactive --load model.lisp", from_init_file] {
        let run = record_unchanged(&folder, "", command);
        assert_eq!(run.lanes(), ["DECLARATIVE", "MOTOR", "PROCEDURAL"]);
        assert_eq!(run.named("phase", "PROCEDURAL"), [("ANSWER", 50), ("ANSWER", 400)]);
        assert_eq!(run.named("phase", "MOTOR")[..3], [("preparation", 200), ("initiation", 250), ("execution", 350)]);
        assert_eq!(run.named("event", "MOTOR")[0], ("PRESS-KEY KEY \"é\"", 50));
        assert_eq!((run.steps("PROCEDURAL"), run.named("event", "PROCEDURAL").len()), (6, 4));
        run.assert_blames("bottleneck", "DECLARATIVE");
    }
}

#[test]
fn act_r_is_delayed_and_paced_at_the_gate() {
    let Some(folder) = act_r() else { return };
    let run = record_unchanged(&folder, "--delay MOTOR=50ms --clock realtime --speed 0.4", "sbcl --script model.lisp");
    assert_eq!(run.spans("MOTOR", "grant", "request").iter().filter(|length| **length >= 49).count(), 8);
    assert!(milliseconds(&run.report["wall_ns"]) >= 1_700, "{}", run.report["wall_ns"]);
}

#[test]
fn jact_r_has_its_requests_grants_and_extensions() {
    let Some(folder) = typing() else { return };
    for flags in ["", "--strict on"] {
        let run = record_unchanged(&folder, flags, "java Typing");
        let cycles = Vec::from_iter((0..=8).map(|cycle| 50 * cycle));
        assert_eq!([run.times("request", "typist"), run.times("grant", "typist")], [cycles.clone(), cycles]);
        assert_eq!(run.times("grant", "keyboard"), [100, 200, 300]);
        assert_eq!([run.depends("typist"), run.depends("keyboard")], [["keyboard"], ["typist"]]);
        assert_eq!(run.named("phase", "typist"), [("preparation", 200)]);
        let drift = finding(&run.report, "drift");
        assert_says(drift["text"].as_str().unwrap(), &["preparation twice for keyboard", "100 ms", "An answer needed"]);
    }
}

#[test]
fn strict_timing_lets_one_participant_of_a_jvm_work_at_a_time() {
    let Some(folder) = typing() else { return };
    let most_at_once = |flags: &str| {
        let run = record_unchanged(&folder, &format!("{flags} --delay keyboard=200ms"), "java Typing");
        let mut at_work = std::collections::HashSet::new();
        let counts = run.lines.iter().map(|line| {
            match line["ev"].as_str().unwrap() {
                "grant" => at_work.insert(line["who"].to_string()),
                "request" | "leave" => at_work.remove(&line["who"].to_string()),
                _ => false,
            };
            at_work.len()
        });
        counts.max().unwrap()
    };
    assert_eq!([most_at_once(""), most_at_once("--strict on")], [2, 1]);
}

#[test]
fn a_sole_owner_of_the_clock_is_named_and_can_be_delayed() {
    let Some(folder) = typing() else { return };
    let run = record_unchanged(&folder, "--delay typist=100ms", "java Typing owned");
    assert!(run.lines.iter().any(|line| line["ev"] == "setting" && line["name"] == "clock=owned:typist"));
    assert!(run.spans("typist", "grant", "request").iter().all(|length| *length >= 119));
}

#[test]
fn the_java_probe_is_what_its_source_builds() {
    let (folder, probe) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/app/recorder/probes/java"));
    if build(&folder, "JDK 17", "javac -version | grep -q '^javac 17'").is_some() {
        build(&folder, "the Java probe to compile", &format!("sh '{probe}/build.sh' \"$PWD/probe.jar\"")).unwrap();
        let is_same =
            std::fs::read(folder.path("probe.jar")).unwrap() == std::fs::read(format!("{probe}/probe.jar")).unwrap();
        assert!(is_same, "run {probe}/build.sh");
    }
}

#[test]
fn sessions_from_the_real_systems_show_what_their_own_output_did() {
    let opened = |system: &str| {
        let folder = Folder::new();
        std::fs::rename(
            folder.fetch(&format!("tests/samples/recorded/{system}.clockscope")),
            folder.path("run.clockscope"),
        )
        .unwrap();
        saved(&folder)
    };
    let act_r = opened("act-r");
    assert_eq!(act_r.named("event", "KEYBOARD").last(), Some(&("output-key TYPIST k", 1510)));
    assert_eq!(act_r.named("phase", "MOTOR").len(), 5 * 3);
    let jact_r = opened("jact-r");
    assert_eq!((jact_r.steps("typist"), jact_r.named("extend", "typist").len()), (25, 5));
    assert_eq!(finding(&jact_r.report, "drift")["who"], serde_json::json!(["typist", "keyboard"]));
    // Its records do not say whether one press waited for the last.
    assert_eq!(finding(&jact_r.report, "drift")["figures"].get("builds_up"), None);
    assert_eq!(opened("ns-3").named("event", "node 1")[0], ("Router::Receive", 12));
}
