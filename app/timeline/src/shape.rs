//! What a mark can look like, in terms that the window and a figure can both draw.

use egui::{Align, Align2, Color32, Pos2, Rect, Vec2, pos2, vec2};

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
    /// A line of this width.
    Line(Pos2, Pos2, f32),
    /// An arch over this rectangle, from its lower left corner to its lower right.
    Hop(Rect),
    /// A zigzag, where a clock jumps.
    Break(Pos2),
    /// Ground under a label, so that no line runs through the letters.
    Backing(Rect),
    /// On the canvas.
    Text(Pos2, Align, String),
    /// In bold, at this size, from this spot rightwards.
    Heading(Pos2, String, f32),
    /// A plot's line, and whether it is dashed.
    Curve(Vec<Pos2>, bool),
    /// In the middle of a bar.
    Caption(Pos2, String),
    /// Letters of this colour on a plate. Other labels give way to it.
    Tag(Rect, String, Color32),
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
    pub const LAYERS: usize = 7;

    pub fn tag(at: Pos2, align: Align, text: String, ink: Color32) -> Self {
        Self::Tag(Align2([align, Align::Center]).anchor_size(at, vec2(text_width(&text) + 8.0, 16.0)), text, ink)
    }

    /// A frame around the dot of a step in which its lane synced.
    pub fn sync(at: Pos2) -> Self {
        Self::Outline(Rect::from_center_size(at, Vec2::splat(9.0)))
    }

    /// The colour of its words, in a mark of this colour.
    pub fn ink(&self, color: Color32) -> Color32 {
        if let Self::Tag(.., ink) = self { *ink } else { color }
    }

    /// Where its words go, how they are aligned there, and what they are.
    pub fn words(&self) -> Option<(Pos2, Align, &str)> {
        match self {
            Self::Text(at, align, text) => Some((*at, *align, text)),
            Self::Heading(at, text, _) => Some((*at, Align::Min, text)),
            Self::Caption(at, text) => Some((*at, Align::Center, text)),
            Self::Tag(plate, text, _) => Some((plate.center(), Align::Center, text)),
            _ => None,
        }
    }

    /// Shapes are painted from layer 0 up, and within a layer in their order.
    pub fn layer(&self) -> usize {
        match self {
            Self::Block(_) => 0,
            Self::Bar(_) | Self::Arrow(..) | Self::Dashed(..) | Self::Hop(_) => 1,
            Self::Beacon(_) => 2,
            Self::Hatched(..) => 3,
            Self::Backing(_) => 5,
            Self::Text(..) | Self::Caption(..) | Self::Tag(..) => 6,
            _ => 4,
        }
    }

    pub fn bounds(&self) -> Rect {
        let around = |at: &Pos2, radius: f32| Rect::from_center_size(*at, Vec2::splat(2.0 * radius));
        match self {
            Self::Block(rect)
            | Self::Beacon(rect)
            | Self::Bar(rect)
            | Self::Hatched(rect, _)
            | Self::Outline(rect)
            | Self::Hop(rect)
            | Self::Backing(rect)
            | Self::Tag(rect, ..) => *rect,
            Self::Curve(points, _) => Rect::from_points(points),
            Self::Heading(at, text, size) => {
                Align2::LEFT_CENTER.anchor_size(*at, vec2(text_width(text) * size / 10.0, *size))
            }
            Self::Break(at) => Rect::from_center_size(*at, vec2(8.0, 22.0)),
            Self::Caption(at, text) => Rect::from_center_size(*at, vec2(text_width(text), TEXT_SIZE)),
            Self::Dashed(from, to) | Self::Arrow(from, to) | Self::Line(from, to, _) => Rect::from_two_pos(*from, *to),
            Self::Dot(at, radius) | Self::Ring(at, radius) => around(at, *radius),
            Self::Diamond(at) | Self::Cross(at) => around(at, 5.0),
            Self::Pin(at) => around(&pos2(at.x, at.y - 4.0), 4.5),
            Self::Flag(at) => Rect::from_min_max(pos2(at.x, at.y - 12.0), pos2(at.x + 8.0, at.y)),
            Self::Text(at, align, text) => {
                Align2([*align, Align::Center]).anchor_size(*at, Vec2::new(text_width(text), TEXT_SIZE))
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

    /// The points of the shapes that are one bent line, with its width.
    pub fn polyline(&self) -> Option<(Vec<Pos2>, f32)> {
        match *self {
            Self::Break(at) => {
                let corners = [vec2(3.0, -11.0), vec2(-3.0, -3.0), vec2(3.0, 3.0), vec2(-3.0, 11.0)];
                Some((corners.map(|corner| at + corner).to_vec(), 2.0))
            }
            Self::Curve(ref points, false) => Some((points.clone(), 1.6)),
            Self::Hop(rect) => {
                // Two shoulders, and a flat top between them if the hop is long.
                let (shoulder, pieces) =
                    ((rect.width() / 2.0).min(70.0), if rect.width() < 24.0 || rect.height() < 6.0 { 3 } else { 7 });
                let offset = |piece: u8| {
                    let (sin, cos) = (std::f32::consts::FRAC_PI_2 * f32::from(piece) / f32::from(pieces)).sin_cos();
                    vec2(shoulder * (1.0 - cos), -rect.height() * sin)
                };
                let rising = (0..=pieces).map(|piece| rect.left_bottom() + offset(piece));
                let falling = (0..pieces + u8::from(rect.width() > 2.0 * shoulder + 1.0)).rev();
                let falling = falling.map(|piece| rect.right_bottom() + offset(piece) * vec2(-1.0, 1.0));
                Some((rising.chain(falling).collect(), 1.1))
            }
            _ => None,
        }
    }

    /// The straight strokes of a shape, with their width.
    pub fn strokes(&self) -> (Vec<[Pos2; 2]>, f32) {
        match *self {
            Self::Arrow(from, to) => (vec![[from, to + (from - to).normalized() * 4.0]], 1.0),
            Self::Line(from, to, width) => (vec![[from, to]], width),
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
    pub(crate) fn distance_to(&self, point: Pos2) -> f32 {
        match *self {
            Self::Arrow(from, to) | Self::Dashed(from, to) => {
                let along = ((point - from).dot(to - from) / (to - from).length_sq().max(1.0)).clamp(0.0, 1.0);
                point.distance(from.lerp(to, along)) + 2.5
            }
            Self::Block(rect) | Self::Bar(rect) | Self::Hatched(rect, _) | Self::Hop(rect) if rect.width() > 8.0 => {
                rect.distance_to_pos(point) + 2.0
            }
            _ => self.bounds().distance_to_pos(point),
        }
    }
}
