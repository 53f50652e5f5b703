//! The window. Panels draw the [`Document`] and return commands; `apply` is the one place that acts on them.

mod actions;
mod app;
mod apply;
mod command;
mod context;
mod controls;
mod dialogs;
mod document;
mod jobs;
mod launch;
mod layout;
mod panels;
mod paths;
mod preferences;
mod stack;
mod theme;
mod timeline;
mod widgets;

use anyhow::{Context, Result, anyhow};

pub use self::actions::Action;
use self::app::NAME;
pub use self::app::{App, Host};
pub use self::command::Command;
pub use self::document::{Ability, Document, KeptRun, Source, Stride};
pub(crate) use self::launch::for_window;
pub use self::launch::{Flags, Launch, Serving};
pub use self::paths::PathPurpose;
pub use self::preferences::Preferences;
pub(crate) use self::theme::fonts;
use crate::record::{Ending, Request};
use crate::system::{close_own_console, on_stop_request};

const NEEDS: &str = if cfg!(target_os = "linux") {
    "The window needs a desktop (X11 or Wayland) and an OpenGL driver. On Debian or Ubuntu:
  sudo apt install libgl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1"
} else {
    "The window needs a desktop and an OpenGL driver, which a virtual machine or a remote desktop may lack."
};

/// Records a command in the window, and returns how that ended once the window is closed.
pub fn show_recording(request: Request) -> Result<Box<Ending>> {
    let (ended, ending) = crossbeam_channel::bounded(1);
    show(Launch::Record(request, ended))?;
    ending.recv().context("the recording broke off")
}

/// Opens the window, and returns when it is closed.
pub fn show(launch: Launch) -> Result<()> {
    // A server or a recorded command may have a use for the console.
    let has_no_console = matches!(launch, Launch::Open { .. }) && close_own_console();
    run(launch).inspect_err(|error| {
        if has_no_console {
            let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title(NAME);
            dialog.set_description(format!("error: {error:#}")).show();
        }
    })
}

fn run(launch: Launch) -> Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png"))?;
    let viewport = egui::ViewportBuilder::default()
        .with_title(NAME)
        .with_app_id("clockscope")
        .with_icon(icon)
        .with_inner_size([1440.0, 860.0])
        .with_min_inner_size([700.0, 420.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let host = Host {
        recovery_folder: eframe::storage_dir("clockscope").map(|folder| folder.join("recovery")),
        has_file_dialogs: true,
    };
    let create: eframe::AppCreator<'_> = Box::new(|context| {
        let app = App::new(context, launch, host).map_err(|error| format!("{error:#}"))?;
        let stop = app.stopper();
        on_stop_request(move |_| stop())?;
        Ok(Box::new(app))
    });
    let shown = eframe::run_native(NAME, options, create);
    shown.map_err(|error| {
        if let eframe::Error::AppCreation(cause) = error {
            return anyhow!("{cause}");
        }
        // winit begins its message with a path in its own source.
        let error = error.to_string();
        let cause =
            error.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*error, |(_, cause)| cause);
        anyhow!(
            "cannot open a window ({cause}).
{NEEDS}
Everything else works without one. Try: clockscope run example:key-press"
        )
    })
}
