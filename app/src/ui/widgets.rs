//! Small controls that several panels use.

use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Button, Color32, Id, Label, Response, RichText, Sense, TextEdit, Ui, WidgetInfo, WidgetText, vec2};

use super::theme::{bold, palette};
use super::timeline::truncated;
use crate::words::{printable, with_units_joined};

fn heading_text(ui: &Ui, text: &str) -> RichText {
    // A unit keeps its case, since `MS` is not milliseconds.
    let word =
        |word: &str| if ["ns", "µs", "ms", "s"].contains(&word) { word.to_owned() } else { word.to_uppercase() };
    let text = text.split(' ').map(word).collect::<Vec<_>>().join(" ");
    RichText::new(text).font(bold(10.5)).color(palette(ui).faint).extra_letter_spacing(0.5)
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(12.0);
    ui.label(heading_text(ui, text));
}

/// It points right at something folded, and down at something open.
pub fn triangle(ui: &Ui, centre: egui::Pos2, is_folded: bool) {
    let corners =
        if is_folded { [(-2.0, -4.0), (3.0, 0.0), (-2.0, 4.0)] } else { [(-4.0, -2.0), (4.0, -2.0), (0.0, 3.0)] };
    let corners = corners.map(|(x, y)| centre + vec2(x, y)).to_vec();
    ui.painter().add(egui::Shape::convex_polygon(corners, palette(ui).faint, egui::Stroke::NONE));
}

/// A row of a table of two columns: a name, and its value at the right.
pub fn figure(ui: &mut Ui, name: &str, value: &str) -> Response {
    let (palette, font) = (palette(ui), egui::FontId::proportional(12.5));
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {value}")));
    let name = truncated(ui.painter(), name, font.clone(), palette.faint, rect.width() * 0.6);
    let shown = truncated(ui.painter(), value, font, palette.text, rect.width() - name.size().x - 12.0);
    let is_cut = shown.elided;
    ui.painter().galley(rect.left_center() - vec2(0.0, name.size().y / 2.0), name, palette.faint);
    ui.painter().galley(rect.right_center() - vec2(shown.size().x, shown.size().y / 2.0), shown, palette.text);
    if is_cut { response.on_hover_text(value) } else { response }
}

/// A sentence about a run, fit to be wrapped.
pub fn prose(text: &str) -> String {
    with_units_joined(&printable(text))
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(bold(12.5))
}

pub fn faint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(text).color(palette(ui).faint)))
}

/// One line, cut short with the whole text on hover.
pub fn clipped(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(Label::new(text).truncate())
}

/// Gives a control that shows no words of its own a name for screen readers.
pub fn named(response: Response, name: &str) -> Response {
    let (min, max) = (response.rect.min, response.rect.max);
    response.ctx.accesskit_node_builder(response.id, |node| {
        node.set_label(name);
        // egui gives bounds only to what can take the focus.
        node.set_bounds(egui::accesskit::Rect::new(min.x.into(), min.y.into(), max.x.into(), max.y.into()));
    });
    response
}

/// One of a few choices, side by side.
pub fn choice(ui: &mut Ui, is_chosen: bool, label: &str) -> Response {
    ui.add(Button::new(label).selected(is_chosen))
}

/// Text that can be clicked, wrapped or cut short like a label.
pub fn link(ui: &mut Ui, text: RichText, wraps: bool) -> Response {
    let label = Label::new(text);
    clickable(ui, if wraps { label.wrap() } else { label.truncate() })
}

/// One line, whose `tip` takes the place of the one that shows a cut text whole.
pub fn link_with_tip(ui: &mut Ui, text: RichText, tip: &str) -> Response {
    clickable(ui, Label::new(text).truncate().show_tooltip_when_elided(false)).on_hover_text(tip)
}

fn clickable(ui: &mut Ui, label: Label) -> Response {
    let name = label.text().to_owned();
    let response = ui.add(label.sense(Sense::click())).on_hover_cursor(egui::CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, &name));
    response
}

/// An on/off switch with its label.
pub fn switch(ui: &mut Ui, is_on: bool, label: &str) -> Response {
    let palette = palette(ui);
    let text = ui.painter().layout_no_wrap(label.to_owned(), egui::TextStyle::Button.resolve(ui.style()), palette.text);
    let (rect, response) = ui.allocate_exact_size(vec2(38.0 + text.size().x, 22.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), is_on, label));
    let track = egui::Rect::from_center_size(rect.left_center() + vec2(16.0, 0.0), vec2(32.0, 17.0));
    let outline = if response.has_focus() { palette.text } else { Color32::TRANSPARENT };
    ui.painter().rect(
        track,
        9.0,
        if is_on { palette.link } else { palette.control_hovered },
        (1.0, outline),
        egui::StrokeKind::Outside,
    );
    ui.painter().circle_filled(
        track.center() + vec2(if is_on { 7.5 } else { -7.5 }, 0.0),
        6.0,
        if is_on { palette.canvas } else { palette.faint },
    );
    ui.painter().galley(rect.left_center() + vec2(38.0, -text.size().y / 2.0), text, palette.text);
    response
}

/// When a [`value_field`] hands over what was typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Commit {
    OnLeaving,
    /// So that a click on Save finds it there.
    WhileTyping,
    /// Or on leaving. For a name, of which each first few letters would be another.
    AtAPause,
}

/// A text field for a value that lives elsewhere. It returns what was typed once `parse` accepts
/// it; until then it keeps the text, and says what is wrong.
pub fn value_field<T, E: std::fmt::Display>(
    ui: &mut Ui,
    name: &str,
    value: &str,
    width: f32,
    commit: Commit,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Option<T> {
    let id = Id::unique(("value", name));
    // What is being typed holds only for the value that it was typed over.
    let typed = ui.data(|data| data.get_temp::<(String, String)>(id)).filter(|typed| typed.0 == value);
    let mut text = typed.map_or_else(|| value.to_owned(), |typed| typed.1);
    let was_wrong = text != value && parse(&text).is_err();
    let field = field_of_width(&mut text, width).id(id).text_color_opt(was_wrong.then_some(palette(ui).red));
    let response = named(ui.add(field), name);
    if text == value || ui.input(|input| input.key_pressed(egui::Key::Escape)) {
        ui.data_mut(|data| data.remove::<(String, String)>(id));
        return None;
    }
    const PAUSE: Duration = Duration::from_millis(700);
    if response.changed() {
        ui.data_mut(|data| data.insert_temp(id, Instant::now()));
    }
    let wait = ui.data(|data| data.get_temp::<Instant>(id)).and_then(|typed| PAUSE.checked_sub(typed.elapsed()));
    wait.into_iter().for_each(|wait| ui.ctx().request_repaint_after(wait));
    let has_paused = commit == Commit::AtAPause && wait.is_none() && !text.ends_with([' ', ',']);
    match parse(&text) {
        Ok(parsed) if commit == Commit::WhileTyping || has_paused || !response.has_focus() => {
            ui.data_mut(|data| data.remove::<(String, String)>(id));
            return Some(parsed);
        }
        Ok(_) if commit == Commit::OnLeaving => response.show_tooltip_text("Enter applies it"),
        Err(why) if !response.has_focus() => response.show_tooltip_text(why.to_string()),
        _ => {}
    }
    ui.data_mut(|data| data.insert_temp(id, (value.to_owned(), text)));
    None
}

/// A grid's column offers a field only the width that it already has, so the field must insist.
fn field_of_width(text: &mut String, width: f32) -> TextEdit<'_> {
    TextEdit::singleline(text).desired_width(width).min_size(vec2(if width.is_finite() { width } else { 0.0 }, 0.0))
}

pub fn text_field(ui: &mut Ui, name: &str, text: &mut String, hint: &str, width: f32) -> Response {
    named(ui.add(field_of_width(text, width).hint_text(hint.to_owned())), name)
}

pub fn was_entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}

/// A small × at the end of a row.
pub fn remove_button(ui: &mut Ui, name: &str) -> bool {
    named(ui.add(Button::new("×").small().frame_when_inactive(false)), name).on_hover_text(name).clicked()
}

/// A row whose `trailing` controls keep to the right, and whose `leading` part takes the rest.
pub fn row<T>(ui: &mut Ui, leading: impl FnOnce(&mut Ui), trailing: impl FnOnce(&mut Ui) -> T) -> T {
    egui::Sides::new().shrink_left().truncate().show(ui, leading, trailing).1
}

/// A menu that stays open while its fields are used.
pub fn form_menu(ui: &mut Ui, button: Button<'_>, contents: impl FnOnce(&mut Ui)) -> Response {
    let config =
        egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::containers::menu::MenuButton::from_button(button)
        .config(config)
        .ui(ui, |ui| {
            // A menu's own style would leave its fields without an outline.
            ui.visuals_mut().widgets = ui.ctx().global_style().visuals.widgets.clone();
            contents(ui);
        })
        .0
}
