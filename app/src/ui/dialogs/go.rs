//! Go to a time, a record, a lane, a run or a finding, or do any action or remedy by its name.

use egui::{Button, Key, Modifiers, Ui};

use super::form::Answer;

use crate::time::{SimTime, Span};
use crate::trace::{Axis, Pos, Trace, Traits};
use crate::ui::actions::{ACTIONS, Action};
use crate::ui::command::Command;
use crate::ui::context::Context;
use crate::ui::panels::{Drawer, remedy_command};
use crate::ui::widgets::{faint, named};
use crate::words::printable;

const OFFERED: usize = 9;
const FINDINGS_SEARCHED: usize = 4;

/// Each may come before a time, to ask for a breakpoint.
const STOPPING: [&str; 9] = ["break", "breakpoint", "stop", "pause", "hold", "run", "at", "to", "until"];

pub struct Go {
    text: String,
    chosen: usize,
    is_new: bool,
}

struct Offer {
    label: String,
    key: String,
    command: Command,
}

impl Offer {
    fn go(label: String, pos: Pos) -> Self {
        Self { label, key: String::new(), command: Command::GoTo(pos) }
    }
}

impl Go {
    pub(super) fn new(begun: &str) -> Self {
        Self { text: begun.to_owned(), chosen: 0, is_new: true }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, panel: &Context<'_>) -> Answer {
        let [up, down, is_entered] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        // Before the field is drawn, so that it has what is typed in this very frame.
        let id = egui::Id::unique("go to or do");
        if std::mem::take(&mut self.is_new) {
            // With no state of its own, the field has its cursor at the end.
            egui::text_edit::TextEditState::default().store(ui.ctx(), id);
        }
        if !ui.memory(|memory| memory.has_focus(id)) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let hint = "12.5s, wall 3s, #162, stop at 5s, a lane or a command";
        let field = egui::TextEdit::singleline(&mut self.text).id(id).hint_text(hint).desired_width(f32::INFINITY);
        let field = named(ui.add(field), "Go to or do");
        let offers = offers(ui, panel, &self.text.trim().to_lowercase());
        let moved = (self.chosen + usize::from(down)).saturating_sub(usize::from(up));
        self.chosen = if field.changed() { 0 } else { moved.min(offers.len().saturating_sub(1)) };
        if self.text.to_lowercase().starts_with("stop at")
            && offers.iter().all(|offer| !matches!(offer.command, Command::BreakAt(_)))
        {
            faint(ui, "Type a simulated time with its unit, such as 7s or 250ms.");
            return Answer::Open;
        }
        if offers.is_empty() {
            let has_digits = self.text.contains(|c: char| c.is_ascii_digit());
            faint(
                ui,
                if has_digits {
                    "Nothing here has that name, and it is not a time such as 250ms."
                } else {
                    "Nothing here has that name."
                },
            );
        }
        ui.spacing_mut().item_spacing.y = 2.0;
        let mut answer = Answer::Open;
        for (index, Offer { label, key, command }) in offers.into_iter().enumerate() {
            let is_chosen = index == self.chosen;
            let button = Button::selectable(is_chosen, &label).shortcut_text(key).truncate();
            let row = named(ui.add(button.min_size([ui.available_width(), 24.0].into())), &label);
            if row.clicked() || is_chosen && is_entered {
                answer = Answer::Command(command);
            }
        }
        answer
    }
}

fn offers(ui: &Ui, panel: &Context<'_>, typed: &str) -> Vec<Offer> {
    let (document, trace) = (panel.document, panel.document.trace());
    let matches = |name: &str| {
        let name = name.to_lowercase();
        typed.split_whitespace().all(|word| name.contains(word))
    };
    let mut offers: Vec<Offer> = place(trace, typed).into_iter().collect();
    let after_verb: Vec<&str> = typed.split_whitespace().skip_while(|word| STOPPING.contains(word)).collect();
    if let Ok(time) = after_verb.join(" ").parse::<Span>() {
        let (label, command) = (format!("Stop at simulated time {time}"), Command::BreakAt(SimTime(time.0)));
        // There is no going to a time that the run has yet to reach.
        let is_to_come = document.can_grow() && time.0 > trace.extent(Axis::Simulated);
        offers.insert(if is_to_come { 0 } else { offers.len() }, Offer { label, key: String::new(), command });
    }
    if !typed.is_empty() {
        let mut lanes: Vec<_> = trace.names.participants().filter(|lane| matches(trace.names.lane(*lane))).collect();
        lanes.sort_by_key(|lane| trace.names.lane(*lane).len());
        for lane in lanes.into_iter().take(OFFERED / 2) {
            // Its latest record at the cursor, or else its first.
            let records = |range| trace.find(lane, range, trace.lane_kinds(lane));
            if let Some((pos, _)) = records(0..document.cursor() + 1).next_back().or(records(0..trace.len()).next()) {
                offers.push(Offer::go(format!("Go to lane {}", printable(trace.names.lane(lane))), pos));
            }
        }
        for run in document.runs() {
            let label = format!("Show run {}: {}", document.runs.number_of(run), printable(run.name()));
            if run.id() != document.shown().id() && matches(&label) {
                offers.push(Offer { label, key: String::new(), command: Command::ShowRun(run.id()) });
            }
        }
    }
    for finding in document.report().findings.iter().take(FINDINGS_SEARCHED).filter(|_| !typed.is_empty()) {
        for (label, command) in finding.remedies.iter().filter_map(|remedy| remedy_command(document, remedy)) {
            if matches(&format!("remedy {label} {}", finding.title)) && offers.iter().all(|one| one.label != label) {
                offers.push(Offer { label, key: String::new(), command });
            }
        }
        let label = format!("Go to finding: {}", printable(&finding.title));
        if matches(&label) {
            offers.push(Offer::go(label, finding.record));
        }
    }
    let mut entries: Vec<_> = ACTIONS.iter().filter(|entry| matches(&entry.label)).collect();
    entries.retain(|entry| entry.action != Action::GoAnywhere && panel.can(entry.action));
    // A name that begins as typed comes first; with nothing typed, those that have keys do.
    entries.sort_by_key(|entry| (!entry.label.to_lowercase().starts_with(typed), entry.key.is_none()));
    for entry in entries {
        offers.push(Offer {
            label: entry.label.clone(),
            key: panel.key_text(ui, entry.action),
            command: entry.action.into(),
        });
    }
    for (page, name) in Drawer::pages(document).filter(|(_, name)| matches(&format!("Show {name}"))) {
        let command = Command::adjust(move |view| view.table = page);
        offers.push(Offer { label: format!("Show {name}"), key: String::new(), command });
    }
    offers.truncate(OFFERED);
    offers
}

/// `#162`, `12.5s` or `wall 3s`.
fn place(trace: &Trace, typed: &str) -> Option<Offer> {
    if let Ok(record) = typed.trim_start_matches('#').trim().replace(',', "").parse::<Pos>() {
        let pos = record.min(trace.len() - 1);
        let label =
            if pos < record { format!("Go to the last record, #{pos}") } else { format!("Go to record #{pos}") };
        return Some(Offer::go(label, pos));
    }
    let (axis, name, time) = match typed.strip_prefix("wall") {
        Some(_) if !trace.traits().contains(Traits::WALL) => return None,
        Some(time) => (Axis::Wall, "wall", time),
        None => (Axis::Simulated, "simulated", typed.trim_start_matches("simulated").trim_start_matches("sim")),
    };
    let (time, end) = (time.trim().parse::<Span>().ok()?, Span(trace.extent(axis)));
    if time > end {
        return Some(Offer::go(format!("Go to the end, at {name} time {end}"), trace.len() - 1));
    }
    // The first record at that very time, or else the last before it.
    let first = trace.first_beyond(axis, time.0 - 1).min(trace.len() - 1);
    let pos = if trace.place(first).on(axis) > time.0 { first.saturating_sub(1) } else { first };
    Some(Offer::go(format!("Go to {name} time {time}"), pos))
}
