use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use super::{Folder, PATIENCE, Running, eventually};

const USUAL: &str = "--listen 127.0.0.1:0 --json --save run.clockscope --trace run.jsonl";

/// `clockscope serve` on a free port, saving its session and its trace.
pub struct Server {
    pub process: Running,
    pub folder: Folder,
    pub address: String,
}

impl Server {
    pub fn start(arguments: &str) -> Self {
        Self::start_in(Folder::new(), arguments)
    }

    pub fn with_scenario(text: &str, arguments: &str) -> Self {
        let folder = Folder::new();
        folder.write("scenario.ron", text);
        Self::start_in(folder, &format!("scenario.ron {arguments}"))
    }

    pub fn start_in(folder: Folder, arguments: &str) -> Self {
        let command = folder.command(&format!("serve {arguments} {USUAL}"));
        Self::launch(folder, command)
    }

    /// Through a shell, whose `script` gets the command as its arguments.
    #[cfg(unix)]
    pub fn start_by(script: &str, arguments: &str) -> Self {
        let (folder, mut shell) = (Folder::new(), Command::new("sh"));
        shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_clockscope")]).current_dir(folder.path("."));
        shell.args(format!("serve {arguments} {USUAL}").split_whitespace()).stdin(std::process::Stdio::null());
        Self::launch(folder, shell)
    }

    fn launch(folder: Folder, mut command: Command) -> Self {
        let file = |name| std::fs::File::create(folder.path(name)).unwrap();
        let process = Running::start(command.stdout(file("report.json")).stderr(file("said.txt")));
        eventually("it listens", || folder.read("said.txt").contains('\n'));
        let said = folder.read("said.txt");
        let address = said.lines().next().unwrap().strip_prefix("listening on ").expect(&said).to_owned();
        Self { process, folder, address }
    }

    /// Returns once it has printed this on standard error.
    #[track_caller]
    pub fn says(&self, text: &str) {
        eventually(&format!("it says `{text}`"), || self.folder.read("said.txt").contains(text));
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn join(&self, name: &str) -> Client {
        Client::join(&self.address, name)
    }

    /// Each has had its first grant.
    pub fn gather<const N: usize>(&self, names: [&str; N]) -> [Client; N] {
        let mut clients = names.map(|name| self.join(name));
        clients.iter_mut().for_each(|client| assert_eq!(client.granted(), 0));
        clients
    }

    /// Its report. Whatever happened, the session must replay with no program attached.
    #[track_caller]
    pub fn finish(&mut self, code: i32) -> Value {
        assert_eq!(
            self.process.exit_code(),
            Some(code),
            "{}{}",
            self.folder.read("said.txt"),
            self.folder.read("report.json")
        );
        let report = serde_json::from_str(&self.folder.read("report.json")).unwrap();
        self.folder.run("replay run.clockscope", 0);
        assert_eq!(self.folder.json("report run.clockscope", 0), report);
        report
    }

    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.folder.json_lines("run.jsonl").into_iter().filter(|line| line["ev"] == kind).collect()
    }
}

pub struct Client(pub BufReader<TcpStream>);

impl Client {
    pub fn connect(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn join(address: &str, name: &str) -> Self {
        let mut client = Self::connect(address);
        client.say(json!({"op": "join", "v": 1, "name": name}));
        client
    }

    /// Returns whether the server was still taking bytes.
    pub fn write(&mut self, bytes: &[u8]) -> bool {
        self.0.get_mut().write_all(bytes).is_ok()
    }

    pub fn say(&mut self, line: Value) {
        self.write(format!("{line}\n").as_bytes());
    }

    /// Null once the connection has closed.
    pub fn hear(&mut self) -> Value {
        let mut line = String::new();
        let _reset = self.0.read_line(&mut line);
        serde_json::from_str(&line).unwrap_or_default()
    }

    pub fn ask_for(&mut self, time: i64) {
        self.say(json!({"op": "wait", "t": time}));
    }

    #[track_caller]
    pub fn granted(&mut self) -> i64 {
        let heard = self.hear();
        assert_eq!(heard["op"], "grant", "{heard}");
        heard["t"].as_i64().unwrap()
    }

    #[track_caller]
    pub fn refused(&mut self) -> String {
        let heard = self.hear();
        assert_eq!(heard["op"], "error", "{heard}");
        heard["message"].as_str().unwrap().to_owned()
    }

    /// Returns once the server has taken the leave.
    pub fn leave(mut self) {
        self.say(json!({"op": "leave"}));
        while !self.hear().is_null() {}
    }
}
