//! Other programs' logs, as traces.

mod actr;
mod builder;
mod helics;
mod jsonl;
mod jsonl_line;
mod ns3;

use std::io::{BufRead, Read};

use self::builder::Builder;
use super::OpenError;
use crate::analysis::Run;
use crate::limits;
use crate::words::{count, excerpt, grouped};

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

pub(super) fn read(format: LogFormat, text: impl BufRead, run: Option<usize>) -> Result<Run, OpenError> {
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

fn read_with<I: Importer>(mut importer: I, mut text: impl BufRead) -> Result<Run, OpenError> {
    let mut builder = Builder::new(I::NAME);
    let mut bytes = Vec::new();
    for number in 1.. {
        bytes.clear();
        if text.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        if bytes.len() > limits::LINE_BYTES {
            return Err(OpenError::Refused(format!(
                "line {number} is longer than the limit of {} MB",
                limits::LINE_BYTES >> 20
            )));
        }
        let line = String::from_utf8_lossy(&bytes);
        // Files joined end to end bring their byte-order marks along.
        let (is_last, line) = (!line.ends_with('\n'), line.trim_start_matches('\u{feff}').trim());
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
    if builder.is_empty() {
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
