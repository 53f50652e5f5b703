//! HELICS profiles (`--profiler`), in file or log mode.
//!
//! `ENTRY` is a federate starting to wait and `EXIT` is its grant. No line says what was asked for.

use super::{Builder, Importer, Unreadable};
use clockscope_trace::time::{SimTime, WallTime, seconds_to_nanos};
use clockscope_trace::{Kind, Lane, NO_TIME, Record, Traits};

const OPENING: &str = "<PROFILING>";

pub(super) fn recognises(line: &str) -> bool {
    line.contains(OPENING)
}

#[derive(Default)]
pub(super) struct Helics {
    /// Machine time, who, and what: the lines are not in order.
    lines: Vec<(i64, Lane, Kind, Option<SimTime>)>,
}

struct Line<'a> {
    federate: &'a str,
    what: &'a str,
    machine_time: i64,
    /// As printed: before the start it is a sentinel that may not fit in nanoseconds.
    seconds: &'a str,
}

/// Reads from the right, since a name may hold any of these brackets.
fn parse(line: &str) -> Option<Line<'_>> {
    let body = line.split_once(OPENING)?.1.strip_suffix("</PROFILING>")?;
    let (body, seconds) = body.strip_suffix(']')?.rsplit_once(">[t=")?;
    let (body, times) = body.rsplit_once('<')?;
    let (body, what) = body.rsplit_once(')')?;
    let (federate, _id_and_state) = body.rsplit_once('[')?;
    let machine_time = times.split('|').next()?.parse().ok().filter(|time| *time >= 0)?;
    Some(Line { federate, what, machine_time, seconds })
}

impl Importer for Helics {
    const NAME: &str = "HELICS profile";

    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let line = parse(line).filter(|line| !line.federate.is_empty()).ok_or_else(String::new)?;
        let seconds: f64 = line.seconds.parse().map_err(|_| "its time is not a number")?;
        let time = seconds_to_nanos(line.seconds).filter(|time| *time >= 0).map(SimTime);
        let kind = match line.what.trim() {
            "HELICS CODE ENTRY" => Some(Kind::Request),
            "HELICS CODE EXIT" if time.is_some() => Some(Kind::Grant),
            // Being granted HELICS's maximum time means that the federation is over.
            "HELICS CODE EXIT" if seconds > 0.0 => Some(Kind::Leave),
            "HELICS CODE EXIT" | "MARKER" => None,
            _ => return Err(String::new()),
        };
        let lane = builder.names.intern_lane(line.federate, None);
        self.lines.extend(kind.map(|kind| (line.machine_time, lane, kind, time.filter(|_| kind == Kind::Grant))));
        builder.held = self.lines.len() as u64;
        Ok(())
    }

    fn finish(mut self, builder: &mut Builder) -> Result<(), String> {
        self.lines.sort_by_key(|line| line.0);
        builder.start(Self::NAME, Traits::WALL | Traits::GRANTS);
        let origin = self.lines.first().map_or(0, |first| first.0);
        let mut requests = vec![None; builder.names.lane_count()];
        for (machine_time, lane, kind, time) in self.lines {
            let record = Record::new(kind, lane)
                .valued(if kind == Kind::Request { NO_TIME } else { 0 })
                .after(requests[lane.index()].take());
            let pos = builder.push(record, time, Some(WallTime(machine_time - origin)));
            requests[lane.index()] = (kind == Kind::Request).then_some(pos);
        }
        Ok(())
    }
}
