use std::path::{Path, PathBuf};

use clockscope::ui::{App, Document, Host, Launch};
use clockscope_trace::{Kind, Pos, Record};
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::{By, NodeT, Queryable};
use egui_kittest::{Harness, Node};

use super::PATIENCE;

/// The whole window with no display, driven through its controls' accessible names.
pub struct Window(pub Harness<'static, App>);

impl Window {
    pub fn start(file: impl Into<PathBuf>, host: Host, size: [f32; 2]) -> Self {
        Self::launch(Launch::open(file), host, size)
    }

    pub fn launch(launch: Launch, host: Host, size: [f32; 2]) -> Self {
        let builder = Harness::builder().with_size(size).with_step_dt(0.02);
        let mut window = Self(builder.build_eframe(|creation| App::new(creation, launch, host).unwrap()));
        window.until("the file is open", |window| {
            window.document().files.location.is_some() || window.0.state().is_at_rest()
        });
        window
    }

    /// Paused, wherever the run had got to.
    pub fn open(file: impl Into<PathBuf>) -> Self {
        let mut window = Self::start(file, Host::default(), [1600.0, 1200.0]);
        window.pause();
        window
    }

    /// Run to its end.
    pub fn finished(file: impl Into<PathBuf>) -> Self {
        let mut window = Self::open(file);
        window.run_to_end();
        window
    }

    pub fn document(&self) -> &Document {
        self.0.state().document()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_so: impl Fn(&Self) -> bool) {
        let began = std::time::Instant::now();
        self.0.step();
        while !is_so(self) {
            assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}; the window says:\n{}", self.text());
            std::thread::sleep(std::time::Duration::from_millis(1));
            self.0.step();
        }
        self.0.run_steps(2);
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.until("it is at rest", |window| window.0.state().is_at_rest());
    }

    /// Moving the cursor by hand pauses, and unlike Space it cannot start a run that has just ended.
    pub fn pause(&mut self) {
        self.press(Key::Home);
        self.settle();
        self.press(Key::End);
    }

    pub fn run_to_end(&mut self) {
        self.click("Playback speed");
        self.click("Flat out");
        if !self.document().is_playing() {
            self.press(Key::Space);
        }
        self.settle();
    }

    /// The topmost control of that name.
    fn find<'a>(&'a self, name: &'a str) -> Option<Node<'a>> {
        let is_it = move |node: &egui_kittest::kittest::AccessKitNode<'_>| {
            let label = node.label().unwrap_or_default().replace('\u{a0}', " ");
            label == name || label.strip_suffix('⏵').is_some_and(|submenu| submenu.trim() == name)
        };
        self.0.query_all(By::new().predicate(is_it)).last()
    }

    #[track_caller]
    pub fn control<'a>(&'a self, name: &'a str) -> Node<'a> {
        self.find(name).unwrap_or_else(|| panic!("no control is named `{name}`; the window says:\n{}", self.text()))
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.until(name, |window| window.find(name).is_some());
        assert!(!self.control(name).accesskit_node().is_disabled(), "`{name}` is disabled");
        self.control(name).click();
        self.0.run_steps(3);
    }

    /// For a link whose words are not known whole.
    #[track_caller]
    pub fn click_part(&mut self, part: &str) {
        let text = self.text();
        self.click(text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("no `{part}` in:\n{text}")));
    }

    #[track_caller]
    pub fn choose(&mut self, path: &[&str]) {
        path.iter().for_each(|name| self.click(name));
    }

    pub fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    pub fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.0.run_steps(3);
    }

    /// In place of what the field holds.
    #[track_caller]
    pub fn type_into(&mut self, name: &str, text: &str) {
        self.control(name).focus();
        self.0.run_steps(2);
        self.press_with(Modifiers::COMMAND, Key::A);
        self.control(name).type_text(text);
        self.0.run_steps(3);
    }

    #[track_caller]
    pub fn enter(&mut self, name: &str, text: &str) {
        self.type_into(name, text);
        self.press(Key::Enter);
    }

    #[track_caller]
    pub fn give_path(&mut self, path: &Path) {
        self.enter("Path", path.to_str().unwrap());
        self.until("the file is dealt with", |window| window.0.state().is_at_rest() || window.document().is_playing());
    }

    /// Presses at the first point and lets go at the last.
    pub fn point(&mut self, modifiers: Modifiers, path: &[Pos2]) {
        let button = |pos, pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers };
        let moves = path.iter().map(|pos| Event::PointerMoved(*pos));
        let events = moves.clone().take(1).chain([button(path[0], true)]).chain(moves);
        self.0.event(Event::ModifiersChanged(modifiers));
        events.chain([button(path[path.len() - 1], false)]).for_each(|event| self.0.event(event));
        self.0.event(Event::ModifiersChanged(Modifiers::NONE));
        self.0.run_steps(3);
    }

    /// Every name and every label, a line each.
    pub fn text(&self) -> String {
        let nodes = self.0.query_all(By::new().predicate(|node| node.role() != egui::accesskit::Role::TextRun));
        let words = nodes.flat_map(|node| [node.accesskit_node().label(), node.accesskit_node().value()]);
        words.flatten().collect::<Vec<_>>().join("\n").replace('\u{a0}', " ")
    }

    #[track_caller]
    pub fn assert_shows(&self, parts: &[&str]) {
        super::assert_says(&self.text(), parts);
    }

    #[track_caller]
    pub fn wait_for(&mut self, part: &str) {
        self.until(part, |window| window.text().contains(part));
    }

    pub fn at_cursor(&self) -> Record {
        self.document().trace().get(self.document().cursor())
    }

    pub fn positions_of(&self, kind: Kind) -> Vec<Pos> {
        self.document()
            .trace()
            .iter()
            .enumerate()
            .filter(|(_, record)| record.kind == kind)
            .map(|(pos, _)| pos)
            .collect()
    }

    pub fn extensions(&self) -> usize {
        self.positions_of(Kind::Extend).len()
    }
}
