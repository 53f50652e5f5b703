//! The window. Panels draw the [`Document`] and return commands; `apply` is the one place that acts on them.

mod actions;
mod app;
mod apply;
mod command;
mod dialogs;
mod document;
mod jobs;
mod panels;
mod theme;
mod timeline;
mod widgets;

use std::sync::Arc;

use anyhow::{Result, anyhow};

pub(crate) use self::theme::fonts;
pub use app::{App, Host, Preferences};
pub use document::Document;

use crate::engine::Setup;
use crate::files::{Location, Outputs};
use crate::limits;
use crate::progress::Progress;
use crate::remote::ListenOptions;
use crate::scenario::Scenario;
use crate::worker::Driver;

/// Turns the command line's flags into a setup, once the scenario is known.
pub type Flags = Box<dyn FnOnce(&Scenario) -> Result<Setup> + Send>;

/// What the window starts with.
pub enum Launch {
    Open {
        location: Location,
        flags: Flags,
        run: Option<usize>,
        follow: bool,
    },
    /// A server that is already listening, and the terminal's Ctrl+C.
    Serve(Box<Serving>, Progress),
}

impl Launch {
    pub fn open(location: impl Into<std::path::PathBuf>) -> Self {
        Self::Open {
            location: location.into().into(),
            flags: Box::new(|_| Ok(Setup::default())),
            run: None,
            follow: false,
        }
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

const NAME: &str = "Clockscope";

/// Opens the window, and returns when it is closed.
pub fn show(launch: Launch) -> Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png"))?;
    let viewport = egui::ViewportBuilder::default()
        .with_title(NAME)
        .with_app_id("clockscope")
        .with_icon(icon)
        .with_inner_size([1440.0, 860.0])
        .with_min_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let host = Host {
        recovery_folder: eframe::storage_dir("clockscope").map(|folder| folder.join("recovery")),
        has_file_dialogs: true,
    };
    let shown = eframe::run_native(NAME, options, Box::new(|context| Ok(Box::new(App::new(context, launch, host)?))));
    shown.map_err(|error| {
        // winit begins its message with a path in its own source.
        let error = error.to_string();
        let cause =
            error.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*error, |(_, cause)| cause);
        anyhow!(
            "cannot open a window ({cause}).
The window needs a desktop (X11 or Wayland on Linux) and an OpenGL driver. On Debian or Ubuntu:
  sudo apt install libgl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1
Everything else works without one. Try: clockscope run example:key-press"
        )
    })
}
