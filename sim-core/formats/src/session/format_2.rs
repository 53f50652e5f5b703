//! Format 2, and all of format 3 but its records. These types are frozen, but that one in RON may gain a field with a default.

use std::io;
use std::sync::Arc;

use clockscope_trace as live;
use clockscope_trace::{Cut, Kind, Kinds};
use serde::{Deserialize, Serialize};

use super::contents::{self, Contents, Flaws, RunHead, Section};
use super::recorded::Recorded;

/// The kinds whose `value` is stored relative to the record's simulated time.
pub(super) const TIME_VALUED: Kinds = super::format_1::TIME_VALUED.union(Kinds::of(&[Kind::Call, Kind::Return]));

#[derive(Serialize, Deserialize)]
struct Table {
    /// In the order in which their records follow.
    runs: Vec<Run>,
    shown: usize,
    document: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    index: usize,
    name: String,
    parent: Option<usize>,
    base: Option<Base>,
    records: Option<u64>,
    view: Option<String>,
    head: Head,
}

#[derive(Serialize, Deserialize)]
struct Base {
    run: usize,
    records: usize,
    inputs: usize,
    lanes: usize,
    words: usize,
}

#[derive(Serialize, Deserialize)]
struct Head {
    source: Option<Source>,
    format: Option<String>,
    notices: Vec<String>,
    unread_count: u64,
    unread_lines: Vec<(u64, String)>,
    run_in_log: Option<(usize, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recording: Option<Recorded>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    engine: u32,
    setup: String,
    scenario: String,
}

#[derive(Serialize, Deserialize)]
struct Names {
    lanes: Vec<Lane>,
    words: Vec<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
struct Lane {
    name: Arc<str>,
    /// Counted from 1 in [`ROLES`], or 0 for none.
    role: u8,
    groups: Vec<Arc<str>>,
}

const ROLES: [Option<live::Role>; 4] =
    [None, Some(live::Role::Model), Some(live::Role::Sensor), Some(live::Role::Actuator)];

/// An input, or the unknown fields of a record.
#[derive(Serialize, Deserialize)]
struct Placed<'a> {
    position: usize,
    text: &'a str,
}

impl From<live::Origin> for Head {
    fn from(live::Origin { source, format, notices, unread, run, recording }: live::Origin) -> Self {
        let source = source.map(|live::Source { engine, setup, scenario }| Source { engine, setup, scenario });
        let live::Unread { count: unread_count, lines: unread_lines } = unread;
        let recording = recording.map(Recorded::from);
        Self { source, format, notices, unread_count, unread_lines, run_in_log: run, recording }
    }
}

impl From<Head> for live::Origin {
    fn from(Head { source, format, notices, unread_count, unread_lines, run_in_log, recording }: Head) -> Self {
        let source = source.map(|Source { engine, setup, scenario }| live::Source { engine, setup, scenario });
        let unread = live::Unread { count: unread_count, lines: unread_lines };
        Self { source, format, notices, unread, run: run_in_log, recording: recording.map(live::Recorded::from) }
    }
}

impl From<contents::Base> for Base {
    fn from(contents::Base { run, cut: Cut { records, inputs, lanes, words } }: contents::Base) -> Self {
        Self { run, records, inputs, lanes, words }
    }
}

impl From<Base> for contents::Base {
    fn from(Base { run, records, inputs, lanes, words }: Base) -> Self {
        Self { run, cut: Cut { records, inputs, lanes, words } }
    }
}

fn ron_bytes(value: &impl Serialize) -> io::Result<Vec<u8>> {
    ron::to_string(value).map(String::into_bytes).map_err(io::Error::other)
}

fn postcard_bytes(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}

pub(super) fn table_bytes(contents: &Contents, sections: &[Section]) -> io::Result<Vec<u8>> {
    let run = |section: &Section| {
        let RunHead { name, parent, view, origin, records } = contents.runs[section.run].clone();
        Run { index: section.run, name, parent, base: section.base.map(Base::from), records, view, head: origin.into() }
    };
    let runs = sections.iter().map(run).collect();
    ron_bytes(&Table { runs, shown: contents.shown, document: contents.document.clone() })
}

/// `None` unless each run is there once, and after the one that it builds on.
pub(super) fn table(bytes: &[u8]) -> Option<(Contents, Vec<Section>)> {
    let Table { runs, shown, document } = ron::de::from_bytes(bytes).ok()?;
    let count = runs.len();
    let (mut heads, mut sections) = (vec![None; count], Vec::new());
    for Run { index, name, parent, base, records, view, head } in runs {
        let base = base.map(contents::Base::from);
        let has_come = |run: usize| heads.get(run).is_some_and(Option::is_some);
        let is_sound = !has_come(index)
            && parent.is_none_or(|parent| parent < count)
            && base.is_none_or(|base| has_come(base.run) && base.cut.covers(Cut::START));
        if !is_sound {
            return None;
        }
        *heads.get_mut(index)? = Some(RunHead { name, parent, view, origin: head.into(), records });
        sections.push(Section { run: index, base });
    }
    let runs = heads.into_iter().flatten().collect();
    (sections.first()?.run == shown).then_some((Contents { runs, shown, document, flaws: Flaws::default() }, sections))
}

pub(super) fn origin_bytes(origin: &live::Origin) -> io::Result<Vec<u8>> {
    ron_bytes(&Head::from(origin.clone()))
}

pub(super) fn origin(bytes: &[u8]) -> Option<live::Origin> {
    Some(ron::de::from_bytes::<Head>(bytes).ok()?.into())
}

pub(super) fn names_bytes(lanes: &[live::LaneName], words: &[Arc<str>]) -> io::Result<Vec<u8>> {
    let lane = |live::LaneName { name, role, groups }| {
        let role = ROLES.iter().position(|known| *known == role).unwrap_or(0) as u8;
        Lane { name, role, groups }
    };
    postcard_bytes(&Names { lanes: lanes.iter().cloned().map(lane).collect(), words: words.to_vec() })
}

pub(super) fn names(bytes: &[u8]) -> Option<live::NewNames> {
    let Names { lanes, words } = postcard::from_bytes(bytes).ok()?;
    let lane = |Lane { name, role, groups }| {
        let role = ROLES.get(usize::from(role)).copied().flatten();
        live::LaneName { name, role, groups }
    };
    Some(live::NewNames { lanes: lanes.into_iter().map(lane).collect(), words })
}

pub(super) fn inputs_bytes(inputs: &[live::JournalEntry]) -> io::Result<Vec<u8>> {
    postcard_bytes(&Vec::from_iter(inputs.iter().map(|input| Placed { position: input.position, text: &input.text })))
}

pub(super) fn inputs(bytes: &[u8]) -> Option<Vec<live::JournalEntry>> {
    let entry = |Placed { position, text }| live::JournalEntry { position, text: text.into() };
    Some(postcard::from_bytes::<Vec<Placed<'_>>>(bytes).ok()?.into_iter().map(entry).collect())
}

pub(super) fn fields_bytes(fields: &[live::Fields]) -> io::Result<Vec<u8>> {
    postcard_bytes(&Vec::from_iter(fields.iter().map(|fields| Placed { position: fields.record, text: &fields.text })))
}

pub(super) fn fields(bytes: &[u8]) -> Option<Vec<live::Fields>> {
    let fields = |Placed { position, text }| live::Fields { record: position, text: text.into() };
    Some(postcard::from_bytes::<Vec<Placed<'_>>>(bytes).ok()?.into_iter().map(fields).collect())
}
