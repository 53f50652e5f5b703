//! Work as bars where steps can be told apart, and elsewhere as a shade for the share of time worked.
//!
//! Steps that come closer than a few pixels are never drawn one by one, since they would beat
//! against the pixel grid and show stripes that are not in the run.

use egui::{Rangef, Rect};

use super::pen::Pen;
use crate::{Shape, Target};
use clockscope_trace::{Kind, Kinds, Pos};

/// Steps that begin closer than this are folded together.
const APART: f32 = 5.0;

/// A shade is the mean over at least this many pixels, and over whole steps.
const PIECE: f32 = 10.0;

/// Neighbouring pieces whose shares differ by less than this are drawn as one.
const ALIKE: f32 = 0.1;

/// Even a lane that hardly works must show that it takes steps.
const FAINTEST: f32 = 0.25;

pub(super) const TURNS: Kinds = Kinds::of(&[Kind::Grant, Kind::Request, Kind::Call]);

/// The share of time worked that a bar of this opacity stands for.
pub fn share_of_shade(opacity: f32) -> f32 {
    (opacity - FAINTEST) / (1.0 - FAINTEST)
}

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
}

impl Shading {
    /// One stretch of work.
    pub fn step(&mut self, pen: &mut Pen<'_>, x: Rangef, pos: Pos) {
        if x.span() < APART - 1.0 {
            self.add(pen, Piece { x, worked: x.span(), first: pos, is_one_step: true });
            self.last = x.min;
        } else {
            self.finish(pen);
            // A hair's gap keeps it apart from the next.
            let x = pen.clipped(Rangef::new(x.min.round(), x.max.round() - 1.0), 1.0);
            pen.span(x, pen.row.bar(), pen.work_color, pos);
        }
    }

    /// Many steps, in which this share of the time was work.
    pub fn group(&mut self, pen: &mut Pen<'_>, x: Rangef, share: f32, first: Pos) {
        self.add(pen, Piece { x, worked: share * x.span(), first, is_one_step: false });
        self.last = x.max;
    }

    fn add(&mut self, pen: &mut Pen<'_>, piece: Piece) {
        match &mut self.open {
            Some(_) if piece.x.min - self.last >= APART => self.finish(pen),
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
    let shape = Shape::Block(Rect::from_x_y_ranges(pen.clipped(Rangef::new(left, right), 1.0), pen.row.bar()));
    if piece.is_one_step {
        pen.mark(shape, pen.work_color, piece.first);
    } else {
        let color = pen.work_color.gamma_multiply(FAINTEST + (1.0 - FAINTEST) * piece.share());
        pen.mark_as(shape, color, piece.first, Target::Nearest(pen.row.lane, TURNS));
    }
}
