//! The recorder, writing to a session on disk.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use clockscope_recorder::*;

use crate::files::{Outputs, write_session};
use crate::formats::session::{self, RunToSave};
use crate::progress::Progress;
use crate::trace::{Batch, Origin, Recording};

struct Session {
    outputs: Outputs,
    path: PathBuf,
}

impl SessionFile for Session {
    fn path(&self) -> &Path {
        &self.path
    }

    fn append(&mut self, batch: &Batch) -> Result<()> {
        self.outputs.append(batch, None)
    }

    fn flush(&mut self) -> Result<()> {
        self.outputs.flush()
    }

    fn finish(&mut self, origin: &Origin) -> Result<()> {
        self.outputs.origin(origin)?;
        self.outputs.finish()
    }

    fn abandon(&mut self) {
        std::mem::take(&mut self.outputs).abandon();
    }

    fn read_back(&self) -> Result<Recording> {
        anyhow::ensure!(self.path.is_file(), "it is no file");
        Ok((*session::read_run(BufReader::new(File::open(&self.path)?), None)?.run).clone())
    }

    fn replace(&mut self, runs: &[Recording], shown: usize) -> Result<()> {
        if !self.path.is_file() {
            return Ok(());
        }
        let runs: Vec<_> =
            runs.iter().map(|recording| RunToSave { name: "", parent: None, view: None, recording }).collect();
        let records = runs.get(shown).map_or(0, |shown| shown.recording.len());
        write_session(&self.path, records, &Progress::default(), |out| {
            Ok(session::write(out, &runs, shown, None, |_| Ok(()))?)
        })
    }
}

/// The session is the request's `output`, or else a new name in its folder.
pub fn start(request: &Request) -> Result<Recorder> {
    clockscope_recorder::start(request, |origin| {
        let (outputs, path) = match &request.output {
            Some(path) => (Outputs::create(Some(path), None, origin)?, path.clone()),
            None => Outputs::create_under_free_name(&request.in_folder(""), &request.short_name(), origin)?,
        };
        Ok(Some(Box::new(Session { outputs, path })))
    })
}
