//! Where every source's lines go: through one reader, to the session, the tally and whoever is watching.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Sender;
use serde_json::json;

use super::{Ending, Request, Update};
use crate::analysis::{Report, Tally};
use crate::files::Outputs;
use crate::formats::{LogError, LogReader};
use crate::system::Exit;
use crate::time::{SimTime, Span, Speed, WallTime};
use crate::trace::{Batch, Flags, Kind, Lane, Names, NamesSeen, Origin, Outcome, Record};

pub fn origin() -> Origin {
    Origin { format: Some("recording".to_owned()), ..Origin::default() }
}

/// A trace is read from one kind of text: the first that comes.
#[derive(Clone, Copy, PartialEq)]
enum Text {
    JsonLines,
    Ns3,
}

#[derive(Clone, Copy, Default)]
struct LaneEnd {
    sim: SimTime,
    has_left: bool,
}

/// How the recording ends.
pub struct Close {
    pub outcome: Outcome,
    pub reason: String,
    /// The command and how it ended, where that was badly and no lane's death tells of it.
    pub death: Option<(String, Exit)>,
}

pub struct Sink {
    title: String,
    speed: Option<Speed>,
    traits: Vec<&'static str>,
    text: Option<Text>,
    /// `None` once it has failed.
    reader: Option<LogReader>,
    outputs: Outputs,
    session: Option<PathBuf>,
    updates: Sender<Update>,
    names: Names,
    tally: Tally,
    lanes: Vec<LaneEnd>,
    wall: WallTime,
    records: usize,
    pub has_stepped: bool,
    origin: Origin,
    errors: Vec<String>,
    /// When the last line came, and the last that showed movement.
    heard: Instant,
    pub moved: Instant,
    /// When some lane's simulated time last went forward.
    pub advanced: Instant,
    pub longest_pause: Duration,
}

impl Sink {
    pub fn new(request: &Request, session: &Path, updates: Sender<Update>) -> Result<Self> {
        Ok(Self {
            title: request.title(),
            speed: request.speed,
            traits: vec!["endings"],
            text: None,
            reader: Some(LogReader::new(None)),
            outputs: Outputs::create(Some(session), None, &origin())?,
            session: Some(session.to_owned()),
            updates,
            names: Names::default(),
            tally: Tally::default(),
            lanes: Vec::new(),
            wall: WallTime::ZERO,
            records: 0,
            has_stepped: false,
            origin: origin(),
            errors: Vec::new(),
            heard: Instant::now(),
            moved: Instant::now(),
            advanced: Instant::now(),
            longest_pause: Duration::ZERO,
        })
    }

    pub fn abandon(self) {
        self.outputs.abandon();
    }

    pub fn has_heard_anything(&self) -> bool {
        self.text.is_some()
    }

    pub fn expect_sleeps_in_steps(&mut self) {
        self.traits = vec!["endings", "sleeps_in_steps"];
    }

    pub fn note_movement(&mut self) {
        if self.text.is_some() {
            self.longest_pause = self.longest_pause.max(self.moved.elapsed());
        }
        self.moved = Instant::now();
    }

    /// Whole JSON lines.
    pub fn lines(&mut self, lines: &[u8]) {
        if lines.is_empty() {
            return;
        }
        self.note_movement();
        if self.text.is_none() {
            self.aside(&json!({"ev": "start", "name": self.title, "has": self.traits}));
            if let Some(speed) = self.speed {
                self.aside(&json!({"ev": "pace", "speed": speed.as_f64()}));
            }
        }
        self.feed(Text::JsonLines, lines);
    }

    pub fn line(&mut self, line: &serde_json::Value) {
        self.lines(format!("{line}\n").as_bytes());
    }

    /// A line that shows no movement.
    pub fn aside(&mut self, line: &serde_json::Value) {
        self.feed(Text::JsonLines, format!("{line}\n").as_bytes());
    }

    pub fn ns3_log(&mut self, lines: &[u8]) {
        self.note_movement();
        self.feed(Text::Ns3, lines);
    }

    fn feed(&mut self, text: Text, bytes: &[u8]) {
        if *self.text.get_or_insert(text) == text {
            self.heard = Instant::now();
            self.with_reader(|reader| reader.feed(bytes));
        } else {
            let left_out = if text == Text::Ns3 { "ns-3's events are" } else { "All but ns-3's events are" };
            self.notice(format!("{left_out} left out: ns-3's log has no wall time by which to join it to the rest."));
        }
    }

    /// Lets go of the lines that no later one can come before.
    pub fn release(&mut self, older_than: Duration) {
        self.with_reader(|reader| reader.release(Span(older_than.as_nanos() as i64)));
    }

    pub fn flush(&mut self) {
        let flushed = self.outputs.flush();
        self.check_written(flushed);
    }

    fn with_reader(&mut self, act: impl FnOnce(&mut LogReader) -> Result<(), LogError>) {
        let Some(mut reader) = self.reader.take() else { return };
        let read = act(&mut reader).and_then(|()| {
            while let Some(batch) = reader.take()? {
                self.names.extend(batch.names.clone());
                self.append(batch);
            }
            Ok(())
        });
        match read {
            Ok(()) => self.reader = Some(reader),
            Err(error) => self.error(format!("the recording stops here: {error}")),
        }
    }

    /// Its names are known already.
    fn append(&mut self, batch: Batch) {
        self.lanes.resize(self.names.lane_count(), LaneEnd::default());
        let mut has_advanced = self.records == 0;
        for record in &batch.records {
            let lane = &mut self.lanes[record.lane.index()];
            has_advanced |= record.sim > lane.sim;
            let has_left = record.kind == Kind::Leave || lane.has_left && record.kind != Kind::Join;
            *lane = LaneEnd { sim: record.sim, has_left };
            self.wall = record.wall;
            self.has_stepped |= matches!(record.kind, Kind::Grant | Kind::Call | Kind::Event);
        }
        if has_advanced {
            self.advanced = Instant::now();
        }
        self.records += batch.records.len();
        self.tally.fold(&batch.records, &self.names);
        let written = self.outputs.append(&batch, None);
        self.check_written(written);
        self.send(Update::Records(batch));
    }

    fn check_written(&mut self, written: Result<()>) {
        if let Err(error) = written {
            self.session = None;
            self.error(format!("{error:#}"));
        }
    }

    fn send(&self, update: Update) {
        // With nobody watching, the session is still written.
        let _ = self.updates.send(update);
    }

    pub fn say(&self, text: String) {
        self.send(Update::Notice(text));
    }

    /// Says it once, and keeps it with the recording.
    pub fn notice(&mut self, text: String) {
        if !self.origin.notices.contains(&text) {
            self.origin.notices.push(text.clone());
            self.say(text);
        }
    }

    pub fn error(&mut self, text: String) {
        if !self.errors.contains(&text) {
            self.say(format!("error: {text}"));
            self.origin.notices.push(format!("While it was recorded: {text}."));
            self.errors.push(text);
        }
    }

    /// The latest simulated time of any lane.
    pub fn furthest(&self) -> SimTime {
        self.lanes.iter().map(|lane| lane.sim).max().unwrap_or_default()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn report(&self) -> Report {
        self.tally.report(&self.names)
    }

    /// Writes the last records, and closes the session. Returns whether anything was recorded.
    pub fn close(&mut self, close: &Close) -> bool {
        if self.text.is_some() {
            self.with_reader(LogReader::finish);
        }
        if let Some(read) = self.reader.take().map(|reader| reader.origin()) {
            self.origin.notices.extend(read.notices);
            (self.origin.unread, self.origin.run) = (read.unread, None);
            if let Some((_, runs)) = read.run {
                self.notice(format!("The program made {runs} runs, and only the first was recorded."));
            }
        }
        if self.records == 0 {
            self.session = None;
            std::mem::take(&mut self.outputs).abandon();
            return false;
        }
        let last = self.last_records(close);
        self.append(last);
        let finished = self.outputs.origin(&self.origin).and_then(|()| self.outputs.finish());
        self.check_written(finished);
        true
    }

    /// These are made here, since a program's own lines may be on any clock, or on none.
    fn last_records(&mut self, close: &Close) -> Batch {
        let mut seen = NamesSeen::default();
        self.names.since(&mut seen);
        let is_stalled = close.outcome == Outcome::Stalled;
        let mut records = Vec::new();
        if let Some((command, exit)) = &close.death {
            let lane = self.names.intern_lane(command, None);
            let why = self.names.intern(&format!("its process {exit}"));
            records.push(Record::new(Kind::Leave, lane).flagged(Flags::FAILED).noting(why));
            self.lanes.resize(self.names.lane_count(), LaneEnd::default());
            self.lanes[lane.index()] = LaneEnd { sim: self.furthest(), has_left: true };
        }
        if !is_stalled && self.text == Some(Text::JsonLines) {
            let still_there = self.names.participants().filter(|lane| !self.lanes[lane.index()].has_left);
            records.extend(still_there.map(|lane| Record::new(Kind::Leave, lane).flagged(Flags::INFERRED)));
        }
        let reason = self.names.intern(&close.reason);
        records.push(Record::new(Kind::End, Lane::CLOCK).valued(close.outcome as i64).named(reason));
        let waited = if is_stalled && self.wall > WallTime::ZERO {
            Span(self.heard.elapsed().as_nanos() as i64)
        } else {
            Span::ZERO
        };
        for record in &mut records {
            record.sim = self.lanes[record.lane.index()].sim;
            record.wall = self.wall.checked_add(waited).unwrap_or(self.wall);
        }
        Batch { names: self.names.since(&mut seen), records, ..Batch::default() }
    }

    pub fn end(self, exit: Option<Exit>, recorded: bool) {
        let report = self.report();
        let ending = Ending { exit, session: self.session, recorded, errors: self.errors, origin: self.origin, report };
        // As in `send`.
        let _ = self.updates.send(Update::Ended(Box::new(ending)));
    }
}
