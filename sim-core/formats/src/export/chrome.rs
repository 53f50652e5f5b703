//! Chrome's trace format, for Perfetto.
//!
//! There, times are microseconds and slices on a track must nest. So turns, calls and blocks are slices,
//! while phases, which overlap them, are async events. Ties get reordered, so `args` has the position.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::safe_json;
use clockscope_trace::describe;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Activity, Axis, Flags, Kind, Kinds, Lane, Pos, Record, Trace};

struct Chrome<'a, W> {
    trace: &'a Trace,
    axis: Axis,
    out: W,
    is_first: bool,
    closers: FxHashMap<Pos, Pos>,
}

/// For each phase, message and call that ends, the record that ends it.
fn closers(trace: &Trace) -> FxHashMap<Pos, Pos> {
    let closing =
        trace.iter().zip(0..).filter(|(record, _)| matches!(record.kind, Kind::Phase | Kind::Recv | Kind::Return));
    closing.filter_map(|(record, pos)| Some((record.cause?, pos))).collect()
}

const OPENING: &[u8] = br#"{"displayTimeUnit":"ns","traceEvents":["#;

/// Whether a file that begins so was written by [`write_chrome`].
pub fn is_chrome(head: &[u8]) -> bool {
    let Some(events) = head.strip_prefix(OPENING) else { return false };
    let title = events.split(|byte| *byte == b'\n').nth(1).unwrap_or_default();
    memchr::memmem::find(title, br#" time)"}"#).is_some()
}

pub fn write_chrome(trace: &Trace, axis: Axis, mut out: impl Write) -> io::Result<()> {
    out.write_all(OPENING)?;
    let mut chrome = Chrome { trace, axis, out, is_first: true, closers: closers(trace) };
    let time = if axis == Axis::Wall { "wall" } else { "simulated" };
    chrome.emit(
        Lane::CLOCK,
        json!({"ph": "M", "name": "process_name", "args": {"name": format!("{} ({time} time)", trace.title())}}),
    )?;
    for lane in trace.all_lanes() {
        chrome.emit(lane, json!({"ph": "M", "name": "thread_name", "args": {"name": trace.names.lane(lane)}}))?;
        chrome.emit(lane, json!({"ph": "M", "name": "thread_sort_index", "args": {"sort_index": lane.0}}))?;
    }
    for (pos, record) in trace.iter().enumerate() {
        chrome.record(pos, &record)?;
    }
    chrome.out.write_all(b"\n]}\n")
}

fn micros(nanos: i64) -> f64 {
    nanos as f64 / 1e3
}

impl<W: Write> Chrome<'_, W> {
    fn emit(&mut self, lane: Lane, mut event: Value) -> io::Result<()> {
        (event["pid"], event["tid"]) = (1.into(), (lane.0 + 1).into());
        self.out.write_all(if std::mem::take(&mut self.is_first) { b"\n" } else { b",\n" })?;
        Ok(safe_json::write(&mut self.out, &event)?)
    }

    fn at(&self, pos: Option<Pos>) -> i64 {
        pos.map_or_else(|| self.trace.extent(self.axis), |pos| self.trace.place(pos).on(self.axis))
    }

    fn record(&mut self, pos: Pos, record: &Record) -> io::Result<()> {
        let (trace, lane, start) = (self.trace, record.lane, self.at(Some(pos)));
        let (kind, name) = (record.kind.name(), trace.names.word(record.name));
        let what = describe(record, &trace.names, trace.traits());
        let args = json!({"position": pos, "sim_ns": record.sim, "what": what});
        let event =
            |ph: &str, name: &str, at| json!({"ph": ph, "name": name, "cat": kind, "ts": micros(at), "args": args});
        let with = |mut event: Value, key: &str, value: Value| {
            event[key] = value;
            event
        };
        let slice = |name: &str, end: i64| with(event("X", name, start), "dur", micros(end - start).into());
        let later = |kinds: &[Kind]| trace.find(lane, pos + 1..trace.len(), Kinds::of(kinds)).map(|(pos, _)| pos);
        // Ids count from 1, since Perfetto drops an id of 0.
        let ts = micros(start);
        let flow =
            |ph, send: Pos| json!({"ph": ph, "name": name, "cat": "message", "ts": ts, "id": send + 1, "bp": "e"});
        match record.kind {
            Kind::Grant => {
                let end = self.at(later(&[Kind::Request, Kind::Leave, Kind::Grant]).next());
                self.emit(lane, slice(&format!("granted {}", record.stated()), end))
            }
            Kind::Sync | Kind::Await if trace.state_before(lane, pos).activity == Activity::Working => {
                let mut ends = later(&[Kind::Synced, Kind::Awaited, Kind::Request, Kind::Leave, Kind::Grant]);
                let end = self.at(ends.find(|end| trace.state_before(lane, end + 1).activity != Activity::Blocked));
                self.emit(lane, slice(&format!("{kind} {what}"), end))
            }
            Kind::Call => {
                let end = self.at(self.closers.get(&pos).copied());
                self.emit(lane, slice(&format!("call to reach {}", SimTime(record.value)), end))
            }
            Kind::PhaseStart => {
                let end = self.closers.get(&pos).copied();
                let began = match end {
                    Some(end) if record.is(Flags::BACKDATED) && self.axis == Axis::Simulated => {
                        trace.get(end).value.min(start)
                    }
                    _ => start,
                };
                // Perfetto puts async events on a track for each name, away from their thread.
                let name = format!("{}: {name}", trace.names.lane(lane));
                self.emit(lane, with(event("b", &name, began), "id", (pos + 1).into()))?;
                self.emit(lane, with(event("e", &name, self.at(end)), "id", (pos + 1).into()))
            }
            Kind::Send | Kind::Recv => {
                // A flow needs a slice around each of its ends.
                self.emit(lane, slice(&format!("{kind} {name}"), start))?;
                match record.cause.filter(|send| record.kind == Kind::Recv && trace.get(*send).kind == Kind::Send) {
                    Some(send) => self.emit(lane, flow("f", send)),
                    None if self.closers.contains_key(&pos) => self.emit(lane, flow("s", pos)),
                    None => Ok(()),
                }
            }
            Kind::Value => match record.data().number().filter(|number| number.is_finite()) {
                Some(number) if !record.is(Flags::INPUT) => {
                    self.emit(lane, json!({"ph": "C", "name": name, "ts": ts, "args": {"value": number}}))
                }
                _ => self.emit(lane, with(event("i", kind, start), "s", "t".into())),
            },
            Kind::Event => self.emit(lane, with(event("i", name, start), "s", "t".into())),
            Kind::Extend => {
                self.emit(lane, with(event("i", &format!("extend {what}"), start), "s", "t".into()))?;
                let drift = trace.state_before(lane, pos + 1).drift.0 as f64 / 1e6;
                let counter = format!("{} drift", trace.names.lane(lane));
                self.emit(lane, json!({"ph": "C", "name": counter, "ts": ts, "args": {"ms": drift}}))
            }
            Kind::Start | Kind::Phase | Kind::Synced | Kind::Schedule | Kind::Return => Ok(()),
            _ => self.emit(lane, with(event("i", kind, start), "s", "t".into())),
        }
    }
}
