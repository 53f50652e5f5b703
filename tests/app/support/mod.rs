mod folder;
mod server;
mod window;

use std::time::{Duration, Instant};

pub use folder::{Folder, Running};
pub use server::{Client, Server};
pub use window::Window;

use serde_json::Value;

pub const MS: i64 = 1_000_000;

/// Only so that a broken test ends; nothing is timed.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn project_file(relative: &str) -> String {
    // Under Wine the project's path has no drive until this gives it one.
    std::path::absolute(format!("{}/{relative}", env!("CARGO_MANIFEST_DIR"))).unwrap().to_str().unwrap().to_owned()
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(unwrapped.contains(part), "`{part}` is not in: {text}");
    }
}

#[track_caller]
pub fn finding<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().find(|finding| finding["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {report:#}"))
}
