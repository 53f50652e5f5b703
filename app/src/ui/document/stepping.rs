//! Stepping: finding the next record of some sort, and having the worker make it if it is not there yet.

use std::ops::Range;

use clockscope_core::Severity;

use super::playback::Playback;
use super::player::{Goal, Stride};
use crate::analysis::{Direction, Finding, FindingKind};
use crate::trace::{Kind, Kinds, Lane, Pos};
use crate::worker::{Order, Pace};

impl Playback<'_> {
    pub(in crate::ui) fn step(&mut self, stride: Stride, direction: Direction) {
        // A key held down must not cancel the step that is on its way.
        if self.runs.shown.player.goal.is_some() && direction == Direction::Forward {
            return;
        }
        if direction == Direction::Forward && self.step_program(stride) {
            return;
        }
        let cursor = self.cursor();
        self.pause();
        self.runs.shown.player.keeps_to_end = false;
        match direction {
            Direction::Forward if self.runs.is_forking() => {
                self.runs.shown.player.goal = Some(Goal { stride, searched: cursor + 1 })
            }
            Direction::Forward => self.pursue(Goal { stride, searched: cursor + 1 }),
            Direction::Back => {
                self.go_to(self.find(stride, 0..cursor, direction).unwrap_or(if stride == Stride::Advance {
                    0
                } else {
                    cursor
                }))
            }
        }
    }

    /// What the worker should stop at, for a stride.
    fn sought(&self, stride: Stride) -> (Kinds, Option<Lane>) {
        match stride {
            Stride::Record | Stride::Breakpoint => (Kinds::ALL, None),
            Stride::InLane => (Kinds::ALL, Some(self.trace().get(self.selected.unwrap_or(self.cursor())).lane)),
            Stride::Finding => (Kinds::NOTABLE, None),
            // A log with no clock of its own still has grants.
            Stride::Advance
                if self.runs.shown.scenario().is_none() && !self.trace().lane_kinds(Lane::CLOCK).has(Kind::Advance) =>
            {
                (Kind::Grant.into(), None)
            }
            Stride::Advance => (Kind::Advance.into(), Some(Lane::CLOCK)),
        }
    }

    pub(super) fn find(&self, stride: Stride, range: Range<Pos>, direction: Direction) -> Option<Pos> {
        let trace = self.trace();
        let nearest =
            |hits: &mut dyn Iterator<Item = Pos>| if direction == Direction::Forward { hits.min() } else { hits.max() };
        match (stride, self.sought(stride)) {
            (Stride::Record, _) => direction.first(range),
            (Stride::Breakpoint, _) => {
                let switched_on = self.view.notes.breakpoints.iter().filter(|(_, is_on)| *is_on);
                nearest(&mut switched_on.filter_map(|(breakpoint, _)| breakpoint.find(trace, range.clone(), direction)))
            }
            (Stride::Finding, _) => {
                let notable = direction.first(trace.notables(range.clone()));
                // A note is no place to stop on the way to a fault, but may be all that there is.
                let findings = &self.runs.shown.report().findings;
                let has_only_notes = !self.runs.shown.can_grow()
                    && findings.first().is_some_and(|first| first.severity == Severity::Note);
                let worth_a_stop =
                    findings.iter().filter(|finding| has_only_notes || finding.severity < Severity::Note);
                // A bottleneck's own record is a typical step, and its longest says more.
                let place_of = |finding: &Finding| match finding.kind {
                    FindingKind::Bottleneck => self.longest_step_in(finding).unwrap_or(finding.record),
                    _ => finding.record,
                };
                nearest(&mut worth_a_stop.map(place_of).filter(|pos| range.contains(pos)).chain(notable))
            }
            (_, (kinds, Some(lane))) => direction.first(trace.find(lane, range, kinds)).map(|(pos, _)| pos),
            (_, (kinds, None)) => direction.find(trace, range, kinds),
        }
    }

    fn longest_step_in(&self, finding: &Finding) -> Option<Pos> {
        let lane = self.trace().names.find_lane(finding.who.first()?)?;
        Some(self.runs.shown.report().participants.get(lane.index() - 1)?.steps.as_ref()?.max_record)
    }

    pub(super) fn pursue(&mut self, Goal { stride, searched }: Goal) {
        let len = self.trace().len();
        if let Some(hit) = self.find(stride, searched..len, Direction::Forward) {
            return self.go_to(hit);
        }
        if !self.runs.shown.can_run_on() {
            if stride == Stride::Breakpoint {
                self.notices.push("No later record meets a breakpoint.".to_owned());
            }
            return self.go_to(if matches!(stride, Stride::Breakpoint | Stride::Advance) {
                len
            } else {
                self.cursor()
            });
        }
        self.runs.shown.player.goal = Some(Goal { stride, searched: len });
        if !std::mem::replace(&mut self.runs.shown.player.is_worker_told, true) {
            let (kinds, lane) = self.sought(stride);
            let order =
                if stride == Stride::Breakpoint { Order::Play(Pace::FlatOut, 0) } else { Order::Seek(kinds, lane) };
            self.runs.shown.order(order, self.wake);
        }
    }
}
