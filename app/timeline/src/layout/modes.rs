//! The band along the clock's lane that says how the run was set, with a new piece at each change.

use egui::{Rangef, Rect, pos2};

use super::Picture;
use crate::{Scene, Shape, Target, text_width};
use clockscope_trace::settings::{Change, ClockMode};
use clockscope_trace::{Flags, Kind, Kinds, Lane, Pos, RecordView, Traits};

/// Of the changes before the view, and of those in it, no more than this many are read.
const MOST_CHANGES: usize = 300;

/// The changes in force, the newest last.
#[derive(Default)]
struct Mode {
    clock: Option<String>,
    others: Vec<Change>,
}

impl Mode {
    fn apply(&mut self, change: Change) {
        match change {
            Change::Clock(ClockMode::Fast) => self.clock = None,
            Change::Clock(ClockMode::Owned(owner)) => self.clock = Some(format!("owned by {owner}")),
            Change::Clock(ClockMode::RealTime(options)) => {
                self.clock = Some(format!("real time at {}×", options.speed))
            }
            other => {
                self.others.retain(|earlier| !earlier.is_same_setting(&other));
                self.others.push(other);
            }
        }
    }

    /// From the fullest to the shortest.
    fn labels(&self) -> [String; 3] {
        let clock = self.clock.as_deref().unwrap_or("fast");
        let others: Vec<String> = self.others.iter().map(Change::describe).collect();
        let all = [clock].into_iter().chain(others.iter().map(String::as_str)).collect::<Vec<_>>().join(", ");
        [all, others.last().map_or(clock, String::as_str).to_owned(), format!("{clock}…")]
    }
}

impl Picture<'_> {
    /// Returns whether there is a band. A log that states no mode gets none.
    pub(super) fn modes(&self, scene: &mut Scene, height: Rangef) -> bool {
        const STATING: Kinds = Kinds::of(&[Kind::Setting, Kind::Pace]);
        let trace = self.trace;
        let can_be_set = trace.traits().contains(Traits::MASTER_CLOCK) || trace.origin.recording.is_some();
        if !can_be_set && !trace.lane_kinds(Lane::CLOCK).meets(STATING) {
            return false;
        }
        let (from, to) = self.scale.ends();
        let in_view = trace.lane_range(Lane::CLOCK, self.scale.axis, from, to);
        let mut changes: Vec<_> = trace.find(Lane::CLOCK, 0..in_view.start, STATING).rev().take(MOST_CHANGES).collect();
        changes.reverse();
        changes.extend(trace.find(Lane::CLOCK, in_view, STATING).take(MOST_CHANGES));
        let (mut mode, mut left, mut began) = (Mode::default(), self.scale.x(0), 0);
        for (pos, record) in changes {
            if !record.is(Flags::INITIAL) {
                let x = self.scale.x_of(trace.place(pos));
                self.piece(scene, Rect::from_x_y_ranges(left..=x - 2.0, height), &mode, began);
                left = x;
            }
            began = pos;
            match record.view() {
                RecordView::Setting { change } if let Ok(change) = trace.names.word(change).parse() => {
                    mode.apply(change)
                }
                RecordView::Pace { speed } => mode.clock = speed.map(|speed| format!("real time at {speed}×")),
                _ => {}
            }
        }
        let end = if trace.is_unfinished() { self.scale.pixels.max } else { self.live_end(trace).max(left + 3.0) };
        self.piece(scene, Rect::from_x_y_ranges(left..=end, height), &mode, began);
        true
    }

    fn piece(&self, scene: &mut Scene, rect: Rect, mode: &Mode, began: Pos) {
        let shown = rect.x_range().intersection(self.scale.pixels);
        if shown.span() < 1.0 {
            return;
        }
        let rect = Rect::from_x_y_ranges(shown, rect.y_range());
        scene.add(Shape::Block(rect), self.palette.control, Target::Record(began));
        if let Some(label) = mode.labels().into_iter().find(|label| text_width(label) + 10.0 < shown.span()) {
            let middle = pos2(rect.left() + 5.0 + text_width(&label) / 2.0, rect.center().y);
            scene.add(Shape::Caption(middle, label), self.palette.text.gamma_multiply(0.75), Target::Record(began));
        }
    }
}
