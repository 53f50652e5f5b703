//! Break on: the list, and the form that adds to it.

use anyhow::{Context as _, Result, bail};
use egui::{Button, Id, Ui};

use super::Context;
use crate::analysis::{Breakpoint, Direction};
use crate::time::{SimTime, Span};
use crate::trace::{Kind, Names, Word};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Stride;
use crate::ui::theme::palette;
use crate::ui::widgets::{form_menu, heading, remove_button, row, text_field, was_entered};
use crate::words::unknown;

type Parse = fn(&str, &Names) -> Result<Breakpoint>;

fn words(names: &Names) -> impl Iterator<Item = &str> {
    (1..names.word_count().min(10_000) as u32).map(|word| names.word(Word(word)))
}

/// Each sort's label, an example of its value, and how that is read.
const SORTS: [(&str, &str, Parse); 7] = [
    ("A simulated time", "1.5 s", |text, _| Ok(Breakpoint::Time(SimTime(text.parse::<Span>()?.0)))),
    ("An event", "pressed", |text, names| match words(names).find(|word| word.eq_ignore_ascii_case(text)) {
        None if text.is_empty() => bail!("give the event's name"),
        found => Ok(Breakpoint::Event(found.filter(|_| names.find_word(text).is_none()).unwrap_or(text).to_owned())),
    }),
    ("A participant", "model", |text, names| {
        names
            .find_lane(text)
            .map(|_| Breakpoint::Participant(text.to_owned()))
            .with_context(|| unknown("participant", text, names.participant_names()))
    }),
    ("A value", "tank/level > 5", |text, _| Ok(Breakpoint::Value(text.parse().map_err(anyhow::Error::msg)?))),
    ("A kind of record", "extend", |text, _| {
        Kind::from_name(&text.to_lowercase())
            .map(|kind| Breakpoint::Kind(kind.name().to_owned()))
            .with_context(|| unknown("kind", text, Kind::ALL.iter().map(|kind| kind.name())))
    }),
    ("Drift above", "100 ms", |text, _| Ok(Breakpoint::Drift(text.parse()?))),
    ("Lag above", "10 ms", |text, _| Ok(Breakpoint::Lag(text.parse()?))),
];

pub(super) fn show(ui: &mut Ui, panel: &mut Context<'_>) {
    heading(ui, "Break on");
    let breakpoints = &panel.document.view.notes.breakpoints;
    for (index, (breakpoint, was_on)) in breakpoints.iter().enumerate() {
        let mut is_on = *was_on;
        if row(
            ui,
            |ui| drop(ui.checkbox(&mut is_on, breakpoint.to_string())),
            |ui| remove_button(ui, &format!("Remove {breakpoint}")),
        ) {
            panel.send(Command::annotate(move |notes| drop(notes.breakpoints.remove(index))));
        } else if is_on != *was_on {
            panel.send(Command::annotate(move |notes| notes.breakpoints[index].1 = is_on));
        }
        if panel.document.source().is_a_command() && !can_hold_a_program(breakpoint) {
            ui.colored_label(palette(ui).amber, CANNOT_HOLD);
        }
    }
    if !breakpoints.is_empty() {
        ui.horizontal_wrapped(|ui| {
            panel.button(ui, Button::new("◀ Previous"), Action::Step(Stride::Breakpoint, Direction::Back));
            panel.button(ui, Button::new("Next ▶"), Action::Step(Stride::Breakpoint, Direction::Forward));
        });
    }
    form_menu(ui, Button::new("+ Breakpoint"), |ui| {
        if let Some(breakpoint) = form(ui, &panel.document.trace().names, panel.document.source().is_a_command()) {
            panel.send(Command::annotate(|notes| notes.breakpoints.push((breakpoint, true))));
            ui.close();
        }
    });
}

const CANNOT_HOLD: &str = "A real program can be held on a time, a participant, an event, a value or a kind of record.";

fn can_hold_a_program(breakpoint: &Breakpoint) -> bool {
    !matches!(breakpoint, Breakpoint::Drift(_) | Breakpoint::Lag(_))
}

fn form(ui: &mut Ui, names: &Names, is_a_program: bool) -> Option<Breakpoint> {
    ui.set_width(220.0);
    if !is_a_program && ui.button("Any extension").clicked() {
        return Some(Breakpoint::Kind(Kind::Extend.name().to_owned()));
    }

    let id = Id::unique("new breakpoint");
    let (mut sort, mut text) = ui.data(|data| data.get_temp::<(usize, String)>(id)).unwrap_or_default();
    for (index, (label, example, parse)) in SORTS.iter().enumerate() {
        let can_act =
            !is_a_program || parse(example, names).ok().is_none_or(|breakpoint| can_hold_a_program(&breakpoint));
        let radio = ui.add_enabled(can_act, egui::RadioButton::new(sort == index, *label));
        if radio.on_disabled_hover_text(CANNOT_HOLD).clicked() {
            sort = index;
        }
    }
    let is_entered = was_entered(&text_field(ui, "Breakpoint value", &mut text, SORTS[sort].1, f32::INFINITY));
    let parsed = SORTS[sort].2(text.trim(), names);
    if let Some(why) = parsed.as_ref().err().filter(|_| !text.is_empty()) {
        ui.colored_label(palette(ui).red, why.to_string());
    }
    // Only a warning, since a real program may yet bring a name that is not known now.
    if matches!(&parsed, Ok(Breakpoint::Event(name)) if names.find_word(name).is_none()) {
        ui.colored_label(palette(ui).amber, unknown("event", text.trim(), words(names)));
    }
    if let Ok(Breakpoint::Value(watch)) = &parsed
        && names.find_word(&watch.name).is_none()
    {
        ui.colored_label(palette(ui).amber, unknown("value", &watch.name, words(names)));
    }
    let is_added = ui.add_enabled(parsed.is_ok(), Button::new("Add")).clicked() || is_entered;
    let added = parsed.ok().filter(|_| is_added);
    ui.data_mut(|data| data.insert_temp(id, (sort, if added.is_some() { String::new() } else { text })));
    added
}
