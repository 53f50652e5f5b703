//! The row above the text: the list of actions, and what the word at the cursor may become.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Id, Key, Modifiers, RichText, TextEdit, Ui};

use super::rules::action_menu;
use crate::scenario::edit::{ACTIONS, NESTING_ACTIONS};
use crate::timeline::text_width;
use crate::ui::widgets::faint;

/// Each field, as it is best begun.
const FIELDS: &[&str] = &[
    r#"name: """#,
    r#"cost: "1ms""#,
    r#"latency: "100us""#,
    r#"answer: "1ms""#,
    r#"every: {"tick": "100ms"}"#,
    "start: []",
    "on: {}",
    r#"then: """#,
    r#"otherwise: """#,
    r#"rejected: """#,
    r#"timeout: "1s""#,
    r#"until: "1s""#,
    "role: Model",
    "copies: 2",
    "strict: true",
    "wake_on_message: true",
    r#"joins_at: "10ms""#,
    "clock: RealTime()",
    "params: {}",
    "external: []",
    "expect: []",
];

/// The bytes that would be replaced, and what each offer would put there.
fn offers(text: &str, cursor: usize) -> (Range<usize>, Vec<String>) {
    let line = &text[text[..cursor].rfind('\n').map_or(0, |newline| newline + 1)..cursor];
    let is_in_a_string = line.matches('"').count() % 2 == 1;
    let typed = line.rsplit(|c: char| if is_in_a_string { c == '"' } else { !c.is_alphanumeric() && c != '_' }).next();
    let typed = typed.unwrap_or_default();
    let is_mid_word = text[cursor..].starts_with(char::is_alphanumeric);
    if typed.is_empty() || is_mid_word || line.contains("//") {
        return (cursor..cursor, Vec::new());
    }
    let all: Vec<String> = if is_in_a_string {
        // Every other string on a line is a name that is in use, unless it is a duration.
        let strings = text.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
        let names: BTreeSet<&str> =
            strings.filter(|name| name.starts_with(char::is_alphabetic) && name.len() < 40).collect();
        names.into_iter().map(str::to_owned).collect()
    } else {
        let actions =
            ACTIONS.iter().map(|kind| kind.example("")).chain(NESTING_ACTIONS.map(|(.., text)| text.to_owned()));
        actions.chain(FIELDS.iter().map(|field| (*field).to_owned())).collect()
    };
    let fits = |offer: &String| offer != typed && offer.to_lowercase().starts_with(&typed.to_lowercase());
    let is_whole = text[cursor..].starts_with([':', '(']);
    (cursor - typed.len()..cursor, all.into_iter().filter(|offer| !is_whole && fits(offer)).collect())
}

/// Returns whether Tab would complete a word.
pub(super) fn show(ui: &mut Ui, field: Id, text: &mut String) -> bool {
    let mut state = TextEdit::load_state(ui.ctx(), field).unwrap_or_default();
    let chars_before = state.cursor.char_range().map(|range| usize::from(range.primary.index));
    let cursor = chars_before.map(|chars| text.char_indices().nth(chars).map_or(text.len(), |(byte, _)| byte));
    let (typed, offers) = cursor.map_or((0..0, Vec::new()), |cursor| offers(text, cursor));
    let mut chosen = None;
    ui.horizontal(|ui| {
        ui.add_enabled_ui(cursor.is_some(), |ui| {
            let menu = ui.menu_button("Insert an action", |ui| {
                chosen = action_menu(ui, &|_| Some("")).map(|action| (typed.end..typed.end, action));
            });
            menu.response.on_disabled_hover_text("Put the cursor in a list of actions first");
        });
        if offers.is_empty() {
            return;
        }
        faint(ui, "Tab:");
        for (index, offer) in offers.iter().enumerate() {
            let word = offer.split(['(', ':']).next().unwrap_or(offer);
            if text_width(word) + 30.0 > ui.available_width() {
                break;
            }
            if ui.add(Button::new(RichText::new(word).monospace()).selected(index == 0)).on_hover_text(offer).clicked()
            {
                chosen = Some((typed.clone(), offer.clone()));
            }
        }
    });
    let is_typing = ui.memory(|memory| memory.has_focus(field));
    if is_typing && !offers.is_empty() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab)) {
        chosen = Some((typed, offers[0].clone()));
    }
    if let Some((range, new)) = chosen {
        // The cursor goes to the first name that has yet to be filled in.
        let end = range.start + new.find("\"\"").map_or(new.len(), |quotes| quotes + 1);
        text.replace_range(range, &new);
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(text[..end].chars().count()))));
        state.store(ui.ctx(), field);
        ui.memory_mut(|memory| memory.request_focus(field));
    }
    !offers.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_becomes_an_action_a_field_or_a_name_in_use() {
        let first = |text: &str| offers(text, text.len()).1.into_iter().next();
        assert_eq!(first("start: [sen").as_deref(), Some(r#"Send(to: "", message: "data")"#));
        assert_eq!(first("(lat").as_deref(), Some(r#"latency: "100us""#));
        assert_eq!(first("(name: \"caméra\"),\nAsk(to: \"c").as_deref(), Some("caméra"));
        assert_eq!(first("// lat"), None);
    }
}
