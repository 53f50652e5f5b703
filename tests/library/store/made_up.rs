//! Traces that no source would write, with every kind, flag and size of number that a record may have.

use clockscope_trace::time::{SimTime, WallTime};
use clockscope_trace::{
    Batch, Cut, Fields, Flags, JournalEntry, Kind, Lane, LaneName, NO_TIME, Names, NamesSeen, Origin, Pos, Record,
    Recording, Role, Trace, Word,
};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A source that keeps all that it has made in plain lists. A clone with another seed is a fork.
#[derive(Clone)]
pub struct MadeUp {
    random: TestRng,
    pub names: Names,
    pub records: Vec<Record>,
    pub inputs: Vec<JournalEntry>,
    pub fields: Vec<Fields>,
    seen: NamesSeen,
    sims: Vec<SimTime>,
    open: Vec<Pos>,
}

impl MadeUp {
    pub fn new(seed: u64) -> Self {
        Self {
            random: TestRng::from_seed(
                RngAlgorithm::XorShift,
                &[(seed | 1).to_le_bytes(), seed.to_be_bytes()].concat(),
            ),
            names: Names::default(),
            records: Vec::new(),
            inputs: Vec::new(),
            fields: Vec::new(),
            seen: NamesSeen::default(),
            sims: vec![SimTime::ZERO],
            open: Vec::new(),
        }
    }

    pub fn fork(&self, seed: u64) -> Self {
        Self { random: Self::new(seed).random, ..self.clone() }
    }

    pub fn cut(&self) -> Cut {
        Cut::new(self.records.len(), self.inputs.len(), &self.names)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.next_u64() as usize % limit
    }

    fn one_in(&mut self, many: usize) -> bool {
        self.below(many) == 0
    }

    /// Often zero, and otherwise of any length up to `bits`.
    fn number(&mut self, bits: usize) -> i64 {
        if self.one_in(2) { 0 } else { (self.random.next_u64() >> (63 - self.below(bits))) as i64 }
    }

    /// Adds so many records, in batches of any size.
    pub fn grow(&mut self, trace: &mut Trace, records: usize) {
        let end = self.records.len() + records;
        while self.records.len() < end {
            let size = self.below(700).min(end - self.records.len());
            trace.append(&self.batch(size));
        }
    }

    pub fn trace(&mut self, records: usize) -> Trace {
        let mut trace = Trace::new(Origin::default());
        self.grow(&mut trace, records);
        trace
    }

    pub fn batch(&mut self, records: usize) -> Batch {
        let (before, fields) = (self.cut(), self.fields.len());
        for _ in 0..records {
            self.add_extras();
            let record = self.record();
            self.records.push(record);
        }
        if self.one_in(3) {
            self.add_input();
        }
        Batch {
            names: self.names.since(&mut self.seen),
            inputs: self.inputs[before.inputs..].to_vec(),
            records: self.records[before.records..].to_vec(),
            fields: self.fields[fields..].to_vec(),
        }
    }

    fn add_input(&mut self) {
        let repeats = if self.one_in(10) { 5000 } else { 1 };
        let text = format!("é\"{}\n", self.below(1000)).repeat(repeats).into();
        self.inputs.push(JournalEntry { position: self.records.len(), text });
    }

    fn add_extras(&mut self) {
        let salt = self.below(1000);
        if self.one_in(20 * self.sims.len().pow(2)) {
            let role = [None, Some(Role::Model), Some(Role::Sensor), Some(Role::Actuator)][salt % 4];
            let groups = ["process", "model"][..salt % 3].iter().map(|group| (*group).into()).collect();
            self.names.intern_grouped(LaneName { name: format!("{}-{salt}", self.sims.len()).into(), role, groups });
            self.sims.push(SimTime::ZERO);
        }
        if self.one_in(8) {
            self.names.intern(&format!("word {} {salt}", self.records.len()));
        }
        if self.one_in(60) {
            self.add_input();
        }
        if self.one_in(15) {
            self.fields.push(Fields { record: self.records.len(), text: format!("key={salt}").into() });
        }
    }

    fn record(&mut self) -> Record {
        let pos = self.records.len();
        let mut record = self.closer().unwrap_or_else(|| {
            let lane = Lane(self.below(self.sims.len()) as u32);
            let mut record = Record::new(Kind::ALL[self.below(Kind::ALL.len())], lane);
            record.peer = Lane(self.below(self.sims.len()) as u32);
            let closes = matches!(
                record.kind,
                Kind::Event | Kind::Cancel | Kind::Recv | Kind::Phase | Kind::Synced | Kind::Answer
            );
            if pos > 0 && !closes && self.one_in(2) {
                record.cause = Some(self.below(pos));
            }
            record
        });
        if matches!(record.kind, Kind::Schedule | Kind::Send | Kind::PhaseStart | Kind::Sync | Kind::Ask) {
            self.open.push(pos);
        }
        if self.one_in(3) {
            record.flags = Flags::from_bits_truncate(self.random.next_u32());
            record.name = Word(self.below(self.names.word_count()) as u32);
            record.note = Word(self.names.word_count() as u32 - 1);
        }
        record.wall = WallTime(self.records.last().map_or(0, |last| last.wall.0) + self.number(40));
        record.sim = SimTime(self.sims[record.lane.index()].0 + self.number(44));
        self.sims[record.lane.index()] = record.sim;
        record.value = match self.below(200) {
            0 => [i64::MIN, i64::MAX][self.below(2)],
            1 => self.number(64),
            2..30 => NO_TIME,
            30..90 => record.sim.0 - 2 + self.below(4) as i64,
            _ => self.number(30),
        };
        record
    }

    fn closer(&mut self) -> Option<Record> {
        if self.open.is_empty() || !self.one_in(11) {
            return None;
        }
        let which = self.below(self.open.len());
        let pos = self.open.swap_remove(which);
        let opener = self.records[pos];
        let closer = match opener.kind {
            Kind::Schedule => Record::new(Kind::Event, opener.lane),
            Kind::Send => Record::new(Kind::Recv, opener.peer),
            Kind::PhaseStart => Record::new(Kind::Phase, opener.lane),
            Kind::Ask => Record::new(Kind::Answer, opener.peer),
            _ => Record::new(Kind::Synced, opener.lane),
        };
        Some(closer.after(pos))
    }

    /// That a recording holds all of this, and nothing else.
    #[track_caller]
    pub fn assert_is(&self, recording: &Recording) {
        assert_eq!(recording.cut(), self.cut());
        assert!(recording.iter().eq(self.records.iter().copied()), "records");
        assert!(recording.inputs.iter().eq(self.inputs.iter().cloned()), "inputs");
        assert!(recording.side.fields_in(0..Pos::MAX).eq(&self.fields), "fields");
        let all = |names: &Names| names.since(&mut NamesSeen::default());
        let (names, expected) = (all(&recording.names), all(&self.names));
        assert!(names.lanes == expected.lanes && names.words == expected.words, "names");
    }
}
