//! Work as bars where steps can be told apart, and elsewhere as a height for the share of time worked.
//!
//! Steps that come closer than a few pixels are never drawn one by one, since they would beat
//! against the pixel grid and show stripes that are not in the run.

use std::ops::Range;

use egui::{Rangef, Rect};

use super::pen::Pen;
use crate::{Shape, Target};
use clockscope_trace::{Axis, Kind, Kinds, Place, Pos};

/// Steps that begin closer than this are folded together.
const APART: f32 = 7.0;

/// Once folded, they stay so until they are this far apart. With one threshold, a regular run with a
/// little jitter would cross it again and again.
const WELL_APART: f32 = 14.0;

/// A height is the mean over at least this many pixels, and over whole steps.
const PIECE: f32 = 8.0;

/// Neighbouring pieces whose shares differ by less than this are drawn as one.
const ALIKE: f32 = 0.1;

/// The strength of the ground behind a height, which shows that steps are taken however little they cost.
const GROUND: f32 = 0.16;

pub(super) const TURNS: Kinds = Kinds::of(&[Kind::Grant, Kind::Request, Kind::Call]);

#[derive(Clone, Copy)]
struct Piece {
    x: Rangef,
    /// How many of its pixels' worth are work.
    worked: f32,
    first: Pos,
    is_one_step: bool,
}

impl Piece {
    fn share(&self) -> f32 {
        if self.x.span() > 0.0 { (self.worked / self.x.span()).clamp(0.0, 1.0) } else { 1.0 }
    }

    fn take_in(&mut self, later: &Self) {
        (self.x.max, self.worked, self.is_one_step) = (later.x.max.max(self.x.max), self.worked + later.worked, false);
    }
}

#[derive(Default)]
pub(super) struct Shading {
    /// Still taking in steps.
    open: Option<Piece>,
    /// Whole, but not drawn yet, since the next may be like it; with the share that it began with.
    held: Option<(Piece, f32)>,
    /// Where the last step began, or the last group ended.
    last: f32,
    /// Its steps usually come so near to [`APART`] that jitter alone would fold some of them and not others.
    is_borderline: bool,
}

impl Shading {
    /// For a lane's records in `range`.
    pub fn of(pen: &Pen<'_>, range: Range<Pos>) -> Self {
        const TRIED: usize = 12;
        if pen.is_on(Axis::Simulated) || pen.row.is_compact {
            return Self::default();
        }
        let starts = pen.trace.find(pen.row.lane, range, Kinds::of(&[Kind::Grant, Kind::Call])).take(TRIED);
        let starts: Vec<f32> = starts.map(|(pos, record)| pen.scale.x_of(Place::of(pos, &record))).collect();
        let close = starts.windows(2).filter(|pair| pair[1] - pair[0] < APART.midpoint(WELL_APART)).count();
        Self { is_borderline: 2 * close > TRIED, ..Self::default() }
    }

    /// One stretch of work.
    pub fn step(&mut self, pen: &mut Pen<'_>, x: Rangef, pos: Pos) {
        if x.span() < self.apart() - 1.0 {
            self.add(pen, Piece { x, worked: x.span(), first: pos, is_one_step: true });
            self.last = x.min;
        } else {
            self.finish(pen);
            // A hair's gap keeps it apart from the next.
            let x = pen.clipped(Rangef::new(x.min.round(), x.max.round() - 1.0), 1.0);
            pen.span(x, pen.row.bar(), pen.work_color, pos);
        }
    }

    fn apart(&self) -> f32 {
        let is_in_a_crowd =
            self.held.is_some() || self.open.is_some_and(|open| !open.is_one_step && open.x.span() >= APART - 2.0);
        if is_in_a_crowd || self.is_borderline { WELL_APART } else { APART }
    }

    /// Many steps, in which this share of the time was work.
    pub fn group(&mut self, pen: &mut Pen<'_>, x: Rangef, share: f32, first: Pos) {
        self.add(pen, Piece { x, worked: share * x.span(), first, is_one_step: false });
        self.last = x.max;
    }

    fn add(&mut self, pen: &mut Pen<'_>, piece: Piece) {
        let apart = self.apart();
        match &mut self.open {
            Some(_) if piece.x.min - self.last >= apart => self.finish(pen),
            Some(open)
                if piece.x.min - open.x.min < PIECE && (open.first > pen.cursor) == (piece.first > pen.cursor) =>
            {
                return open.take_in(&piece);
            }
            Some(open) => {
                (open.x.max, open.is_one_step) = (piece.x.min, false);
                let whole = *open;
                self.hold(pen, whole);
                self.open = Some(Piece { is_one_step: false, ..piece });
                return;
            }
            None => {}
        }
        self.open = Some(piece);
    }

    fn hold(&mut self, pen: &mut Pen<'_>, piece: Piece) {
        match &mut self.held {
            Some((held, share))
                if (held.first > pen.cursor) == (piece.first > pen.cursor)
                    && ((piece.share() - *share).abs() < ALIKE || piece.x.span() < APART) =>
            {
                held.take_in(&piece)
            }
            held => {
                if let Some((done, _)) = held.replace((piece, piece.share())) {
                    draw(pen, done);
                }
            }
        }
    }

    pub fn finish(&mut self, pen: &mut Pen<'_>) {
        if let Some(open) = self.open.take() {
            self.hold(pen, open);
        }
        if let Some((held, _)) = self.held.take() {
            draw(pen, held);
        }
    }
}

fn draw(pen: &mut Pen<'_>, piece: Piece) {
    let left = piece.x.min.round();
    let right = if piece.is_one_step { left + piece.x.span().round() } else { piece.x.max.round() };
    let bar = Rect::from_x_y_ranges(pen.clipped(Rangef::new(left, right), 1.0), pen.row.bar());
    if piece.is_one_step {
        return pen.mark(Shape::Block(bar), pen.work_color, piece.first);
    }
    let target = Target::Nearest(pen.row.lane, TURNS);
    let worked = bar.with_min_y(bar.bottom() - (bar.height() * piece.share()).max(0.5));
    pen.mark_as(Shape::Block(bar), pen.work_color.gamma_multiply(GROUND), piece.first, target);
    pen.mark_as(Shape::Block(worked), pen.work_color, piece.first, target);
}
