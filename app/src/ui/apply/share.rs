//! Exporting the run and its picture.

use std::path::PathBuf;

use anyhow::Result;

use crate::files::{self, ExportFormat};
use crate::timeline::share::{Drawing, Figure, Raster};
use crate::ui::command::Command;
use crate::ui::document::Side;
use crate::ui::jobs::JobKind;
use crate::ui::timeline::Workings;
use crate::ui::{App, fonts};

impl App {
    /// The view as it is on screen.
    fn figure(&self) -> Drawing {
        let (document, workings) = (&self.document, Workings::of(&self.context, &self.document));
        let (title, plain) = (document.title(), Figure::of(workings.run(document), &document.view));
        let width = self.timeline.width().unwrap_or(plain.width).max(700.0);
        Figure { title: &title, comparison: workings.comparison(document), selected: document.selected, width, ..plain }
            .draw()
    }

    pub(super) fn export(&mut self, path: PathBuf) -> Result<()> {
        let (document, format) = (&self.document, ExportFormat::of(&path)?);
        let figure = if format.is_a_picture() { Some(self.figure()) } else { None };
        let (trace, report) = (document.trace().clone(), document.report().clone());
        let pair = document.comparison().map(|other| [other, document.shown()].map(|run| document.runs.side(run)));
        let (title, view) = (document.title(), document.view.clone());
        self.jobs.start(JobKind::Write, "Exporting", move |progress| {
            if let Some(figure) = figure {
                let bytes = format.picture(&figure)?;
                files::write_whole(&path, |out| Ok(out.write_all(&bytes)?))?;
            } else {
                let compared = pair.as_ref().map(|pair| pair.each_ref().map(Side::compared));
                files::Export { title: &title, trace: &trace, report: &report, view: &view, axis: None, compared }
                    .write(&path, progress)?;
            }
            Ok(Command::Tell(format!("Exported {}", path.display())))
        });
        Ok(())
    }

    /// A PNG goes to the clipboard as a picture, and an SVG as text.
    pub(super) fn copy_picture(&mut self, format: ExportFormat) -> Result<()> {
        let (figure, context) = (self.figure(), self.context.clone());
        self.jobs.start(JobKind::Write, "Copying the picture", move |_| {
            match format {
                ExportFormat::Png => context.copy_image(Raster::of(&figure, fonts()).0),
                _ => context.copy_text(figure.svg()),
            }
            Ok(Command::Tell("Copied the picture".to_owned()))
        });
        Ok(())
    }
}
