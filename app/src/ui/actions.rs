//! The one table that gives each action its label, its key and its place in the menus.

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};

use crate::analysis::Direction::{self, Back, Forward};
use crate::files::ExportFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Open,
    OpenTyped,
    Reload,
    FollowFile,
    Save,
    SaveAs,
    SaveTyped,
    Export(ExportFormat),
    ExportTyped,
    Listen,
    StopListening,
    Quit,
    PlayOrPause,
    ShiftSpeed(Direction),
    Restart,
    Step(Stride, Direction),
    GoToStart,
    GoToEnd,
    VerifyReplay,
    CompareStrict,
    CompareFile,
    GoToDifference,
    SwapRuns,
    StopComparing,
    Hunt,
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
    Follow,
    Find,
    Bookmark,
    ShowAllLanes,
    ShowUnread,
    Keys,
    Legend,
}

/// How far one step goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Record,
    Advance,
    InLane,
    Finding,
    Breakpoint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Menu {
    File,
    Export,
    Run,
    Step,
    Compare,
    View,
    Help,
}

pub struct Entry {
    pub action: Action,
    pub menu: Menu,
    pub label: &'static str,
    pub key: Option<KeyboardShortcut>,
}

const fn item(menu: Menu, action: Action, label: &'static str) -> Entry {
    Entry { action, menu, label, key: None }
}

impl Entry {
    const fn on(self, modifiers: Modifiers, key: Key) -> Self {
        Self { key: Some(KeyboardShortcut::new(modifiers, key)), ..self }
    }
}

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
/// Cmd on macOS.
const CTRL: Modifiers = Modifiers::COMMAND;

pub const ACTIONS: &[Entry] = &[
    item(Menu::File, Action::Open, "Open…").on(CTRL, Key::O),
    item(Menu::File, Action::OpenTyped, "Open a typed path…").on(CTRL, Key::L),
    item(Menu::File, Action::Reload, "Reload").on(PLAIN, Key::F5),
    item(Menu::File, Action::FollowFile, "Follow the file as it grows"),
    item(Menu::File, Action::Save, "Save session").on(CTRL, Key::S),
    item(Menu::File, Action::SaveAs, "Save session as…").on(CTRL.plus(SHIFT), Key::S),
    item(Menu::File, Action::SaveTyped, "Save session to a typed path…"),
    item(Menu::File, Action::EditScenario, "Edit scenario").on(CTRL, Key::E),
    item(Menu::File, Action::SaveScenario, "Save scenario"),
    item(Menu::File, Action::SaveScenarioAs, "Save scenario as…"),
    item(Menu::File, Action::Listen, "Listen for programs…"),
    item(Menu::File, Action::StopListening, "Stop listening"),
    item(Menu::File, Action::Quit, "Quit").on(CTRL, Key::Q),
    item(Menu::Export, Action::Export(ExportFormat::Svg), "The timeline as SVG…"),
    item(Menu::Export, Action::Export(ExportFormat::JsonLines), "JSON lines…"),
    item(Menu::Export, Action::Export(ExportFormat::Csv), "CSV…"),
    item(Menu::Export, Action::Export(ExportFormat::Chrome), "Chrome trace, for Perfetto…"),
    item(Menu::Export, Action::ExportTyped, "To a typed path…"),
    item(Menu::Run, Action::PlayOrPause, "Run or pause").on(PLAIN, Key::Space),
    item(Menu::Run, Action::ShiftSpeed(Forward), "Play faster").on(PLAIN, Key::Period),
    item(Menu::Run, Action::ShiftSpeed(Back), "Play slower").on(PLAIN, Key::Comma),
    item(Menu::Run, Action::Restart, "Restart with these settings").on(CTRL, Key::R),
    item(Menu::Run, Action::GoToStart, "Go to the start").on(PLAIN, Key::Home),
    item(Menu::Run, Action::GoToEnd, "Go to the live end").on(PLAIN, Key::End),
    item(Menu::Run, Action::VerifyReplay, "Verify replay"),
    item(Menu::Run, Action::Hunt, "Hunt for thresholds…").on(CTRL, Key::H),
    item(Menu::Step, Action::Step(Stride::Record, Forward), "Next record").on(PLAIN, Key::ArrowRight),
    item(Menu::Step, Action::Step(Stride::Record, Back), "Previous record").on(PLAIN, Key::ArrowLeft),
    item(Menu::Step, Action::Step(Stride::Advance, Forward), "Next clock advance").on(SHIFT, Key::ArrowRight),
    item(Menu::Step, Action::Step(Stride::Advance, Back), "Previous clock advance").on(SHIFT, Key::ArrowLeft),
    item(Menu::Step, Action::Step(Stride::InLane, Forward), "Next in this lane").on(ALT, Key::ArrowRight),
    item(Menu::Step, Action::Step(Stride::InLane, Back), "Previous in this lane").on(ALT, Key::ArrowLeft),
    item(Menu::Step, Action::Step(Stride::Finding, Forward), "Next finding or extension").on(PLAIN, Key::N),
    item(Menu::Step, Action::Step(Stride::Finding, Back), "Previous finding or extension").on(SHIFT, Key::N),
    item(Menu::Step, Action::Step(Stride::Breakpoint, Forward), "Run to the next breakpoint").on(PLAIN, Key::R),
    item(Menu::Step, Action::Step(Stride::Breakpoint, Back), "Back to the previous breakpoint").on(SHIFT, Key::R),
    item(Menu::Compare, Action::CompareStrict, "With strict timing flipped"),
    item(Menu::Compare, Action::CompareFile, "With a file…"),
    item(Menu::Compare, Action::GoToDifference, "Go to the first difference").on(PLAIN, Key::G),
    item(Menu::Compare, Action::SwapRuns, "Swap the two runs"),
    item(Menu::Compare, Action::StopComparing, "Stop comparing"),
    item(Menu::View, Action::NextAxis, "Next axis").on(PLAIN, Key::X),
    item(Menu::View, Action::ZoomIn, "Zoom in").on(PLAIN, Key::W),
    item(Menu::View, Action::ZoomOut, "Zoom out").on(PLAIN, Key::S),
    item(Menu::View, Action::PanLeft, "Pan left").on(PLAIN, Key::A),
    item(Menu::View, Action::PanRight, "Pan right").on(PLAIN, Key::D),
    item(Menu::View, Action::ScrollLanes(Back), "Scroll the lanes up").on(PLAIN, Key::PageUp),
    item(Menu::View, Action::ScrollLanes(Forward), "Scroll the lanes down").on(PLAIN, Key::PageDown),
    item(Menu::View, Action::Fit, "Fit the whole run").on(PLAIN, Key::F),
    item(Menu::View, Action::Follow, "Follow the cursor"),
    item(Menu::View, Action::Find, "Find records").on(CTRL, Key::F),
    item(Menu::View, Action::Bookmark, "Bookmark the cursor").on(PLAIN, Key::B),
    item(Menu::View, Action::ShowAllLanes, "Show all lanes"),
    item(Menu::View, Action::ShowUnread, "Lines not understood"),
    item(Menu::Help, Action::Keys, "Keys").on(PLAIN, Key::Questionmark),
    item(Menu::Help, Action::Legend, "What the marks mean"),
];

impl Action {
    pub fn entry(self) -> Option<&'static Entry> {
        ACTIONS.iter().find(|entry| entry.action == self)
    }

    /// Its key, as this platform writes it.
    pub fn key_text(self, context: &Context) -> String {
        let text =
            self.entry().and_then(|entry| entry.key).map(|key| context.format_shortcut(&key)).unwrap_or_default();
        text.replace("Right", "→").replace("Left", "←").replace("Questionmark", "?")
    }
}

/// Takes the keys that mean an action out of this frame's input. While a control has the focus,
/// the plain keys are its own.
pub fn pressed(context: &Context) -> Vec<Action> {
    let is_focused = context.memory(|memory| memory.focused().is_some());
    let is_typing = context.text_edit_focused();
    let action_for = |event: &Event| {
        let Event::Key { key, modifiers, pressed: true, .. } = event else { return None };
        // On most keyboards ? takes Shift.
        let matches = |shortcut: KeyboardShortcut| {
            shortcut.logical_key == *key && (modifiers.matches_exact(shortcut.modifiers) || *key == Key::Questionmark)
        };
        let is_the_controls = is_typing || is_focused && matches!(key, Key::Space | Key::ArrowLeft | Key::ArrowRight);
        ACTIONS
            .iter()
            .find(|entry| entry.key.is_some_and(matches))
            .filter(|_| modifiers.command || !is_the_controls)
            .map(|entry| entry.action)
    };
    context.input_mut(|input| {
        input
            .events
            .extract_if(.., |event| action_for(event).is_some())
            .filter_map(|event| action_for(&event))
            .collect()
    })
}
