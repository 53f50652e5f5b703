//! A run for someone who has no Clockscope: a figure as SVG or PNG, and the report as one HTML file.

mod figure;
mod html;
mod png;
mod svg;

use egui::{Rect, Vec2};

pub use self::figure::Figure;
pub use self::html::{Against, html_report};
pub use self::png::Raster;
use crate::Scene;

/// Near the start of every file made here, so that one can be told from a file of the user's own.
pub const SIGNATURE: &str = "Drawn by Clockscope";

/// Marks on a white page, ready to be written as SVG or as pixels on any thread.
pub struct Drawing {
    title: String,
    size: Vec2,
    /// From the bottom up.
    layers: Vec<Layer>,
}

struct Layer {
    clip: Option<Rect>,
    scene: Scene,
}
