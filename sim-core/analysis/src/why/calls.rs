//! Calls, and clocks that jump.

use super::Subject;
use crate::jump_at;
use clockscope_trace::time::Span;
use clockscope_trace::{Kind, RecordView, Traits};

impl Subject<'_> {
    pub(super) fn call(&mut self) -> (String, String) {
        let who = self.who;
        let caller = if self.record.peer.participant().is_some() { self.peer } else { "Its caller" };
        let title = match self.record.view() {
            RecordView::Return { reached, .. } => format!("{who} returns, at {}", self.time(Span(reached.0))),
            _ => format!("{caller} calls {who}"),
        };
        let Some((called, call)) = self.opener(Kind::Call) else {
            return (title, "The trace does not have the call.".to_owned());
        };
        let RecordView::Call { to_reach, .. } = call.view() else { return self.plain() };
        let mut text = match self.has(Traits::COUNTS_STEPS) {
            true => format!("This is {who}'s {}.", self.time(Span(to_reach.0))),
            false => format!("{who} was to go from {} to {to_reach}.", call.sim),
        };
        match self.effect(call.lane, called, Kind::Return) {
            Some((returned, back)) => {
                if self.has(Traits::WALL) {
                    text += &format!(" It worked for {} of wall time while its caller waited.", back.wall - call.wall);
                }
                if back.stated() != to_reach {
                    text += &format!(" It reached {} instead.", back.stated());
                }
                if returned != self.pos {
                    self.cited.push(returned);
                }
            }
            None => text += " It has not returned.",
        }
        (title, text)
    }

    pub(super) fn jump(&self) -> (String, String) {
        let (who, to) = (self.who, self.record.stated());
        let by = jump_at(self.trace, self.pos).unwrap_or_default();
        let direction = if by < Span::ZERO { "back" } else { "ahead" };
        let mut text = format!("Its time went from {} to {to}.", Span(to.0) - by);
        if to != self.record.sim {
            text += &format!(" That does not fit on the axis, so it is drawn at {}.", self.record.sim);
        }
        (format!("{who}'s clock jumps {direction} by {}", Span(by.0.saturating_abs())), text)
    }
}
