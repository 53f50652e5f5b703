//! Folds batches into a report on other threads, while the first makes or reads the next.

use std::thread::JoinHandle;

use clockscope_core::Report;
use crossbeam_channel::{Sender, bounded};

use crate::analysis::{Tally, Unweighed, Weighing};
use crate::trace::{Batch, Names, Origin, RecordView, Traits, Word};

/// Enough to go on while a piece of the graph is worked out.
const PARCELS_IN_FLIGHT: usize = 4;

/// Small batches gather up to this many records, since waking the thread costs more than folding a few.
const PARCEL: usize = 8192;

pub struct Folding {
    parcel: Vec<Batch>,
    records: usize,
    to_fold: Sender<Vec<Batch>>,
    thread: JoinHandle<Tallies>,
}

/// All that the second thread has seen.
struct Tallies {
    tally: Tally,
    names: Names,
    title: Word,
    traits: Traits,
}

pub struct Folded {
    pub title: String,
    pub report: Report,
    /// Whether it ran under our own clock, which says for itself when it keeps to real time.
    pub has_master_clock: bool,
}

impl Folding {
    pub fn start(tally: Tally) -> Self {
        let (to_fold, parcels) = bounded(PARCELS_IN_FLIGHT);
        let thread = std::thread::spawn(move || fold(tally, parcels.into_iter().flatten()));
        Self { parcel: Vec::new(), records: 0, to_fold, thread }
    }

    pub fn take(&mut self, Batch { names, records, .. }: Batch) {
        if records.is_empty() && names.is_empty() {
            return;
        }
        self.records += records.len();
        // The copy lets the maker use its own buffer again. Filling memory that the other core has just read, a record at a
        // time, doubles a run's length where the two share no cache.
        self.parcel.push(Batch { names, records: records.to_vec(), ..Batch::default() });
        if self.records >= PARCEL {
            self.send();
        }
    }

    fn send(&mut self) {
        self.records = 0;
        // Only a panic ends the thread early, and `finish` passes that on.
        let _ = self.to_fold.send(std::mem::take(&mut self.parcel));
    }

    /// For a run of our own.
    pub fn finish(self) -> Folded {
        self.finish_as(&Origin::default())
    }

    pub fn finish_as(mut self, origin: &Origin) -> Folded {
        self.send();
        drop(self.to_fold);
        let Tallies { tally, names, title, traits } =
            self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Folded {
            title: names.word(title).to_owned(),
            report: tally.report_of(&names, origin),
            has_master_clock: traits.contains(Traits::MASTER_CLOCK),
        }
    }
}

fn fold(mut tally: Tally, batches: impl Iterator<Item = Batch>) -> Tallies {
    let (mut names, mut start) = (Names::default(), None);
    let (to_weigh, pieces) = bounded::<Unweighed>(1);
    let weigher = std::thread::spawn(move || {
        let mut weighing = Weighing::default();
        pieces.into_iter().for_each(|piece| weighing.add(piece));
        weighing
    });
    tally.fold(&[], &names);
    for batch in batches {
        names.extend(batch.names);
        if let (None, Some(RecordView::Start { title, traits })) =
            (start, batch.records.first().map(|first| first.view()))
        {
            start = Some((title, traits));
        }
        // Only a panic ends that thread early, which is passed on below.
        tally.fold_unweighed(&batch.records, &names, |piece| drop(to_weigh.send(piece)));
    }
    drop(to_weigh);
    let tally = tally.weighed(weigher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    let (title, traits) = start.unwrap_or_default();
    Tallies { tally, names, title, traits }
}
