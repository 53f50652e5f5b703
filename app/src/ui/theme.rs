//! Fonts, and egui's own controls in the timeline's colours.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Stroke, Style, TextStyle, Theme, Ui,
    vec2,
};

use crate::timeline::{BOLD, Palette};

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &Palette::DARK } else { &Palette::LIGHT }
}

/// For the window, and for pictures.
pub fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks =
        [fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default(), vec!["Hack".to_owned()]].concat();
    for (name, family, bytes) in [
        ("Inter", FontFamily::Proportional, include_bytes!("../../../assets/fonts/Inter-Regular.otf").as_slice()),
        ("Inter SemiBold", FontFamily::Name(BOLD.into()), include_bytes!("../../../assets/fonts/Inter-SemiBold.otf")),
    ] {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [vec![name.to_owned()], fallbacks.clone()].concat());
    }
    fonts
}

pub fn install(context: &Context) {
    context.set_fonts(fonts());
    context.style_mut_of(Theme::Dark, |style| dress(style, &Palette::DARK));
    context.style_mut_of(Theme::Light, |style| dress(style, &Palette::LIGHT));
}

fn dress(style: &mut Style, palette: &Palette) {
    for (text, size) in
        [(TextStyle::Small, 11.0), (TextStyle::Body, 12.5), (TextStyle::Button, 12.5), (TextStyle::Heading, 15.0)]
    {
        style.text_styles.insert(text, FontId::proportional(size));
    }
    style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.0));
    style.spacing.item_spacing = vec2(6.0, 5.0);
    style.spacing.button_padding = vec2(8.0, 4.0);
    // As high as a button, so that the words beside one line up with its own.
    style.spacing.interact_size.y = 23.0;
    style.spacing.tooltip_width = 340.0;
    style.spacing.slider_rail_height = 4.0;
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color, visuals.faint_bg_color) =
        (palette.panel, palette.panel, palette.canvas, palette.grid);
    (visuals.hyperlink_color, visuals.warn_fg_color, visuals.error_fg_color) =
        (palette.link, palette.amber, palette.red);
    visuals.text_edit_bg_color = Some(palette.canvas.lerp_to_gamma(palette.control, 0.3));
    visuals.weak_text_color = Some(palette.faint);
    visuals.window_stroke = Stroke::new(1.0, palette.control_hovered);
    visuals.selection.bg_fill = palette.selection;
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    let widgets = &mut visuals.widgets;
    for (widget, fill, outline) in [
        (&mut widgets.noninteractive, palette.panel, palette.rule),
        (&mut widgets.inactive, palette.control, palette.rule),
        (&mut widgets.hovered, palette.control_hovered, Color32::TRANSPARENT),
        // Also what has the keyboard's focus, so it must stand out.
        (&mut widgets.active, palette.control_hovered, palette.link),
        (&mut widgets.open, palette.control_hovered, Color32::TRANSPARENT),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke) = (fill, fill, Stroke::new(1.0, outline));
        (widget.fg_stroke.color, widget.corner_radius, widget.expansion) = (palette.text, CornerRadius::same(5), 0.0);
    }
    widgets.inactive.bg_fill = palette.control_hovered;
}
