//! Makes a finished recording's trace again, where the live one could not be right.
//!
//! A trace only grows, but some things are known only at the end: where lines belong that their writer had buffered,
//! that a log holds several runs, and by how much times must be scaled to fit.

use std::ops::Range;

use clockscope_analysis::{Report, Tally};
use clockscope_formats::Assembler;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Batch, Flags, Kind, Kinds, Lane, Pos, Record, Recording, Traits};

use crate::ledger::{Close, Ledger};
use crate::secrets::Masker;
use crate::sources::Transcriber;

/// Their `value` is a simulated time.
const TIMES: Kinds = Kinds::of(&[
    Kind::Request,
    Kind::Schedule,
    Kind::Event,
    Kind::Send,
    Kind::Recv,
    Kind::Read,
    Kind::Phase,
    Kind::Call,
    Kind::Return,
    Kind::Hold,
]);

/// Records that go into the new trace.
pub struct Part<'a> {
    pub recording: &'a Recording,
    pub records: Range<Pos>,
    /// Our wall time at its zero, if it has wall times.
    pub wall_zero: Option<i64>,
    pub keeps: Box<dyn Fn(&Record) -> bool + 'a>,
    /// Where each of its simulated times belongs.
    pub place: Box<dyn Fn(SimTime) -> SimTime + 'a>,
}

impl<'a> Part<'a> {
    pub fn whole(recording: &'a Recording, wall_zero: Option<i64>) -> Self {
        Self {
            recording,
            records: 0..recording.len(),
            wall_zero,
            keeps: Box::new(|_| true),
            place: Box::new(|time| time),
        }
    }

    fn next_wall(&self) -> Option<i64> {
        let next = self.records.clone().next()?;
        Some(self.wall_zero.map_or(i64::MIN, |zero| zero.saturating_add(self.recording.place(next).wall.0)))
    }

    fn placed(&self, mut record: Record) -> Record {
        if let Some(time) = record.time().filter(|_| TIMES.has(record.kind) || record.is(Flags::DISPLACED)) {
            record.value = (self.place)(time).0;
        } else if record.kind == Kind::Grant {
            let asked = SimTime(record.sim.0 - record.value);
            record.value = ((self.place)(record.sim) - (self.place)(asked)).0;
        } else if record.kind == Kind::Join && record.value < 0 {
            record.value = -(self.place)(SimTime(-record.value)).0;
        }
        if record.lane != Lane::CLOCK || record.sim > SimTime::ZERO {
            record.sim = (self.place)(record.sim);
        }
        record
    }
}

/// One trace of all the parts, in the order of their wall times.
pub fn merge(
    mut parts: Vec<Part<'_>>,
    title: &str,
    traits: Traits,
    close: &Close,
    masker: &Masker,
) -> (Recording, Report) {
    let (mut trace, mut merged, mut ledger) = (Assembler::default(), Recording::default(), Ledger::default());
    let mut transcribers: Vec<Transcriber> = parts.iter().map(|_| Transcriber::default()).collect();
    let mut tally = Tally::default();
    let mut append = |batch: &Batch| {
        merged.append(batch);
        tally.fold(&batch.records, &merged.names);
    };
    trace.start(title, traits);
    loop {
        let next = parts.iter().enumerate().filter_map(|(index, part)| Some((part.next_wall()?, index))).min();
        if let Some(batch) = (next.is_none() || trace.is_full()).then(|| trace.take()).flatten() {
            ledger.append(&batch);
            append(&batch);
        }
        let Some((wall, index)) = next else { break };
        let part = &mut parts[index];
        let (pos, record) = (part.records.start, part.recording.get(part.records.start));
        part.records.start += 1;
        if !matches!(record.kind, Kind::Start | Kind::End) && (part.keeps)(&record) {
            let wall = part.wall_zero.map(|_| wall);
            transcribers[index].copy((pos, part.placed(record)), &part.recording.names, wall, masker, &mut trace);
            let fields = part.recording.side.fields_of(pos).filter(|_| !masker.hides(&record));
            fields.inspect(|fields| trace.attach(masker.text(fields).into()));
        }
    }
    append(&ledger.closing(close));
    let report = tally.report(&merged.names);
    (merged, report)
}
