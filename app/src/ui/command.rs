//! Everything that a panel, a key or a finished job can ask for.

use std::path::PathBuf;

use super::actions::Action;
use super::dialogs::PathPurpose;
use super::document::{Comparison, Opened, Revision};
use crate::analysis::Difference;
use crate::engine::Setup;
use crate::files::Location;
use crate::hunt::{Catch, Hunt};
use crate::remote::ListenOptions;
use crate::scenario::Change;
use crate::timeline::Viewport;
use crate::trace::{Axis, Pos};
use crate::view::{Notes, PlotKind, View};

pub enum Command {
    /// One that has a place in the menus, and perhaps a key.
    Do(Action),

    Open(Location),
    /// Another of the runs in the open log.
    OpenRun(usize),
    Recover(PathBuf),
    DiscardRecovery(PathBuf),
    NewFrom(&'static str),
    Listen(ListenOptions),
    /// A command that discards the document, once the person has agreed to that.
    Agreed(Box<Command>),
    /// Saves, and then goes on with the command.
    SaveThen(Box<Command>),
    TypePath(PathPurpose),
    UsePath(PathPurpose, PathBuf),

    GoTo(Pos),
    /// The cursor alone, as when dragging along the ruler.
    Scrub(Pos),
    SetAxis(Axis),
    Pan(Viewport),
    Zoom(Viewport),
    SetPlot(PlotKind),
    SetSpeed(f64),
    Search(String),
    /// Any other change to how the run is looked at.
    Adjust(Box<dyn FnOnce(&mut View) + Send>),
    Annotate(Box<dyn FnOnce(&mut Notes) + Send>),

    Change(Change),
    Inject {
        who: String,
        event: String,
    },
    RunScenario(String),
    StartHunt(Box<Hunt>),
    /// The first is shown, and compared with the second.
    OpenPair(Box<[(String, Setup); 2]>),
    CancelCatchingUp,

    Opened(Box<Opened>),
    Reloaded(Box<Opened>),
    SessionSaved(PathBuf, Revision),
    Compare(Box<Comparison>),
    Differs {
        run_id: u64,
        records: usize,
        difference: Option<Difference>,
    },
    Caught(Box<(Hunt, Catch)>),
    /// A run made in the background takes the place of the one shown.
    Show(Box<Comparison>, Box<Comparison>),
    Tell(String),
    Complain(String),
    /// A dialog was closed with no answer.
    Cancelled,
}

impl Command {
    pub fn adjust(edit: impl FnOnce(&mut View) + Send + 'static) -> Self {
        Self::Adjust(Box::new(edit))
    }

    pub fn annotate(edit: impl FnOnce(&mut Notes) + Send + 'static) -> Self {
        Self::Annotate(Box::new(edit))
    }
}

impl From<Action> for Command {
    fn from(action: Action) -> Self {
        Self::Do(action)
    }
}
