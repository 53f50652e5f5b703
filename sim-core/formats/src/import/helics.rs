//! HELICS profiles (`--profiler`), in file or log mode.
//!
//! `ENTRY` is a federate starting to wait and `EXIT` is its grant. No line says what was asked for, and a federate's
//! farewell is an `ENTRY` like any other.

use rustc_hash::FxHashSet;

use super::error::checked_name;
use super::line::Line;
use super::sorter::Sorter;
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use clockscope_trace::time::{SimTime, Span, seconds_to_nanos};
use clockscope_trace::words::excerpt;
use clockscope_trace::{Flags, Kind, Lane, NO_TIME, Names, Pos, Record, Traits};

pub(super) const FORMAT: Format = Format {
    name: "HELICS profile",
    recognises: |line| line.contains(OPENING),
    importer: || Box::<Helics>::default(),
    has_other_text: false,
};

const OPENING: &str = "<PROFILING>";

/// HELICS's maximum time, in seconds. Being granted it means that the federation is over.
const END_OF_TIME: f64 = 9.2e9;

/// Federates whose monotonic clocks differ by less are taken to be on one machine, whose clock is exact.
const SAME_MACHINE: Span = Span::millis(50);

/// A gap shorter than this after the last marker is the broker's handshake, not anyone's work.
const HANDSHAKE: Span = Span::millis(5);

#[derive(Clone, Copy, PartialEq)]
enum What {
    Marker,
    Entry,
    Exit,
}

struct Profiled<'a> {
    federate: &'a str,
    id: &'a str,
    state: &'a str,
    what: What,
    machine_time: i64,
    /// Only a marker has it.
    unix_time: Option<i64>,
    /// As printed: before the start it is a sentinel that may not fit in nanoseconds.
    seconds: &'a str,
}

/// Reads from the right, since a name may hold any of these brackets.
fn parse(line: &str) -> Option<Profiled<'_>> {
    let body = line.strip_prefix(OPENING).or_else(|| Some(line.split_once(OPENING)?.1))?;
    let (body, seconds) = body.strip_suffix("]</PROFILING>")?.rsplit_once('=')?;
    let (body, times) = body.strip_suffix(">[t")?.rsplit_once('<')?;
    let (body, what) = body.rsplit_once(')')?;
    let (federate, id_and_state) = body.rsplit_once('[')?;
    let (id, state) = id_and_state.split_once('(')?;
    let (machine_time, unix_time) = times.split_once('|').unwrap_or((times, ""));
    let nanos = |text: &str| text.parse().ok().filter(|time: &i64| *time >= 0);
    let what = match what.trim() {
        "MARKER" => What::Marker,
        "HELICS CODE ENTRY" => What::Entry,
        "HELICS CODE EXIT" => What::Exit,
        _ => return None,
    };
    Some(Profiled {
        federate,
        id,
        state,
        what,
        machine_time: nanos(machine_time)?,
        unix_time: nanos(unix_time),
        seconds,
    })
}

#[derive(Clone, Default)]
struct Federate {
    /// As the lines are read: how many are yet to be written, and the latest with its machine time.
    held: u64,
    last: Option<(i64, Record)>,
    /// Its profile began before initializing mode, and so has that mode's grant.
    asks_to_initialize: bool,
    /// The machine time at which it first asked to execute.
    initialized: Option<i64>,
    /// As they are written.
    is_owed_grant: bool,
    lane: Option<Lane>,
    request: Option<Pos>,
    has_left: bool,
}

#[derive(Default)]
struct Helics {
    /// The names and ids that have had their first marker in the run being read.
    created: FxHashSet<String>,
    as_met: Names,
    federates: Vec<Federate>,
    /// For each machine, calendar time less its monotonic time.
    machines: Vec<i64>,
    sorter: Sorter,
    /// Those whose markers came before any other line, each with its wall time.
    joining: Vec<(Lane, i64)>,
    has_ended: bool,
    ended_cleanly: bool,
    joining_notice: Option<String>,
    /// In log mode, what the latest error said.
    error: Option<String>,
}

impl Helics {
    /// A run is new when a name or an id is created again.
    fn note_creation(&mut self, line: &Profiled<'_>, builder: &mut Builder) {
        let mut marks = vec![format!("name {}", line.federate)];
        // Where a core turns profiling on, its federates are marked before they have ids, all with one below zero.
        if !line.id.starts_with('-') {
            marks.push(format!("id {}", line.id));
        }
        if marks.iter().any(|mark| self.created.contains(mark)) {
            self.created.clear();
            self.error = None;
            builder.runs += 1;
        }
        self.created.extend(marks);
    }

    fn align(&mut self, met: Lane, offset: i64) {
        let known = self.machines.iter().find(|machine| machine.abs_diff(offset) < SAME_MACHINE.0 as u64).copied();
        if known.is_none() {
            self.machines.push(offset);
        }
        let shift = known.unwrap_or(offset).saturating_sub(self.machines[0]);
        if shift != 0 {
            self.sorter.change_order(|order| {
                order.shifts.resize(order.shifts.len().max(met.index() + 1), 0);
                order.shifts[met.index()] = shift;
            });
        }
    }

    fn lane(&mut self, met: Lane, builder: &mut Builder) -> Lane {
        *self.federates[met.index()].lane.get_or_insert_with(|| builder.names.intern_lane(self.as_met.lane(met), None))
    }

    /// A profile lacks the grant of initializing mode, which HELICS gives as soon as the last federate has joined.
    fn initialize(&mut self, met: Lane, wall: i64, builder: &mut Builder) {
        let federate = &mut self.federates[met.index()];
        if federate.asks_to_initialize {
            return;
        }
        let shift = self.sorter.order().shifts.get(met.index()).unwrap_or(&0);
        let took = federate.initialized.map(|at| at.saturating_add(*shift).saturating_sub(wall));
        federate.is_owed_grant = took.is_some_and(|took| took <= HANDSHAKE.0);
        if !federate.is_owed_grant {
            let grant = initial_grant(self.lane(met, builder));
            builder.push(grant, None, Some(wall));
        }
    }

    /// The run begins when the last federate has joined. `next` is the wall time of the line after that, if there is one.
    fn begin(&mut self, next: Option<i64>, builder: &mut Builder) {
        builder.start(FORMAT.name, Traits::WALL | Traits::GRANTS | Traits::SLEEPS_IN_STEPS);
        let joining = std::mem::take(&mut self.joining);
        let (Some(&(_, first)), Some(&(latest, wall))) = (joining.first(), joining.last()) else { return };
        let took = Span(wall.saturating_sub(first));
        if took > Span::SECOND {
            let name = self.as_met.lane(latest);
            self.joining_notice =
                Some(format!("The federates took {took} to join, and {name} came last. Wall time counts from then."));
        }
        let wall = next.filter(|next| next.saturating_sub(wall) <= HANDSHAKE.0).unwrap_or(wall);
        for (met, _) in &joining {
            let join = Record::new(Kind::Join, self.lane(*met, builder));
            builder.push(join, None, Some(wall));
        }
        if next.is_some() {
            joining.into_iter().for_each(|(met, _)| self.initialize(met, wall, builder));
        }
    }

    /// While anyone is at work, has failed or has not begun, the others' last `ENTRY` may well be a wait.
    fn have_all_finished(&self) -> bool {
        self.federates.iter().filter_map(|federate| federate.last).all(|(_, last)| match last.kind {
            Kind::Request => !last.is(Flags::INITIAL),
            Kind::Leave => !last.is(Flags::FAILED),
            _ => false,
        })
    }

    fn write(&mut self, met: Lane, line: &Line, wall: i64, builder: &mut Builder) {
        let mut record = Record { lane: self.lane(met, builder), ..line.record };
        let federate = &mut self.federates[met.index()];
        if record.kind != Kind::Join && std::mem::take(&mut federate.is_owed_grant) {
            builder.push(initial_grant(record.lane), None, Some(wall));
        }
        if record.kind == Kind::Request {
            record.flags.remove(Flags::INITIAL);
            if self.ended_cleanly && federate.held == 0 {
                record = Record::new(Kind::Leave, record.lane).flagged(Flags::INFERRED);
            }
        }
        let (request, wall) = (federate.request.take(), Some(wall));
        match (record.kind, line.sim()) {
            (Kind::Request, _) => federate.request = Some(builder.push(record, None, wall)),
            (Kind::Grant, Some(time)) => drop(builder.push_reading(record.after(request), time, wall)),
            _ => drop(builder.push(record.after(request), None, wall)),
        }
        federate.has_left = record.kind == Kind::Leave;
    }
}

fn initial_grant(lane: Lane) -> Record {
    Record::new(Kind::Grant, lane).flagged(Flags::INITIAL | Flags::INFERRED)
}

fn record_of(line: &Profiled<'_>) -> Result<(Record, Option<SimTime>), Unreadable> {
    let seconds: f64 = line.seconds.parse().map_err(|_| Unreadable::NotANumber("time"))?;
    let record = |kind| Record::new(kind, Lane::CLOCK);
    let is_early = matches!(line.state, "created" | "initializing");
    let untimed = match (line.what, line.state) {
        (What::Marker, _) => record(Kind::Join),
        (_, "error") => record(Kind::Leave).flagged(Flags::FAILED),
        (_, "disconnected" | "terminating" | "finished") => record(Kind::Leave),
        (What::Entry, _) => record(Kind::Request).valued(NO_TIME).flagged(Flags::INITIAL.when(is_early)),
        _ if seconds >= END_OF_TIME => record(Kind::Leave),
        _ if is_early || seconds < 0.0 => record(Kind::Grant).flagged(Flags::INITIAL),
        _ => {
            let time = seconds_to_nanos(line.seconds).ok_or(Unreadable::NotANumber("time"))?;
            return Ok((record(Kind::Grant), Some(SimTime(time))));
        }
    };
    Ok((untimed, None))
}

impl LineImporter for Helics {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let Some(line) = parse(line).filter(|line| !line.federate.is_empty()) else {
            let message = line.split_once("] [error] ").and_then(|(_, rest)| rest.split_once("::"));
            if let Some((_, message)) = message.filter(|(_, message)| !message.is_empty()) {
                self.error = Some(excerpt(message));
            }
            return Err(Unreadable::OtherText);
        };
        let name = checked_name(line.federate)?;
        if (line.what, line.state) == (What::Marker, "created") {
            self.note_creation(&line, builder);
        }
        if !builder.is_in_wanted_run() {
            return Ok(());
        }
        let (mut record, time) = record_of(&line)?;
        if record.is(Flags::FAILED) {
            let said = self.error.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
            record.note = builder.names.intern(&format!("HELICS reported an error{said}"));
        }
        let met = self.as_met.intern_lane(name, None);
        self.federates.resize(self.as_met.lane_count(), Federate::default());
        if line.what == What::Marker {
            // A program may ask for more markers as it runs.
            if line.state != "created" && self.federates[met.index()].last.is_some() {
                return Ok(());
            }
            if let Some(unix_time) = line.unix_time {
                self.align(met, unix_time - line.machine_time);
            }
        }
        let federate = &mut self.federates[met.index()];
        federate.held += 1;
        federate.asks_to_initialize |= (line.what, line.state) == (What::Entry, "created");
        if (line.what, line.state) == (What::Entry, "initializing") {
            federate.initialized.get_or_insert(line.machine_time);
        }
        if federate.last.is_none_or(|(at, last)| at <= line.machine_time && last.kind != Kind::Leave) {
            federate.last = Some((line.machine_time, record));
        }
        self.sorter.push(Line::new(Record { lane: met, ..record }).at(Some(line.machine_time), time));
        builder.held += 1;
        Ok(())
    }
}

impl Importer for Helics {
    fn release(&mut self, how: Release, _: &mut Builder) -> Result<(), LogError> {
        self.has_ended = how == Release::Everything;
        self.ended_cleanly = self.has_ended && self.have_all_finished();
        Ok(self.sorter.release(how)?)
    }

    fn write_next(&mut self, builder: &mut Builder) -> Result<bool, LogError> {
        let Some((key, line)) = self.sorter.pop()? else {
            if self.has_ended && !self.joining.is_empty() {
                self.begin(None, builder);
                self.joining_notice = Some("No federate got as far as asking to execute: the broker may have been waiting for one that never connected.".to_owned());
            }
            // A federate whose farewell was released before the log was known to end.
            for federate in self.federates.iter_mut().filter(|_| self.ended_cleanly) {
                if let (Some(lane), Some(_)) = (federate.lane, federate.request.take()) {
                    builder.push(Record::new(Kind::Leave, lane).flagged(Flags::INFERRED), None, None);
                }
            }
            return Ok(false);
        };
        let (met, is_join) = (line.record.lane, line.record.kind == Kind::Join);
        self.federates[met.index()].held -= 1;
        if is_join && !builder.has_started() {
            self.joining.push((met, key.at));
        } else if !self.federates[met.index()].has_left {
            if !builder.has_started() {
                self.begin(Some(key.at), builder);
            }
            self.write(met, &line, key.at, builder);
            if is_join {
                self.initialize(met, key.at, builder);
            }
        }
        Ok(true)
    }

    fn notices(&self) -> Vec<String> {
        let mut notices = Vec::from_iter(self.joining_notice.clone());
        if self.machines.len() > 1 {
            notices.push(format!(
                "The federates ran on {} machines, whose times are aligned by their calendar clocks and are only as exact as those.",
                self.machines.len()
            ));
        }
        notices
    }
}
