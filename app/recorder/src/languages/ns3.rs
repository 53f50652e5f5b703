//! ns-3, through its own log. That goes to standard error, so we stand between the program and the terminal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{ChildStderr, Command, Stdio};

use crossbeam_channel::{Receiver, bounded};

use crate::Request;

const COMPONENTS: [&str; 8] = [
    "DefaultSimulatorImpl",
    "RealtimeSimulatorImpl",
    "EventImpl",
    "MapScheduler",
    "HeapScheduler",
    "ListScheduler",
    "CalendarScheduler",
    "PriorityQueueScheduler",
];

/// Whether the command names ns-3's own runner or a file that links to ns-3, itself or in a script.
pub fn is_used_by(request: &Request) -> bool {
    const SCRIPTS_DEEP: u8 = 1;
    request.command.iter().take(8).any(|argument| {
        let (argument, path) = (argument.to_string_lossy(), request.in_folder(argument));
        shows_ns3(request, &path, SCRIPTS_DEEP) || names_ns3(request, &argument, SCRIPTS_DEEP)
    })
}

fn names_ns3(request: &Request, text: &str, depth: u8) -> bool {
    const PATHS_TRIED: usize = 32;
    let words = text.split(|c: char| c.is_whitespace() || "\"';&|()[],".contains(c));
    let mut paths = words.filter(|word| word.starts_with("./") || word.contains("build/")).take(PATHS_TRIED);
    paths.any(|path| shows_ns3(request, &request.in_folder(path), depth))
}

fn shows_ns3(request: &Request, path: &Path, depth: u8) -> bool {
    // A program's libraries are listed near its start.
    const BYTES_SEARCHED: u64 = 1 << 20;
    let mut start = Vec::new();
    if path.is_file() {
        // One that cannot be read shows nothing.
        let _ = File::open(path).and_then(|file| file.take(BYTES_SEARCHED).read_to_end(&mut start));
    }
    let (is_script, start) = (!start.contains(&0), String::from_utf8_lossy(&start));
    path.file_name().is_some_and(|name| name == "ns3" || name == "waf")
        || ["libns3", "_ZN3ns3", "from ns import", "ns3 run"].iter().any(|sign| start.contains(sign))
        || is_script && depth > 0 && names_ns3(request, &start, depth - 1)
}

fn own_log() -> String {
    std::env::var("NS_LOG").unwrap_or_default()
}

pub fn turn_on_log(command: &mut Command) {
    let theirs = own_log();
    let components: Vec<&str> = theirs.split(':').filter(|name| !name.is_empty()).chain(COMPONENTS).collect();
    command.env("NS_LOG", components.join(":")).stderr(Stdio::piped());
}

/// Where in a line the log of one of our components begins, and which. The program's own text may come before it.
fn find_log(line: &[u8]) -> Option<(usize, &'static str)> {
    let colons = line.iter().enumerate().filter(|(_, byte)| **byte == b':').map(|(colon, _)| colon);
    let (start, component) = colons.into_iter().find_map(|colon| {
        let component = COMPONENTS.into_iter().find(|name| line[..colon].ends_with(name.as_bytes()))?;
        let is_a_call = line.get(colon + 1) != Some(&b':') && line[colon..].contains(&b'(');
        if is_a_call { Some((colon - component.len(), component)) } else { None }
    })?;
    // The prefix is the time and the node, as in `+1.5s 2 `.
    let is_prefix = |rest: &[u8]| rest.ends_with(b" ") && rest.iter().all(|byte| b"+-.s 0123456789".contains(byte));
    let prefix = line[..start].iter().rposition(|byte| *byte == b'+').filter(|plus| is_prefix(&line[*plus..start]));
    Some((prefix.unwrap_or(start), component))
}

/// Passes the program's own text on to standard error, and gives the log's lines.
pub fn split(mut stderr: ChildStderr) -> Receiver<Vec<u8>> {
    let (sender, logs) = bounded(256);
    let theirs = own_log();
    std::thread::spawn(move || {
        let (mut buffer, mut unfinished) = (vec![0; 1 << 16], Vec::new());
        while let Ok(length @ 1..) = stderr.read(&mut buffer) {
            unfinished.extend_from_slice(&buffer[..length]);
            // A log line comes in pieces, so an unfinished line is held unless it is too long to be one.
            let whole = unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            let end = if unfinished.len() - whole > 1 << 12 { unfinished.len() } else { whole };
            let (mut own, mut log) = (Vec::new(), Vec::new());
            for line in unfinished.drain(..end).as_slice().split_inclusive(|byte| *byte == b'\n') {
                let (start, component) = find_log(line).unwrap_or((line.len(), ""));
                let was_asked_for = theirs.split([':', '=']).any(|name| name == component || name == "*");
                own.extend_from_slice(if was_asked_for { line } else { &line[..start] });
                log.extend_from_slice(&line[start..]);
            }
            // The pipe must be emptied whoever has stopped listening, or the program would block.
            let _ = io::stderr().write_all(&own);
            if !log.is_empty() {
                let _ = sender.send(log);
            }
        }
        let _ = io::stderr().write_all(&unfinished);
    });
    logs
}
