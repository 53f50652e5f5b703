//! The second run, drawn as ghosts, and how it differs over the span that both cover.

use super::kept_run::{KeptRun, RunId};
use super::runs::Runs;
use crate::analysis::{Compared, Comparison, Difference, Run};
use crate::progress::{Cancelled, Progress};
use crate::time::SimTime;
use crate::timeline::LaneChange;
use crate::trace::Axis;

/// What the shown run and the comparison come to, side by side.
pub struct Contrast {
    pair: [Extent; 2],
    pub difference: Option<Difference>,
    /// Where the shorter run ends, if the other goes further.
    pub until: Option<SimTime>,
    /// How their endings differ, or else what the later run gains and costs against the earlier.
    pub headline: String,
    /// The faults that only one of them has.
    pub details: Vec<String>,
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

/// One run, as a thread that compares needs it.
pub struct Side {
    label: String,
    run: Run,
    may_go_on: bool,
}

impl Side {
    pub fn compared(&self) -> Compared<'_> {
        Compared { label: &self.label, run: &self.run, may_go_on: self.may_go_on }
    }
}

fn is_open(run: &KeptRun) -> bool {
    run.trace().is_unfinished() || run.is_fed()
}

impl Runs {
    pub fn side(&self, run: &KeptRun) -> Side {
        Side { label: format!("run {}", self.number_of(run)), run: run.records.run.clone(), may_go_on: is_open(run) }
    }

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

        let are_over = !both.into_iter().any(is_open);
        if are_over && !both.iter().all(|run| run.analyst.is_up_to_date()) {
            return None;
        }
        let is_later = both[0].id > both[1].id;
        let in_order = if is_later { [both[1], both[0]] } else { both };
        let sides = in_order.map(|run| self.side(run));
        Some(move |progress: &Progress| {
            let sides = sides.each_ref().map(Side::compared);
            progress.begin(sides.iter().map(|side| side.run.trace.len() as u64).sum());
            let Comparison { headline, details, mut difference, until, mut rows, compared, .. } =
                Comparison::of(sides, 0, &|records| progress.advance(records).is_ok());
            progress.advance(0)?;
            if let Some(difference) = difference.as_mut().filter(|_| is_later) {
                std::mem::swap(&mut difference.record_a, &mut difference.record_b);
            }
            rows.retain(|[_, before, after]| before != after);
            let until = until.filter(|_| compared.is_some());
            let lanes = compared.map(|[earlier, later]| LaneChange::between(&earlier, &later)).unwrap_or_default();
            Ok(Contrast { pair, difference, until, headline, details, rows, lanes })
        })
    }
}
