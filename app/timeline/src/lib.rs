//! The timeline as marks: a trace and a viewport go in, and shapes come out.
//!
//! The window's painting, its hit-testing, the figures and the tests all use the same marks.

mod changes;
mod figures;
mod layout;
mod legend;
mod paint;
mod palette;
mod plot;
mod rows;
mod ruler;
mod scene;
mod selection;
mod shape;
pub mod share;
mod study;
mod tree;
pub mod view;
mod viewport;

pub use changes::{LaneChange, span_compared};
pub use figures::{HistogramScale, Share, figures_of, held_note, is_read_in_part, measure_name, parts_of_wall_time};
pub use layout::{Column, Flag, Picture, hold_at, overview, part_name};
pub use legend::Sign;
pub use paint::{BOLD, paint};
pub use palette::Palette;
pub use plot::{Chart, Line, PlotKind, Plotted, Style, Track};
pub use rows::{Contents, Density, Row, Rows, Slot};
pub use ruler::{grid_values, round_step, ticks};
pub use scene::{Mark, Scene, Target};
pub use selection::Selection;
pub use shape::{Shape, TEXT_SIZE, text_width};
pub use study::Study;
pub use tree::{Arrangement, Entry, Group, GroupPath, LaneTree, SortBy};
pub use viewport::{Scale, Viewport};
