//! Controls whose size never depends on their state, so that nothing beside them moves: tools and tabs.

use egui::accesskit::Role;
use egui::{
    Color32, CornerRadius, FontId, Pos2, Rect, Response, Sense, Shape, Stroke, StrokeKind, Ui, Widget, WidgetInfo, vec2,
};

use super::theme::{bold, palette};
use super::timeline::truncated;

/// Drawn, since the font has none that match.
#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Play,
    Pause,
    Back,
    ToStart,
    Stop,
    /// That a menu opens.
    Down,
}

impl Icon {
    pub fn paint(self, ui: &Ui, at: Pos2, color: Color32) {
        let polygon = |corners: &[(f32, f32)]| {
            let corners = corners.iter().map(|(x, y)| at + vec2(*x, *y)).collect();
            ui.painter().add(Shape::convex_polygon(corners, color, Stroke::NONE));
        };
        let bar = |x: f32, width: f32| {
            ui.painter().rect_filled(Rect::from_center_size(at + vec2(x, 0.0), vec2(width, 10.0)), 1.0, color);
        };
        match self {
            Self::Play => polygon(&[(-4.0, -5.5), (5.0, 0.0), (-4.0, 5.5)]),
            Self::Back => polygon(&[(3.5, -5.0), (3.5, 5.0), (-4.5, 0.0)]),
            Self::Down => polygon(&[(-3.5, -1.5), (3.5, -1.5), (0.0, 2.5)]),
            Self::Stop => bar(0.0, 10.0),
            Self::Pause => [-2.5, 2.5].into_iter().for_each(|x| bar(x, 3.0)),
            Self::ToStart => {
                bar(-4.5, 2.0);
                polygon(&[(5.0, -5.0), (5.0, 5.0), (-3.0, 0.0)]);
            }
        }
    }
}

/// Which corners are round, for tools that stand side by side as one.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    Alone,
    First,
    Middle,
    Last,
}

/// A button of a set width.
pub struct Tool<'a> {
    /// For screen readers. It stays the same whatever the label says.
    name: &'a str,
    label: &'a str,
    icon: Option<Icon>,
    width: f32,
    is_on: bool,
    joint: Joint,
}

impl<'a> Tool<'a> {
    pub const HEIGHT: f32 = 24.0;

    pub fn new(name: &'a str, width: f32) -> Self {
        Self { name, label: name, icon: None, width, is_on: false, joint: Joint::Alone }
    }

    pub fn label(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn on(self, is_on: bool) -> Self {
        Self { is_on, ..self }
    }

    pub fn joint(self, joint: Joint) -> Self {
        Self { joint, ..self }
    }
}

impl Widget for Tool<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let (palette, (rect, response)) =
            (palette(ui), ui.allocate_exact_size(vec2(self.width, Self::HEIGHT), Sense::click()));
        response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), self.is_on, self.name));
        let fill = match (self.is_on, response.hovered()) {
            (true, true) => palette.selection.lerp_to_gamma(palette.link, 0.2),
            (true, false) => palette.selection,
            (false, true) => palette.control_hovered,
            (false, false) => palette.control,
        };
        let [left, right] =
            [Joint::First, Joint::Last].map(|end| if [end, Joint::Alone].contains(&self.joint) { 5 } else { 0 });
        let outline = if response.has_focus() { palette.link } else { Color32::TRANSPARENT };
        let corners = CornerRadius { nw: left, sw: left, ne: right, se: right };
        ui.painter().rect(rect, corners, fill, (1.0, outline), StrokeKind::Inside);

        let icon_room = match self.icon {
            None => 0.0,
            Some(_) if self.label.is_empty() => 10.0,
            Some(Icon::Down) => 13.0,
            Some(_) => 17.0,
        };
        let font = FontId::proportional(12.5);
        let text = truncated(ui.painter(), self.label, font, palette.text, self.width - icon_room - 6.0);
        let start = rect.center() - vec2((text.size().x + icon_room) / 2.0, 0.0);
        let (text_x, icon_x) = match self.icon {
            Some(Icon::Down) => (0.0, text.size().x + icon_room - 5.0),
            _ => (icon_room, 5.0),
        };
        self.icon.into_iter().for_each(|icon| icon.paint(ui, start + vec2(icon_x, 0.0), palette.text));
        ui.painter().galley(start + vec2(text_x, -text.size().y / 2.0), text, palette.text);
        response
    }
}

/// Lays out tools that are joined into one.
pub fn joined<T>(ui: &mut Ui, tools: impl FnOnce(&mut Ui) -> T) -> T {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 1.0);
    let inner = tools(ui);
    ui.spacing_mut().item_spacing.x = gap;
    ui.add_space(gap - 1.0);
    inner
}

/// The menu of a tool. It stays open while its fields are used, until `ui.close()`.
pub fn popup(tool: &Response, contents: impl FnOnce(&mut Ui)) {
    egui::Popup::menu(tool).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        // A menu's own style would leave its fields without an outline.
        ui.visuals_mut().widgets = ui.ctx().global_style().visuals.widgets.clone();
        contents(ui);
    });
}

/// One of a panel's pages, underlined while it is the chosen one. A badge is a count and its colour.
pub fn tab(ui: &mut Ui, is_chosen: bool, label: &str, badge: Option<(usize, Color32)>) -> Response {
    let palette = palette(ui);
    let text = ui.painter().layout_no_wrap(label.to_owned(), bold(12.0), Color32::PLACEHOLDER);
    let size = vec2(text.size().x + 16.0 + if badge.is_some() { 20.0 } else { 0.0 }, 28.0);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_chosen, label));
    if response.has_focus() {
        ui.painter().rect_stroke(rect.shrink(2.0), 4.0, (1.0, palette.link), StrokeKind::Inside);
    }
    let color = if is_chosen || response.hovered() { palette.text } else { palette.faint };
    ui.painter().galley(rect.left_center() + vec2(8.0, -text.size().y / 2.0), text, color);
    if is_chosen {
        ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0).shrink2(vec2(6.0, 0.0)), 1.0, palette.link);
    }
    if let Some((count, color)) = badge {
        let (at, count) =
            (rect.right_center() - vec2(15.0, 0.0), if count > 99 { "99+".to_owned() } else { count.to_string() });
        ui.painter().rect_filled(Rect::from_center_size(at, vec2(19.0, 15.0)), 7.5, color.gamma_multiply(0.2));
        ui.painter().text(at, egui::Align2::CENTER_CENTER, count, bold(10.0), color);
    }
    response
}
