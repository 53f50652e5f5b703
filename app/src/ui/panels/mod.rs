//! One file a panel. Each draws the document, and sends commands; none changes it.

mod drawer;
mod editor;
mod headline;
mod hunt;
mod inspector;
mod menu_bar;
mod program_hunt;
mod readout;
mod start;
mod status_bar;
mod tabs;
mod toasts;
mod toolbar;

pub use drawer::Drawer;
pub use editor::{Editor, TEMPLATES};
pub use headline::headline;
pub use hunt::HuntPanel;
pub use inspector::{Inspector, remedy_command};
pub use menu_bar::menu_bar;
pub use program_hunt::ProgramHunt;
pub use readout::{drift_at_cursor, time_at_cursor};
pub use start::start;
pub use status_bar::status_bar;
pub use toasts::{Toast, Toasts};
pub use toolbar::toolbar;

pub use super::context::Context;
