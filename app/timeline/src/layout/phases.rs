//! Phases as labelled bars, each extension a hatched piece after its planned part.

use egui::{Color32, Rangef, Rect};

use super::pen::{Pen, Strip};
use crate::rows::PHASE_ROWS;
use crate::{Palette, Shape, text_width};
use clockscope_trace::time::Span;
use clockscope_trace::{Axis, Flags, Kind, Kinds, Pending, Pos, Record, Summary};

const PHASE_KINDS: Kinds = Kinds::of(&[Kind::PhaseStart, Kind::Extend, Kind::Phase]);

/// A phase's planned part or one of its extensions, which has begun and not yet ended.
#[derive(Clone, Copy)]
struct Piece {
    phase: Pos,
    pos: Pos,
    record: Record,
    from: f32,
    /// Its row: the first that was free when its phase began.
    level: usize,
    /// For an extension: where the first of its phase's began, and the sum of those before it.
    extended: (f32, Span),
}

pub(super) struct PhaseLine {
    open: Vec<Piece>,
    /// A phase began inside a group, so only that it goes on is known: from here.
    unseen_since: Option<(f32, Pos)>,
    /// By row.
    strips: [Strip; PHASE_ROWS],
    last_beacon: f32,
    last_label: f32,
}

impl PhaseLine {
    pub fn entering(pen: &Pen<'_>, first: Pos) -> Self {
        let (trace, lane) = (pen.trace, pen.row.lane);
        let count = usize::from(trace.state_before(lane, first).open_phases).min(PHASE_ROWS);
        let open = trace.pending(lane, first.saturating_sub(1), Pending::Phases).take(count).enumerate().map(
            |(index, phase)| {
                let latest = trace
                    .find(lane, phase..first, Kind::Extend)
                    .rev()
                    .take(PHASE_ROWS)
                    .find(|(_, extend)| extend.cause == Some(phase));
                let (start, (pos, record)) = (trace.get(phase), latest.unwrap_or((phase, trace.get(phase))));
                // Each extension begins where the last one ended.
                let extended = (pen.x_of(pos), (record.sim - start.sim - start.span()).max(Span::ZERO));
                Piece { phase, pos, record, from: pen.x_of(pos), level: index, extended }
            },
        );
        Self {
            open: open.collect(),
            unseen_since: None,
            strips: Default::default(),
            last_beacon: f32::MIN,
            last_label: f32::MIN,
        }
    }

    #[inline]
    pub fn record(&mut self, pen: &mut Pen<'_>, pos: Pos, record: &Record, x: f32) {
        if !PHASE_KINDS.has(record.kind) {
            return;
        }
        self.close_unseen(pen, x);
        let ended = self
            .open
            .iter()
            .position(|piece| record.kind != Kind::PhaseStart && Some(piece.phase) == record.cause)
            .map(|index| self.open.remove(index));
        if let Some(piece) = ended {
            self.draw(pen, piece, x, Some(record));
        }
        let extended = match ended {
            Some(Piece { record: last, extended: (from, earlier), .. }) if last.kind == Kind::Extend => {
                (from, earlier + last.span())
            }
            _ => (x, Span::ZERO),
        };
        let piece = |phase, level| Piece { phase, pos, record: *record, from: x, level, extended };
        let free = (0..PHASE_ROWS).find(|level| self.open.iter().all(|piece| piece.level != *level)).unwrap_or(0);
        match (record.kind, record.cause) {
            (Kind::PhaseStart, _) if self.open.len() < PHASE_ROWS => self.open.push(piece(pos, free)),
            (Kind::Extend, Some(phase)) => self.open.push(piece(phase, ended.map_or(free, |piece| piece.level))),
            // A real program reports its extensions before the phase that they belong to.
            (Kind::Extend, None) => self.draw(pen, piece(pos, 0), x, None),
            _ => {}
        }
    }

    pub fn group(&mut self, pen: &mut Pen<'_>, group: &Summary, x: Rangef) {
        if !group.kinds.meets(PHASE_KINDS) {
            return;
        }
        for piece in std::mem::take(&mut self.open) {
            self.draw(pen, piece, x.min, Some(&piece.record));
        }
        self.unseen_since.get_or_insert((x.min, group.first().pos));
        self.close_unseen(pen, x.max);
        self.unseen_since = (group.after.open_phases > 0).then_some((x.max, group.last().pos));
    }

    fn close_unseen(&mut self, pen: &mut Pen<'_>, x: f32) {
        if let Some((from, pos)) = self.unseen_since.take() {
            pen.dense(
                &mut self.strips[0],
                Rangef::new(from, x),
                pen.row.phases,
                Palette::CROWDED_PHASES,
                pos,
                PHASE_KINDS,
            );
        }
    }

    pub fn finish(&mut self, pen: &mut Pen<'_>, beyond: Pos) {
        let (trace, lane) = (pen.trace, pen.row.lane);
        let mut later = trace.find(lane, beyond..trace.len(), PHASE_KINDS).take(2 * PHASE_ROWS).peekable();
        self.close_unseen(pen, later.peek().map_or(pen.live_end, |(pos, _)| pen.x_of(*pos)).min(pen.scale.pixels.max));
        // These end the open pieces; and a phase reported at its end may have begun in view.
        for (pos, record) in later {
            if record.is(Flags::BACKDATED)
                || self.open.iter().any(|piece| Some(piece.phase) == record.cause && piece.pos < beyond)
            {
                self.record(pen, pos, &record, pen.x_of(pos));
            }
        }
        for piece in std::mem::take(&mut self.open) {
            self.draw(pen, piece, pen.live_end, None);
        }
    }

    /// `end` is the record that ends the piece at `x`, if one has.
    fn draw(&mut self, pen: &mut Pen<'_>, piece: Piece, x: f32, end: Option<&Record>) {
        let Piece { pos, record, .. } = piece;
        let from = match end.filter(|end| end.kind == Kind::Phase && record.is(Flags::BACKDATED)) {
            Some(end) if pen.is_on(Axis::Simulated) => pen.scale.x(end.value),
            Some(end) => {
                pen.x_of(pen.trace.lane_range(record.lane, Axis::Simulated, end.value, end.value).start.min(pos))
            }
            None => piece.from,
        };
        let to = if end.is_none() && pen.is_on(Axis::Simulated) {
            x.max(pen.scale.x(record.sim.0.saturating_add(record.value)))
        } else {
            x
        };
        let (is_extension, is_rejected) = (record.kind == Kind::Extend, end.is_some_and(|end| end.is(Flags::FAILED)));
        let is_empty = to <= from && !is_extension && end.is_some_and(|end| end.kind == Kind::Extend);
        if is_empty || from > pen.scale.pixels.max || to < pen.scale.pixels.min {
            return;
        }
        let name = pen.trace.names.word(record.name);
        let height = pen.row.phase_row(piece.level);
        if to - from < 5.0 {
            if is_extension || is_rejected {
                let color = if is_extension { pen.palette.amber } else { pen.palette.red };
                pen.beacon_over(&mut self.last_beacon, Rangef::new(from, to), height, color, pos);
            } else {
                // In one colour, since several this narrow would only make stripes.
                let strip = &mut self.strips[piece.level.min(PHASE_ROWS - 1)];
                pen.dense(strip, Rangef::new(from, to), height, Palette::CROWDED_PHASES, pos, PHASE_KINDS);
            }
            return;
        }
        let rect = Rect::from_x_y_ranges(pen.clipped(Rangef::new(from + 0.5, to - 0.5), 2.0), height);
        if is_extension {
            pen.mark(Shape::Hatched(rect, pen.palette.amber_ground), pen.palette.amber, pos);
            // One label, under all of a phase's extensions, gives their sum.
            if pen.has_labels() && end.is_none_or(|end| end.kind != Kind::Extend) {
                let (first, earlier) = piece.extended;
                let label = format!("+{}", earlier + record.span());
                let room = Rangef::point(
                    Rangef::new(first.min(rect.left()), rect.right()).intersection(pen.scale.pixels).center(),
                )
                .expand(text_width(&label) / 2.0 + 0.5);
                if room.min > self.last_label + 3.0 {
                    self.last_label = pen
                        .label_within(
                            room,
                            pen.row.phase_row(pen.row.phase_rows - 1).max + 8.0,
                            &label,
                            pen.palette.amber,
                            pos,
                        )
                        .unwrap_or(self.last_label);
                }
            }
            return;
        }
        pen.mark(Shape::Bar(rect), Palette::phase(name), pos);
        if is_rejected {
            pen.mark(Shape::Cross(rect.right_center()), pen.palette.red, pos);
        }
        let has_own_row =
            piece.level < pen.row.phase_rows && self.open.iter().all(|one| one.level < pen.row.phase_rows);
        if rect.width() > 20.0 && has_own_row {
            let short = match name {
                "preparation" | "initiation" | "execution" => Some(format!("{}.", &name[..4])),
                _ => {
                    let mut cuts =
                        name.char_indices().map(|(end, _)| end).skip(3).take(24).collect::<Vec<_>>().into_iter().rev();
                    cuts.find(|end| text_width(&name[..*end]) + text_width("…") < rect.width())
                        .map(|end| format!("{}…", &name[..end]))
                }
            };
            // White is lost on a dimmed bar in the light theme.
            let ink = if pos > pen.cursor { pen.palette.text } else { Color32::WHITE };
            for label in [Some(name), short.as_deref()].into_iter().flatten() {
                if pen.caption(rect.x_range().shrink(0.5), height.center(), label, ink, pos) {
                    break;
                }
            }
        }
    }
}
