//! What must be seen on a lane at any zoom: slow steps, jumps of its clock, and its findings.

use egui::{Align, Color32, Pos2, Rangef, Rect, pos2};

use super::Picture;
use super::pen::Pen;
use crate::{Group, Scene, Shape, Target, text_width};
use clockscope_analysis::{Finding, FindingKind, Habit, Sample, Severity, jump_at};
use clockscope_trace::time::Span;
use clockscope_trace::{Axis, Kind, Lane, Pos};

/// Of a lane's slow steps in view, so many of the slowest have a label.
const LABELLED_STEPS: usize = 3;

impl Picture<'_> {
    /// The gravest last, so that they are drawn on top.
    pub(super) fn faults(&self) -> impl Iterator<Item = &Finding> {
        let is_fault = |finding: &&Finding| finding.severity != Severity::Note && finding.record < self.trace.len();
        self.findings.iter().take(200).filter(is_fault).rev()
    }

    fn culprit(&self, finding: &Finding) -> Option<Lane> {
        self.trace.names.find_lane(finding.who.first()?)
    }

    /// Whether a finding says that the run stalled with this lane in it.
    pub(super) fn is_stuck(&self, lane: Lane) -> bool {
        self.faults().any(|finding| finding.kind == FindingKind::Stall && self.culprit(finding) == Some(lane))
    }

    pub(super) fn alerts(&self, pen: &mut Pen<'_>) {
        for finding in self.faults().filter(|finding| finding.kind == FindingKind::ClockJump) {
            if self.trace.get(finding.record).lane == pen.row.lane {
                clock_jump(pen, finding.record);
            }
        }
        if let Some(study) = self.study
            && let Some(habit) = study.statistics.habit(pen.row.lane)
        {
            let is_named = self
                .faults()
                .any(|finding| finding.kind == FindingKind::SlowStep && self.culprit(finding) == Some(pen.row.lane));
            let mut steps = habit.slow_steps.clone();
            steps.retain(|step| is_named || own_length(pen, step) > study.weighty_step + study.weighty_step);
            // The slowest has the first claim to a label.
            steps.sort_by_key(|step| std::cmp::Reverse(step.value));
            let mut labels = LABELLED_STEPS;
            let starts: Vec<f32> = steps.iter().map(|step| pen.x_of(step.record)).collect();
            steps.into_iter().for_each(|step| slow_step(pen, step, habit, &starts, &mut labels));
        }
    }

    /// A group's row. Once collapsed, it has its members' work and their findings.
    pub(super) fn heading(&self, scene: &mut Scene, group: &Group, extent: Rangef, searches: usize) {
        if !group.is_collapsed {
            let ground = Rect::from_x_y_ranges(self.scale.pixels, extent);
            return scene.draw(Shape::Block(ground), self.palette.grid.gamma_multiply(0.7));
        }
        let height = Rangef::point(extent.center()).expand((extent.span() / 2.0 - 7.0).min(28.0));
        if !self.folded_work(scene, group, height, searches) {
            self.columns_of(scene, height, |lane| group.has(lane));
        }
        let is_about = |finding: &&Finding| {
            finding.who.iter().take(64).filter_map(|name| self.trace.names.find_lane(name)).any(|lane| group.has(lane))
        };
        let faults: Vec<&Finding> = self.faults().filter(is_about).collect();
        for finding in faults.into_iter().rev() {
            // One that is out of view waits at the edge.
            let x = self.scale.pixels.shrink(6.0).clamp(self.scale.x_of(self.trace.place(finding.record)));
            let (color, target) = (self.palette.severity(finding.severity), Target::Record(finding.record));
            scene.add(fault_symbol(finding, pos2(x, extent.center() + 5.0)), color, target);
            let tag = beside(Rangef::point(x).expand(4.0), extent.center(), self.scale.pixels, &finding.title, color);
            scene.add(tag, self.palette.canvas, target);
        }
    }
}

/// It stands on `foot`.
pub(super) fn fault_symbol(finding: &Finding, foot: Pos2) -> Shape {
    if finding.severity == Severity::Error { Shape::Cross(foot - egui::Vec2::Y * 5.0) } else { Shape::Pin(foot) }
}

/// A tag to the right of a mark, or to its left where there is no room.
pub(super) fn beside(mark: Rangef, y: f32, pixels: Rangef, text: &str, ink: Color32) -> Shape {
    let fits = mark.max + text_width(text) + 12.0 < pixels.max;
    let (x, align) = if fits { (mark.max + 3.0, Align::Min) } else { (mark.min - 3.0, Align::Max) };
    Shape::tag(pos2(x, y), align, text.to_owned(), ink)
}

pub(super) fn clock_jump(pen: &mut Pen<'_>, pos: Pos) {
    let by = jump_at(pen.trace, pos).unwrap_or_default();
    // A leap may end far out of view, or begin there.
    let (end, pixels) = (pen.x_of(pos), pen.scale.pixels);
    let is_leap = pen.is_on(Axis::Simulated) && pen.trace.get(pos).stated() == pen.trace.get(pos).sim;
    let start = if is_leap { pen.scale.x((pen.trace.get(pos).sim.0).saturating_sub(by.0)) } else { end };
    let x = if pixels.contains(end) { end } else { start + 8.0 };
    if !pixels.contains(x) {
        return;
    }
    pen.mark(Shape::Break(pos2(x, pen.row.line)), pen.palette.amber, pos);
    if pen.has_labels() {
        let text = jump_text(by);
        let tag = beside(Rangef::point(x).expand(3.0), pen.row.line, pixels, &text, pen.palette.amber);
        pen.mark(tag, pen.palette.canvas, pos);
    }
}

pub(super) fn jump_text(by: Span) -> String {
    let size = Span(by.0.saturating_abs());
    let size = if size.0 >= 3600 * Span::SECOND.0 { crate::ruler::roughly(size) } else { size.to_string() };
    format!("jumps {} {size}", if by < Span::ZERO { "back" } else { "ahead" })
}

/// Less the time for which the machine kept it from a processor.
fn own_length(pen: &Pen<'_>, step: &Sample) -> Span {
    let began = pen.trace.place(step.record).wall;
    let wait = pen.trace.find(pen.row.lane, step.record..pen.trace.len(), Kind::Preempted).next();
    Span(step.value)
        - wait.filter(|(_, wait)| wait.wall - began <= Span(step.value)).map_or(Span::ZERO, |(_, wait)| wait.span())
}

/// Its label covers none of the `starts` of the others.
fn slow_step(pen: &mut Pen<'_>, step: Sample, habit: &Habit, starts: &[f32], labels: &mut usize) {
    let (place, length) = (pen.trace.place(step.record), Span(step.value));
    let from = pen.scale.x_of(place);
    let to = if pen.is_on(Axis::Wall) { pen.scale.x(place.wall.0.saturating_add(step.value)) } else { from };
    if to < pen.scale.pixels.min || from > pen.scale.pixels.max {
        return;
    }
    let (x, bar, amber) = (pen.clipped(Rangef::new(from, to), 3.0), pen.row.bar(), pen.palette.amber);
    let times = step.value as f64 / habit.median.0.max(1) as f64;
    let usual = format!("{times:.*} times its usual", usize::from(times < 10.0));
    let texts = [format!("{length} at {}, {usual}", place.sim), format!("{length}, {usual}"), length.to_string()];
    if x.span() < 8.0 {
        pen.mark(Shape::Beacon(Rect::from_x_y_ranges(x, bar.expand(3.0))), amber, step.record);
    } else {
        pen.mark(Shape::Outline(Rect::from_x_y_ranges(x, bar)), amber, step.record);
    }
    if !pen.has_labels() || *labels == 0 {
        return;
    }
    // On a plate, since the bar may be dimmed.
    let room = x.intersection(pen.scale.pixels);
    let tag = match texts.into_iter().find(|text| text_width(text) + 10.0 < room.span()) {
        Some(text) => Shape::tag(pos2(room.center(), pen.row.line), Align::Center, text, pen.palette.canvas),
        None => beside(x, pen.row.line, pen.scale.pixels, &format!("{length} step"), pen.palette.canvas),
    };
    if !starts.iter().any(|start| tag.bounds().x_range().contains(*start)) {
        pen.mark(tag, amber, step.record);
        *labels -= 1;
    }
}
