//! Everything that a panel, a key or a finished job can ask for.

use std::path::PathBuf;

use super::actions::Action;
use super::document::{Arrival, Contrast, EditedIn, NewRun, Opened, Revision, RunId};
use super::paths::PathPurpose;
use crate::engine::Setup;
use crate::files::{KnownFile, Location};
use crate::hunt::{Catch, Hunt};
use crate::record::{self, Request};
use crate::remote::ListenOptions;
use crate::scenario::Change;
use crate::time::SimTime;
use crate::timeline::{Track, Viewport};
use crate::trace::{Axis, Pos};
use crate::view::{Notes, View};
use crate::worker::Reread;

pub enum Command {
    /// One that has a place in the menus, and perhaps a key.
    Do(Action),

    Open(Location),
    /// Another of the runs in the shown run's log, counted from 1.
    OpenRun(usize),
    Recover(PathBuf),
    DiscardRecovery(PathBuf),
    NewFrom(&'static str),
    Listen(ListenOptions),
    Record(Box<Request>),
    /// The same, once the person has looked it over, if it came in a file or lacks what was masked.
    RecordAgain(Box<Request>),
    /// Runs the shown recording's command again, and holds it before the step that has this record.
    DebugFrom(Pos),
    HuntInProgram(Box<record::hunt::Hunt>),
    CaughtInProgram(Box<record::hunt::Catch>),
    /// Adds the two runs that the hunt in a program found to differ.
    OpenCaughtRuns,
    /// A command that loses work or ends programs, once the person has agreed to that.
    Agreed(Box<Command>),
    /// Saves, and then goes on with the command.
    SaveThen(Box<Command>),
    TypePath(PathPurpose, Option<PathBuf>),
    UsePath(PathPurpose, PathBuf),

    GoTo(Pos),
    /// The cursor alone, as when dragging along the ruler.
    Scrub(Pos),
    BreakAt(SimTime),
    SetAxis(Axis),
    Pan(Viewport),
    Zoom(Viewport),
    AddTrack(Track),
    CloseTrack(Track),
    /// One of the inspector's tabs, by its name.
    Inspect(&'static str),
    SetSpeed(f64),
    Search(String),
    /// Any other change to how the run is looked at.
    Adjust(Box<dyn FnOnce(&mut View) + Send>),
    /// It can be undone.
    Annotate(Box<dyn FnOnce(&mut Notes) + Send>),

    ShowRun(RunId),
    CompareWith(RunId),
    RenameRun(RunId, String),
    RemoveRun(RunId),

    Change(Change),
    Inject {
        who: String,
        event: String,
    },
    /// Makes the shown run again with only this different, and compares the two.
    Try(Change),
    /// Runs a scenario's text at once and to its end, in place of the run that the last edit made.
    RunEdited(String, EditedIn),
    StartHunt(Box<Hunt>),
    /// The first is shown, and compared with the second.
    OpenPair(Box<[(String, Setup); 2]>),
    CancelCatchingUp,

    Opened(Box<Opened>),
    /// Runs that were made or read in the background.
    Add(Vec<(NewRun, Arrival)>),
    /// The same, for a variation of that run, which is then made to its end too.
    Tried(RunId, Box<NewRun>, Arrival),
    Reread(RunId, Box<Reread>),
    ScenarioReread(KnownFile, String),
    SessionSaved {
        file: KnownFile,
        revision: Box<Revision>,
        /// Where the file that it replaced has been kept.
        kept: Option<PathBuf>,
    },
    Contrasted(Box<Contrast>),
    Caught(Box<(Hunt, Catch)>),
    Tell(String),
    Complain(String),
    /// A dialog was closed with no answer.
    Cancelled,
    /// A job found nothing to do.
    Nothing,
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
