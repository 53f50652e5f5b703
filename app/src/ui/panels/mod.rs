//! One file a panel. Each draws the document, and sends commands; none changes it.

mod banners;
mod bookmarks;
mod breakpoints;
mod editor;
mod hunt;
mod inspector;
mod menu_bar;
mod plot;
mod readout;
mod records;
mod runs;
mod sidebar;
mod start;
mod status_bar;
mod toolbar;

pub use banners::{Banner, banners};
pub use editor::Editor;
pub use hunt::HuntPanel;
pub use inspector::Inspector;
pub use menu_bar::menu_bar;
pub use plot::{folded_plot, has_a_plot, plot};
pub use records::RecordsTable;
pub use sidebar::sidebar;
pub use start::start;
pub use status_bar::status_bar;
pub use toolbar::toolbar;

pub use super::context::Context;
