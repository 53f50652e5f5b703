//! Where each panel goes, and how they share a window of any size.

use std::collections::BTreeMap;

use egui::containers::panel::PanelState;
use egui::{CentralPanel, Frame, IdSalt, Margin, Panel, Ui, vec2};

use super::actions::ACTIONS;
use super::app::App;
use super::command::Command;
use super::context::Context;
use super::widgets::SCROLL_MARGIN;
use super::{panels, theme};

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
            enabled: ACTIONS.iter().map(|entry| entry.action).filter(|action| self.is_enabled(*action)).collect(),
            is_editing: self.editor.is_open,
            commands,
        };
        let palette = theme::palette(ui);
        let side = Frame::new().fill(palette.panel).inner_margin(Margin { left: 12, right: 12, top: 0, bottom: 4 });
        let bar = Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(10, 4));
        let canvas = Frame::new().fill(palette.canvas).inner_margin(Margin { left: 0, right: 8, top: 5, bottom: 2 });
        if self.document.is_blank() && !self.editor.is_open {
            Panel::top("menus").frame(bar).show(ui, |ui| panels::menu_bar(ui, &mut panel, &mut self.preferences));
            panels::banners(ui, &mut panel, &mut self.banners);
            CentralPanel::no_frame().frame(side).show(ui, |ui| panels::start(ui, &mut panel, &self.jobs));
            self.dialog =
                self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &mut panel, &self.preferences.recent));
            return;
        }
        // A scroll bar has the rest of the right margin, so that it covers nothing.
        let scrolling = side.inner_margin(Margin { right: 12 - SCROLL_MARGIN.right, ..side.inner_margin });
        let room = ui.available_size();
        // As the window shrinks, the panels give way and the lanes keep their room.
        let spare = room - vec2(600.0, 440.0);

        let has_readout = Panel::top("top").frame(bar).show(ui, |ui| {
            panels::menu_bar(ui, &mut panel, &mut self.preferences);
            panels::toolbar(ui, &mut panel)
        });
        Panel::bottom("status")
            .frame(bar)
            .show(ui, |ui| panels::status_bar(ui, &mut panel, &self.jobs, !has_readout.inner));

        let preferences = &mut self.preferences;
        let (sizes, is_editing) = (&mut preferences.panel_sizes, self.editor.is_open);
        // Beside the editor, a small window has no room for it.
        let shows_inspector = !preferences.hides_inspector && (!is_editing || room.x >= 1300.0);
        if is_editing {
            let usual = (room.x * 0.36).min(560.0);
            Flexible { name: "editor", side: Side::Left, frame: side, usual, least: 340.0, most: spare.x }.show(
                ui,
                sizes,
                |ui| self.editor.show(ui, &mut panel),
            );
        } else if !preferences.hides_sidebar && (room.x >= 860.0 || !shows_inspector) {
            let usual = (room.x * 0.165).min(260.0);
            Flexible { name: "sidebar", side: Side::Left, frame: scrolling, usual, least: 200.0, most: spare.x * 0.42 }
                .show(ui, sizes, |ui| panels::sidebar(ui, &mut panel));
        }
        if shows_inspector {
            let usual = (room.x * 0.215).min(360.0);
            Flexible {
                name: "inspector",
                side: Side::Right,
                frame: scrolling,
                usual,
                least: 250.0,
                most: spare.x * 0.58,
            }
            .show(ui, sizes, |ui| self.inspector.show(ui, &mut panel));
        }
        panels::banners(ui, &mut panel, &mut self.banners);
        // In the lowest windows the lanes have it all, but for a search.
        let (has_room, is_searching) =
            (room.y >= 540.0, self.records.wants_focus || !self.document.view.search.is_empty());
        let wants_plot = !preferences.hides_plot && has_room && panels::has_a_plot(&self.document);
        let wants_tables = !preferences.hides_records
            && (has_room || is_searching || ui.ctx().text_edit_focused() && self.records.was_shown);
        self.records.was_shown = wants_tables;
        // In a low window only one of the two is open, and the other keeps its tabs.
        let is_shared = room.y < 740.0 && wants_plot && wants_tables;
        let most = spare.y * if is_shared { 0.65 } else { 0.52 };
        let tables_have_it = &mut preferences.prefers_tables;
        if is_shared && !*tables_have_it {
            *tables_have_it = Panel::bottom("tables' tabs")
                .frame(canvas)
                .show(ui, |ui| self.records.show(ui, &mut panel, true))
                .inner;
        } else if wants_tables {
            let usual = (room.y * 0.19).clamp(140.0, 240.0);
            Flexible { name: "records", side: Side::Bottom, frame: canvas, usual, least: 100.0, most }.show(
                ui,
                sizes,
                |ui| {
                    self.records.show(ui, &mut panel, false);
                },
            );
        }
        if is_shared && *tables_have_it {
            *tables_have_it =
                !Panel::bottom("plots' tabs").frame(canvas).show(ui, |ui| panels::folded_plot(ui, &mut panel)).inner;
        } else if wants_plot {
            let usual = (room.y * 0.18).min(220.0);
            Flexible { name: "plot", side: Side::Bottom, frame: canvas, usual, least: 96.0, most }.show(
                ui,
                sizes,
                |ui| panels::plot(ui, &mut panel),
            );
        }
        CentralPanel::no_frame().frame(canvas).show(ui, |ui| self.timeline.show(ui, &mut panel, preferences.density));
        self.hunt.show(ui.ctx(), &mut panel, &self.jobs);
        self.dialog = self.dialog.take().and_then(|dialog| dialog.show(ui.ctx(), &mut panel, &preferences.recent));
    }
}
