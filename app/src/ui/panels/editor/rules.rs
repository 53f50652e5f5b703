//! What a participant does, as rows of the form: at its start and on each event, these actions.

use anyhow::ensure;
use egui::{Button, RichText, Ui};

use super::form::{Form, duration, explained, free_name};
use crate::scenario::edit::{ACTIONS, ActionKind, Argument, Draft, NESTING_ACTIONS, Node, Sort};
use crate::timeline::text_width;
use crate::ui::theme::palette;
use crate::ui::widgets::{Commit, clipped, faint, named, remove_button, row, strong, value_field};
use crate::words::printable;

const MOST_ROWS: usize = 40;

/// Whom a new action of this name goes to, if there is anyone.
pub(super) type Peer<'a> = dyn Fn(&str) -> Option<&'a str> + 'a;

fn likely_peer<'a>(draft: &'a Draft, who: &str, action: &str) -> Option<&'a str> {
    let role = if action == "Move" { "Actuator" } else { "Sensor" };
    let others = draft.participants().filter(|one| one.word_of("name") != who);
    others.min_by_key(|one| one.word_of("role") != role).map(|one| one.word_of("name"))
}

pub(super) fn show(form: &mut Form<'_>, ui: &mut Ui, participant: &Node) {
    let (draft, who) = (form.draft, participant.word_of("name"));
    let peer: &Peer<'_> = &|action| likely_peer(draft, who, action);
    let events = participant.items_of("on");
    let start = participant.get("start").filter(|start| !start.items.is_empty());
    if let Some(start) = start {
        ui.separator();
        let title = |ui: &mut Ui| drop(ui.label(strong("At the start")));
        if let Some(action) = row(ui, title, |ui| add_action(ui, &format!("{who} at the start"), peer)) {
            form.edited = Some(draft.with_item(start, &action));
        }
        actions(form, ui, participant, start, &format!("{who} at the start"));
    }
    for item in events.iter().take(MOST_ROWS).filter(|item| item.value.bracket.is_some()) {
        let (event, place) = (item.name(), format!("{who} on {}", item.name()));
        ui.separator();
        let title = |ui: &mut Ui| drop(clipped(ui, strong(format!("On {}", printable(event)))));
        row(ui, title, |ui| {
            if remove_button(ui, &format!("Remove {event} from {who}")) {
                form.edited = Some(draft.without_event(participant, event));
            }
            if let Some(action) = add_action(ui, &place, peer) {
                form.edited = Some(draft.with_item(&item.value, &action));
            }
            let period = participant.get("every").map_or("", |every| every.word_of(event));
            if let Some(ron) =
                value_field(ui, &format!("{who}: {event} every"), period, 62.0, Commit::WhileTyping, duration)
            {
                form.edited = Some(draft.with_entry_in(participant, "every", event, ron.as_deref()));
            }
            faint(ui, "every")
                .on_hover_text("A period of simulated time, such as 50ms or 30Hz. Empty: only when something runs it");
        });
        if form.unused.contains(&(who.to_owned(), event.to_owned())) {
            ui.colored_label(palette(ui).amber, "Nothing runs this. Give it a period, or name it in an action.");
        }
        actions(form, ui, participant, &item.value, &place);
    }
    ui.horizontal(|ui| {
        let button = Button::new(RichText::new("+ Periodic event").color(palette(ui).link)).frame_when_inactive(false);
        if named(ui.add(button), &format!("Add an event to {who}")).clicked() {
            let event = free_name("tick", |name| events.iter().any(|item| item.name() == name));
            form.edited = Some(draft.with_entry_in(participant, "every", &event, Some("\"100ms\"")));
        }
        if start.is_none()
            && let Some(action) = menu(ui, "+ At the start", &format!("Add an action to {who} at the start"), peer)
        {
            form.edited = Some(draft.with_item_in(participant, "start", &action));
        }
    });
}

fn add_action(ui: &mut Ui, place: &str, peer: &Peer<'_>) -> Option<String> {
    menu(ui, "+ Action", &format!("Add an action to {place}"), peer)
}

fn menu(ui: &mut Ui, label: &str, name: &str, peer: &Peer<'_>) -> Option<String> {
    let button = Button::new(RichText::new(label).color(palette(ui).link)).frame_when_inactive(false);
    let (response, chosen) = egui::containers::menu::MenuButton::from_button(button).ui(ui, |ui| action_menu(ui, peer));
    named(response, name);
    chosen?.inner
}

/// Every action, with its meaning. Returns the one that was clicked, as it is written.
pub(super) fn action_menu(ui: &mut Ui, peer: &Peer<'_>) -> Option<String> {
    let needs_a_peer = |kind: &ActionKind| kind.arguments.iter().any(|argument| argument.sort == Sort::Participant);
    let plain = ACTIONS.iter().map(|kind| {
        let peer = peer(kind.name);
        (
            kind.name,
            kind.meaning,
            Some(kind.example(peer.unwrap_or_default())).filter(|_| peer.is_some() || !needs_a_peer(kind)),
        )
    });
    let mut chosen = None;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (name, meaning, example) in
        plain.chain(NESTING_ACTIONS.map(|(name, meaning, text)| (name, meaning, Some(text.to_owned()))))
    {
        let button = ui.add_enabled(example.is_some(), Button::new(name).shortcut_text(meaning));
        if named(button, name).on_disabled_hover_text("It needs another participant").clicked() {
            chosen = example;
        }
    }
    chosen
}

fn actions(form: &mut Form<'_>, ui: &mut Ui, participant: &Node, list: &Node, place: &str) {
    for (index, item) in list.items.iter().enumerate().take(MOST_ROWS) {
        let (action, name) = (&item.value, format!("{place}, action {}", index + 1));
        let is_whole = |kind: &&ActionKind| {
            kind.values(action).all(|(argument, value)| value.is_some() || argument.example.is_none())
        };
        let Some(kind) = ActionKind::of(action).filter(is_whole) else {
            form.written_row(ui, list, index, &name);
            continue;
        };
        ui.horizontal_top(|ui| {
            let size = egui::vec2(ui.available_width() - 30.0, 20.0);
            ui.allocate_ui_with_layout(
                size,
                egui::Layout::left_to_right(egui::Align::Center).with_main_wrap(true),
                |ui| {
                    ui.set_width(size.x);
                    ui.colored_label(palette(ui).text, kind.name).on_hover_text(kind.meaning);
                    let has_rejected = can_reject(form, action);
                    for (argument, value) in kind
                        .values(action)
                        .filter(|(argument, value)| argument.name != "rejected" || value.is_some() || has_rejected)
                    {
                        match (field(form, ui, participant, argument, value, &name), value) {
                            (Some(Some(ron)), Some(old)) => form.edited = Some(form.draft.replaced(old, &ron)),
                            (Some(ron), _) => form.set(action, argument.name, ron),
                            (None, _) => {}
                        }
                    }
                },
            );
            if remove_button(ui, &format!("Remove {name}")) {
                form.edited = Some(form.draft.without(list, index));
            }
        });
    }
}

/// Whether whoever the action goes to rejects anything.
fn can_reject(form: &Form<'_>, action: &Node) -> bool {
    form.draft
        .participants()
        .any(|one| one.word_of("name") == action.word_of("to") && !one.items_of("rejects").is_empty())
}

/// A value as it is typed: a list has commas between its words.
pub(super) fn typed(value: Option<&Node>) -> String {
    match value {
        Some(list) if list.bracket.is_some() => {
            list.items.iter().map(|item| &*item.value.word).collect::<Vec<_>>().join(", ")
        }
        value => value.map(|value| value.word.clone()).unwrap_or_default(),
    }
}

/// Returns a new value as it is written, or within that `None` for one that is taken out.
fn field(
    form: &Form<'_>,
    ui: &mut Ui,
    participant: &Node,
    argument: &Argument,
    value: Option<&Node>,
    action: &str,
) -> Option<Option<String>> {
    let (text, name) = (typed(value), format!("{action}: {}", argument.name));
    let width = (text_width(&text) * 1.15 + 14.0).clamp(54.0, 170.0);
    let parse = |typed: &str| {
        ensure!(argument.example.is_none() || !typed.trim().is_empty(), "it cannot be left out");
        match argument.sort {
            Sort::Duration => duration(typed),
            sort => Ok(Some(sort.written(typed)).filter(|_| !typed.trim().is_empty())),
        }
    };
    explained(ui, argument.name, argument.meaning(), width, |ui| {
        if argument.sort != Sort::Participant {
            return value_field(ui, &name, &text, width, Commit::AtAPause, parse);
        }
        let others = form.draft.participants().filter(|one| one.range != participant.range).take(MOST_ROWS);
        let menu = ui.menu_button(format!("{} ⏷", printable(&text)), |ui| {
            let name_of =
                |one: &Node| format!("{}{}", one.word_of("name"), if one.get("copies").is_some() { "-1" } else { "" });
            others.map(name_of).filter(|name| ui.button(printable(name)).clicked()).last()
        });
        named(menu.response, &name);
        menu.inner.flatten().map(|peer| Some(Sort::Participant.written(&peer)))
    })
}
