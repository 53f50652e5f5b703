//! What an output may replace, and runs that want the same name.

use std::process::Stdio;
use std::sync::Barrier;

use clockscope::files::Outputs;
use clockscope_trace::Origin;

use crate::support::*;

const SLEEPER: &str = r#"(clock: RealTime(), participants: [(name: "a", start: [Schedule("e", "10ms"), Schedule("e", "86400s")], on: {"e": []})])"#;

fn files_in(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path(".")).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_session_or_a_trace_never_replaces_a_file_of_another_kind() {
    let own_log = "{\"ev\":\"start\",\"who\":\"a\"}\n{\"ev\":\"grant\",\"who\":\"a\",\"t\":0}\n";
    for (command, why) in [
        ("record -o mine -- python3 mine", "not a session"),
        ("run example:key-press --save mine", "not a session"),
        ("serve --listen 127.0.0.1:0 --save mine", "not a session"),
        ("hunt example:schedule-now --legacy-schedule-now on --vary work=0..300ms --save mine", "not a session"),
        ("run example:key-press --save new.clockscope --trace mine", "not a trace"),
    ] {
        for contents in ["open('ran', 'w')\n", own_log] {
            let folder = Folder::new();
            folder.write("mine", contents);
            assert_says(&folder.run(command, 2).1, &["cannot write mine", why]);
            assert_eq!((folder.read("mine").as_str(), files_in(&folder)), (contents, vec!["mine".to_owned()]));
        }
    }
}

#[test]
fn each_replaces_its_own_kind_or_an_empty_file_and_not_the_other_kind() {
    let folder = Folder::new();
    folder.write("s", "");
    folder.write("t", "");
    for example in ["key-press", "two-models"] {
        let report = folder.json(&format!("run example:{example} --save s --trace t"), 0);
        assert_eq!([folder.json("report s", 0), folder.json("report t", 0)], [report.clone(), report]);
    }
    folder.run("run example:key-press --save t", 2);
    folder.run("run example:key-press --trace s", 2);
    assert_eq!(files_in(&folder), ["s", "t"]);
}

#[test]
fn a_name_that_a_run_is_writing_is_refused_until_that_run_is_over() {
    for grows_as in ["s.clockscope", "s.clockscope.partial"] {
        let folder = Folder::new();
        folder.write("sleeper.ron", SLEEPER);
        if grows_as.ends_with("partial") {
            folder.run("run example:key-press --save s.clockscope", 0);
        }
        let arguments = "run sleeper.ron --paced --save s.clockscope --trace t.jsonl";
        let mut first = Running::start(folder.command(arguments).stdout(Stdio::null()));
        eventually("it has begun", || folder.report_so_far(grows_as).is_some());
        for command in [
            "run example:two-models --save s.clockscope",
            "run example:two-models --trace t.jsonl",
            "export example:two-models -o t.jsonl",
        ] {
            assert_says(&folder.run(command, 2).1, &["is writing it"]);
        }
        first.kill();
        assert_eq!(folder.json(&format!("report {grows_as}"), 0)["participants"][0]["name"], "a");
        folder.run("run example:two-models --save s.clockscope", 0);
    }
}

#[test]
fn runs_that_start_at_one_moment_never_share_a_file() {
    const RUNS: usize = 8;
    let (folder, start) = (Folder::new(), Barrier::new(RUNS));
    let run = || {
        start.wait();
        let named = Outputs::create(Some(&folder.path("named")), None, &Origin::default());
        (named, Outputs::create_under_free_name(&folder.path(""), "sim", &Origin::default()).unwrap())
    };
    let runs = std::thread::scope(|scope| [(); RUNS].map(|()| scope.spawn(run)).map(|run| run.join().unwrap()));
    assert_eq!(runs.iter().filter(|(named, _)| named.is_ok()).count(), 1);
    let paths = std::collections::BTreeSet::from_iter(runs.iter().map(|(_, (_, path))| path));
    assert!(paths.len() == RUNS && paths.contains(&folder.path("sim.clockscope")));
    assert!(paths.contains(&folder.path("sim-8.clockscope")));
}

#[test]
#[cfg(unix)]
fn a_file_that_is_written_during_a_run_is_not_replaced_at_its_end() {
    let folder = Folder::new();
    folder.run("run example:key-press --save s.clockscope", 0);
    let mut outputs = Outputs::create(Some(&folder.path("s.clockscope")), None, &Origin::default()).unwrap();
    folder.write("s.clockscope", "results");
    assert_says(&format!("{:#}", outputs.finish().unwrap_err()), &["s.clockscope.partial", "during the run"]);
    assert_eq!(folder.read("s.clockscope"), "results");
}

#[test]
fn an_export_replaces_an_export_and_keeps_any_other_file() {
    let folder = Folder::new();
    folder.run("run example:two-models --save s", 0);
    for ending in ["html", "png", "svg", "ron", "jsonl", "csv", "json"] {
        let export = format!("export s -o out.{ending}");
        for (contents, kept) in [("mine", "earlier"), ("mine too", "earlier-2")] {
            folder.write(&format!("out.{ending}"), contents);
            assert_says(&folder.run(&export, 0).1, &[&format!("kept as out.{kept}.{ending}")]);
            assert_eq!(folder.read(&format!("out.{kept}.{ending}")), contents);
        }
        let before = files_in(&folder);
        assert_eq!((folder.run(&export, 0).1, files_in(&folder)), (String::new(), before));
    }
}
