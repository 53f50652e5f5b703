//! Exporting the run and its picture.

use std::path::PathBuf;

use anyhow::Result;

use crate::files::{self, ExportFormat};
use crate::timeline::svg;
use crate::trace::Trace;
use crate::ui::App;
use crate::ui::command::Command;
use crate::ui::jobs::JobKind;

impl App {
    pub(super) fn export(&mut self, path: PathBuf) -> Result<()> {
        let document = &self.document;
        let comparison = document.comparison().map(|other| other.trace());
        let figure = (ExportFormat::of(&path)? == ExportFormat::Svg)
            .then(|| svg::figure(document.trace(), comparison, &document.view, self.timeline.width()));
        let (recording, view) = ((**document.trace()).clone(), document.view.clone());
        self.jobs.start(JobKind::Write, "Exporting", move |progress| {
            if let Some(figure) = figure {
                files::write_whole(&path, |out| Ok(out.write_all(figure.as_bytes())?))?;
            } else {
                // The window's indexes stay with the window, so this thread builds its own.
                let mut trace = Trace::new(recording.origin.clone());
                progress.begin(recording.len() as u64);
                for batch in recording.batches() {
                    trace.append(&batch);
                    progress.advance(batch.records.len() as u64)?;
                }
                files::export(&path, &trace, &view, None, progress)?;
            }
            Ok(Command::Tell(format!("Exported {}", path.display())))
        });
        Ok(())
    }
}
