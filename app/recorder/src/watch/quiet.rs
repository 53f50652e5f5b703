//! Answers the supervisor's questions about a program that does not move, and says what it finds.

use clockscope_analysis::FindingKind;
use clockscope_trace::time::Span;

use super::{Watch, Why};
use crate::supervisor::{Life, Movement, Stage, Subject, Verdict};
use crate::system::Exit;

/// To a tenth of a second.
pub fn rounded(span: Span) -> Span {
    Span::millis(span.0 / Span::millis(100).0 * 100)
}

impl Subject for Watch {
    fn stage(&self) -> Stage {
        // A log does not say when its run is over.
        match self.observer.stage() {
            Stage::Loading if self.logs.has_lines() => Stage::Running,
            stage => stage,
        }
    }

    fn is_meant_to_wait(&self) -> bool {
        self.observer.gate.is_holding() || self.observer.waits_for_real_clock(self.now)
    }

    fn life(&mut self) -> Life {
        self.launched.family.life(self.launched.folder.path())
    }

    fn has_stacks(&mut self) -> bool {
        self.take_dumps();
        self.observer.has_stacks()
    }

    fn livelock(&mut self) -> Option<String> {
        let findings = self.sink.report().findings;
        findings.into_iter().find(|finding| finding.kind == FindingKind::Livelock).map(|finding| finding.title)
    }
}

impl Watch {
    pub(super) fn take_dumps(&mut self) {
        self.observer.probe_ids().into_iter().for_each(|id| self.observer.take_dump(id, self.streams.dump(id)));
    }

    pub(super) fn supervise(&mut self) -> Option<Why> {
        let (observer, logs) = (&self.observer, &self.logs);
        let movement = Movement { moves: observer.moves + logs.moves, advances: observer.advances + logs.advances };
        let mut supervisor = std::mem::take(&mut self.supervisor);
        let verdict = supervisor.tick(self.now, movement, self);
        self.supervisor = supervisor;
        // One that has got a signal has as long as it needs.
        let verdict = verdict.filter(|_| self.signalled.is_none())?;
        let has_ended_well = self.exit.is_some_and(|(exit, _)| exit == Exit::FINE);
        match verdict {
            Verdict::Stalled { is_too_long: true } | Verdict::Livelocked { is_too_long: true, .. }
                if has_ended_well =>
            {
                Some(Why::CommandEnded)
            }
            Verdict::Stalled { is_too_long: true } => Some(Why::Stalled),
            Verdict::Stalled { is_too_long: false } => {
                self.say_who_is_stuck();
                None
            }
            Verdict::Livelocked { is_too_long, title, length } => {
                let ending = if is_too_long { ", so the command is being ended" } else { "" };
                self.sink.say(format!("Simulated time has not moved for {}{ending}: {title}.", rounded(length)));
                is_too_long.then_some(Why::Livelocked)
            }
        }
    }

    fn say_who_is_stuck(&mut self) {
        if !self.observer.has_probes() && !self.logs.has_lines() {
            return;
        }
        self.observer.write_stacks(self.heard_up_to);
        self.send_records();
        let mut lines = vec![format!("Nobody has moved for {}.", rounded(self.supervisor.quiet()))];
        let mut has_stack = false;
        for stall in self.sink.report().findings.iter().filter(|finding| finding.kind == FindingKind::Stall) {
            lines.push(stall.cause().to_owned());
            lines.extend(stall.stack.clone());
            has_stack |= stall.stack.is_some();
        }
        if !has_stack {
            lines.extend(self.observer.whereabouts());
        }
        self.sink.say(lines.join("\n"));
    }
}
