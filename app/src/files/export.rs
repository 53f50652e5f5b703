//! A run as a picture, a report, or records for another tool.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::flame::flame_graph;
use super::known::keep_copy;
use super::save::{head_of, write_and_replace};
use crate::analysis::{Blame, CallTree, Compared, Comparison, Report, Scope, twin};
use crate::formats::export::{self, write_chrome, write_csv, write_json_lines};
use crate::progress::Progress;
use crate::timeline::share::{Against, Drawing, Figure, Raster, SIGNATURE, html_report};
use crate::timeline::{Plotted, Study};
use crate::trace::{Axis, Kind, Trace, Traits};
use crate::ui::fonts;
use crate::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Html,
    Png,
    Svg,
    /// A scenario fitted to the run.
    Twin,
    JsonLines,
    Csv,
    Chrome,
}

impl ExportFormat {
    pub const ALL: [Self; 7] = [Self::Html, Self::Png, Self::Svg, Self::Twin, Self::JsonLines, Self::Csv, Self::Chrome];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Twin => "ron",
            Self::JsonLines => "jsonl",
            Self::Csv => "csv",
            Self::Chrome => "json",
        }
    }

    /// For a menu.
    pub fn label(self) -> &'static str {
        match self {
            Self::Html => "The report as HTML",
            Self::Png => "The view as PNG",
            Self::Svg => "The view as SVG",
            Self::Twin => "A scenario fitted to the run",
            Self::JsonLines => "The records as JSON lines",
            Self::Csv => "The records as CSV",
            Self::Chrome => "A Chrome trace, for Perfetto",
        }
    }

    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        match Self::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension())) {
            Some(format) => Ok(format),
            None if extension.eq_ignore_ascii_case("htm") => Ok(Self::Html),
            None => bail!(
                "cannot tell the format from the name {}; end it in .html, .png, .svg, .ron, .jsonl, .csv or .json (for Perfetto)",
                path.display()
            ),
        }
    }

    pub fn is_a_picture(self) -> bool {
        matches!(self, Self::Png | Self::Svg)
    }

    /// Whether a file that begins so is an earlier export, which can be made again.
    fn is_export(self, head: &[u8]) -> bool {
        match self {
            Self::Html | Self::Png | Self::Svg => {
                head.windows(SIGNATURE.len()).any(|text| text == SIGNATURE.as_bytes())
            }
            // It is there to be edited.
            Self::Twin => false,
            Self::JsonLines => export::is_json_lines(head),
            Self::Csv => export::is_csv(head),
            Self::Chrome => export::is_chrome(head),
        }
    }

    /// A figure as a file of this format.
    pub fn picture(self, drawing: &Drawing) -> Result<Vec<u8>> {
        Ok(if self == Self::Png { Raster::of(drawing, fonts()).png()? } else { drawing.svg().into_bytes() })
    }
}

pub struct Export<'a> {
    pub title: &'a str,
    pub trace: &'a Trace,
    pub report: &'a Report,
    /// What a picture shows.
    pub view: &'a View,
    /// In place of the view's. Without it, a Chrome trace takes wall time where there is any.
    pub axis: Option<Axis>,
    /// For a picture or the report: the run that it is held against, and then itself.
    pub compared: Option<[Compared<'a>; 2]>,
}

impl Export<'_> {
    /// For a person who has agreed to replace whatever is there.
    pub fn write(&self, path: &Path, progress: &Progress) -> Result<()> {
        self.write_and_replace(path, progress, |_| Ok(()))
    }

    /// A file of that name that is not an earlier export is kept beside the new one. Returns where.
    pub fn write_unasked(&self, path: &Path, progress: &Progress) -> Result<Option<PathBuf>> {
        let (format, mut kept) = (ExportFormat::of(path)?, None);
        self.write_and_replace(path, progress, |draft| {
            let head = head_of(path)?;
            let is_the_same_twin = || format == ExportFormat::Twin && fs::read(path).ok() == fs::read(draft).ok();
            if !(head.is_empty() || format.is_export(&head) || is_the_same_twin()) {
                kept = Some(keep_copy(path, "earlier")?);
            }
            Ok(())
        })?;
        Ok(kept)
    }

    /// A flame graph of the sampled work that the run waited for, or of all of it. Like [`write_unasked`](Self::write_unasked).
    pub fn write_flame_graph(&self, path: &Path, has_all_work: bool, progress: &Progress) -> Result<Option<PathBuf>> {
        ensure!(ExportFormat::of(path)? == ExportFormat::Svg, "a flame graph is written as .svg");
        ensure!(
            self.trace.kinds().has(Kind::Sample),
            "this run has no samples of its stacks; `clockscope record` takes them"
        );
        let blame = (!has_all_work).then(|| Blame::of(self.trace, &|_| !progress.is_cancelled()));
        progress.advance(0)?;
        let tree = CallTree::of(self.trace, &Scope::WHOLE, blame.as_ref().map(Blame::path));
        ensure!(!tree.calls.is_empty(), "no sample lies in work that the run waited for; --flame all shows the rest");
        let subtitle = if has_all_work { "All sampled work" } else { "The sampled work that the run waited for" };
        let (svg, mut kept) = (flame_graph(&tree, self.title, subtitle)?, None);
        write_and_replace(
            path,
            |file: &mut dyn Write| Ok(file.write_all(&svg)?),
            |_: &Path| {
                let head = head_of(path)?;
                if !(head.is_empty() || ExportFormat::Svg.is_export(&head)) {
                    kept = Some(keep_copy(path, "earlier")?);
                }
                Ok(())
            },
        )?;
        Ok(kept)
    }

    fn write_and_replace(
        &self,
        path: &Path,
        progress: &Progress,
        before_replacing: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let (format, trace) = (ExportFormat::of(path)?, self.trace);
        let has_wall = trace.traits().contains(Traits::WALL);
        match self.axis {
            Some(Axis::Wall) if !has_wall => bail!("this log has no wall time"),
            Some(Axis::Steps) if format == ExportFormat::Chrome => {
                bail!("a Chrome trace runs along simulated or wall time, not steps")
            }
            _ => progress.begin(0),
        }
        let write = |file: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, progress.watch(file));
            match format {
                ExportFormat::Csv => write_csv(trace, &mut out)?,
                ExportFormat::Chrome => write_chrome(
                    trace,
                    self.axis.unwrap_or(if has_wall { Axis::Wall } else { Axis::Simulated }),
                    &mut out,
                )?,
                ExportFormat::Twin => {
                    let try_out = |text: &str| Some(clockscope_core::Simulation::new(text).ok()?.run());
                    out.write_all(twin(trace, &try_out)?.as_bytes())?
                }
                ExportFormat::JsonLines => write_json_lines(trace, &mut out)?,
                ExportFormat::Html | ExportFormat::Png | ExportFormat::Svg => {
                    out.write_all(&self.drawn(format, progress)?)?
                }
            }
            Ok(out.flush()?)
        };
        write_and_replace(path, write, before_replacing)
    }

    fn drawn(&self, format: ExportFormat, progress: &Progress) -> Result<Vec<u8>> {
        let study = Study::of(self.trace, &|| !progress.is_cancelled()).context("cancelled")?;
        let run = Plotted { trace: self.trace, report: self.report, study: Some(&study) };
        let view = match self.axis {
            Some(axis) if axis != self.view.axis => &View { axis, viewport: None, ..self.view.clone() },
            _ => self.view,
        };
        let Some(sides @ [Compared { label, run: other, .. }, _]) = self.compared else {
            return match format {
                ExportFormat::Html => Ok(html_report(self.title, run, view, None).into_bytes()),
                _ => format.picture(&Figure { title: self.title, ..Figure::of(run, view) }.draw()),
            };
        };
        let comparison = Comparison::of(sides, 0, &|_| !progress.is_cancelled());
        let study = Study::of(&other.trace, &|| !progress.is_cancelled()).context("cancelled")?;
        let other = Plotted { trace: &other.trace, report: &comparison.reports[0], study: Some(&study) };
        let against = Against { other, labels: sides.map(|side| side.label), comparison: &comparison };
        match format {
            ExportFormat::Html => Ok(html_report(self.title, run, view, Some(against)).into_bytes()),
            _ => format.picture(
                &Figure { title: self.title, comparison: Some((other, label)), ..Figure::of(run, view) }.draw(),
            ),
        }
    }
}
