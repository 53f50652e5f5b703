//! What the timeline and the panels show, and sharing it.

mod drawn;
mod marks;
mod pixels;
mod real_runs;
mod sharing;
