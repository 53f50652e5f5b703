//! The second run, drawn as ghosts.

use std::sync::Arc;

use anyhow::Result;
use clockscope_core::Report;

use super::Document;
use crate::analysis::{Difference, Run, changes_up_to, trade};
use crate::engine::Setup;
use crate::hunt::RECORDS_A_RUN;
use crate::progress::Progress;
use crate::runs;
use crate::scenario::{Change, Scenario};
use crate::trace::{Axis, Flags, Kind, Lane, Outcome, Traits};
use crate::view::Bookmark;

pub struct Comparison {
    pub label: String,
    /// What to call the shown run, if the two are swapped.
    counterpart: String,
    pub run: Run,
    pub report: Report,
    /// The first difference, and how long the shown run was when that was looked for.
    pub difference: Option<(usize, Option<Difference>)>,
    /// The shown run played to its end, where the trade must not wait for that.
    foreseen: Option<Report>,
    /// Whether it is an alternative to the shown run, rather than what that came from.
    is_alternative: bool,
    bookmarks: Vec<Bookmark>,
}

impl Comparison {
    pub fn new(label: impl Into<String>, run: Run, bookmarks: Vec<Bookmark>) -> Self {
        Self {
            label: label.into(),
            counterpart: "the other run".to_owned(),
            report: run.report(),
            run,
            difference: None,
            foreseen: None,
            is_alternative: false,
            bookmarks,
        }
    }

    pub fn trace(&self) -> &crate::trace::Trace {
        &self.run.trace
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn name(&self) -> &str {
        &self.label
    }

    pub fn against(self, counterpart: impl Into<String>) -> Self {
        Self { counterpart: counterpart.into(), ..self }
    }

    /// For when the shown run has been replaced.
    pub(super) fn unmatched(self) -> Self {
        Self { difference: None, foreseen: None, ..self }.against("the later run")
    }

    /// What one run gains and costs against the other, once both are whole.
    pub fn trade(&self, shown: &Report) -> Option<String> {
        let shown = self.foreseen.as_ref().filter(|_| shown.outcome == Outcome::Open).unwrap_or(shown);
        let is_whole = |report: &Report| report.outcome != Outcome::Open || self.run.trace.origin.source.is_none();
        (is_whole(shown) && is_whole(&self.report)).then(|| match self.is_alternative {
            true => format!("{} {}.", self.label.replacen("the", "The", 1), trade(shown, &self.report)),
            false => format!("Against {}, this run {}.", self.label, trade(&self.report, shown)),
        })
    }
}

impl Document {
    /// The shown run's record at which the two part.
    pub fn first_difference(&self) -> Option<usize> {
        let difference = self.comparison.as_ref()?.difference.as_ref()?.1.as_ref()?;
        Some(
            difference
                .record_a
                .unwrap_or_else(|| self.trace().first_beyond(Axis::Simulated, difference.sim_ns - 1))
                .min(self.trace().len() - 1),
        )
    }

    /// Whether everyone that strict timing matters to has it, at the cursor.
    pub fn is_strict(&self) -> bool {
        let (settings, Some(scenario)) = (self.settings(), &self.scenario) else { return false };
        let mut syncers = scenario.names.participants().filter(|lane| scenario.can_sync(*lane)).peekable();
        if syncers.peek().is_none() {
            return settings.strict == Some(true);
        }
        syncers.all(|lane| settings.strict_for(scenario.names.lane(lane)).unwrap_or(scenario.is_strict(lane)))
    }

    /// The work of running this again with strict timing flipped. Changes made in mid-run are
    /// made again at the same simulated times.
    pub(in crate::ui) fn flip_strict(&self) -> Option<impl FnOnce(&Progress) -> Result<Comparison> + Send + use<>> {
        let (scenario, trace, on) = (self.scenario.clone()?, self.trace(), !self.is_strict());
        let mut setup = self.setup().filter(|setup| !setup.listening)?.clone();
        let settings = trace.find(Lane::CLOCK, 0..trace.len(), Kind::Setting).map(|(_, record)| record);
        let made = settings.zip(changes_up_to(trace, trace.len())).filter(|(record, _)| !record.is(Flags::INITIAL));
        setup.at.retain(|(time, _)| time.0 > self.report.sim_ns);
        setup.at.extend(made.map(|(record, change)| (record.sim, change)));
        setup.caps.records = setup.caps.records.min(RECORDS_A_RUN.max(2 * trace.len() as u64));
        let label = |on| if on { "the run with strict timing" } else { "the run without strict timing" };
        let is_unfinished = self.report.outcome == Outcome::Open;
        Some(move |progress: &Progress| {
            let foreseen = is_unfinished
                .then(|| runs::run_to_end(&scenario, &setup, progress))
                .transpose()?
                .map(|run| run.report());
            let run = runs::run_to_end(&scenario, &with_strict(setup, on), progress)?;
            Ok(Comparison {
                foreseen,
                is_alternative: true,
                ..Comparison::new(label(on), run, Vec::new()).against(label(!on))
            })
        })
    }

    /// The comparison becomes the shown run, which can then be stepped through and saved.
    pub(in crate::ui) fn swap_runs(&mut self) {
        let Some(other) = self.comparison.take() else { return };
        self.dismiss_worker();
        let text = other.run.trace.origin.source.as_ref().map(|source| &source.scenario);
        self.scenario = text.and_then(|text| Scenario::parse(text).ok()).map(Arc::new);
        self.preview.lane_kinds.clear();
        let old = self.replace_run(other.run);
        let bookmarks = std::mem::replace(&mut self.view.notes.bookmarks, other.bookmarks);
        (self.comparison, self.failure, self.listening) =
            (Some(Comparison::new(other.counterpart, old, bookmarks).against(other.label)), None, None);
        if !self.trace().traits().contains(Traits::WALL) && self.view.axis == Axis::Wall {
            self.set_axis(Axis::Simulated);
        }
        self.go_to(usize::MAX);
        self.selected = None;
        self.select_verdict();
        self.edits += u64::from(self.session_path.is_some());
    }
}

fn with_strict(mut setup: Setup, on: bool) -> Setup {
    setup.at.retain(|(_, change)| !matches!(change, Change::Strict { .. }));
    setup.changes.push(Change::Strict { who: None, on: Some(on) });
    setup
}
