//! Which lanes are shown, in which order, and under which groups.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Track;
use crate::view::View;
use clockscope_analysis::{ParticipantTotals, Report};
use clockscope_trace::{Lane, Names, instance_of};

/// How a person has arranged the lanes. Their own order, and which are hidden, are in the notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrangement {
    /// A lane is shown if its name or its groups hold every word, and none of those after a `-`.
    pub filter: String,
    /// These stay at the top while the rest scroll, whatever the filter.
    pub pinned: Vec<String>,
    pub collapsed: Vec<GroupPath>,
    /// Instances are folded into one lane, but for these.
    pub unfolded: Vec<GroupPath>,
    pub sort: SortBy,
}

impl Arrangement {
    pub fn set_open(&mut self, group: &Group, is_open: bool) {
        let list = if group.is_of_instances { &mut self.unfolded } else { &mut self.collapsed };
        list.retain(|path| *path != group.path);
        if is_open == group.is_of_instances {
            list.push(group.path.clone());
        }
    }
}

/// A group's name, after those of the groups that it lies in.
pub type GroupPath = Vec<Arc<str>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SortBy {
    #[default]
    OwnOrder,
    Name,
    Critical,
    Busy,
    MedianStep,
    SlowestStep,
    Drift,
}

impl SortBy {
    pub const ALL: [Self; 7] =
        [Self::OwnOrder, Self::Name, Self::Critical, Self::Busy, Self::MedianStep, Self::SlowestStep, Self::Drift];

    pub fn label(self) -> &'static str {
        match self {
            Self::OwnOrder => "Own order",
            Self::Name => "Name",
            Self::Critical => "Time waited for",
            Self::Busy => "Time at work",
            Self::MedianStep => "Median step",
            Self::SlowestStep => "Slowest step",
            Self::Drift => "Most drift",
        }
    }

    /// In nanoseconds; the largest comes first.
    pub fn figure(self, totals: &ParticipantTotals) -> Option<i64> {
        match self {
            Self::OwnOrder | Self::Name => None,
            Self::Critical => totals.critical_ns,
            Self::Busy => totals.busy_ns,
            Self::MedianStep => Some(totals.steps.as_ref()?.median_ns),
            Self::SlowestStep => Some(totals.steps.as_ref()?.max_ns),
            Self::Drift => Some(totals.drift_ns),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub path: GroupPath,
    /// In the order of their numbers.
    pub members: Vec<Lane>,
    pub is_collapsed: bool,
    /// Whether its members are `name`, `name #2`, `name #3` and so on.
    pub is_of_instances: bool,
    /// How many shown groups it lies in.
    pub depth: usize,
}

impl Group {
    pub fn name(&self) -> &str {
        let name = if self.is_of_instances { self.path.first() } else { self.path.last() };
        name.map_or("", |name| name)
    }

    pub fn has(&self, lane: Lane) -> bool {
        self.members.binary_search(&lane).is_ok()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Lane { lane: Lane, depth: usize },
    Group(Group),
    Track(Track),
}

/// The tree as a list, from the top.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaneTree {
    pub entries: Vec<Entry>,
    /// How many of the first entries are pinned lanes.
    pub pinned: usize,
    /// How many lanes the filter leaves out.
    pub filtered_out: usize,
}

impl LaneTree {
    pub fn new(names: &Names, view: &View, report: &Report) -> Self {
        let arrangement = &view.lanes;
        let mut lanes = view.notes.shown_lanes(names);
        match arrangement.sort {
            SortBy::OwnOrder => {}
            SortBy::Name => lanes.sort_by_cached_key(|lane| natural_key(names.lane(*lane))),
            sort => lanes.sort_by_key(|lane| {
                Reverse(report.participants.get(lane.index() - 1).and_then(|totals| sort.figure(totals)))
            }),
        }
        let pins: HashSet<Lane> = arrangement.pinned.iter().filter_map(|name| names.find_lane(name)).collect();
        let (pinned, mut rest): (Vec<Lane>, Vec<Lane>) = lanes.into_iter().partition(|lane| pins.contains(lane));
        let (unfiltered, filter) = (rest.len(), arrangement.filter.to_lowercase());
        if !filter.trim().is_empty() {
            rest.retain(|lane| passes(names, *lane, &filter));
        }
        let mut tree = Self {
            entries: pinned.iter().map(|lane| Entry::Lane { lane: *lane, depth: 0 }).collect(),
            pinned: pinned.len(),
            filtered_out: unfiltered - rest.len(),
        };
        tree.add(names, arrangement, &rest, 0, 0);
        tree
    }

    /// Puts each under its lane, or at the top. One whose lane has no row is left out.
    pub fn with_tracks(mut self, tracks: &[Track], names: &Names) -> Self {
        for track in tracks.iter().rev() {
            let is_its_lane = |entry: &Entry| matches!(entry, Entry::Lane { lane, .. } if track.lane.as_deref() == Some(names.lane(*lane)));
            let index = match self.entries.iter().position(is_its_lane) {
                Some(index) => index + 1,
                None if track.lane.is_none() => 0,
                None => continue,
            };
            self.pinned += usize::from(self.pinned > 0 && index <= self.pinned);
            self.entries.insert(index, Entry::Track(track.clone()));
        }
        self
    }

    /// `within` are all instances of one name.
    fn add_instances(&mut self, names: &Names, arrangement: &Arrangement, within: &[Lane], depth: usize) {
        let path = vec![Arc::from(instance_of(names.lane(within[0]))), Arc::from("#")];
        let is_collapsed = !arrangement.unfolded.contains(&path) && arrangement.filter.trim().is_empty();
        let mut members = within.to_vec();
        members.sort_unstable();
        self.entries.push(Entry::Group(Group { path, members, is_collapsed, is_of_instances: true, depth }));
        if !is_collapsed {
            self.entries.extend(within.iter().map(|lane| Entry::Lane { lane: *lane, depth: depth + 1 }));
        }
    }

    /// Each group goes where its first member would. `level` counts groups, and `depth` those that are shown.
    fn add(&mut self, names: &Names, arrangement: &Arrangement, lanes: &[Lane], level: usize, depth: usize) {
        /// Deeper groups would leave no room for the names.
        const LEVELS: usize = 6;
        let group_of = |lane: Lane| if level < LEVELS { names.groups(lane).get(level) } else { None };
        let mut members: HashMap<&Arc<str>, Vec<Lane>> = HashMap::new();
        let mut instances: HashMap<&str, Vec<Lane>> = HashMap::new();
        for lane in lanes {
            match group_of(*lane) {
                Some(group) => members.entry(group).or_default().push(*lane),
                None => instances.entry(instance_of(names.lane(*lane))).or_default().push(*lane),
            }
        }
        for &lane in lanes {
            let Some(group) = group_of(lane) else {
                let stem = instance_of(names.lane(lane));
                match instances.get(stem).map(Vec::len) {
                    Some(FOLDED_FROM..) => {
                        self.add_instances(names, arrangement, &instances.remove(stem).unwrap_or_default(), depth)
                    }
                    Some(_) => self.entries.push(Entry::Lane { lane, depth }),
                    None => {}
                }
                continue;
            };
            match members.remove(group) {
                // A group of one would only say the lane's name twice.
                Some(within) if within.len() == 1 => self.entries.push(Entry::Lane { lane, depth }),
                // Nor does a process or a model that has every lane tell any of them apart.
                Some(within) if within.len() == names.participants().len() => {
                    self.add(names, arrangement, &within, level + 1, depth)
                }
                Some(within) => {
                    let path = names.groups(lane)[..=level].to_vec();
                    let (is_collapsed, mut sorted) = (arrangement.collapsed.contains(&path), within.clone());
                    sorted.sort_unstable();
                    self.entries.push(Entry::Group(Group {
                        path,
                        members: sorted,
                        is_collapsed,
                        is_of_instances: false,
                        depth,
                    }));
                    if !is_collapsed {
                        self.add(names, arrangement, &within, level + 1, depth + 1);
                    }
                }
                None => {}
            }
        }
    }

    /// Those that have a row, from the top.
    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Lane { lane, .. } => Some(*lane),
            _ => None,
        })
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Group(group) => Some(group),
            _ => None,
        })
    }
}

/// Fewer instances than this are easier to read side by side.
const FOLDED_FROM: usize = 4;

fn passes(names: &Names, lane: Lane, filter: &str) -> bool {
    let parts: Vec<&str> = names.groups(lane).iter().map(|group| &**group).chain([names.lane(lane)]).collect();
    let text = parts.join("\n").to_lowercase();
    filter.split_whitespace().all(|word| match word.strip_prefix('-') {
        Some(absent) if !absent.is_empty() => !text.contains(absent),
        _ => text.contains(word),
    })
}

/// So that `node 9` comes before `node 10`.
fn natural_key(name: &str) -> (String, u64) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.to_lowercase(), name[stem.len()..].parse().unwrap_or(0))
}
