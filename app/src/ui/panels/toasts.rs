//! News, at the foot of the lanes. It moves nothing, and goes away by itself unless it needs an answer.

use std::time::{Duration, Instant};

use egui::{Align2, Area, Button, Color32, Frame, Id, Label, Margin, Order, Rect, ScrollArea, Sides, Ui, vec2};

use super::Context;
use crate::files::Abandoned;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::theme::palette;
use crate::ui::widgets::{named, remove_button, row, strong};
use crate::words::{count, printable};

#[derive(Clone, Debug, PartialEq)]
pub enum Toast {
    Recoveries(Vec<Abandoned>),
    ChangedOnDisk,
    /// A run of this name.
    Removed(String),
    /// It goes as soon as there is something new to save.
    Saved(String),
    Done(String),
    Notice(String),
    Problem(String),
}

type Offer = (&'static str, Action);

const WIDTH: f32 = 400.0;
const NOTICES_KEPT: usize = 3;
/// A longer notice, such as one with a stack, shows its first line until more is asked for.
const BRIEF_LINES: usize = 4;

impl Toast {
    /// `None` for one that stays until it is dealt with.
    fn lifetime(&self) -> Option<Duration> {
        match self {
            Self::Saved(_) | Self::Done(_) => Some(Duration::from_secs(5)),
            Self::Removed(_) => Some(Duration::from_secs(12)),
            Self::Notice(_) => Some(Duration::from_secs(30)),
            Self::Recoveries(_) | Self::ChangedOnDisk | Self::Problem(_) => None,
        }
    }

    fn is_passing(&self) -> bool {
        matches!(self, Self::Saved(_) | Self::Done(_) | Self::Removed(_))
    }

    /// Returns whether it has been dealt with.
    fn show(&self, ui: &mut Ui, panel: &mut Context<'_>) -> bool {
        match self {
            Self::Recoveries(abandoned) => recoveries(ui, panel, abandoned),
            Self::ChangedOnDisk => {
                let offers = [("Reload", Action::Reload), ("Follow it", Action::FollowFile)];
                news(ui, panel, "The file has changed on disk.", &offers)
            }
            Self::Removed(name) => news(ui, panel, &format!("Removed “{name}”."), &[("Undo", Action::Undo)]),
            Self::Notice(text) | Self::Problem(text) if text.lines().count() > BRIEF_LINES => long_notice(ui, text),
            Self::Saved(text) | Self::Done(text) | Self::Notice(text) | Self::Problem(text) => {
                news(ui, panel, text, &[])
            }
        }
    }

    fn tint(&self, ui: &Ui) -> Color32 {
        match self {
            Self::Problem(_) => palette(ui).red,
            Self::Notice(_) | Self::Recoveries(_) => palette(ui).amber,
            _ => palette(ui).link,
        }
    }
}

/// Each with when it was first drawn, or last pointed at.
#[derive(Default)]
pub struct Toasts(Vec<(Toast, Option<Instant>)>);

impl Toasts {
    /// News of a thing done takes the place of the last such news, and only so many notices are kept.
    pub fn add(&mut self, toast: Toast) {
        self.0.retain(|(old, _)| *old != toast && !old.is_passing());
        self.0.push((toast, None));
        let is_notice = |(toast, _): &(Toast, _)| matches!(toast, Toast::Notice(_) | Toast::Problem(_));
        if self.0.iter().filter(|one| is_notice(one)).count() > NOTICES_KEPT
            && let Some(oldest) = self.0.iter().position(is_notice)
        {
            self.0.remove(oldest);
        }
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&mut Toast) -> bool) {
        self.0.retain_mut(|(toast, _)| is_kept(toast));
    }

    pub fn show(&mut self, context: &egui::Context, panel: &mut Context<'_>, over: Rect) {
        self.0.retain(|(toast, since)| match toast {
            Toast::Saved(_) if since.is_some() && !panel.is_editing && panel.document.has_unsaved_work() => false,
            _ => toast.lifetime().zip(*since).is_none_or(|(lifetime, since)| since.elapsed() < lifetime),
        });
        if self.0.is_empty() {
            return;
        }
        // The newest records are at the right, and the lanes' names at the left.
        let area = Area::new(Id::unique("toasts")).order(Order::Middle).pivot(Align2::CENTER_BOTTOM);
        area.fixed_pos(over.center_bottom() - vec2(0.0, 12.0)).show(context, |ui| {
            ui.set_width(WIDTH.min(over.width() - 32.0));
            self.0.retain_mut(|(toast, since)| {
                let margin = Margin { left: 14, right: 8, top: 8, bottom: 8 };
                let frame = Frame::popup(ui.style()).corner_radius(6).inner_margin(margin);
                let shown = frame.show(ui, |ui| toast.show(ui, panel));
                let rect = shown.response.rect;
                let edge = rect.with_max_x(rect.left() + 3.0).translate(vec2(4.0, 0.0)).shrink2(vec2(0.0, 7.0));
                ui.painter().rect_filled(edge, 1.5, toast.tint(ui));
                if since.is_none() || ui.rect_contains_pointer(rect) {
                    *since = Some(Instant::now());
                }
                if let Some((lifetime, since)) = toast.lifetime().zip(*since) {
                    context.request_repaint_after(lifetime.saturating_sub(since.elapsed()));
                }
                !shown.inner
            });
        });
    }
}

fn line(ui: &mut Ui, text: &str, buttons: impl FnOnce(&mut Ui) -> bool) -> bool {
    let text = text.lines().map(printable).collect::<Vec<_>>().join("\n");
    Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(text), buttons).1
}

fn news(ui: &mut Ui, panel: &mut Context<'_>, text: &str, offers: &[Offer]) -> bool {
    line(ui, text, |ui| {
        let mut is_dealt_with = remove_button(ui, "Dismiss");
        for (label, action) in offers.iter().rev() {
            if panel.can(*action) {
                is_dealt_with |= panel.button(ui, Button::new(*label).fill(palette(ui).selection), *action).clicked();
            }
        }
        is_dealt_with
    })
}

fn long_notice(ui: &mut Ui, text: &str) -> bool {
    let id = Id::unique(("whole notice", text));
    let is_whole = ui.data(|data| data.get_temp(id).unwrap_or(false));
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let is_dismissed = line(ui, first, |ui| {
        let is_dismissed = remove_button(ui, "Dismiss");
        if ui.button(if is_whole { "Less" } else { "More" }).clicked() {
            ui.data_mut(|data| data.insert_temp(id, !is_whole));
        }
        is_dismissed
    });
    if is_whole {
        let rest = rest.lines().map(printable).collect::<Vec<_>>().join("\n");
        let scrolled = ScrollArea::vertical().id_salt(id).max_height(220.0).min_scrolled_height(220.0);
        scrolled.show(ui, |ui| ui.add(Label::new(rest).selectable(true)));
    }
    is_dismissed
}

fn recoveries(ui: &mut Ui, panel: &mut Context<'_>, abandoned: &[Abandoned]) -> bool {
    let text = "Work that was never saved can be recovered. It is kept until you delete it.";
    let is_put_off = line(ui, text, |ui| remove_button(ui, "Not now"));
    ScrollArea::vertical().max_height(112.0).min_scrolled_height(112.0).show(ui, |ui| {
        for copy in abandoned {
            let title = printable(&copy.title);
            let label = |ui: &mut Ui| {
                ui.label(strong(format!("{title}: {}, {}", count(copy.runs as u64, "run"), age(copy))));
            };
            row(ui, label, |ui| {
                if named(ui.button("Delete"), &format!("Delete {title}")).clicked() {
                    panel.send(Command::DiscardRecovery(copy.path.clone()));
                }
                let recover = ui.add(Button::new("Recover").fill(palette(ui).selection));
                if named(recover, &format!("Recover {title}")).clicked() {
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
