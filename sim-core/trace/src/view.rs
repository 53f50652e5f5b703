//! A record as its readers see it: each kind with its own fields, by name.

use crate::time::{SimTime, Span, Speed};
use crate::{Data, Flags, Kind, Lane, Outcome, Pos, Record, Traits, Trips, Word, outcome_of};

/// What a record says besides its lane, its two times and its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordView {
    Start {
        title: Word,
        traits: Traits,
    },
    /// `change` reads as a [`Change`](crate::settings::Change).
    Setting {
        change: Word,
    },
    Advance {
        time: SimTime,
        lag: Span,
        setter: Option<Lane>,
        request: Option<Pos>,
    },
    Slip {
        by: Span,
    },
    Expect {
        claim: Word,
        found: Word,
        met: bool,
        who: Option<Lane>,
        evidence: Option<Pos>,
    },
    End {
        outcome: Outcome,
        reason: Word,
        by: Option<Lane>,
    },
    Join {
        offset: Span,
    },
    Leave {
        died: bool,
        why: Word,
    },
    Hang,
    /// `late` is how far past the time asked for.
    Grant {
        time: SimTime,
        late: Span,
        request: Option<Pos>,
    },
    GrantArrived {
        grant: Option<Pos>,
    },
    RequestSent {
        time: Option<SimTime>,
        purpose: Option<Pos>,
    },
    Request {
        time: Option<SimTime>,
        purpose: Option<Pos>,
    },
    Work {
        takes: Span,
    },
    Schedule {
        event: Word,
        stamp: SimTime,
        by: Option<Pos>,
    },
    Cancel {
        event: Word,
        schedule: Option<Pos>,
    },
    /// `source` is its `Schedule` or `Recv`.
    Event {
        name: Word,
        stamp: SimTime,
        source: Option<Pos>,
    },
    Skip {
        event: Word,
        ticks: u64,
    },
    Send {
        message: Word,
        to: Option<Lane>,
        sent: SimTime,
    },
    Arrive {
        message: Word,
        from: Option<Lane>,
        send: Option<Pos>,
    },
    Recv {
        message: Word,
        from: Option<Lane>,
        sent: SimTime,
        send: Option<Pos>,
    },
    PhaseStart {
        phase: Word,
        planned: Span,
    },
    Extend {
        phase: Word,
        by: Span,
        waiting_for: Option<Lane>,
        start: Option<Pos>,
    },
    Phase {
        phase: Word,
        began: SimTime,
        rejected: bool,
        start: Option<Pos>,
    },
    Ask {
        phase: Word,
        to: Option<Lane>,
        start: Option<Pos>,
    },
    AskArrived {
        phase: Word,
        from: Option<Lane>,
        ask: Option<Pos>,
    },
    Answer {
        phase: Word,
        to: Option<Lane>,
        rejected: bool,
        ask: Option<Pos>,
    },
    AnswerArrived {
        phase: Word,
        from: Option<Lane>,
        ask: Option<Pos>,
    },
    Sync {
        with: Option<Lane>,
    },
    Synced {
        with: Option<Lane>,
        sync: Option<Pos>,
    },
    Await {
        what: Word,
        from: Option<Lane>,
    },
    Awaited {
        what: Word,
        from: Option<Lane>,
        timed_out: bool,
        opened: Option<Pos>,
    },
    Require {
        message: Word,
        from: Option<Lane>,
        found: bool,
    },
    Other {
        kind: Word,
    },
    Call {
        caller: Option<Lane>,
        to_reach: SimTime,
    },
    Return {
        caller: Option<Lane>,
        reached: SimTime,
        call: Option<Pos>,
    },
    Depends {
        on: Lane,
    },
    Pace {
        speed: Option<Speed>,
    },
    Stack {
        text: Word,
    },
    Hold {
        time: SimTime,
        caller: Option<Lane>,
        is_for_real_clock: bool,
    },
    Cpu {
        used: Span,
    },
    Preempted {
        lost: Span,
    },
    Value {
        name: Word,
        data: Data,
    },
    Read {
        output: Word,
        from: Option<Lane>,
        written: SimTime,
        write: Option<Pos>,
    },
    Port {
        name: Word,
    },
    Claim {
        resource: Word,
        sort: Word,
    },
    Give {
        claim: Option<Pos>,
        is_awaited: bool,
    },
    Release {
        claim: Option<Pos>,
    },
    Trips {
        call: Word,
        trips: Trips,
    },
    Config {
        option: Word,
        data: Data,
    },
    Complaint {
        sort: Word,
        text: Word,
    },
    Sample {
        stack: Word,
        takes: Span,
    },
}

impl Record {
    #[inline(always)]
    pub fn view(&self) -> RecordView {
        use RecordView as View;
        let Self { name, note, cause, .. } = *self;
        let (peer, span, time) = (self.peer.participant(), Span(self.value), SimTime(self.value));
        let (failed, late) = (self.is(Flags::FAILED), if self.is(Flags::DISPLACED) { Span::ZERO } else { span });
        match self.kind {
            Kind::Start => View::Start { title: name, traits: Traits::of(self) },
            Kind::Setting => View::Setting { change: name },
            Kind::Advance => View::Advance { time: self.stated(), lag: late, setter: peer, request: cause },
            Kind::Slip => View::Slip { by: span },
            Kind::Expect => View::Expect { claim: name, found: note, met: !failed, who: peer, evidence: cause },
            Kind::End => View::End { outcome: outcome_of(self), reason: name, by: peer },
            Kind::Join => View::Join { offset: span },
            Kind::Leave => View::Leave { died: failed, why: note },
            Kind::Hang => View::Hang,
            Kind::Grant => View::Grant { time: self.stated(), late, request: cause },
            Kind::GrantArrived => View::GrantArrived { grant: cause },
            Kind::RequestSent => View::RequestSent { time: self.time(), purpose: cause },
            Kind::Request => View::Request { time: self.time(), purpose: cause },
            Kind::Work => View::Work { takes: span },
            Kind::Schedule => View::Schedule { event: name, stamp: time, by: cause },
            Kind::Cancel => View::Cancel { event: name, schedule: cause },
            Kind::Event => View::Event { name, stamp: time, source: cause },
            Kind::Skip => View::Skip { event: name, ticks: self.value.unsigned_abs() },
            Kind::Send => View::Send { message: name, to: peer, sent: time },
            Kind::Arrive => View::Arrive { message: name, from: peer, send: cause },
            Kind::Recv => View::Recv { message: name, from: peer, sent: time, send: cause },
            Kind::PhaseStart => View::PhaseStart { phase: name, planned: span },
            Kind::Extend => View::Extend { phase: name, by: span, waiting_for: peer, start: cause },
            Kind::Phase => View::Phase { phase: name, began: time, rejected: failed, start: cause },
            Kind::Ask => View::Ask { phase: name, to: peer, start: cause },
            Kind::AskArrived => View::AskArrived { phase: name, from: peer, ask: cause },
            Kind::Answer => View::Answer { phase: name, to: peer, rejected: failed, ask: cause },
            Kind::AnswerArrived => View::AnswerArrived { phase: name, from: peer, ask: cause },
            Kind::Sync => View::Sync { with: peer },
            Kind::Synced => View::Synced { with: peer, sync: cause },
            Kind::Await => View::Await { what: name, from: peer },
            Kind::Awaited => View::Awaited { what: name, from: peer, timed_out: failed, opened: cause },
            Kind::Require => View::Require { message: name, from: peer, found: !failed },
            Kind::Other => View::Other { kind: name },
            Kind::Call => View::Call { caller: peer, to_reach: time },
            Kind::Return => View::Return { caller: peer, reached: time, call: cause },
            Kind::Depends => View::Depends { on: self.peer },
            Kind::Pace => View::Pace { speed: self.speed() },
            Kind::Stack => View::Stack { text: note },
            Kind::Hold => View::Hold { time, caller: peer, is_for_real_clock: self.is(Flags::REAL) },
            Kind::Cpu => View::Cpu { used: span },
            Kind::Preempted => View::Preempted { lost: span },
            Kind::Value => View::Value { name, data: self.data() },
            Kind::Read => View::Read { output: name, from: peer, written: time, write: cause },
            Kind::Port => View::Port { name },
            Kind::Claim => View::Claim { resource: name, sort: note },
            Kind::Give => View::Give { claim: cause, is_awaited: !self.is(Flags::IDLE) },
            Kind::Release => View::Release { claim: cause },
            Kind::Trips => View::Trips { call: name, trips: Trips::from_value(self.value) },
            Kind::Config => View::Config { option: name, data: self.data() },
            Kind::Complaint => View::Complaint { sort: name, text: note },
            Kind::Sample => View::Sample { stack: note, takes: span },
        }
    }

    #[inline(always)]
    pub(crate) fn speed(&self) -> Option<Speed> {
        Speed::from_billionths(self.value)
    }
}
