//! A program that is said to keep to real time by itself, and whose way of doing so is missing or wrong.

use super::detector::{Before, Detector, Runs};
use super::diagnosis::{Diagnosis, Facts};
use super::{Context, Finding, FindingKind, Severity};
use crate::thresholds::MOST;
use crate::thresholds::own_pace::{FAR_AHEAD, OVERSLEEP, SLIGHTLY_PACED, STEADILY_BEHIND};
use crate::thresholds::pacing::ENOUGH_TICKS;
use crate::thresholds::rhythm::TAIL;
use clockscope_trace::time::{Span, Speed};
use clockscope_trace::{Kind, Kinds, Lane, Pos, Record, RecordView};

pub(super) struct OffPace {
    pub how: How,
    pub stated: Speed,
    /// Simulated seconds for each real one.
    pub kept: f64,
    record: Pos,
}

pub(super) enum How {
    /// Nothing holds it back.
    Ahead,
    /// A script sleeps for about a period at each step, however far behind it is.
    Oversleeps { script: Lane, period: Span, turn: Span },
}

/// The speed that was stated last, and where.
#[derive(Clone, Default)]
pub(super) struct OwnPace(Option<(Pos, Speed)>);

impl Detector for OwnPace {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Pace]);

    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        if let RecordView::Pace { speed } = record.view() {
            self.0 = speed.map(|speed| (pos, speed));
        }
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::from_iter(self.diagnose(context).map(|found| context.conclude(&found)))
    }
}

impl OwnPace {
    fn diagnose(&self, context: &Context<'_>) -> Option<OffPace> {
        let ((record, stated), figures) = (self.0?, context.figures?);
        let stepping = context.wall() - figures.startup;
        let under_way = context.names.participants().filter(|lane| context.totals[*lane].grants >= ENOUGH_TICKS as u64);
        let lead = under_way.max_by_key(|lane| context.totals[*lane].grants).map(|lane| &context.totals[lane])?;
        if context.counts_steps() || stepping <= Span::ZERO {
            return None;
        }
        let simulated = lead.now - lead.first_time;
        let (kept, due) = (simulated.0 as f64 / stepping.0 as f64, Span((simulated.0 as f64 / stated.as_f64()) as i64));
        // Where the real clock was waited for, some of the run was paced, whatever came of the rest.
        if due > stepping * FAR_AHEAD && figures.pacing <= stepping * SLIGHTLY_PACED {
            return Some(OffPace { how: How::Ahead, stated, kept, record });
        }
        let (script, period) = (lead.caller?, due.per(lead.grants - 1));
        let own = &context.totals[script].steps;
        let (turn, time) = (own.lengths.median() + lead.steps.lengths.median(), own.processor()?);
        // A script that waits for each step's due time makes up for a long turn with a short one.
        let short_turn = own.lengths.quantile(TAIL) + lead.steps.lengths.quantile(TAIL);
        let oversleeps = stepping > due * STEADILY_BEHIND
            && short_turn > period
            && (period..period * OVERSLEEP).contains(&turn)
            && time.idle > (time.idle + time.cpu) * MOST;
        oversleeps.then_some(OffPace { how: How::Oversleeps { script, period, turn }, stated, kept, record })
    }
}

impl Diagnosis for OffPace {
    fn facts(&self, _: &Context<'_>) -> Facts {
        let facts = Facts::new(FindingKind::OffPace, Severity::Warning, self.record).figure("speed", self.kept);
        match self.how {
            How::Ahead => facts,
            How::Oversleeps { script, .. } => facts.about([script]),
        }
    }
}
