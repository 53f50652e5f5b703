//! Signals, and limits on files.

use serde_json::{Value, json};

use crate::support::*;

fn files_in(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path(".")).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_server_that_runs_out_of_descriptors_says_so_and_recovers() {
    let mut server = Server::start_by(r#"ulimit -n 64; exec "$@""#, "");
    let mut clients: Vec<Client> = (0..80).map(|number| server.join(&format!("c{number}"))).collect();
    server.says("Cannot take another connection");
    let latecomers = clients.split_off(40);
    let mut last = None;
    for mut client in clients.into_iter().chain(latecomers) {
        assert_eq!(client.granted(), 0);
        if let Some(before) = last.replace(client) {
            before.leave();
        }
    }
    server.says("Taking connections again");
    last.unwrap().leave();
    assert_eq!(server.finish(0)["participants"].as_array().unwrap().len(), 80);
}

#[test]
fn connections_that_never_join_make_way_when_descriptors_run_out() {
    let mut server = Server::start_by(r#"ulimit -n 64; exec "$@""#, "");
    let mut idlers: Vec<Client> = (0..70).map(|_| Client::connect(&server.address)).collect();
    let [arm] = server.gather(["arm"]);
    assert_says(&idlers[0].refused(), &["others were waiting"]);
    arm.leave();
    server.finish(0);
}

#[test]
fn a_file_size_limit_gives_a_message_and_leaves_no_hidden_file() {
    let folder = Folder::new();
    folder.write("out.csv", "earlier");
    for arguments in ["run example:crowd --trace out.jsonl", "export example:crowd -o out.csv"] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -f 8; exec "$@""#, "sh", env!("CARGO_BIN_EXE_clockscope")]);
        let output = shell.args(arguments.split(' ')).current_dir(folder.path(".")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}");
        assert_says(&String::from_utf8(output.stderr).unwrap(), &["cannot write out.", "too large"]);
    }
    assert_eq!(files_in(&folder), ["out.csv", "out.jsonl"]);
    assert_eq!(folder.read("out.csv"), "earlier");
}

#[test]
fn a_server_outlives_a_file_and_keeps_its_other_one_and_its_report() {
    let mut server = Server::start_by(r#"ulimit -f 128; exec "$@""#, "");
    let [mut arm] = server.gather(["arm"]);
    for step in 1..=1000 {
        arm.ask_for(step * MS);
        arm.granted();
    }
    server.says("cannot write run.jsonl");
    arm.leave();
    assert_eq!(server.finish(2)["sim_ns"], 1000 * MS);
}

#[test]
fn a_server_under_nohup_outlives_its_terminal() {
    let mut server = Server::start_by(r#"exec nohup "$@""#, "");
    let [mut arm] = server.gather(["arm"]);
    server.signal("HUP");
    for step in 1..=200 {
        arm.ask_for(step * MS);
        arm.granted();
    }
    arm.leave();
    assert_eq!(server.finish(0)["outcome"], "finished");
}

#[test]
fn a_server_that_is_stopped_keeps_all_that_was_sent_to_it() {
    // The tests may themselves run under `nohup`, which a server would inherit.
    const HEEDING_HUP: &str = r#"exec python3 -c 'import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])' "$@""#;
    for signal in ["INT", "TERM", "HUP"] {
        let mut server = Server::start_by(HEEDING_HUP, "");
        let [mut arm] = server.gather(["arm"]);
        server.signal("STOP");
        arm.write(format!("{}\n", json!({"op": "note", "ev": "event", "name": "e"})).repeat(500).as_bytes());
        server.signal(signal);
        server.signal("CONT");
        assert_eq!(arm.hear()["op"], "end");
        assert_eq!(server.finish(1)["participants"][0]["events"], 500, "{signal}");
    }
}

#[test]
fn a_server_that_is_stopped_before_anyone_joins_leaves_an_earlier_recording() {
    let folder = Folder::new();
    let earlier: Value = folder.json("run example:two-models --save run.clockscope", 0);
    let mut server = Server::start_in(folder, "");
    server.signal("TERM");
    assert_eq!(server.process.exit_code(), Some(1));
    assert_eq!(server.folder.json("report run.clockscope", 0), earlier);
    assert_eq!(files_in(&server.folder), ["report.json", "run.clockscope", "said.txt"]);
}
