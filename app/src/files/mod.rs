//! The disk: opening whatever a person names, and writing without ever spoiling what was there.

mod export;
mod load;
mod outputs;
mod recovery;
mod save;
mod watch;

pub use export::{Export, ExportFormat};
pub use load::{Content, Location, load, parse_scenario};
pub use outputs::Outputs;
pub use recovery::abandoned_recoveries;
pub use save::{save_session, write_whole};
pub use watch::Watcher;
