//! A file's report, folded as it is read, with no trace kept.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result};
use clockscope_core::Report;

use crate::analysis::Tally;
use crate::files::{Content, Location, bag_folder, load};
use crate::formats::session::SessionReader;
use crate::formats::{LogFile, Recognised, recognise};
use crate::limits;
use crate::progress::Progress;
use crate::trace::{Batch, Names, Origin, RecordView, Traits, Word};

/// Enough to go on reading while a piece of the graph is worked out.
const BATCHES_IN_FLIGHT: usize = 16;

pub enum Tallied {
    /// Its text: it has yet to be run.
    Scenario(String),
    Records(Box<Summary>),
}

pub struct Summary {
    pub title: String,
    pub report: Report,
    pub origin: Origin,
    /// Whether it ran under our own clock, which says for itself when it keeps to real time.
    pub has_master_clock: bool,
}

struct Folder {
    tally: Tally,
    names: Names,
    start: Option<(Word, Traits)>,
}

impl Folder {
    fn take(&mut self, batch: Batch) {
        self.names.extend(batch.names);
        if let (None, Some(RecordView::Start { title, traits })) =
            (self.start, batch.records.first().map(|first| first.view()))
        {
            self.start = Some((title, traits));
        }
        self.tally.fold(&batch.records, &self.names);
    }

    /// Folds on another thread while this one reads.
    fn take_all<E>(&mut self, mut next_batch: impl FnMut() -> Result<Option<Batch>, E>) -> Result<(), E> {
        std::thread::scope(|scope| {
            let (to_fold, batches) = crossbeam_channel::bounded(BATCHES_IN_FLIGHT);
            scope.spawn(move || batches.into_iter().for_each(|batch| self.take(batch)));
            while let Some(batch) = next_batch()?
                && to_fold.send(batch).is_ok()
            {}
            Ok(())
        })
    }

    fn finish(self, origin: Origin) -> Tallied {
        let (title, traits) = self.start.unwrap_or_default();
        let (title, report) = (self.names.word(title).to_owned(), self.tally.report(&self.names));
        Tallied::Records(Box::new(Summary {
            title,
            report,
            origin,
            has_master_clock: traits.contains(Traits::MASTER_CLOCK),
        }))
    }

    fn read(mut self, file: impl Read, run: Option<usize>) -> Result<Tallied> {
        Ok(match recognise(file)? {
            Recognised::Scenario(text) => Tallied::Scenario(text),
            Recognised::Log(file) => {
                let mut log = LogFile::new(file, run);
                self.take_all(|| log.next_batch())?;
                self.finish(log.origin())
            }
            Recognised::Session(file) => {
                let mut session = SessionReader::new(file)?;
                let index = session.only(run)?;
                session.skip_inputs();
                self.take_all(|| session.next_batch())?;
                let mut runs = session.finish().runs;
                let several = (runs.len() > 1).then_some((index + 1, runs.len()));
                let origin = runs.swap_remove(index).origin;
                self.finish(Origin { run: several.or(origin.run), ..origin })
            }
        })
    }
}

/// `run` picks one of several runs, from 1.
pub fn tallied(location: &Location, run: Option<usize>, tally: Tally, progress: &Progress) -> Result<Tallied> {
    let mut folder = Folder { tally, names: Names::default(), start: None };
    if let Some(Ok(file)) = location.path().filter(|path| bag_folder(path).is_none()).map(File::open)
        && let Ok(about) = file.metadata()
        && about.len() <= limits::FILE_BYTES
    {
        progress.begin(about.len());
        return folder.read(progress.watch(file), run).with_context(|| format!("cannot open {location}"));
    }
    // An example, a bag's folder, or something to refuse.
    Ok(match load(location, run, progress)? {
        Content::Scenario(text) => Tallied::Scenario(text),
        Content::Session(run, _) | Content::Log(run) => {
            run.trace.batches().for_each(|batch| folder.take(batch));
            folder.finish(run.trace.origin.clone())
        }
    })
}
