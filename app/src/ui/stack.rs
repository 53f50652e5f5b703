//! A program's stack in a narrow panel.

use egui::{FontId, Label, RichText, Ui};

use super::theme::palette;
use super::widgets::link;
use crate::words::printable;

const LINES: usize = 10;

/// `get (queue.py:171)` for Python's `File "/usr/lib/queue.py", line 171, in get`.
fn short_frame(line: &str) -> Option<String> {
    let (path, rest) = line.trim_start().strip_prefix("File \"")?.rsplit_once("\", line ")?;
    let (number, function) = rest.split_once(", in ").or_else(|| rest.split_once(" in "))?;
    Some(format!("{function} ({}:{number})", path.rsplit(['/', '\\']).next()?))
}

/// Its end, which is where the program was.
pub fn listing(ui: &mut Ui, text: &str) {
    let styled = |line: &str| RichText::new(printable(line)).font(FontId::monospace(10.5));
    egui::Frame::new().fill(palette(ui).canvas).corner_radius(4).inner_margin(6).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 1.0;
        for line in text.lines().skip(text.lines().count().saturating_sub(LINES)) {
            match (short_frame(line), line.strip_prefix("  ")) {
                (Some(frame), _) => ui.add(Label::new(styled(&frame)).truncate()),
                (None, Some(source)) => ui.add(Label::new(styled(source).color(palette(ui).faint)).truncate()),
                // An exception's message, which is read whole.
                (None, None) => ui.add(Label::new(styled(line)).wrap()),
            };
        }
        ui.add_space(3.0);
        if link(ui, RichText::new("Copy the whole stack").small().color(palette(ui).link), false).clicked() {
            ui.ctx().copy_text(text.to_owned());
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_leads_with_its_function() {
        for line in [r#"  File "/usr/lib/queue.py", line 171, in get"#, r#"  File "C:\lib\queue.py", line 171 in get"#]
        {
            assert_eq!(short_frame(line).as_deref(), Some("get (queue.py:171)"));
        }
        assert_eq!(short_frame("    self.not_empty.wait()"), None);
    }
}
