//! The one table that gives each action its label, its key and its place in the menus.

use std::sync::LazyLock;

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};

use super::document::Stride;
use crate::analysis::Direction::{self, Back, Forward};
use crate::files::ExportFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NewScenario,
    Open,
    Recover,
    Record,
    RecordAgain,
    DebugFromHere,
    OpenTyped,
    Reload,
    FollowFile,
    Save,
    SaveAs,
    SaveTyped,
    Export(ExportFormat),
    ExportTyped,
    CopyPicture(ExportFormat),
    Listen,
    StopPrograms,
    Quit,
    Undo,
    Redo,
    GoAnywhere,
    FlipStrict,
    FastClock,
    RealTimeClock,
    OwnedClock,
    ShowNextRun(Direction),
    RemoveRun,
    PlayOrPause,
    ShiftSpeed(Direction),
    Restart,
    Step(Stride, Direction),
    GoToStart,
    GoToEnd,
    BreakAtTime,
    VerifyReplay,
    CompareStrict,
    CompareFile,
    GoToDifference,
    SwapRuns,
    StopComparing,
    Hunt,
    MakeScenario,
    EditScenario,
    SaveScenario,
    SaveScenarioAs,
    NextAxis,
    ZoomIn,
    ZoomOut,
    PanLeft,
    PanRight,
    ScrollLanes(Direction),
    Fit,
    ZoomToRange,
    CriticalPath,
    Follow,
    Find,
    Bookmark,
    FlipTheme,
    ShowAllLanes,
    ShowUnread,
    FlipInspector,
    FlipDrawer,
    Keys,
    Legend,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Menu {
    File,
    Export,
    Edit,
    Run,
    Clock,
    Step,
    Compare,
    View,
    Help,
    /// In no menu, but found by its name or its key.
    Unlisted,
}

pub struct Entry {
    pub action: Action,
    pub menu: Menu,
    pub label: String,
    pub key: Option<KeyboardShortcut>,
    /// Whether a line sets it off from the entry before.
    pub begins_group: bool,
}

fn item(menu: Menu, action: Action, label: &str) -> Entry {
    Entry { action, menu, label: label.to_owned(), key: None, begins_group: false }
}

impl Entry {
    fn apart(self) -> Self {
        Self { begins_group: true, ..self }
    }

    fn on(self, modifiers: Modifiers, key: Key) -> Self {
        Self { key: Some(KeyboardShortcut::new(modifiers, key)), ..self }
    }
}

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
/// Cmd on macOS.
const CTRL: Modifiers = Modifiers::COMMAND;

pub static ACTIONS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let export = |format: ExportFormat| item(Menu::Export, Action::Export(format), &format!("{}…", format.label()));
    ExportFormat::ALL.into_iter().map(export).chain(entries()).collect()
});

fn entries() -> Vec<Entry> {
    vec![
        item(Menu::File, Action::Record, "Record a command…"),
        item(Menu::File, Action::RecordAgain, "Record again"),
        item(Menu::File, Action::Listen, "Listen for programs…"),
        item(Menu::File, Action::StopPrograms, "Stop recording or listening"),
        item(Menu::File, Action::NewScenario, "New scenario").on(CTRL, Key::N).apart(),
        item(Menu::File, Action::Open, "Open…").on(CTRL, Key::O),
        item(Menu::Unlisted, Action::OpenTyped, "Open a typed path…").on(CTRL, Key::L),
        item(Menu::File, Action::Recover, "Recover unsaved work"),
        item(Menu::File, Action::Reload, "Reload").on(PLAIN, Key::F5),
        item(Menu::File, Action::FollowFile, "Follow the file as it grows"),
        item(Menu::File, Action::Save, "Save session").on(CTRL, Key::S).apart(),
        item(Menu::File, Action::SaveAs, "Save session as…").on(CTRL.plus(SHIFT), Key::S),
        item(Menu::Unlisted, Action::SaveTyped, "Save session to a typed path…"),
        item(Menu::Unlisted, Action::SaveScenario, "Save scenario"),
        item(Menu::Export, Action::SaveScenarioAs, "The scenario's text…"),
        item(Menu::File, Action::Quit, "Quit").on(CTRL, Key::Q).apart(),
        item(Menu::Export, Action::ExportTyped, "To a typed path…"),
        item(Menu::Edit, Action::Undo, "Undo").on(CTRL, Key::Z),
        item(Menu::Edit, Action::Redo, "Redo").on(CTRL.plus(SHIFT), Key::Z),
        item(Menu::Edit, Action::GoAnywhere, "Go to or do anything…").on(CTRL, Key::K).apart(),
        item(Menu::Edit, Action::Find, "Find records").on(CTRL, Key::F),
        item(Menu::Edit, Action::Bookmark, "Bookmark the cursor").on(PLAIN, Key::B),
        item(Menu::Edit, Action::CopyPicture(ExportFormat::Png), "Copy the view as a picture").apart(),
        item(Menu::Edit, Action::CopyPicture(ExportFormat::Svg), "Copy the view as SVG"),
        item(Menu::Edit, Action::EditScenario, "Edit scenario").on(CTRL, Key::E).apart(),
        item(Menu::Edit, Action::RemoveRun, "Remove this run"),
        item(Menu::Clock, Action::FastClock, "Fast clock").on(PLAIN, Key::Num1),
        item(Menu::Clock, Action::RealTimeClock, "Real-time clock").on(PLAIN, Key::Num2),
        item(Menu::Clock, Action::OwnedClock, "Clock owned by the selected lane").on(PLAIN, Key::Num3),
        item(Menu::Clock, Action::FlipStrict, "Strict timing on or off").on(PLAIN, Key::T).apart(),
        item(Menu::Run, Action::PlayOrPause, "Run or pause").on(PLAIN, Key::Space),
        item(Menu::Run, Action::ShiftSpeed(Forward), "Play faster").on(PLAIN, Key::Period),
        item(Menu::Run, Action::ShiftSpeed(Back), "Play slower").on(PLAIN, Key::Comma),
        item(Menu::Run, Action::Restart, "Restart with these settings").on(CTRL, Key::R),
        item(Menu::Run, Action::GoToStart, "Go to the start").on(PLAIN, Key::Home),
        item(Menu::Run, Action::GoToEnd, "Go to the live end").on(PLAIN, Key::End),
        item(Menu::Run, Action::BreakAtTime, "Stop at a time (breakpoint)…").on(CTRL, Key::B).apart(),
        item(Menu::Run, Action::DebugFromHere, "Debug from here").on(CTRL, Key::D),
        item(Menu::Run, Action::VerifyReplay, "Verify replay"),
        item(Menu::Run, Action::MakeScenario, "Make a scenario of it"),
        item(Menu::Run, Action::Hunt, "Hunt for races and thresholds…").on(CTRL, Key::H),
        item(Menu::Step, Action::Step(Stride::Record, Forward), "Step forward").on(PLAIN, Key::ArrowRight),
        item(Menu::Step, Action::Step(Stride::Record, Back), "Step back").on(PLAIN, Key::ArrowLeft),
        item(Menu::Step, Action::Step(Stride::Advance, Forward), "Next clock advance").on(SHIFT, Key::ArrowRight),
        item(Menu::Step, Action::Step(Stride::Advance, Back), "Previous clock advance").on(SHIFT, Key::ArrowLeft),
        item(Menu::Step, Action::Step(Stride::InLane, Forward), "Next in this lane").on(ALT, Key::ArrowRight),
        item(Menu::Step, Action::Step(Stride::InLane, Back), "Previous in this lane").on(ALT, Key::ArrowLeft),
        item(Menu::Step, Action::Step(Stride::Finding, Forward), "Next finding or extension").on(PLAIN, Key::N),
        item(Menu::Step, Action::Step(Stride::Finding, Back), "Previous finding or extension").on(SHIFT, Key::N),
        item(Menu::Step, Action::Step(Stride::Breakpoint, Forward), "Run to the next breakpoint").on(PLAIN, Key::R),
        item(Menu::Step, Action::Step(Stride::Breakpoint, Back), "Back to the previous breakpoint").on(SHIFT, Key::R),
        item(Menu::Compare, Action::CompareStrict, "Compare with strict timing flipped"),
        item(Menu::Compare, Action::CompareFile, "Compare with a file…"),
        item(Menu::Compare, Action::GoToDifference, "Go to the first difference").on(PLAIN, Key::G).apart(),
        item(Menu::Compare, Action::SwapRuns, "Swap the two runs"),
        item(Menu::Compare, Action::StopComparing, "Stop comparing"),
        item(Menu::Compare, Action::ShowNextRun(Forward), "Show the next run").on(CTRL, Key::PageDown).apart(),
        item(Menu::Compare, Action::ShowNextRun(Back), "Show the previous run").on(CTRL, Key::PageUp),
        item(Menu::View, Action::NextAxis, "Next axis").on(PLAIN, Key::X),
        item(Menu::View, Action::ZoomIn, "Zoom in").on(PLAIN, Key::W),
        item(Menu::View, Action::ZoomOut, "Zoom out").on(PLAIN, Key::S),
        item(Menu::View, Action::ZoomToRange, "Zoom to the selected range").on(PLAIN, Key::Z),
        item(Menu::View, Action::PanLeft, "Pan left").on(PLAIN, Key::A),
        item(Menu::View, Action::PanRight, "Pan right").on(PLAIN, Key::D),
        item(Menu::View, Action::ScrollLanes(Back), "Scroll the lanes up").on(PLAIN, Key::PageUp),
        item(Menu::View, Action::ScrollLanes(Forward), "Scroll the lanes down").on(PLAIN, Key::PageDown),
        item(Menu::View, Action::Fit, "Fit the whole run").on(PLAIN, Key::F),
        item(Menu::View, Action::Follow, "Follow the cursor"),
        item(Menu::View, Action::CriticalPath, "Critical path").on(PLAIN, Key::C).apart(),
        item(Menu::View, Action::ShowAllLanes, "Show all lanes"),
        item(Menu::View, Action::ShowUnread, "Lines not understood"),
        item(Menu::View, Action::FlipInspector, "Show or hide the inspector").on(PLAIN, Key::I).apart(),
        item(Menu::View, Action::FlipDrawer, "Open or shut the drawer").on(CTRL, Key::J),
        item(Menu::View, Action::FlipTheme, "Light or dark theme"),
        item(Menu::Help, Action::Keys, "Keys").on(PLAIN, Key::Questionmark),
        item(Menu::Help, Action::Legend, "What the marks mean"),
    ]
}

impl Action {
    fn entry(self) -> Option<&'static Entry> {
        ACTIONS.iter().find(|entry| entry.action == self)
    }

    pub fn label(self) -> &'static str {
        self.entry().map_or("", |entry| &entry.label)
    }

    /// With the editor open, the key for saving means the text, and typing that misses its field must not change the run.
    fn key(self, is_editing: bool) -> Option<KeyboardShortcut> {
        match self {
            Self::Save | Self::FastClock | Self::RealTimeClock | Self::OwnedClock | Self::FlipStrict if is_editing => {
                None
            }
            Self::SaveScenario if is_editing => Self::Save.key(false),
            _ => self.entry()?.key,
        }
    }

    /// Its key, as this platform writes it.
    pub fn key_text(self, context: &Context, is_editing: bool) -> String {
        let text = self.key(is_editing).map(|key| context.format_shortcut(&key)).unwrap_or_default();
        text.replace("Right", "→").replace("Left", "←").replace("Questionmark", "?")
    }
}

/// Takes the keys that mean an action out of this frame's input. While a control has the focus,
/// the plain keys are its own, and a text field has its own undo.
pub fn pressed(context: &Context, is_editing: bool) -> Vec<Action> {
    let is_focused = context.memory(|memory| memory.focused().is_some());
    let is_typing = context.text_edit_focused();
    let action_for = |event: &Event| {
        let Event::Key { key, modifiers, pressed: true, .. } = event else { return None };
        let is_the_controls = if is_typing {
            !modifiers.command || *key == Key::Z
        } else {
            is_focused && matches!(key, Key::Space | Key::ArrowLeft | Key::ArrowRight)
        };
        if is_the_controls {
            return None;
        }
        // On most keyboards ? takes Shift, and on some the digits do.
        let matches = |shortcut: KeyboardShortcut| match shortcut.logical_key {
            Key::Questionmark => *key == Key::Questionmark,
            digit @ (Key::Num1 | Key::Num2 | Key::Num3) => *key == digit && !modifiers.command && !modifiers.alt,
            other => *key == other && modifiers.matches_exact(shortcut.modifiers),
        };
        ACTIONS.iter().map(|entry| entry.action).find(|action| action.key(is_editing).is_some_and(matches))
    };
    context.input_mut(|input| {
        input
            .events
            .extract_if(.., |event| action_for(event).is_some())
            .filter_map(|event| action_for(&event))
            .collect()
    })
}
