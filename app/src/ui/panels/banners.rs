//! One-line news above the timeline, each with what can be done about it.

use std::path::PathBuf;

use egui::{Button, Color32, Frame, Margin, Panel, Ui};

use super::Context;
use crate::examples::EXAMPLES;
use crate::files::Location;
use crate::ui::actions::Action;
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::theme::palette;
use crate::ui::widgets::{named, remove_button};
use crate::words::{list, printable};

#[derive(Clone, Debug, PartialEq)]
pub enum Banner {
    Welcome,
    Recovery(PathBuf),
    ChangedOnDisk,
    Done(String),
    Notice(String),
    Problem(String),
}

type Offer = (&'static str, Command);

impl Banner {
    fn text(&self, document: &Document) -> &str {
        match self {
            Self::Welcome if document.location == Some(Location::Example(EXAMPLES[0].0.to_owned())) => {
                "Click any mark to ask why it happened. Then switch on Strict timing, and see what that cures and costs."
            }
            Self::Welcome => "Click any mark to ask why it happened. Help lists the keys, and what the marks mean.",
            Self::Recovery(_) => "Clockscope did not close properly last time. That run can be recovered.",
            Self::ChangedOnDisk => "The file has changed on disk.",
            Self::Done(text) | Self::Notice(text) | Self::Problem(text) => text,
        }
    }

    fn offers(&self, document: &Document) -> Vec<Offer> {
        match self {
            Self::Recovery(path) => {
                vec![("Recover", Command::Recover(path.clone())), ("Delete it", Command::DiscardRecovery(path.clone()))]
            }
            Self::ChangedOnDisk if document.scenario.is_some() => vec![("Reload", Action::Reload.into())],
            Self::ChangedOnDisk => vec![("Reload", Action::Reload.into()), ("Follow it", Action::FollowFile.into())],
            Self::Notice(text) if text.ends_with("not understood.") => vec![("Show them", Action::ShowUnread.into())],
            _ => Vec::new(),
        }
    }
}

pub fn banners(ui: &mut Ui, panel: &mut Context<'_>, banners: &mut Vec<Banner>) {
    let (document, palette) = (panel.document, palette(ui));
    let mut number = 0;
    let mut show = |text: &str, tint: Color32, offers: Vec<Offer>, can_close: bool| {
        number += 1;
        strip(ui, panel, number, text, tint, offers, can_close)
    };
    if let Some(failure) = &document.failure {
        show(failure, palette.red, vec![("Start again", Action::Restart.into())], false);
    }
    if !document.offered.is_empty() {
        let changes: Vec<String> = document.offered.iter().map(|change| change.describe()).collect();
        show(
            &format!("This run is over. The next will have {}.", list(&changes)),
            palette.link,
            vec![("Restart now", Action::Restart.into())],
            false,
        );
    } else if document.awaits_listening() {
        show(
            "This scenario has participants that real programs must play.",
            palette.link,
            vec![("Listen…", Action::Listen.into())],
            false,
        );
    }
    banners.retain(|banner| {
        let tint = match banner {
            Banner::Welcome | Banner::ChangedOnDisk | Banner::Done(_) => palette.link,
            Banner::Recovery(_) | Banner::Notice(_) => palette.amber,
            Banner::Problem(_) => palette.red,
        };
        !show(banner.text(document), tint, banner.offers(document), true)
    });
}

/// Returns whether it has been dealt with.
fn strip(
    ui: &mut Ui,
    panel: &mut Context<'_>,
    number: usize,
    text: &str,
    tint: Color32,
    offers: Vec<Offer>,
    can_close: bool,
) -> bool {
    let frame = Frame::new().fill(palette(ui).canvas.lerp_to_gamma(tint, 0.16)).inner_margin(Margin::symmetric(12, 5));
    let text = text.lines().map(printable).collect::<Vec<_>>().join("\n");
    let shown = Panel::top(("banner", number)).frame(frame).show(ui, |ui| {
        let buttons = |ui: &mut Ui| {
            let mut is_done = can_close && remove_button(ui, "Dismiss");
            for (label, command) in offers.into_iter().rev() {
                if named(ui.add(Button::new(label).fill(palette(ui).selection)), label).clicked() {
                    panel.send(command);
                    is_done = true;
                }
            }
            is_done
        };
        egui::Sides::new().shrink_left().wrap().show(ui, |ui| ui.label(text), buttons).1
    });
    shown.inner
}
