//! Other programs' logs, as traces.

mod actr;
mod builder;
mod helics;
mod jsonl;
mod jsonl_line;
mod ns3;

use std::borrow::Cow;
use std::io::{self, BufRead};

use self::builder::Builder;
use super::OpenError;
use clockscope_trace::Trace;
use clockscope_trace::limits;
use clockscope_trace::words::{count, excerpt, grouped};

#[derive(Clone, Copy)]
pub(super) enum LogFormat {
    JsonLines,
    Helics,
    Actr,
    Ns3,
}

impl LogFormat {
    /// The format that only this line could belong to.
    pub fn of_line(line: &str) -> Option<Self> {
        let line = uncoloured(line);
        let line = line.trim();
        let formats = [
            (Self::JsonLines, jsonl::recognises as fn(&str) -> bool),
            (Self::Helics, helics::recognises),
            (Self::Ns3, ns3::recognises),
            (Self::Actr, actr::recognises),
        ];
        formats.into_iter().find(|(_, recognises)| recognises(line)).map(|(format, _)| format)
    }
}

/// Why a line was not understood; empty where it is simply not of this format.
type Unreadable = String;

trait Importer {
    const NAME: &str;
    /// Whether other text normally lies between its lines, and so may well end the file.
    const HAS_OTHER_TEXT: bool = false;

    /// `line` is trimmed, and not empty.
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable>;

    /// Whether a last line that lacks its newline can be seen to be whole.
    fn is_whole(&self, _line: &str) -> bool {
        true
    }

    fn finish(self, builder: &mut Builder) -> Result<(), String>;
}

pub(super) fn read(format: LogFormat, text: impl BufRead, run: Option<usize>) -> Result<Trace, OpenError> {
    match format {
        LogFormat::Actr => read_with(actr::Actr::new(run.unwrap_or(1)), text),
        _ if run.is_some_and(|run| run != 1) => Err(OpenError::Refused("it holds only one run".to_owned())),
        LogFormat::JsonLines => read_with(jsonl::JsonLines::default(), text),
        LogFormat::Helics => read_with(helics::Helics::default(), text),
        LogFormat::Ns3 => read_with(ns3::Ns3::default(), text),
    }
}

/// How many of the lines that were not understood are kept to be shown.
const UNREAD_KEPT: usize = 10_000;

/// Reads up to LF, CRLF or CR, or a little past the limit. Returns whether the line had an ending.
fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    while line.len() <= limits::LINE_BYTES {
        let buffer = text.fill_buf()?;
        let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
        let ending = buffer.get(length).copied();
        line.extend_from_slice(&buffer[..length]);
        text.consume(length + usize::from(ending.is_some()));
        if ending == Some(b'\r') && text.fill_buf()?.starts_with(b"\n") {
            text.consume(1);
        }
        if ending.is_some() || length == 0 {
            return Ok(ending.is_some());
        }
    }
    Ok(false)
}

/// A log captured from a terminal has its colour codes in it.
fn uncoloured(line: &str) -> Cow<'_, str> {
    if line.contains('\u{1b}') { anstream::adapter::strip_str(line).to_string().into() } else { line.into() }
}

fn read_with<I: Importer>(mut importer: I, mut text: impl BufRead) -> Result<Trace, OpenError> {
    let mut builder = Builder::new(I::NAME);
    let mut bytes = Vec::new();
    for number in 1.. {
        let has_ending = read_line(&mut text, &mut bytes)?;
        if !has_ending && bytes.is_empty() {
            break;
        }
        if bytes.len() > limits::LINE_BYTES {
            return Err(OpenError::Refused(format!(
                "line {number} is longer than the limit of {} MB",
                limits::LINE_BYTES >> 20
            )));
        }
        let line = String::from_utf8_lossy(&bytes);
        let line = uncoloured(&line);
        // Files joined end to end bring their byte-order marks along.
        let (is_last, line) = (!has_ending, line.trim_start_matches('\u{feff}').trim());
        if line.is_empty() {
            continue;
        }
        let read = if is_last && !importer.is_whole(line) {
            Err("cut off".to_owned())
        } else {
            importer.read_line(line, &mut builder)
        };
        if let Err(why) = read {
            let origin = builder.origin();
            origin.unread.count += 1;
            if origin.unread.lines.len() < UNREAD_KEPT {
                let shown = if why.is_empty() { excerpt(line) } else { format!("{}  ({why})", excerpt(line)) };
                origin.unread.lines.push((number, shown));
            }
            if is_last && (!why.is_empty() || !I::HAS_OTHER_TEXT) {
                origin
                    .notices
                    .push(format!("The log is cut off in the middle of line {}, which was left out.", grouped(number)));
            }
        }
        builder.check_limits().map_err(OpenError::Refused)?;
    }
    importer.finish(&mut builder).map_err(OpenError::Refused)?;
    let unread = builder.origin().unread.clone();
    if !builder.has_records() {
        let first =
            unread.lines.first().map(|(number, line)| format!("; line {number} is: {line}")).unwrap_or_default();
        return Err(OpenError::Refused(format!(
            "none of its lines gives a record, though it was taken for this format: {}{first}",
            I::NAME
        )));
    }
    if unread.count > 0 {
        let verb = if unread.count == 1 { "was" } else { "were" };
        builder.origin().notices.push(format!("{} {verb} not understood.", count(unread.count, "line")));
    }
    Ok(builder.finish())
}
