//! Whose programs may join.

use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const NOBODY: u32 = 65534;

/// The first line that a program of another user gets for its `join`.
fn answer_to_another_user(server: &Server) -> Value {
    const CLIENT: &str = r#"exec 3<>"/dev/tcp/${1/://}"
echo '{"op":"join","v":1,"name":"guest"}' >&3; read -r line <&3; echo "$line"; echo '{"op":"leave"}' >&3"#;
    let mut shell = Command::new("/bin/bash");
    shell.args(["-c", CLIENT, "bash", &server.address]).current_dir("/").uid(NOBODY).gid(NOBODY);
    serde_json::from_slice(&shell.output().unwrap().stdout).unwrap()
}

#[test]
fn another_user_is_turned_away_unless_any_is_admitted() {
    if std::fs::metadata("/proc/self").unwrap().uid() != 0 {
        return eprintln!("skipped: only root can start a program as another user");
    }
    let mut server = Server::start("");
    let answer = answer_to_another_user(&server);
    assert_says(answer["message"].as_str().unwrap(), &["another user (number 65534)", "--any-user"]);
    server.says("turned away");
    let [arm] = server.gather(["arm"]);
    arm.leave();
    assert_eq!(server.finish(0)["participants"].as_array().unwrap().len(), 1);

    let mut server = Server::start("--any-user");
    assert_eq!(answer_to_another_user(&server)["op"], "grant");
    assert_eq!(server.finish(0)["participants"][0]["name"], "guest");
}

/// Java's sockets are of this kind.
#[test]
fn ones_own_program_joins_through_an_ipv6_socket() {
    let mut server = Server::start("");
    let mapped = server.address.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    let Ok(stream) = TcpStream::connect(mapped) else { return eprintln!("skipped: this machine has no IPv6") };
    let mut arm = Client(std::io::BufReader::new(stream));
    arm.say(json!({"op": "join", "v": 1, "name": "arm"}));
    assert_eq!(arm.granted(), 0);
    arm.leave();
    server.finish(0);
}
