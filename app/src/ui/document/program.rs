//! A real program that is being recorded: how things stand at its gate, and playback as orders to that.
//!
//! The engine can be run ahead of the cursor, and a real program cannot. So here Pause and Step are not about the
//! cursor: they hold the program itself, and the cursor keeps to its newest record.

use super::kept_run::{Feed, KeptRun};
use super::playback::Playback;
use super::player::Stride;
use super::source::Ability;
use crate::analysis::{Breakpoint, Direction, Severity};
use crate::record::{GateStatus, Request};
use crate::trace::{Kind, Kinds};
use crate::worker::{Order, Pace};

/// Of what a program prints, the window keeps about this many of the last bytes.
const OUTPUT_KEPT: usize = 1 << 20;

pub(super) struct Program {
    /// What would record it again.
    pub request: Request,
    pub session: std::path::PathBuf,
    /// Whether its session is being written, or has been.
    pub is_in_a_file: bool,
    pub gate: GateStatus,
    pub output: String,
    /// As the gate has them.
    breakpoints: Vec<Breakpoint>,
    errand: Option<Errand>,
    /// The title of the finding that it was paused for.
    paused_for: Option<String>,
}

/// What a program has been let go to reach, besides its breakpoints.
enum Errand {
    NextStepOf(String),
    /// More faults than this many.
    NextFault(usize),
}

impl Program {
    pub fn new(request: Request, session: std::path::PathBuf) -> Self {
        let gate = GateStatus {
            paused: request.gate.starts_paused.then(|| "Paused before the first step".to_owned()),
            has_gate: true,
            ..GateStatus::default()
        };
        let breakpoints = request.gate.breakpoints.clone();
        // Another run of it gets a session of its own, and is not held for the same step.
        let mut request = Request { output: None, expected: None, ..request };
        request.gate.starts_paused &= request.gate.stop_before.take().is_none();
        Self {
            request,
            session,
            is_in_a_file: true,
            gate,
            output: String::new(),
            breakpoints,
            errand: None,
            paused_for: None,
        }
    }

    pub fn take_status(&mut self, status: GateStatus) {
        if status.paused.is_some() && self.gate.paused.is_none() {
            self.errand = None;
        }
        self.gate = status;
    }

    pub fn take_output(&mut self, more: &str) {
        self.output += more;
        if self.output.len() > 2 * OUTPUT_KEPT {
            let cut = self.output.ceil_char_boundary(self.output.len() - OUTPUT_KEPT);
            self.output.drain(..cut);
        }
    }
}

impl KeptRun {
    pub(super) fn program(&self) -> Option<&Program> {
        if let Feed::Program(program) = &self.live.feed { Some(program) } else { None }
    }

    pub(super) fn program_mut(&mut self) -> Option<&mut Program> {
        if let Feed::Program(program) = &mut self.live.feed { Some(program) } else { None }
    }

    /// While its program runs, or is held.
    pub fn gate(&self) -> Option<&GateStatus> {
        self.program().filter(|_| self.is_recording()).map(|program| &program.gate)
    }

    /// The same, while it is paused.
    pub fn paused_gate(&self) -> Option<&GateStatus> {
        self.gate().filter(|gate| gate.paused.is_some() && gate.has_gate)
    }

    /// As a sentence.
    pub fn why_paused(&self) -> Option<String> {
        let gate = self.paused_gate()?;
        let (why, finding) = (gate.paused.clone()?, self.program()?.paused_for.as_ref());
        let has_reason = why != "Paused";
        Some(match (gate.held.first(), finding) {
            (None, None) if self.has_recorded_nothing() => "Starting. It will be held before its first step".to_owned(),
            (_, Some(finding)) => format!("Paused at a finding: {finding}"),
            (Some(next), None) if gate.stopped_for.as_ref().is_some_and(|who| *who != next.who) => {
                format!("{why}. {} goes before it", next.who)
            }
            _ if has_reason => why,
            (Some(next), None) => format!("Paused before {}'s step at {}", next.who, next.time),
            (None, None) => "Paused. Each lane is held as it comes to its next step".to_owned(),
        })
    }

    /// Whether its program is to be looked at step by step, rather than timed.
    pub(super) fn is_being_debugged(&self) -> bool {
        self.program().is_some_and(|program| program.gate.paused.is_some() || !program.breakpoints.is_empty())
    }

    /// Whether it is a recording that a session of its own holds.
    pub fn is_in_its_own_file(&self) -> bool {
        self.program().is_some_and(|program| program.is_in_a_file)
    }

    /// What its program has printed, as far as that is kept.
    pub fn output(&self) -> &str {
        match (self.program(), &self.trace().origin.recording) {
            (Some(program), _) if !program.output.is_empty() => &program.output,
            (_, recorded) => recorded.as_ref().map_or("", |recorded| &recorded.output),
        }
    }

    /// As a shell gives it.
    pub fn exit_status(&self) -> Option<i32> {
        self.trace().origin.recording.as_ref()?.exit
    }

    pub(super) fn tell_program(&self, order: Order) -> bool {
        self.live.worker.as_ref().is_some_and(|worker| worker.order(order))
    }

    fn faults(&self) -> usize {
        self.report().findings.iter().filter(|finding| finding.severity < Severity::Note).count()
    }

    /// Once a frame: the gate gets the breakpoints that are switched on, and is closed on a fault that was waited for.
    pub(super) fn mind_gate(&mut self, breakpoints: &[(Breakpoint, bool)]) {
        let Some(program) = self.program().filter(|_| self.is_recording()) else { return };
        let mut wanted: Vec<Breakpoint> =
            breakpoints.iter().filter(|(_, is_on)| *is_on).map(|(one, _)| one.clone()).collect();
        let mut found = None;
        match &program.errand {
            Some(Errand::NextStepOf(lane)) => wanted.push(Breakpoint::Participant(lane.clone())),
            Some(Errand::NextFault(known)) if self.faults() > *known && self.tell_program(Order::Pause) => {
                let faults = self.report().findings.iter().filter(|finding| finding.severity < Severity::Note);
                found = faults.max_by_key(|finding| finding.record).map(|finding| finding.title.clone());
            }
            _ => {}
        }
        let is_told = wanted == program.breakpoints || self.tell_program(Order::Break(wanted.clone()));
        let Some(program) = self.program_mut() else { return };
        if is_told {
            program.breakpoints = wanted;
        }
        if found.is_some() {
            (program.errand, program.paused_for) = (None, found);
        }
    }
}

impl Playback<'_> {
    /// Gives the shown program an order, and goes to where its answer will show.
    fn drive(&mut self, order: Order, errand: Option<Errand>) {
        self.go_to_live_end();
        *self.selected = None;
        if let Some(program) = self.runs.shown.program_mut() {
            (program.errand, program.paused_for) = (errand, None);
        }
        self.runs.shown.mind_gate(&self.view.notes.breakpoints);
        self.runs.shown.tell_program(order);
    }

    pub(in crate::ui) fn hold_or_release(&mut self) {
        let is_paused = self.runs.shown.paused_gate().is_some();
        self.drive(if is_paused { Order::Play(Pace::FlatOut, 0) } else { Order::Pause }, None);
    }

    /// Returns whether the step was the program's to make, since the records so far do not have it.
    pub(super) fn step_program(&mut self, stride: Stride) -> bool {
        let run = &self.runs.shown;
        let ahead = self.cursor() + 1..self.trace().len();
        let is_live = run.player.keeps_to_end || self.find(stride, ahead, Direction::Forward).is_none();
        if run.gate().is_none() || !run.source().can(Ability::Step) || !is_live {
            return false;
        }
        let lane = self.trace().get(self.selected.unwrap_or(self.cursor())).lane.participant();
        let go_on = Order::Play(Pace::FlatOut, 0);
        // A script that only calls others never comes to the gate, so the program would run on to its end.
        let has_steps = |name: &String| {
            run.gate().is_some_and(|gate| gate.held.iter().any(|held| held.who == *name))
                || run.report().participants.iter().any(|it| it.name == *name && it.grants > Some(0))
        };
        match (stride, lane.map(|lane| self.trace().names.lane(lane).to_owned()).filter(has_steps)) {
            (Stride::Record, _) | (Stride::InLane, None) => self.drive(Order::Seek(Kinds::ALL, None), None),
            (Stride::Advance, _) => self.drive(Order::Seek(Kind::Advance.into(), None), None),
            (Stride::InLane, Some(lane)) => self.drive(go_on, Some(Errand::NextStepOf(lane))),
            (Stride::Finding, _) => self.drive(go_on, Some(Errand::NextFault(run.faults()))),
            (Stride::Breakpoint, _) => self.drive(go_on, None),
        }
        true
    }
}
