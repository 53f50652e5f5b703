//! Marks, and finding the one under a point.

use egui::{Align, Color32, Pos2, Rect, Vec2, pos2};

use super::Scale;
use clockscope_trace::{Kinds, Lane, Pos, Trace};

pub const TEXT_SIZE: f32 = 11.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Square and plain, so that thousands make one mesh.
    Block(Rect),
    /// The same, but above the other blocks.
    Beacon(Rect),
    Bar(Rect),
    /// Stripes over a ground of this colour.
    Hatched(Rect, Color32),
    Outline(Rect),
    Dashed(Pos2, Pos2),
    Arrow(Pos2, Pos2),
    Dot(Pos2, f32),
    Ring(Pos2, f32),
    Diamond(Pos2),
    Cross(Pos2),
    /// It points down at this spot.
    Pin(Pos2),
    /// A pole that stands on this spot.
    Flag(Pos2),
    Text(Pos2, Align, String),
}

/// What a click on a mark selects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Nothing,
    Record(Pos),
    /// A mark that stands for many records: whichever of these kinds is nearest.
    Nearest(Lane, Kinds),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub shape: Shape,
    pub color: Color32,
    pub target: Target,
}

#[derive(Default)]
pub struct Scene {
    pub marks: Vec<Mark>,
}

/// A label's width, erring on the wide side. Layout knows no font, so that SVG can share it.
pub fn text_width(text: &str) -> f32 {
    let ems = |c: char| match c {
        'i' | 'l' | 'j' | 'I' | '.' | ',' | ':' | ' ' | '\'' => 0.3,
        't' | 'f' | 'r' | '(' | ')' | '/' => 0.41,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.93,
        'A'..='Z' | '+' | '#' | '=' => 0.7,
        _ if c.is_ascii() => 0.62,
        '\u{80}'..='\u{4ff}' => 0.7,
        _ => 1.05,
    };
    text.chars().map(ems).sum::<f32>() * TEXT_SIZE
}

impl Shape {
    /// Shapes are painted from layer 0 up, and within a layer in their order.
    pub fn layer(&self) -> u8 {
        match self {
            Self::Block(_) => 0,
            Self::Bar(_) | Self::Arrow(..) | Self::Dashed(..) => 1,
            Self::Beacon(_) => 2,
            Self::Hatched(..) => 3,
            _ => 4,
        }
    }

    pub fn bounds(&self) -> Rect {
        let around = |at: &Pos2, radius: f32| Rect::from_center_size(*at, Vec2::splat(2.0 * radius));
        match self {
            Self::Block(rect) | Self::Beacon(rect) | Self::Bar(rect) | Self::Hatched(rect, _) | Self::Outline(rect) => {
                *rect
            }
            Self::Dashed(from, to) | Self::Arrow(from, to) => Rect::from_two_pos(*from, *to),
            Self::Dot(at, radius) | Self::Ring(at, radius) => around(at, *radius),
            Self::Diamond(at) | Self::Cross(at) => around(at, 5.0),
            Self::Pin(at) => around(&pos2(at.x, at.y - 4.0), 4.5),
            Self::Flag(at) => Rect::from_min_max(pos2(at.x, at.y - 12.0), pos2(at.x + 8.0, at.y)),
            Self::Text(at, align, text) => {
                egui::Align2([*align, Align::Center]).anchor_size(*at, Vec2::new(text_width(text), TEXT_SIZE))
            }
        }
    }

    /// The corners of the shapes that are one filled polygon, or end in one.
    pub fn polygon(&self) -> Option<Vec<Pos2>> {
        let around =
            |at: &Pos2, corners: &[(f32, f32)]| Some(corners.iter().map(|corner| *at + Vec2::from(*corner)).collect());
        match self {
            Self::Diamond(at) => around(at, &[(0.0, -5.5), (5.5, 0.0), (0.0, 5.5), (-5.5, 0.0)]),
            Self::Pin(at) => around(at, &[(-4.5, -8.0), (4.5, -8.0), (0.0, 0.0)]),
            Self::Flag(at) => around(at, &[(0.0, -12.0), (8.0, -8.5), (0.0, -5.0)]),
            Self::Arrow(from, to) => {
                let back = (*from - *to).normalized() * 6.0;
                Some(vec![*to, *to + back - back.rot90() * 0.45, *to + back + back.rot90() * 0.45])
            }
            _ => None,
        }
    }

    /// The straight strokes of a shape, with their width.
    pub fn strokes(&self) -> (Vec<[Pos2; 2]>, f32) {
        match *self {
            Self::Arrow(from, to) => (vec![[from, to + (from - to).normalized() * 4.0]], 1.0),
            Self::Flag(at) => (vec![[at, at - Vec2::Y * 12.0]], 1.2),
            Self::Cross(at) => {
                ([4.0, -4.0].map(|rise| [at - Vec2::new(4.0, rise), at + Vec2::new(4.0, rise)]).to_vec(), 2.0)
            }
            Self::Hatched(rect, _) => {
                // Rising stripes, each cut off at the rectangle's sides.
                let rect = rect.shrink(0.8);
                let feet = (0..)
                    .map(|stripe| rect.left() - rect.height() + 3.0 + 7.0 * stripe as f32)
                    .take_while(|foot| *foot < rect.right());
                let on_stripe = |foot: f32, x: f32| pos2(x, rect.bottom() - (x - foot));
                (
                    feet.map(|foot| {
                        [
                            on_stripe(foot, foot.max(rect.left())),
                            on_stripe(foot, (foot + rect.height()).min(rect.right())),
                        ]
                    })
                    .collect(),
                    2.2,
                )
            }
            _ => (Vec::new(), 0.0),
        }
    }

    /// Small things win over large ones, so a dot on a bar can be picked.
    fn distance_to(&self, point: Pos2) -> f32 {
        match *self {
            Self::Arrow(from, to) | Self::Dashed(from, to) => {
                let along = ((point - from).dot(to - from) / (to - from).length_sq().max(1.0)).clamp(0.0, 1.0);
                point.distance(from.lerp(to, along)) + 2.5
            }
            Self::Block(rect) | Self::Bar(rect) | Self::Hatched(rect, _) if rect.width() > 8.0 => {
                rect.distance_to_pos(point) + 2.0
            }
            _ => self.bounds().distance_to_pos(point),
        }
    }
}

impl Scene {
    #[inline]
    pub fn add(&mut self, shape: Shape, color: Color32, target: Target) {
        self.marks.push(Mark { shape, color, target });
    }

    /// The record that a click at `point` means.
    pub fn record_at(&self, point: Pos2, trace: &Trace, scale: &Scale) -> Option<Pos> {
        const REACH: f32 = 6.0;
        let near = self
            .marks
            .iter()
            .rev()
            .filter(|mark| mark.target != Target::Nothing && mark.shape.bounds().expand(REACH).contains(point));
        let rank = |mark: &Mark| {
            mark.shape.distance_to(point)
                - if matches!(mark.target, Target::Nearest(_, Kinds::NOTABLE)) { 2.0 } else { 0.0 }
        };
        match near
            .map(|mark| (rank(mark), mark.target))
            .filter(|(distance, _)| *distance <= REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))?
            .1
        {
            Target::Nothing => None,
            Target::Record(pos) => Some(pos),
            Target::Nearest(lane, kinds) => {
                let value = scale.value_at(point.x);
                let split = trace.lane_range(lane, scale.axis, value, value).end;
                let neighbours = trace
                    .find(lane, 0..split, kinds)
                    .next_back()
                    .into_iter()
                    .chain(trace.find(lane, split..trace.len(), kinds).next());
                neighbours.map(|(pos, _)| pos).min_by_key(|pos| trace.place(*pos).on(scale.axis).abs_diff(value))
            }
        }
    }
}
