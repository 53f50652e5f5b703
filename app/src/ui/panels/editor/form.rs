//! The scenario as a form: a card for each participant, and then what holds for them all.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use egui::{Frame, Margin, Rect, ScrollArea, Sense, Ui, vec2};

use super::rules;
use crate::scenario::edit::{Draft, Node, Sort};
use crate::time::Duration;
use crate::trace::Lane;
use crate::ui::theme::palette;
use crate::ui::timeline::swatch;
use crate::ui::widgets::{Commit, faint, heading, named, remove_button, row, value_field};
use crate::words::count;

/// The rest are left to the text.
const MOST_CARDS: usize = 50;

/// Each field that is a duration, and what it means. The first few are always shown.
const DURATIONS: [(&str, &str); 7] = [
    ("cost", "The wall time that each of its steps takes"),
    ("answer", "The wall time that it needs to answer an Ask or a Move"),
    ("latency", "The wall time of its link, one way"),
    ("joins_at", "The wall time at which it joins"),
    ("extension", "By how much a phase is extended while its answer has not come"),
    ("feature_time", "The preparation that each feature of a movement needs"),
    ("initiation", "How long a movement's initiation takes"),
];
const ALWAYS_SHOWN: usize = 3;

/// What a new participant can begin as: a label, a name, and its fields.
const NEW_PARTICIPANTS: [(&str, &str, &str); 4] = [
    ("A model", "model", r#"role: Model, cost: "2ms", every: {"think": "200ms"}"#),
    ("A sensor", "camera", r#"role: Sensor, answer: "5ms""#),
    ("An actuator", "arm", r#"role: Actuator, answer: "1ms""#),
    ("A periodic simulator", "simulator", r#"cost: "1ms", every: {"step": "100ms"}"#),
];

/// Lists that the form shows as they are written: a field, its title, and a new item.
const WRITTEN_LISTS: [(&str, &str, &str); 2] = [
    ("external", "Outside events", r#"(at: "10ms", to: WHO, event: "poke")"#),
    ("expect", "Expectations", r#"MaxDrift("100ms")"#),
];

pub(super) struct Form<'a> {
    pub draft: &'a Draft,
    pub unused: &'a BTreeSet<(String, String)>,
    /// The text, once something has been changed.
    pub edited: Option<String>,
}

pub(super) fn show(ui: &mut Ui, draft: &Draft, unused: &BTreeSet<(String, String)>) -> Option<String> {
    let mut form = Form { draft, unused, edited: None };
    ScrollArea::vertical().auto_shrink(false).content_margin(Margin { right: 10, bottom: 12, ..Margin::ZERO }).show(
        ui,
        |ui| {
            ui.spacing_mut().interact_size.y = 20.0;
            ui.spacing_mut().button_padding = vec2(6.0, 2.0);
            form.title(ui);
            let mut first_lane = 1;
            for (index, participant) in draft.participants().enumerate().take(MOST_CARDS) {
                let frame =
                    Frame::new().fill(palette(ui).control.gamma_multiply(0.45)).corner_radius(6).inner_margin(8);
                ui.push_id(index, |ui| frame.show(ui, |ui| form.card(ui, participant, Lane(first_lane))));
                first_lane = first_lane.saturating_add(participant.word_of("copies").parse().unwrap_or(1));
            }
            if let Some(more @ 1..) = draft.participants().count().checked_sub(MOST_CARDS) {
                faint(ui, format!("The text has {}.", count(more as u64, "more participant")));
            }
            form.add_participant(ui);
            form.for_all(ui);
        },
    );
    form.edited
}

/// As it goes into the file; `None` for an empty field.
pub(super) fn duration(typed: &str) -> Result<Option<String>> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    typed.parse::<Duration>()?;
    Ok(Some(Sort::Duration.written(typed)))
}

/// One value, as it would be written in the text.
pub(super) fn written(typed: &str) -> Result<String> {
    ensure!(Node::parse(typed).is_some() && !typed.contains("//"), "its brackets, quotes or commas do not add up");
    Ok(typed.trim().to_owned())
}

/// A field with its label, which wrap as one.
pub(super) fn labelled<T>(ui: &mut Ui, label: &str, width: f32, field: impl FnOnce(&mut Ui) -> T) -> T {
    explained(ui, label, None, width, field)
}

/// The same, with what it means on hover.
pub(super) fn explained<T>(
    ui: &mut Ui,
    label: &str,
    meaning: Option<&str>,
    width: f32,
    field: impl FnOnce(&mut Ui) -> T,
) -> T {
    let size = vec2(crate::timeline::text_width(label) * 1.1 + width + 14.0, ui.spacing().interact_size.y);
    let both = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let label = faint(ui, label);
        meaning.map(|meaning| label.on_hover_text(meaning));
        field(ui)
    };
    ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), both).inner
}

impl Form<'_> {
    pub(super) fn set(&mut self, owner: &Node, key: &str, ron: Option<String>) {
        self.edited = Some(self.draft.with_field(owner, key, ron.as_deref()));
    }

    fn duration_field(&mut self, ui: &mut Ui, owner: &Node, key: &str, name: &str, meaning: &str) {
        let field = |ui: &mut Ui| value_field(ui, name, owner.word_of(key), 62.0, Commit::WhileTyping, duration);
        if let Some(ron) = explained(ui, &key.replace('_', " "), Some(meaning), 62.0, field) {
            self.set(owner, key, ron);
        }
    }

    fn title(&mut self, ui: &mut Ui) {
        let root = &self.draft.root;
        ui.horizontal(|ui| {
            let (width, any) = (ui.available_width() - 116.0, |typed: &str| anyhow::Ok(Sort::Word.written(typed)));
            if let Some(name) =
                value_field(ui, "The scenario's name", root.word_of("name"), width, Commit::OnLeaving, any)
            {
                self.set(root, "name", Some(name));
            }
            self.duration_field(ui, root, "until", "Run until", "The simulated time at which the run ends");
        });
        if !root.word_of("about").is_empty() {
            faint(ui, crate::ui::widgets::prose(root.word_of("about")));
        }
    }

    fn card(&mut self, ui: &mut Ui, participant: &Node, lane: Lane) {
        let (draft, name) = (self.draft, participant.word_of("name"));
        let free_name = |typed: &str| {
            let typed = typed.trim();
            ensure!(!typed.is_empty(), "it needs a name");
            ensure!(draft.participants().all(|other| other.word_of("name") != typed), "that name is taken");
            Ok(typed.to_owned())
        };
        let mut renamed = None;
        let title = |ui: &mut Ui| {
            let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
            swatch(ui, Rect::from_center_size(rect.center(), vec2(10.0, 10.0)), lane);
            renamed = value_field(ui, &format!("Name of {name}"), name, 150.0, Commit::OnLeaving, free_name);
        };
        let more = ui.scope_id().with("more");
        let mut shows_all = ui.data(|data| data.get_temp(more).unwrap_or(false));
        let is_removed = row(ui, title, |ui| {
            let is_removed = remove_button(ui, &format!("Remove {name}"));
            named(ui.toggle_value(&mut shows_all, "More"), &format!("More about {name}"));
            is_removed
        });
        ui.data_mut(|data| data.insert_temp(more, shows_all));
        if is_removed {
            self.edited = Some(draft.without_participant(participant));
        } else if let Some(new) = renamed {
            self.edited = Some(draft.with_participant_renamed(participant, &new));
        }
        ui.horizontal_wrapped(|ui| {
            ui.label("Wall time").on_hover_text(
                "How long the machine takes. Periods and phases are in simulated time, which does not wait for it",
            );
            for (index, (key, meaning)) in DURATIONS.into_iter().enumerate() {
                if index == ALWAYS_SHOWN + 1 && shows_all {
                    ui.end_row();
                    ui.label("Simulated time");
                }
                if index < ALWAYS_SHOWN || shows_all || participant.get(key).is_some() {
                    self.duration_field(ui, participant, key, &format!("{name}: {key}"), meaning);
                }
            }
            self.rare_fields(ui, participant, shows_all);
        });
        rules::show(self, ui, participant);
    }

    fn rare_fields(&mut self, ui: &mut Ui, participant: &Node, shows_all: bool) {
        let (name, is_shown) = (participant.word_of("name"), |key| shows_all || participant.get(key).is_some());
        let number = |typed: &str| match typed.trim() {
            "" => Ok(None),
            typed => typed.parse::<std::num::NonZeroU32>().map(|copies| Some(copies.to_string())),
        };
        let copies = |ui: &mut Ui| {
            value_field(ui, &format!("{name}: copies"), participant.word_of("copies"), 44.0, Commit::OnLeaving, number)
        };
        if is_shown("copies")
            && let Some(copies) = labelled(ui, "copies", 44.0, copies)
        {
            self.set(participant, "copies", copies);
        }
        let rejects = |ui: &mut Ui| {
            let listed = |typed: &str| anyhow::Ok(Sort::Words.written(typed));
            value_field(
                ui,
                &format!("{name}: rejects"),
                &rules::typed(participant.get("rejects")),
                90.0,
                Commit::OnLeaving,
                listed,
            )
        };
        if is_shown("rejects")
            && let Some(features) = labelled(ui, "rejects", 90.0, rejects)
        {
            self.set(participant, "rejects", Some(features));
        }
        for (key, label) in
            [("strict", "strict"), ("wake_on_message", "a message wakes it"), ("remote", "a real program")]
        {
            let mut is_on = participant.word_of(key) == "true";
            if is_shown(key) && named(ui.checkbox(&mut is_on, label), &format!("{name}: {label}")).changed() {
                self.set(participant, key, is_on.then(|| "true".to_owned()));
            }
        }
    }

    fn add_participant(&mut self, ui: &mut Ui) {
        let draft = self.draft;
        ui.menu_button("+ Participant", |ui| {
            for (label, stem, fields) in NEW_PARTICIPANTS {
                if ui.button(label).clicked() {
                    let name = free_name(stem, |name| draft.participants().any(|one| one.word_of("name") == name));
                    let entry = format!("(name: {name:?}, {fields})");
                    self.edited = Some(draft.with_item_in(&draft.root, "participants", &entry));
                }
            }
        });
    }

    fn for_all(&mut self, ui: &mut Ui) {
        let (draft, root) = (self.draft, &self.draft.root);
        heading(ui, "Clock");
        let clock = root.get("clock").map_or("Fast", |clock| draft.source_of(clock));
        if let Some(mode) = value_field(ui, "Clock at the start", clock, f32::INFINITY, Commit::OnLeaving, written) {
            self.set(root, "clock", Some(mode));
        }
        faint(ui, r#"Fast, RealTime(speed: 1.0) or Owned("name")"#);

        heading(ui, "Parameters");
        ui.horizontal_wrapped(|ui| {
            for item in root.items_of("params") {
                let name = format!("${}", item.name());
                let field = |ui: &mut Ui| value_field(ui, &name, &item.value.word, 62.0, Commit::OnLeaving, duration);
                if let Some(ron) = labelled(ui, &name, 62.0, field) {
                    self.edited = Some(draft.with_entry_in(root, "params", item.name(), ron.as_deref()));
                }
            }
            if ui
                .button("+ Parameter")
                .on_hover_text("Write its name, with the $, in any field for a duration")
                .clicked()
            {
                let name = free_name("delay", |name| root.items_of("params").iter().any(|item| item.name() == name));
                self.edited = Some(draft.with_entry_in(root, "params", &name, Some("\"1ms\"")));
            }
        });

        let who = format!("{:?}", draft.participants().next().map_or("", |first| first.word_of("name")));
        for (key, title, example) in WRITTEN_LISTS {
            heading(ui, title);
            for (list, index) in
                root.get(key).into_iter().flat_map(|list| (0..list.items.len()).map(move |index| (list, index)))
            {
                self.written_row(ui, list, index, &format!("{title} {}", index + 1));
            }
            if named(ui.button("+ Add"), &format!("Add to {}", title.to_lowercase())).clicked() {
                self.edited = Some(draft.with_item_in(root, key, &example.replace("WHO", &who)));
            }
        }
    }

    /// An item of a list, edited as it is written.
    pub(super) fn written_row(&mut self, ui: &mut Ui, list: &Node, index: usize, name: &str) {
        let (draft, item) = (self.draft, &list.items[index].value);
        let source = draft.source_of(item);
        ui.horizontal(|ui| {
            let width = ui.available_width() - 30.0;
            if source.contains('\n') {
                ui.add_sized(
                    [width, 20.0],
                    egui::Label::new(format!("{}(…), which is changed in the text", item.word)).truncate(),
                );
            } else if let Some(ron) = value_field(ui, name, source, width, Commit::OnLeaving, written) {
                self.edited = Some(draft.replaced(item, &ron));
            }
            if remove_button(ui, &format!("Remove {name}")) {
                self.edited = Some(draft.without(list, index));
            }
        });
    }
}

/// `stem`, or else `stem2`, `stem3` and so on.
pub(super) fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
