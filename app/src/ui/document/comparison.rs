//! The second run, drawn as ghosts, and how it differs over the span that both cover.

use super::kept_run::{KeptRun, RunId};
use super::runs::Runs;
use crate::analysis::{Difference, Report, Run, side_by_side, trade};
use crate::progress::{Cancelled, Progress};
use crate::runs;
use crate::time::SimTime;
use crate::timeline::LaneChange;
use crate::trace::{Axis, Cut, Outcome, Pos};

/// What the shown run and the comparison come to, side by side.
pub struct Contrast {
    pair: [Extent; 2],
    pub difference: Option<Difference>,
    /// Where the shorter run ends, if the other goes further.
    pub until: Option<SimTime>,
    /// What the later run gains and costs against the earlier.
    pub trade: Option<String>,
    /// Each a label, the earlier run's figure and the later's.
    pub rows: Vec<[String; 3]>,
    pub lanes: Vec<LaneChange>,
}

/// Which records were compared.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    edition: u64,
    records: usize,
}

/// One run, as the thread that compares needs it.
struct Side {
    label: String,
    run: Run,
    whole: Report,
    /// How many of its records lie in the common span.
    common: Pos,
}

impl Side {
    fn report_of_common_span(&self) -> Report {
        if self.common == self.run.trace.len() {
            return self.run.report();
        }
        self.run.prefix(Cut { records: self.common, inputs: 0, ..self.run.trace.cut() }).report()
    }
}

impl Runs {
    pub fn comparison(&self) -> Option<&KeptRun> {
        self.others.iter().find(|run| Some(run.id) == self.compared)
    }

    pub(in crate::ui) fn compare_with(&mut self, other: Option<RunId>) {
        self.compared = other.filter(|other| self.others.iter().any(|run| run.id == *other));
    }

    fn pair(&self) -> Option<[Extent; 2]> {
        let extent = |run: &KeptRun| Extent { edition: run.records.edition, records: run.trace().len() };
        Some([&self.shown, self.comparison()?].map(extent))
    }

    /// A little behind runs that grow.
    pub fn contrast(&self) -> Option<&Contrast> {
        let editions = |pair: [Extent; 2]| pair.map(|extent| extent.edition);
        self.contrast.as_ref().filter(|contrast| Some(editions(contrast.pair)) == self.pair().map(editions))
    }

    pub(in crate::ui) fn take_contrast(&mut self, contrast: Contrast) {
        self.contrast = Some(contrast);
    }

    pub(in crate::ui) fn lacks_contrast(&self) -> bool {
        self.pair().is_some_and(|pair| self.contrast.as_ref().is_none_or(|contrast| contrast.pair != pair))
    }

    /// The shown run's record at which the two part.
    pub fn first_difference(&self) -> Option<usize> {
        let difference = self.contrast()?.difference.as_ref()?;
        let at_its_time = || self.shown.trace().first_beyond(Axis::Simulated, difference.sim_ns - 1);
        Some(difference.record_a.unwrap_or_else(at_its_time).min(self.shown.trace().len() - 1))
    }

    /// The work of comparing, if that is due. While a long run grows, it waits for a pause.
    pub(in crate::ui) fn contrasting(
        &self,
    ) -> Option<impl FnOnce(&Progress) -> Result<Contrast, Cancelled> + Send + use<>> {
        const QUICK: usize = 50_000;
        let (both, pair) = ([&self.shown, self.comparison()?], self.pair()?);
        let is_quick = both.iter().all(|run| run.trace().len() < QUICK);
        if !self.lacks_contrast() || !is_quick && !self.are_at_rest() {
            return None;
        }
        let is_open = |run: &KeptRun| run.trace().is_unfinished() || run.is_fed();
        let reach = |run: &KeptRun| run.trace().extent(Axis::Simulated);
        let common = reach(both[0]).min(reach(both[1]));
        // A run that is paused may be part of the way through its last instant.
        let is_mid_instant = both.iter().any(|run| is_open(run) && reach(run) == common);
        let is_cut = is_mid_instant || reach(both[0]) != reach(both[1]);
        let are_over = !both.into_iter().any(is_open);
        let is_later = both[0].id > both[1].id;
        let sides = both.map(|run| Side {
            label: format!("run {}", self.number_of(run)),
            run: run.records.run.clone(),
            whole: run.report().clone(),
            common: run.trace().first_beyond(Axis::Simulated, common - i64::from(is_mid_instant)),
        });
        let are_reported = both.iter().all(|run| run.analyst.is_up_to_date());
        if are_over && !are_reported {
            return None;
        }
        Some(move |progress: &Progress| {
            let [shown, other] = &sides;
            let recordings = [&*shown.run.trace, &*other.run.trace];
            let difference = runs::first_difference(recordings, [&shown.label, &other.label], true, progress)?;
            let mut reports = [shown.report_of_common_span(), other.report_of_common_span()];
            for (report, side) in reports.iter_mut().zip(&sides) {
                // How each ended is no total, and can be compared only once both have.
                if are_over {
                    (report.outcome, report.findings) = (side.whole.outcome, side.whole.findings.clone());
                } else {
                    report.outcome = Outcome::Open;
                }
            }
            let [earlier, later] = if is_later { [1, 0] } else { [0, 1] };
            let mut contrast =
                Contrast { pair, difference, until: None, trade: None, rows: Vec::new(), lanes: Vec::new() };
            if is_cut {
                contrast.until = Some(SimTime(common));
            }
            if shown.common > 0 && other.common > 0 {
                let trade = trade(&reports[earlier], &reports[later]);
                contrast.trade = Some(format!("Against {}, {} {trade}.", sides[earlier].label, sides[later].label));
                contrast.rows = side_by_side(&reports[earlier], &reports[later], 0);
                contrast.rows.retain(|[_, before, after]| before != after);
                contrast.lanes = LaneChange::between(&reports[earlier], &reports[later]);
            }
            Ok(contrast)
        })
    }
}
