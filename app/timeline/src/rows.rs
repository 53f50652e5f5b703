//! Where each lane lies, from top to bottom.

use std::sync::Arc;

use egui::Rangef;
use serde::{Deserialize, Serialize};

use crate::Track;
use crate::tree::{Entry, Group, LaneTree};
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
    /// How many groups it lies in.
    pub depth: usize,
    pub extent: Rangef,
    pub is_compact: bool,
    pub events: f32,
    /// The first row of phases. Those that overlap it have the rows below.
    pub phases: Rangef,
    pub phase_rows: usize,
    /// Work, and requests.
    pub line: f32,
    /// How much taller than usual its marks are, where there is room.
    pub stretch: f32,
    /// Where the comparison's row begins, if there is one.
    pub ghost_top: Option<f32>,
}

/// A lane's row, a group's heading, or a plot.
pub enum Slot<'a> {
    Lane(Row),
    Group(&'a Group, Rangef),
    Track(&'a Track, Rangef),
}

/// What a lane needs room for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub kinds: Kinds,
    pub phases_at_once: usize,
}

impl From<Kinds> for Contents {
    fn from(kinds: Kinds) -> Self {
        Self { kinds, phases_at_once: 1 }
    }
}

pub struct Rows {
    tree: Arc<LaneTree>,
    /// For each entry, its contents and its top; the last top is the total height.
    contents: Vec<Contents>,
    tops: Vec<f32>,
    /// By lane, its index among the entries.
    indexes: Vec<Option<u32>>,
    /// How many entries stay put. Pinned lanes scroll after all if they would fill the view.
    fixed: usize,
    is_compact: bool,
    has_ghosts: bool,
    /// Where the first row's top is on screen, before any scrolling.
    pub top: f32,
    pub scroll: f32,
}

const COMPACT: f32 = 24.0;
const HEADING: f32 = 24.0;
/// A collapsed group, which shows its members' work.
const FOLDED: f32 = 40.0;
const TRACK: f32 = 76.0;
/// The most that a lane gains of the spare height.
const MOST_SPARE: f32 = 180.0;
const GHOST: f32 = 22.0;
const EVENTS: f32 = 19.0;
const BAR: f32 = 24.0;
/// For an extension's label.
const UNDER_BAR: f32 = 12.0;
const LINE: f32 = 24.0;

const LABELLED: Kinds = Kinds::of(&[Kind::Event, Kind::Require, Kind::Await, Kind::Hang, Kind::Other]);
const PHASED: Kinds = Kinds::of(&[Kind::PhaseStart, Kind::Extend]);
const LINED: Kinds = Kinds::of(&[Kind::Grant, Kind::Request, Kind::Call, Kind::Schedule, Kind::Send, Kind::Recv]);

/// More phases than this at once in one lane are not told apart.
pub(crate) const PHASE_ROWS: usize = 12;

impl Contents {
    fn phase_rows(self) -> usize {
        self.phases_at_once.clamp(1, PHASE_ROWS)
    }

    /// Of one row of phases.
    fn bar(self) -> f32 {
        if self.phase_rows() > 1 { 17.0 } else { BAR }
    }

    /// The heights of a roomy lane's three parts.
    fn parts(self) -> [f32; 3] {
        let under_bars = if self.kinds.meets(Kinds::of(&[Kind::Ask, Kind::Extend])) { UNDER_BAR } else { 2.0 };
        [(LABELLED, EVENTS), (PHASED, self.bar() * self.phase_rows() as f32 + under_bars), (LINED, LINE)]
            .map(|(wanted, height)| if self.kinds.meets(wanted) { height } else { 0.0 })
    }
}

impl Rows {
    /// Spare height, up to a point, is shared out among the lanes and the tracks.
    pub fn new<C: Into<Contents>>(
        tree: Arc<LaneTree>,
        contents_of: impl Fn(Lane) -> C,
        density: Density,
        has_ghosts: bool,
        available: f32,
    ) -> Self {
        let ghost = if has_ghosts { GHOST } else { 0.0 };
        let roomy = |contents: Contents| (contents.parts().iter().sum::<f32>() + 4.0).max(40.0) + ghost;
        let other_height = |entry: &Entry| match entry {
            Entry::Lane { .. } => 0.0,
            Entry::Group(group) if group.is_collapsed => FOLDED,
            Entry::Group(_) => HEADING,
            Entry::Track(_) => TRACK,
        };
        let (count, others) = (tree.lanes().count(), tree.entries.iter().map(other_height).sum::<f32>());
        let roomy_total = others + tree.lanes().take(64).map(|lane| roomy(contents_of(lane).into())).sum::<f32>();
        let is_compact =
            density == Density::Compact || density == Density::Automatic && count > 6 && roomy_total > 1.4 * available;
        let least = if is_compact { others + (COMPACT + ghost) * count as f32 } else { roomy_total };
        let sharers = tree.entries.len() - tree.groups().filter(|group| !group.is_collapsed).count();
        let most_spare = if is_compact { 16.0 } else { MOST_SPARE };
        let spare = ((available - least) / sharers.max(1) as f32).clamp(0.0, most_spare).floor();
        let (mut contents, mut tops) = (Vec::with_capacity(tree.entries.len()), vec![0.0]);
        let mut indexes = vec![None; tree.lanes().map(|lane| lane.index() + 1).max().unwrap_or(0)];
        for (index, entry) in tree.entries.iter().enumerate() {
            let mut own = Contents::default();
            let height = match entry {
                Entry::Lane { lane, .. } => {
                    indexes[lane.index()] = Some(index as u32);
                    if is_compact {
                        spare + COMPACT + ghost
                    } else {
                        own = contents_of(*lane).into();
                        spare + roomy(own)
                    }
                }
                Entry::Group(group) if !group.is_collapsed => HEADING,
                other => spare + other_height(other),
            };
            contents.push(own);
            tops.push(tops[index] + height);
        }
        let fixed = if tops[tree.pinned] < 0.7 * available { tree.pinned } else { 0 };
        Self { tree, contents, tops, indexes, fixed, is_compact, has_ghosts, top: 0.0, scroll: 0.0 }
    }

    /// Of a lane's row, or of the collapsed group that it is in.
    pub fn extent_of(&self, lane: Lane) -> Option<Rangef> {
        let holds_it = |entry: &Entry| matches!(entry, Entry::Group(group) if group.is_collapsed && group.has(lane));
        match self.of(lane) {
            Some(row) => Some(row.extent),
            None => self.tree.entries.iter().position(holds_it).map(|index| self.slot(index).extent()),
        }
    }

    pub fn tree(&self) -> &LaneTree {
        &self.tree
    }

    pub fn height(&self) -> f32 {
        self.tops[self.contents.len()]
    }

    /// Where on screen the pinned rows end, and those that scroll begin.
    pub fn pinned_bottom(&self) -> f32 {
        self.top + self.tops[self.fixed]
    }

    pub fn of(&self, lane: Lane) -> Option<Row> {
        match self.slot((*self.indexes.get(lane.index())?)? as usize) {
            Slot::Lane(row) => Some(row),
            _ => None,
        }
    }

    /// What shows between these two heights, which lie both among the pinned rows or both below them.
    pub fn slots(&self, screen: Rangef) -> impl ExactSizeIterator<Item = Slot<'_>> {
        let index_at = |y: f32| self.tops.partition_point(|top| self.top - self.scroll + top <= y);
        let shown = if screen.max <= self.pinned_bottom() {
            0..self.fixed
        } else {
            index_at(screen.min).saturating_sub(1).max(self.fixed)..index_at(screen.max - 0.5).min(self.contents.len())
        };
        shown.map(|index| self.slot(index))
    }

    /// The lanes among [`Self::slots`].
    pub fn within(&self, screen: Rangef) -> impl Iterator<Item = Row> {
        self.slots(screen).filter_map(|slot| if let Slot::Lane(row) = slot { Some(row) } else { None })
    }

    fn slot(&self, index: usize) -> Slot<'_> {
        let offset = if index < self.fixed { self.top } else { self.top - self.scroll };
        let extent = Rangef::new(offset + self.tops[index], offset + self.tops[index + 1]);
        let (lane, depth) = match &self.tree.entries[index] {
            Entry::Group(group) => return Slot::Group(group, extent),
            Entry::Track(track) => return Slot::Track(track, extent),
            Entry::Lane { lane, depth } => (*lane, *depth),
        };
        let ghost_top = if self.has_ghosts { Some(extent.max - GHOST) } else { None };
        let middle = extent.min.midpoint(ghost_top.unwrap_or(extent.max)).round();
        if self.is_compact {
            return Slot::Lane(Row { ghost_top, extent, depth, ..Row::compact(lane, middle) });
        }
        let contents = self.contents[index];
        let room = ghost_top.unwrap_or(extent.max) - extent.min;
        // Work that has the lane to itself may take more of it.
        let most = if contents.kinds.meets(LABELLED.union(PHASED)) { 2.6 } else { 4.0 };
        let stretch = ((room - 16.0) / contents.parts().iter().sum::<f32>().max(1.0)).clamp(1.0, most);
        let bars = stretch.min(1.4);
        let [events, phases, line] = contents.parts();
        let [events, phases, line] = [events * bars, phases * bars, line * stretch].map(f32::round);
        let top = (middle - (events + phases + line) / 2.0).round();
        let line = if line > 0.0 { top + events + phases + line / 2.0 + 1.0 } else { middle };
        Slot::Lane(Row {
            lane,
            depth,
            extent,
            is_compact: false,
            events: if events > 0.0 { top + events / 2.0 } else { line },
            phases: Rangef::new(top + events, top + events + (contents.bar() * bars).floor()),
            phase_rows: contents.phase_rows(),
            line: line.round(),
            stretch,
            ghost_top,
        })
    }
}

impl Slot<'_> {
    pub fn extent(&self) -> Rangef {
        match self {
            Self::Lane(row) => row.extent,
            Self::Group(_, extent) | Self::Track(_, extent) => *extent,
        }
    }
}

impl Row {
    fn compact(lane: Lane, middle: f32) -> Self {
        Self {
            lane,
            depth: 0,
            extent: Rangef::point(middle),
            is_compact: true,
            events: middle - 5.0,
            phases: Rangef::new(middle - 10.0, middle + 1.0),
            phase_rows: 1,
            line: middle + 5.0,
            stretch: 1.0,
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

    /// Where its work is drawn.
    pub fn bar(&self) -> Rangef {
        Rangef::point(self.line).expand(if self.is_compact { 4.0 } else { (8.0 * self.stretch).round() })
    }

    /// Where the phases of one row go, counted from the top. With too few rows, they share the lower half of the last.
    pub fn phase_row(&self, level: usize) -> Rangef {
        let top = self.phases.min + self.phases.span() * level.min(self.phase_rows - 1) as f32;
        let bottom = top + self.phases.span() - if self.phase_rows > 1 { 1.0 } else { 0.0 };
        Rangef::new(if level < self.phase_rows { top } else { top.midpoint(bottom) }, bottom)
    }

    /// The height at which a record of this kind is marked.
    pub fn y_of(&self, kind: Kind) -> f32 {
        match kind {
            Kind::PhaseStart | Kind::Extend | Kind::Phase => self.phases.center(),
            _ if LABELLED.has(kind) || matches!(kind, Kind::Awaited | Kind::Leave) => self.events,
            _ => self.line,
        }
    }
}
