use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder to run the real binary in.
pub struct Folder(TempDir);

/// A process that does not outlive its test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    pub fn kill(&mut self) {
        let _already_gone = self.0.kill();
        self.0.wait().unwrap();
    }

    #[cfg(unix)]
    pub fn press_ctrl_c(&self) {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", self.0.id())]).status().unwrap().success());
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        super::eventually("the process exits", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Copies one of the project's files here, under its own name.
    pub fn fetch(&self, relative: &str) -> PathBuf {
        self.write(relative.rsplit('/').next().unwrap(), std::fs::read(super::project_file(relative)).unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clockscope"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Standard output and standard error, of a command that must exit with `code`.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        // A recorded program ends its lines as its system does.
        let line_end = if cfg!(windows) { "\r\n" } else { "\n" };
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(line_end, "\n");
        let [out, error] = [output.stdout, output.stderr].map(text);
        assert_eq!(output.status.code(), Some(code), "clockscope {arguments}\n{out}{error}");
        (out, error)
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, code: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"), code).0).unwrap()
    }

    /// `None` while the file is not there, or has no whole block yet.
    pub fn report_so_far(&self, name: &str) -> Option<Value> {
        serde_json::from_slice(&self.command(&format!("report {name} --json")).output().unwrap().stdout).ok()
    }
}
