//! What the window starts with.

use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::Sender;

use crate::engine::Setup;
use crate::files::{Location, Outputs};
use crate::limits;
use crate::progress::Progress;
use crate::record::{Ending, Request};
use crate::remote::ListenOptions;
use crate::scenario::Scenario;
use crate::worker::Driver;

/// Turns the command line's flags into a setup, once the scenario is known.
pub type Flags = Box<dyn FnOnce(&Scenario) -> Result<Setup> + Send>;

pub(super) fn no_flags() -> Flags {
    Box::new(|_| Ok(Setup::default()))
}

#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Launch {
    Open {
        location: Location,
        flags: Flags,
        run: Option<usize>,
        follow: bool,
    },
    /// A command to record, and who is to hear how that ended.
    Record(Request, Sender<Box<Ending>>),
    /// A server that is already listening, and the terminal's Ctrl+C.
    Serve(Box<Serving>, Progress),
}

impl Launch {
    pub fn open(location: impl Into<std::path::PathBuf>) -> Self {
        Self::Open { location: location.into().into(), flags: no_flags(), run: None, follow: false }
    }
}

pub struct Serving {
    pub(crate) location: Option<Location>,
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) setup: Setup,
    pub(crate) options: ListenOptions,
    pub(crate) driver: Driver,
    pub(crate) outputs: Outputs,
}

/// In the window the record cap pauses the run instead of ending it.
pub(crate) fn for_window(mut setup: Setup) -> Setup {
    let cap = std::mem::replace(&mut setup.caps.records, limits::RECORDS_AT_MOST);
    setup.caps.pause_at.get_or_insert(cap);
    setup.caps.records_are_kept = true;
    setup
}
