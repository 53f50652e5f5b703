//! Where each lane lies, from top to bottom.

use egui::Rangef;
use serde::{Deserialize, Serialize};

use clockscope_trace::{Kind, Kinds, Lane};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Density {
    /// Roomy, unless far too few lanes would then be in view.
    #[default]
    Automatic,
    Roomy,
    Compact,
}

/// One lane's heights. A compact lane has its events and phases on one line.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub lane: Lane,
    pub extent: Rangef,
    pub is_compact: bool,
    pub events: f32,
    pub phases: Rangef,
    /// Work, and requests.
    pub line: f32,
    /// Where the comparison's row begins, if there is one.
    pub ghost_top: Option<f32>,
}

pub struct Rows {
    /// Each lane with its kinds and its top; the last top is the total height.
    lanes: Vec<(Lane, Kinds)>,
    tops: Vec<f32>,
    /// By lane, its index in `lanes`.
    indexes: Vec<Option<u32>>,
    is_compact: bool,
    has_ghosts: bool,
    /// Where the first lane's top is on screen.
    pub offset: f32,
}

const COMPACT: f32 = 24.0;
const GHOST: f32 = 20.0;
const EVENTS: f32 = 21.0;
const BAR: f32 = 24.0;
/// For an extension's label.
const UNDER_BAR: f32 = 13.0;
const LINE: f32 = 18.0;

const LABELLED: Kinds = Kinds::of(&[Kind::Event, Kind::Require, Kind::Await, Kind::Leave, Kind::Hang, Kind::Other]);
const PHASED: Kinds = Kinds::of(&[Kind::PhaseStart, Kind::Extend]);
const LINED: Kinds = Kinds::of(&[Kind::Grant, Kind::Request, Kind::Schedule, Kind::Send, Kind::Recv]);

/// The heights of a roomy lane's three parts.
fn parts(kinds: Kinds) -> [f32; 3] {
    let under_bar = if kinds.meets(Kinds::of(&[Kind::Ask, Kind::Extend])) { UNDER_BAR } else { 2.0 };
    [(LABELLED, EVENTS), (PHASED, BAR + under_bar), (LINED, LINE)]
        .map(|(wanted, height)| if kinds.meets(wanted) { height } else { 0.0 })
}

impl Rows {
    /// Spare height, up to a point, is shared out among the lanes.
    pub fn new(lanes: Vec<(Lane, Kinds)>, density: Density, has_ghosts: bool, available: f32) -> Self {
        let ghost = if has_ghosts { GHOST } else { 0.0 };
        let roomy = |kinds: Kinds| (parts(kinds).iter().sum::<f32>() + 6.0).max(42.0) + ghost;
        let roomy_total: f32 = lanes.iter().take(64).map(|lane| roomy(lane.1)).sum();
        let is_compact = density == Density::Compact
            || density == Density::Automatic && lanes.len() > 6 && roomy_total > 1.4 * available;
        let least = if is_compact { (COMPACT + ghost) * lanes.len() as f32 } else { roomy_total };
        let spare = ((available - least) / lanes.len() as f32).clamp(0.0, if is_compact { 6.0 } else { 26.0 }).floor();
        let heights = lanes.iter().map(|lane| spare + if is_compact { COMPACT + ghost } else { roomy(lane.1) });
        let tops = std::iter::once(0.0)
            .chain(heights.scan(0.0, |top, height| Some(*top + height).inspect(|bottom| *top = *bottom)))
            .collect();
        let mut indexes = vec![None; lanes.iter().map(|lane| lane.0.index() + 1).max().unwrap_or(0)];
        lanes.iter().zip(0..).for_each(|(lane, index)| indexes[lane.0.index()] = Some(index));
        Self { lanes, tops, indexes, is_compact, has_ghosts, offset: 0.0 }
    }

    pub fn height(&self) -> f32 {
        self.tops[self.lanes.len()]
    }

    pub fn of(&self, lane: Lane) -> Option<Row> {
        self.indexes.get(lane.index()).copied().flatten().map(|index| self.row(index as usize))
    }

    /// The rows that show between these two heights on screen.
    pub fn within(&self, screen: Rangef) -> impl ExactSizeIterator<Item = Row> {
        let index_at = |y: f32| self.tops.partition_point(|top| self.offset + top <= y);
        (index_at(screen.min).saturating_sub(1)..index_at(screen.max - 0.5).min(self.lanes.len()))
            .map(|index| self.row(index))
    }

    fn row(&self, index: usize) -> Row {
        let (lane, kinds) = self.lanes[index];
        let extent = Rangef::new(self.offset + self.tops[index], self.offset + self.tops[index + 1]);
        let ghost_top = self.has_ghosts.then_some(extent.max - GHOST);
        let middle = extent.min.midpoint(ghost_top.unwrap_or(extent.max)).round();
        if self.is_compact {
            return Row { ghost_top, extent, ..Row::compact(lane, middle) };
        }
        let [events, phases, line] = parts(kinds);
        let top = (middle - (events + phases + line) / 2.0).round();
        let line = if line > 0.0 { top + events + phases + line / 2.0 } else { middle };
        let events_y = if events > 0.0 { top + EVENTS / 2.0 } else { line };
        Row {
            lane,
            extent,
            is_compact: false,
            events: events_y,
            phases: Rangef::new(top + events, top + events + BAR),
            line,
            ghost_top,
        }
    }
}

impl Row {
    fn compact(lane: Lane, middle: f32) -> Self {
        Self {
            lane,
            extent: Rangef::point(middle),
            is_compact: true,
            events: middle - 3.0,
            phases: Rangef::new(middle - 9.0, middle + 3.0),
            line: middle + 7.5,
            ghost_top: None,
        }
    }

    /// The comparison's row, for its own lane of the same name.
    pub fn ghost(&self, lane: Lane) -> Option<Self> {
        let middle = self.ghost_top? + GHOST / 2.0 - 1.0;
        Some(Self {
            events: middle - 2.0,
            phases: Rangef::new(middle - 7.0, middle + 3.0),
            line: middle + 6.5,
            ..Self::compact(lane, middle)
        })
    }

    /// The height at which a record of this kind is marked.
    pub fn y_of(&self, kind: Kind) -> f32 {
        match kind {
            Kind::PhaseStart | Kind::Extend | Kind::Phase => self.phases.center(),
            _ if LABELLED.has(kind) || kind == Kind::Awaited => self.events,
            _ => self.line,
        }
    }
}
