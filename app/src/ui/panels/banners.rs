//! News above the timeline, each with what can be done about it.

use egui::{Button, Color32, Frame, Id, Margin, Panel, ScrollArea, Sides, Ui};

use super::Context;
use super::start::WAYS_IN;
use crate::examples::EXAMPLES;
use crate::files::{Abandoned, Location};
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::{named, remove_button, row, strong};
use crate::words::{count, list, printable};

#[derive(Clone, Debug, PartialEq)]
pub enum Banner {
    /// How to get from the example to one's own system.
    WaysIn,
    /// For a first start.
    Hint,
    Recoveries(Vec<Abandoned>),
    ChangedOnDisk,
    /// A run of this name.
    Removed(String),
    Done(String),
    Notice(String),
    Problem(String),
}

type Offer = (&'static str, Action);

/// A longer notice, such as one with a stack, would leave no room for the lanes.
const BRIEF_LINES: usize = 4;
const HINT: &str = "Click any mark to ask why it happened.";

pub fn banners(ui: &mut Ui, panel: &mut Context<'_>, banners: &mut Vec<Banner>) {
    let (document, palette) = (panel.document, palette(ui));
    let mut strips = Strips { ui, panel, count: 0 };
    if let Some(failure) = document.shown().failure() {
        strips.standing(failure, palette.red, &[("Start again", Action::Restart)]);
    }
    if !document.offered.is_empty() {
        let changes: Vec<String> = document.offered.iter().map(|change| change.describe()).collect();
        let text = format!("This run is over. The next will have {}.", list(&changes));
        strips.standing(&text, palette.link, &[("Restart now", Action::Restart)]);
    } else if document.awaits_listening() {
        let text = "This scenario has participants that real programs must play.";
        strips.standing(text, palette.link, &[("Listen…", Action::Listen)]);
    }
    let is_first_example = matches!(&document.files.location, Some(Location::Example(name)) if name == EXAMPLES[0].0);
    let is_crowded = banners.len() > 1 && strips.ui.available_height() < 640.0;
    banners.retain(|banner| {
        let is_dealt_with = match banner {
            Banner::Hint if document.runs().len() > 1 => true,
            Banner::Hint if is_crowded => false,
            Banner::WaysIn | Banner::Hint if document.is_blank() => false,
            Banner::WaysIn => strips.strip(palette.link, ways_in),
            Banner::Hint if is_first_example => strips.news(
                &format!("{HINT} Then try strict timing, and see what that cures and costs."),
                palette.link,
                &[],
            ),
            Banner::Hint => strips.news(HINT, palette.link, &[("What the marks mean", Action::Legend)]),
            Banner::Recoveries(abandoned) => strips.strip(palette.amber, |ui, panel| recoveries(ui, panel, abandoned)),
            Banner::ChangedOnDisk => {
                let offers = [("Reload", Action::Reload), ("Follow it", Action::FollowFile)];
                strips.news("The file has changed on disk.", palette.link, &offers)
            }
            Banner::Removed(name) => {
                strips.news(&format!("Removed “{name}”."), palette.link, &[("Undo", Action::Undo)])
            }
            Banner::Done(text) => strips.news(text, palette.link, &[]),
            Banner::Notice(text) if text.lines().count() > BRIEF_LINES && !document.shown().has_recorded_nothing() => {
                strips.strip(palette.amber, |ui, _| long_notice(ui, text))
            }
            Banner::Notice(text) => strips.news(text, palette.amber, &[]),
            Banner::Problem(text) => strips.news(text, palette.red, &[]),
        };
        !is_dealt_with
    });
}

/// Each method that returns anything returns whether the strip has been dealt with.
struct Strips<'a, 'b> {
    ui: &'a mut Ui,
    panel: &'a mut Context<'b>,
    count: usize,
}

impl Strips<'_, '_> {
    fn strip(&mut self, tint: Color32, contents: impl FnOnce(&mut Ui, &mut Context<'_>) -> bool) -> bool {
        let fill = palette(self.ui).canvas.lerp_to_gamma(tint, 0.16);
        let frame = Frame::new().fill(fill).inner_margin(Margin::symmetric(12, 5));
        self.count += 1;
        Panel::top(("banner", self.count)).frame(frame).show(self.ui, |ui| contents(ui, self.panel)).inner
    }

    /// It stays for as long as it is true.
    fn standing(&mut self, text: &str, tint: Color32, offers: &[Offer]) {
        self.strip(tint, |ui, panel| line(ui, text, |ui| offer(ui, panel, offers)));
    }

    fn news(&mut self, text: &str, tint: Color32, offers: &[Offer]) -> bool {
        self.strip(tint, |ui, panel| line(ui, text, |ui| remove_button(ui, "Dismiss") | offer(ui, panel, offers)))
    }
}

fn line(ui: &mut Ui, text: &str, buttons: impl FnOnce(&mut Ui) -> bool) -> bool {
    let text = text.lines().map(printable).collect::<Vec<_>>().join("\n");
    Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(text), buttons).1
}

/// Only its first line, until more is asked for.
fn long_notice(ui: &mut Ui, text: &str) -> bool {
    let id = Id::unique(("whole notice", text));
    let is_whole = ui.data(|data| data.get_temp(id).unwrap_or(false));
    line(ui, if is_whole { text } else { text.lines().next().unwrap_or(text) }, |ui| {
        let is_dismissed = remove_button(ui, "Dismiss");
        if ui.button(if is_whole { "Less" } else { "More" }).clicked() {
            ui.data_mut(|data| data.insert_temp(id, !is_whole));
        }
        is_dismissed
    })
}

/// Laid out from the right. Returns whether one was taken.
fn offer(ui: &mut Ui, panel: &mut Context<'_>, offers: &[Offer]) -> bool {
    let mut is_taken = false;
    for (label, action) in offers.iter().rev() {
        if panel.enabled.contains(action) {
            is_taken |= panel.button(ui, Button::new(*label).fill(palette(ui).selection), *action).clicked();
        }
    }
    is_taken
}

fn ways_in(ui: &mut Ui, panel: &mut Context<'_>) -> bool {
    let ways = |ui: &mut Ui| {
        ui.horizontal_wrapped(|ui| {
            let example = if ui.available_width() > 680.0 { "This is an example. " } else { "" };
            ui.label(strong(format!("{example}Your own system:")));
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for (action, label, meaning) in WAYS_IN {
                if ui.add(Button::new(label).fill(palette(ui).selection)).on_hover_text(meaning).clicked() {
                    panel.send(action);
                }
            }
        });
    };
    Sides::new().shrink_left().wrap().show(ui, ways, |ui| remove_button(ui, "Dismiss")).1
}

fn recoveries(ui: &mut Ui, panel: &mut Context<'_>, abandoned: &[Abandoned]) -> bool {
    let text = "Work that was never saved can be recovered. It is kept until you delete it.";
    let is_put_off = line(ui, text, |ui| remove_button(ui, "Not now"));
    ScrollArea::vertical().max_height(84.0).min_scrolled_height(84.0).show(ui, |ui| {
        for copy in abandoned {
            let title = printable(&copy.title);
            let label = |ui: &mut Ui| {
                ui.label(strong(format!("{title}: {}, {}", count(copy.runs as u64, "run"), age(copy))));
            };
            row(ui, label, |ui| {
                if named(ui.button("Delete"), &format!("Delete {title}")).clicked() {
                    panel.send(Command::DiscardRecovery(copy.path.clone()));
                }
                if named(ui.add(Button::new("Recover").fill(palette(ui).selection)), &format!("Recover {title}"))
                    .clicked()
                {
                    panel.send(Command::Recover(copy.path.clone()));
                }
            });
        }
    });
    is_put_off
}

fn age(copy: &Abandoned) -> String {
    match copy.written.elapsed().unwrap_or_default().as_secs() / 60 {
        0 => "just now".to_owned(),
        minutes @ ..120 => format!("{} ago", count(minutes, "minute")),
        minutes @ ..2880 => format!("{} ago", count(minutes / 60, "hour")),
        minutes => format!("{} ago", count(minutes / 1440, "day")),
    }
}
