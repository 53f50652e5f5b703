//! A file's report, folded as it is read, with no trace kept.

use std::io::Read;

use anyhow::{Context, Result};

use super::folding::{Folded, Folding};
use crate::analysis::Tally;
use crate::files::{Content, Location, bag_folder, load, open_input};
use crate::formats::session::SessionReader;
use crate::formats::{LogFile, Recognised, recognise};
use crate::limits;
use crate::progress::Progress;
use crate::trace::Origin;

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

/// `run` picks one of several runs, from 1.
pub fn tallied(location: &Location, run: Option<usize>, tally: Tally, progress: &Progress) -> Result<Tallied> {
    let mut folding = Folding::start(tally);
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
