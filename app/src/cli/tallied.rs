//! A file's report, folded as it is read, with no trace kept.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use crate::analysis::Tally;
use crate::files::{Checked, Content, InPlace, Location, bag_folder, load, open_input};
use crate::folding::{Folded, Folding};
use crate::formats::session::{SessionReader, Wanted};
use crate::formats::{LogFile, Recognised, recognise};
use crate::limits;
use crate::progress::Progress;
use crate::time::Speed;
use crate::trace::{Origin, Traits};

pub enum Tallied {
    /// Its text: it has yet to be run.
    Scenario(String),
    Records {
        read: Box<(Folded, Origin)>,
        is_log: bool,
    },
}

fn read(file: impl Read, run: Option<usize>, mut folding: Folding) -> Result<Tallied> {
    let recognised = recognise(file)?;
    let is_log = matches!(recognised, Recognised::Log(_));
    let origin = match recognised {
        Recognised::Scenario(text) => return Ok(Tallied::Scenario(text)),
        Recognised::Log(file) => {
            let mut log = LogFile::new(file, run);
            while let Some(batch) = log.next_batch()? {
                folding.take(batch);
            }
            log.origin()
        }
        Recognised::Session(file) => {
            let mut session = SessionReader::new(file)?;
            let index = session.only(run)?;
            session.skip_inputs();
            while let Some(batch) = session.next_batch()? {
                folding.take(batch);
            }
            let mut contents = session.finish();
            Origin { run: contents.place_of(index), ..contents.runs.swap_remove(index).origin }
        }
    };
    Ok(Tallied::Records { read: Box::new((folding.finish_as(&origin), origin)), is_log })
}

/// The report that a large session keeps in its index.
fn kept(path: &Path, run: Option<usize>, progress: &Progress) -> Result<Option<Tallied>> {
    let Some(in_place) = InPlace::open(path, run, Wanted::ShownRecords, Checked::AsItIsRead, progress)? else {
        return Ok(None);
    };
    let (session, Some(report)) = in_place.into_shown()? else { return Ok(None) };
    let (title, has_master_clock) =
        (session.run.title().to_owned(), session.run.traits().contains(Traits::MASTER_CLOCK));
    let read = Box::new((Folded { title, report, has_master_clock }, session.run.origin.clone()));
    Ok(Some(Tallied::Records { read, is_log: false }))
}

/// `run` picks one of several runs, from 1. `speed` is the one that a log was meant to keep.
pub fn tallied(location: &Location, run: Option<usize>, speed: Option<Speed>, progress: &Progress) -> Result<Tallied> {
    if let (Some(path), None) = (location.path(), speed)
        && let Some(kept) = kept(path, run, progress).with_context(|| format!("cannot open {location}"))?
    {
        return Ok(kept);
    }
    let mut folding = Folding::start(speed.map_or_else(Tally::default, Tally::paced_at));
    if let Some(path) = location.path().filter(|path| bag_folder(path).is_none())
        && let Ok(file) = open_input(path, progress)
        && let Ok(about) = file.metadata()
        && about.len() <= limits::FILE_BYTES
    {
        progress.begin(about.len());
        return read(progress.watch(file), run, folding).with_context(|| format!("cannot open {location}"));
    }
    // An example, a bag's folder, or something to refuse.
    let content = load(location, run, progress)?;
    let is_log = matches!(content, Content::Log(_));
    Ok(match content {
        Content::Scenario(text) => Tallied::Scenario(text),
        Content::Session(run, _) | Content::Log(run) => {
            run.trace.batches().for_each(|batch| folding.take(batch));
            Tallied::Records {
                read: Box::new((folding.finish_as(&run.trace.origin), run.trace.origin.clone())),
                is_log,
            }
        }
    })
}
