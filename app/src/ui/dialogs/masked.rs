//! Asks for the credentials that were masked when a command was saved.

use std::ffi::OsString;

use egui::{TextEdit, Ui};

use crate::record::MASK;
use crate::ui::widgets::{faint, named};
use crate::words::{excerpt, printable};

/// What has been typed for each mask, in the order of the command.
#[derive(Default)]
pub struct MaskedWords(Vec<String>);

impl MaskedWords {
    /// Shows a field for each mask. Returns the whole command, once all of them are filled in.
    pub fn fill(&mut self, ui: &mut Ui, command: &[OsString]) -> Option<Vec<OsString>> {
        let (mut filled, mut masks) = (Vec::new(), 0);
        for (index, word) in command.iter().enumerate() {
            let text = word.to_string_lossy();
            let mut parts = text.split(MASK);
            let mut whole = parts.next().unwrap_or_default().to_owned();
            for after in parts {
                if masks == 0 {
                    faint(ui, "Credentials are never saved. Type each one again:");
                }
                // A word that is all mask is known by the flag before it.
                let before =
                    index.checked_sub(1).filter(|_| text == MASK).map(|before| command[before].to_string_lossy());
                let name = printable(&excerpt(before.as_ref().unwrap_or(&text)));
                self.0.resize(self.0.len().max(masks + 1), String::new());
                ui.horizontal(|ui| {
                    ui.monospace(&name);
                    let field = TextEdit::singleline(&mut self.0[masks]).password(true).desired_width(f32::INFINITY);
                    named(ui.add(field), &format!("Value for {name}"));
                });
                whole = [&whole, self.0[masks].as_str(), after].concat();
                masks += 1;
            }
            filled.push(if text.contains(MASK) { whole.into() } else { word.clone() });
        }
        self.0.iter().take(masks).all(|typed| !typed.is_empty()).then_some(filled)
    }
}
