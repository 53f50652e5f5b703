//! Files in and out: sessions, other tools' logs, and exports.
//!
//! A part of Clockscope that changes without notice. The stable library is `clockscope-core`.

pub mod export;
mod import;
mod jsonl_fields;
pub mod session;

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::import::LogFormat;
use self::session::Session;
use clockscope_trace::Trace;
use clockscope_trace::limits;

/// What a file turned out to be.
pub enum Opened {
    /// Its text, not yet checked.
    Scenario(String),
    Session(Box<Session>),
    Log(Box<Trace>),
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Refused(String),
}

/// What [`open`] can read, in words.
pub const OPENABLE: &str = "a scenario (RON), a Clockscope session, a JSON-lines trace, a HELICS profile, an ACT-R text trace or an ns-3 scheduler log";

/// How far into a text file we look for a line that tells its format.
const SNIFFED_BYTES: u64 = 4 << 20;

/// Recognises a file by its content, and reads it. `run` picks one of several runs, from 1.
pub fn open(mut file: impl Read, run: Option<usize>) -> Result<Opened, OpenError> {
    let mut magic = Vec::new();
    file.by_ref().take(session::MAGIC.len() as u64).read_to_end(&mut magic)?;
    let whole = magic.as_slice().chain(file);
    if magic == session::MAGIC {
        return session::read(BufReader::with_capacity(1 << 18, whole))
            .map(|session| Opened::Session(Box::new(session)));
    }
    let mut text = BufReader::with_capacity(
        1 << 18,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole),
    );
    let mut head = Vec::new();
    text.by_ref().take(SNIFFED_BYTES).read_to_end(&mut head)?;
    let start = String::from_utf8_lossy(&head);
    let whole = head.as_slice().chain(text);
    let lines = || start.split(['\n', '\r']);
    let code = lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//")).unwrap_or_default();
    let has_participants =
        start.match_indices("participants").any(|(at, word)| start[at + word.len()..].trim_start().starts_with(':'));
    let begins_as_scenario =
        code.to_lowercase().strip_prefix("scenario").is_some_and(|rest| rest.trim_start().starts_with('('));
    match lines().find_map(LogFormat::of_line).filter(|_| !begins_as_scenario) {
        Some(format) => import::read(format, whole, run).map(|run| Opened::Log(Box::new(run))),
        None if begins_as_scenario || has_participants || code.starts_with('(') => {
            read_scenario(whole).map(Opened::Scenario)
        }
        None if code.starts_with('[') && start.contains("\"ev\"") => Err(OpenError::Refused(
            "it is one JSON list, but a trace has one object on each line; `jq -c '.[]'` converts it".to_owned(),
        )),
        None if start.trim().is_empty() => Err(OpenError::Refused(format!("it is empty. Clockscope opens {OPENABLE}"))),
        None => Err(OpenError::Refused(format!("its format is not recognised. Clockscope opens {OPENABLE}"))),
    }
}

fn read_scenario(text: impl BufRead) -> Result<String, OpenError> {
    let mut bytes = Vec::new();
    text.take(limits::SCENARIO_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::SCENARIO_BYTES {
        return Err(OpenError::Refused(format!("a scenario may be at most {} MB", limits::SCENARIO_BYTES >> 20)));
    }
    // Text copied from a web page is indented with no-break spaces, and old editors end lines in CR. RON takes neither.
    let plain = |text: String| text.replace('\u{a0}', " ").replace('\r', if text.contains('\n') { "\r" } else { "\n" });
    String::from_utf8(bytes).map(plain).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        OpenError::Refused(format!("line {line} is not UTF-8; save the file with the UTF-8 encoding"))
    })
}
