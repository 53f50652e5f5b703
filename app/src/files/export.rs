use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};

use super::write_whole;
use crate::formats::export::{JsonLines, write_chrome, write_csv};
use crate::progress::Progress;
use crate::timeline::svg;
use crate::trace::{Axis, Trace, Traits};
use crate::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Svg,
    JsonLines,
    Csv,
    Chrome,
}

impl ExportFormat {
    pub const ALL: [Self; 4] = [Self::Svg, Self::JsonLines, Self::Csv, Self::Chrome];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Svg => "svg",
            Self::JsonLines => "jsonl",
            Self::Csv => "csv",
            Self::Chrome => "json",
        }
    }

    /// For a menu.
    pub fn label(self) -> &'static str {
        match self {
            Self::Svg => "The view as SVG",
            Self::JsonLines => "The records as JSON lines",
            Self::Csv => "The records as CSV",
            Self::Chrome => "A Chrome trace, for Perfetto",
        }
    }

    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        match Self::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension())) {
            Some(format) => Ok(format),
            None => bail!(
                "cannot tell the format from the name {}; end it in .svg, .jsonl, .csv or .json (for Perfetto)",
                path.display()
            ),
        }
    }
}

/// A figure shows `view`; a Chrome trace takes `axis`, or else wall time where there is any.
pub fn export(path: &Path, trace: &Trace, view: &View, axis: Option<Axis>, progress: &Progress) -> Result<()> {
    let (format, has_wall) = (ExportFormat::of(path)?, trace.traits().contains(Traits::WALL));
    match axis {
        Some(Axis::Wall) if !has_wall => bail!("this log has no wall time"),
        Some(Axis::Steps) if format == ExportFormat::Chrome => {
            bail!("a Chrome trace runs along simulated or wall time, not steps")
        }
        _ => progress.begin(0),
    }
    write_whole(path, |file| {
        let mut out = BufWriter::with_capacity(1 << 16, progress.watch(file));
        match format {
            ExportFormat::Csv => write_csv(trace, &mut out)?,
            ExportFormat::Chrome => {
                write_chrome(trace, axis.unwrap_or(if has_wall { Axis::Wall } else { Axis::Simulated }), &mut out)?
            }
            ExportFormat::JsonLines => {
                let mut lines = JsonLines::new(&mut out);
                trace.iter().try_for_each(|record| lines.write(&record, &trace.names))?;
            }
            ExportFormat::Svg => {
                let turned =
                    axis.filter(|axis| *axis != view.axis).map(|axis| View { axis, viewport: None, ..view.clone() });
                out.write_all(svg::figure(trace, None, turned.as_ref().unwrap_or(view), svg::WIDTH).as_bytes())?;
            }
        }
        Ok(out.flush()?)
    })
}
