//! When each caller was at work. Its calls lie on other lanes, so its own records do not say.

use super::series::place_from;
use clockscope_trace::time::Span;
use clockscope_trace::{Axis, Lane, Packed, Place, Pos, Record, RecordView, Recording};

/// A stretch of a caller's own work: between two calls, or before the first, or after the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnWork {
    pub from: Place,
    pub to: Place,
    /// The wall time of all its stretches before this one.
    pub earlier: Span,
}

impl OwnWork {
    /// With this one.
    pub fn so_far(&self) -> Span {
        self.earlier + (self.to.wall - self.from.wall)
    }
}

/// One caller's stretches of work, in order.
#[derive(Clone, Default)]
pub struct Caller {
    since: Option<Place>,
    open_calls: u32,
    total: Span,
    /// Each one's two places, and the total before it.
    work: Packed<7>,
}

impl Caller {
    pub fn work(&self, index: usize) -> Option<OwnWork> {
        let row = if index < self.work.len() { self.work.get(index) } else { return None };
        Some(OwnWork { from: place_from(&row[..3]), to: place_from(&row[3..6]), earlier: Span(row[6]) })
    }

    /// How many of its stretches end at or before a wall time, or a position.
    pub fn ended_by(&self, axis: Axis, limit: i64) -> usize {
        self.work.count_up_to(if axis == Axis::Wall { 5 } else { 3 }, limit)
    }

    fn start(&mut self, place: Place) {
        self.stop(place);
        if self.open_calls == 0 {
            self.since = Some(place);
        }
    }

    fn stop(&mut self, to: Place) {
        if let Some(from) = self.since.take() {
            self.work.push([
                from.pos as i64,
                from.sim.0,
                from.wall.0,
                to.pos as i64,
                to.sim.0,
                to.wall.0,
                self.total.0,
            ]);
            self.total += to.wall - from.wall;
        }
    }
}

/// By lane; `None` for one that makes no call.
#[derive(Default)]
pub(super) struct Callers(Vec<Option<Caller>>);

impl Callers {
    pub fn among(recording: &Recording) -> Self {
        let mut lanes = vec![None; recording.names.lane_count()];
        // Our own engine makes no calls.
        if recording.origin.source.is_none() {
            for record in recording.iter() {
                if let RecordView::Call { caller: Some(caller), .. } = record.view() {
                    lanes[caller.index()].get_or_insert_default();
                }
            }
        }
        Self(lanes)
    }

    #[inline]
    pub fn fold(&mut self, pos: Pos, record: &Record) {
        let (place, view) = (Place::of(pos, record), record.view());
        if let Some(own) = &mut self.0[record.lane.index()] {
            match view {
                RecordView::Join { .. } | RecordView::Grant { .. } => own.start(place),
                RecordView::Call { .. } => {
                    // What it did since joining was to wait for this call.
                    own.since = None;
                    own.start(place);
                }
                RecordView::Request { .. } | RecordView::Return { .. } | RecordView::Leave { .. } => own.stop(place),
                _ => {}
            }
        }
        match view {
            RecordView::Call { caller: Some(lane), .. } if let Some(caller) = &mut self.0[lane.index()] => {
                caller.stop(place);
                caller.open_calls += 1;
            }
            RecordView::Hold { caller: Some(lane), .. } if let Some(caller) = &mut self.0[lane.index()] => {
                caller.stop(place)
            }
            RecordView::Return { caller: Some(lane), .. } if let Some(caller) = &mut self.0[lane.index()] => {
                caller.open_calls = caller.open_calls.saturating_sub(1);
                caller.start(place);
            }
            _ => {}
        }
    }

    pub fn finish(&mut self, end: Place) {
        self.0.iter_mut().flatten().filter(|caller| caller.since != Some(end)).for_each(|caller| caller.stop(end));
    }

    pub fn get(&self, lane: Lane) -> Option<&Caller> {
        self.0.get(lane.index())?.as_ref()
    }
}
