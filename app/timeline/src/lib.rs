//! The timeline as marks: a trace and a viewport go in, and shapes come out.
//!
//! The window's painting, its hit-testing, SVG export and the tests all use the same marks.

mod layout;
mod palette;
mod rows;
mod ruler;
mod scene;
mod selection;
pub mod svg;
pub mod view;
mod viewport;

pub use layout::{Flag, Picture, overview};
pub use palette::Palette;
pub use rows::{Density, Row, Rows};
pub use ruler::{grid_values, round_step, ticks};
pub use scene::{Mark, Scene, Shape, TEXT_SIZE, Target, text_width};
pub use selection::Selection;
pub use viewport::{Scale, Viewport};
