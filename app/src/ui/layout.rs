//! Where each panel goes, and how they share a window of any size.

use std::collections::BTreeMap;

use egui::containers::panel::PanelState;
use egui::{CentralPanel, Frame, IdSalt, Margin, Panel, Ui};

use super::actions::ACTIONS;
use super::app::App;
use super::command::Command;
use super::context::Context;
use super::panels::Drawer;
use super::{panels, theme};
use crate::view::Table;

/// From this width on, the toolbar has room for the readout and for longer labels.
const WIDE: f32 = 1430.0;

/// Below this, the inspector gives way to the editor.
const ROOM_FOR_BOTH_SIDES: f32 = 1560.0;

/// The lanes keep this much as the window shrinks.
const LEAST_FOR_LANES: egui::Vec2 = egui::vec2(600.0, 330.0);

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
    Bottom,
}

/// A panel that can be dragged to a size. It gives way while the window is small, and takes that size again after.
struct Flexible {
    name: &'static str,
    side: Side,
    frame: Frame,
    usual: f32,
    least: f32,
    most: f32,
}

impl Flexible {
    fn show(self, ui: &mut Ui, dragged_to: &mut BTreeMap<String, f32>, contents: impl FnOnce(&mut Ui)) {
        let Self { name, side, frame, usual, least, most } = self;
        let most = most.max(least);
        let size = dragged_to.get(name).copied().unwrap_or(usual).clamp(least, most);
        // egui remembers the size that a panel was squeezed to as if it had been chosen.
        let id = ui.scope_id().with_salt(IdSalt::new(name));
        ui.data_mut(|data| data.remove::<PanelState>(id));
        let (panel, along) = match side {
            Side::Left => (Panel::left(name), 0),
            Side::Right => (Panel::right(name), 0),
            Side::Bottom => (Panel::bottom(name), 1),
        };
        let shown = panel.frame(frame).resizable(true).default_size(size).size_range(least..=most).show(ui, contents);
        let shown_size = shown.response.rect.size()[along];
        if ui.ctx().drag_stopped_id().is_some() && (shown_size - size).abs() > 2.0 {
            dragged_to.insert(name.to_owned(), shown_size);
        }
    }
}

impl App {
    pub(super) fn lay_out(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let mut panel = Context {
            document: &self.document,
            settings: self.document.settings(),
            refusals: ACTIONS.iter().filter_map(|entry| Some((entry.action, self.refusal(entry.action)?))).collect(),
            is_editing: self.editor.is_open,
            commands,
        };
        let (palette, room, preferences) = (theme::palette(ui), ui.available_size(), &mut self.preferences);
        let (side, canvas) = (Frame::new().fill(palette.panel), Frame::new().fill(palette.canvas));
        let bar = |top, bottom| side.inner_margin(Margin { left: 8, right: 10, top, bottom });
        if self.document.is_blank() && !self.editor.is_open {
            Panel::top("menus").frame(bar(4, 4)).show(ui, |ui| panels::menu_bar(ui, &mut panel, preferences));
            let start = CentralPanel::no_frame().frame(side).show(ui, |ui| panels::start(ui, &mut panel, &self.jobs));
            self.toasts.show(ui.ctx(), &mut panel, start.response.rect);
            self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &mut panel, &preferences.recent));
            return;
        }
        let (is_wide, spare) = (room.x >= WIDE, room - LEAST_FOR_LANES);
        Panel::top("top").frame(bar(4, 6)).show(ui, |ui| {
            panels::menu_bar(ui, &mut panel, preferences);
            panels::toolbar(ui, &mut panel, is_wide);
        });
        Panel::bottom("status").frame(bar(0, 0)).show(ui, |ui| {
            ui.horizontal(|ui| {
                Drawer::tabs(ui, &mut panel);
                panels::status_bar(ui, &mut panel, &self.jobs, !is_wide);
            });
        });

        let (sizes, is_editing) = (&mut preferences.panel_sizes, self.editor.is_open);
        if is_editing {
            let (frame, usual) = (side.inner_margin(Margin::symmetric(12, 0)), (room.x * 0.36).clamp(400.0, 520.0));
            let editor = Flexible { name: "editor", side: Side::Left, frame, usual, least: 380.0, most: spare.x };
            editor.show(ui, sizes, |ui| self.editor.show(ui, &mut panel));
        }
        if !preferences.hides_inspector && (!is_editing || room.x >= ROOM_FOR_BOTH_SIDES) {
            let usual = (room.x * 0.22).min(380.0);
            let inspector = Flexible {
                name: "inspector",
                side: Side::Right,
                frame: side,
                usual,
                least: 264.0,
                most: spare.x * 0.7,
            };
            inspector.show(ui, sizes, |ui| self.inspector.show(ui, &mut panel));
        }
        if Drawer::page(&self.document) != Table::Shut {
            let frame = side.inner_margin(Margin { left: 0, right: 8, top: 6, bottom: 2 });
            let usual = (room.y * 0.26).clamp(150.0, 280.0);
            let drawer = Flexible { name: "drawer", side: Side::Bottom, frame, usual, least: 110.0, most: spare.y };
            drawer.show(ui, sizes, |ui| self.drawer.show(ui, &mut panel));
        }
        let line = canvas.inner_margin(Margin { left: 12, right: 8, top: 5, bottom: 5 });
        Panel::top("headline").frame(line).show(ui, |ui| panels::headline(ui, &mut panel));
        let lanes = CentralPanel::no_frame()
            .frame(canvas.inner_margin(Margin { left: 0, right: 8, top: 4, bottom: 0 }))
            .show(ui, |ui| self.timeline.show(ui, &mut panel, preferences.density));
        self.toasts.show(ui.ctx(), &mut panel, lanes.response.rect);
        self.hunt.show(ui.ctx(), &mut panel, &self.jobs);
        self.program_hunt.show(ui.ctx(), &mut panel, &self.jobs);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &mut panel, &preferences.recent));
    }
}
