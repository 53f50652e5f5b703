//! `run` and `serve` when things go wrong around them.

#[cfg(unix)]
mod system_limits;
#[cfg(target_os = "linux")]
mod users;

use serde_json::json;

use crate::support::*;

#[test]
fn messages_for_a_name_that_never_joins_are_bounded_and_told_of() {
    let folder = Folder::new();
    let mut server = Server::start_in(folder, "--wait-for arm");
    let [mut arm] = server.gather(["arm"]);
    let letter = json!({"op": "send", "to": "eye", "name": "look", "data": "x".repeat(1_000_000)}).to_string() + "\n";
    for step in 1..=70 {
        arm.write(letter.as_bytes());
        arm.ask_for(step * MS);
        arm.granted();
    }
    server.says("eye has not joined, and no more messages can be kept for it");
    let mut eye = server.join("eye");
    assert_eq!(eye.hear()["inbox"].as_array().unwrap().len(), 67);
    arm.leave();
    eye.leave();
    server.finish(0);
}

#[test]
fn fail_on_makes_a_finding_fail_a_run_that_passed() {
    let folder = Folder::new();
    folder.write(
        "late.ron",
        r#"(participants: [(name: "a", start: [Require(from: "a", message: "m")], on: {"m": []})])"#,
    );
    assert_eq!(finding(&folder.json("run late.ron", 0), "missing")["severity"], "warning");
    folder.run("run late.ron --fail-on error", 0);
    folder.run("run late.ron --fail-on warning", 1);

    let mut server = Server::start_in(folder, "late.ron --wait-for arm --fail-on warning");
    let [arm] = server.gather(["arm"]);
    arm.leave();
    assert_eq!(server.finish(1)["passed"], true);
}
