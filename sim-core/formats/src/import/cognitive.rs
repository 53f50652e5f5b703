//! What ACT-R and pyactr have in common: every line is an event, and some pairs of lines are the ends of a bar.

use std::collections::VecDeque;

use super::Builder;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Word};

/// How many lines wait for the ends of the bars that they may begin. A longer bar is written at its end.
const LINES_HELD: usize = 1 << 12;

/// What a line does to its lane's bars.
enum Step<'a> {
    BeginTask,
    /// Ends a production, an encoding or a retrieval, and names it.
    EndTask(&'a str),
    Request,
    /// A request that is only prepared, and is carried out at a later `Execute`, if ever.
    Prepare,
    Execute,
    Prepared,
    Initiated,
    Finished,
    Nothing,
}

fn step_of(details: &str) -> Step<'_> {
    let (action, rest) = details.split_once(char::is_whitespace).unwrap_or((details, ""));
    let subject = rest.split_whitespace().next().unwrap_or_default();
    let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(action));
    // pyactr's actions are words with spaces, and then a colon if they have a subject.
    let (phrase, phrase_subject) = details.split_once(": ").unwrap_or((details, ""));
    match phrase {
        "RULE SELECTED" | "START RETRIEVAL" => Step::BeginTask,
        "RULE FIRED" => Step::EndTask(phrase_subject),
        "RETRIEVED" => Step::EndTask("retrieval"),
        "PREPARATION COMPLETE" => Step::Prepared,
        "INITIATION COMPLETE" => Step::Initiated,
        "MOVEMENT FINISHED" => Step::Finished,
        "KEY PRESSED" => Step::Nothing,
        _ if is(&["CONFLICT-RESOLUTION", "PRODUCTION-SELECTED", "MOVE-ATTENTION", "ATTEND-SOUND"]) => Step::BeginTask,
        _ if is(&["START-RETRIEVAL", "START-BLENDING"]) => Step::BeginTask,
        _ if is(&["PRODUCTION-FIRED"]) => Step::EndTask(subject),
        _ if is(&["ENCODING-COMPLETE", "AUDIO-ENCODING-COMPLETE"]) => Step::EndTask("encoding"),
        _ if is(&["SET-BUFFER-CHUNK"]) && subject.eq_ignore_ascii_case("AURAL") => Step::EndTask("encoding"),
        _ if is(&["RETRIEVED-CHUNK", "RETRIEVAL-FAILURE"]) => Step::EndTask("retrieval"),
        _ if is(&["BLENDING-COMPLETE", "BLENDING-FAILURE"]) => Step::EndTask("blending"),
        _ if is(&["PREPARE"]) => Step::Prepare,
        _ if is(&["EXECUTE"]) => Step::Execute,
        _ if is(&["PREPARATION-COMPLETE"]) => Step::Prepared,
        _ if is(&["INITIATION-COMPLETE"]) => Step::Initiated,
        _ if is(&["FINISH-MOVEMENT", "COMPLETE-EYE-MOVEMENT"]) => Step::Finished,
        // These are a movement's effects, not requests for another.
        _ if is(&["MOVE-CURSOR-ABSOLUTE"])
            || action.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("OUTPUT-")) =>
        {
            Step::Nothing
        }
        _ => Step::Request,
    }
}

#[derive(Clone, Copy)]
struct Mark {
    line: u64,
    time: SimTime,
}

/// Where something began in one lane that has not ended.
#[derive(Clone, Default)]
struct Begun {
    task: Option<Mark>,
    request: Option<Mark>,
    is_only_preparing: bool,
    /// One movement can be prepared while the one before executes.
    prepared: VecDeque<Mark>,
    initiated: VecDeque<Mark>,
}

impl Begun {
    /// The bar that this step ends. It needs both of its lines, so the trace's level of detail decides which there are.
    fn take<'a>(&mut self, step: Step<'a>, here: Mark) -> Option<(&'a str, Mark)> {
        match step {
            Step::EndTask(name) => return Some((name, self.task.take()?)),
            Step::Prepared => {
                if !std::mem::take(&mut self.is_only_preparing) {
                    self.prepared.push_back(here);
                }
                return Some(("preparation", self.request.take()?));
            }
            Step::Initiated => {
                self.initiated.push_back(here);
                return Some(("initiation", self.prepared.pop_front()?));
            }
            Step::Finished => return Some(("execution", self.initiated.pop_front()?)),
            Step::BeginTask => self.task = Some(here),
            Step::Request => (self.request, self.is_only_preparing) = (Some(here), false),
            Step::Prepare => (self.request, self.is_only_preparing) = (Some(here), true),
            Step::Execute if self.is_only_preparing => self.is_only_preparing = false,
            Step::Execute => self.prepared.push_back(here),
            Step::Nothing => {}
        }
        None
    }
}

#[derive(Clone, Copy)]
struct Bar {
    name: Word,
    from: Mark,
    to: Mark,
}

struct Held {
    record: Record,
    time: SimTime,
    wall: Option<i64>,
    begins: Option<Bar>,
    /// With its `PhaseStart`, once that is written.
    ends: Option<(Bar, Option<Pos>)>,
}

#[derive(Default)]
pub(super) struct Bars {
    lanes: Vec<Begun>,
    held: VecDeque<Held>,
    written: u64,
}

impl Bars {
    /// `record` is named with the line's details. One on the clock's lane is written as it is.
    pub fn push(&mut self, record: Record, time: SimTime, builder: &mut Builder) {
        self.hold(record, time, None, builder);
        if self.held.len() > LINES_HELD {
            self.write_oldest(builder);
        }
    }

    /// For a line among others that cannot wait.
    pub fn push_at_once(&mut self, record: Record, time: SimTime, wall: Option<i64>, builder: &mut Builder) {
        self.hold(record, time, wall, builder);
        self.flush(builder);
    }

    pub fn flush(&mut self, builder: &mut Builder) {
        while !self.held.is_empty() {
            self.write_oldest(builder);
        }
    }

    fn hold(&mut self, record: Record, time: SimTime, wall: Option<i64>, builder: &mut Builder) {
        self.lanes.resize(builder.names.lane_count(), Begun::default());
        let to = Mark { line: self.written + self.held.len() as u64, time };
        let ended = self.lanes[record.lane.index()].take(step_of(builder.names.word(record.name)), to);
        let mut ends = None;
        if let Some((name, from)) = ended {
            let name = builder.names.find_word(name).ok_or_else(|| name.to_owned());
            let bar = Bar { name: name.unwrap_or_else(|name| builder.names.intern(&name)), from, to };
            if let Some(beginning) = self.line(from.line) {
                beginning.begins = Some(bar);
            }
            ends = Some((bar, None));
        }
        self.held.push_back(Held { record, time, wall, begins: None, ends });
    }

    fn line(&mut self, number: u64) -> Option<&mut Held> {
        self.held.get_mut(number.checked_sub(self.written)? as usize)
    }

    fn write_oldest(&mut self, builder: &mut Builder) {
        let Some(Held { record, time, wall, begins, ends }) = self.held.pop_front() else { return };
        self.written += 1;
        if time > builder.time_of(Lane::CLOCK) {
            builder.push(Record::new(Kind::Advance, Lane::CLOCK), Some(time), wall);
        }
        let mut push = |record: Record| builder.push(record, Some(time), wall);
        let start_of = |bar: Bar| {
            Record::new(Kind::PhaseStart, record.lane).named(bar.name).valued((bar.to.time - bar.from.time).0.max(0))
        };
        let mut ended = None;
        if let Some((bar, start)) = ends {
            let flags = Flags::BACKDATED.when(start.is_none());
            let start = start.unwrap_or_else(|| push(start_of(bar).flagged(flags)));
            let phase = Record::new(Kind::Phase, record.lane).named(bar.name).valued(bar.from.time.0);
            ended = Some(push(phase.flagged(flags).after(start)));
        }
        let event = push(if record.kind == Kind::Event { record.valued(time.0).after(ended) } else { record });
        if let Some(bar) = begins {
            let start = push(start_of(bar).after(event));
            if let Some(end) = self.line(bar.to.line) {
                end.ends = Some((bar, Some(start)));
            }
        }
    }
}
