//! Events as dots with their names. A name that does not fit is dropped, never overlapped.

use egui::{Align, Color32, Rangef, pos2};

use super::alerts::clock_jump;
use super::pen::{Pen, Strip};
use crate::{Shape, text_width};
use clockscope_trace::{Flags, Kind, Kinds, Pos, Record, Summary};

/// Events closer than this share a dot.
const DOT_ROOM: f32 = 8.0;
const NAMES_A_DOT: usize = 3;

struct Cluster {
    x: Rangef,
    /// The first few, but with any that is notable ahead of the rest.
    members: Vec<(Pos, Record)>,
    count: usize,
    has_one_name: bool,
    /// Whether a group is part of it, so that its members are not all known.
    is_crowd: bool,
}

impl Cluster {
    /// A crowd is one band, but each notable record in it needs a symbol, and the cursor divides it.
    fn ends_before(&self, pen: &Pen<'_>, pos: Pos, record: &Record, x: f32) -> bool {
        let is_across_cursor = self.members.first().is_some_and(|first| (first.0 > pen.cursor) != (pos > pen.cursor));
        x - self.x.min >= 3.0 * DOT_ROOM && (record.is_notable() || is_across_cursor)
    }
}

#[derive(Default)]
pub(super) struct EventLine {
    clusters: Vec<Cluster>,
    strip: Strip,
    /// Groups that have something notable in them, and in which colour.
    beacons: Vec<(Rangef, Color32, Pos)>,
}

impl EventLine {
    #[inline]
    pub fn record(&mut self, pen: &mut Pen<'_>, pos: Pos, record: &Record, x: f32) {
        if record.is(Flags::JUMP) {
            clock_jump(pen, pos);
        }
        let is_shown = match record.kind {
            Kind::Event | Kind::Leave | Kind::Hang | Kind::Other => true,
            Kind::Complaint => record.is_notable(),
            Kind::Require | Kind::Awaited | Kind::Request | Kind::Schedule | Kind::Skip => record.is_notable(),
            _ => false,
        };
        match self
            .clusters
            .last_mut()
            .filter(|cluster| x - cluster.x.max < DOT_ROOM && !cluster.ends_before(pen, pos, record, x))
        {
            _ if !is_shown => {}
            Some(cluster) => {
                (cluster.x.max, cluster.count) = (x, cluster.count + 1);
                cluster.has_one_name &=
                    (cluster.members[0].1.kind, cluster.members[0].1.name) == (record.kind, record.name);
                if cluster.members.len() < NAMES_A_DOT {
                    cluster.members.push((pos, *record));
                } else if record.is_notable() {
                    cluster.members[NAMES_A_DOT - 1] = (pos, *record);
                }
            }
            None => self.clusters.push(Cluster {
                x: Rangef::point(x),
                members: vec![(pos, *record)],
                count: 1,
                has_one_name: true,
                is_crowd: false,
            }),
        }
    }

    pub fn group(&mut self, pen: &mut Pen<'_>, group: &Summary, x: Rangef) {
        if group.kinds.has(Kind::Event) {
            let first = group.first().pos;
            let (stand_in, is_joined) =
                (Record::new(Kind::Event, pen.row.lane), |last: &Cluster| x.min - last.x.max < DOT_ROOM);
            match self.clusters.last_mut() {
                Some(last) if is_joined(last) && !last.ends_before(pen, first, &stand_in, x.min) => {
                    (last.x.max, last.is_crowd) = (x.max, true)
                }
                _ => self.clusters.push(Cluster {
                    x,
                    members: vec![(first, stand_in)],
                    count: 1,
                    has_one_name: false,
                    is_crowd: true,
                }),
            }
        }
        if group.kinds.meets(Kinds::NOTABLE) {
            self.beacons.push((
                x,
                if group.kinds.meets(Kinds::of(&[Kind::Hang, Kind::Leave])) {
                    pen.palette.red
                } else {
                    pen.palette.amber
                },
                group.first().pos,
            ));
        }
    }

    fn band(&mut self, pen: &mut Pen<'_>, x: Rangef, pos: Pos) {
        pen.dense(
            &mut self.strip,
            x,
            Rangef::point(pen.row.events).expand(2.5),
            pen.palette.text.gamma_multiply(0.5),
            pos,
            Kind::Event.into(),
        );
    }

    pub fn finish(mut self, pen: &mut Pen<'_>) {
        let clusters = std::mem::take(&mut self.clusters);
        let mut taken = pen.scale.pixels.min;
        for (index, cluster) in clusters.iter().enumerate() {
            if let Some((pos, color)) = self.symbol(pen, cluster).filter(|_| pen.has_event_labels()) {
                let free_until = clusters.get(index + 1).map_or(pen.scale.pixels.max, |next| next.x.min - DOT_ROOM);
                taken = label(pen, cluster, Rangef::new(taken, free_until), color, pos).unwrap_or(taken);
            }
            taken = taken.max(cluster.x.max + DOT_ROOM);
        }
        let (mut last_end, top) = (f32::MIN, pen.row.events.min(pen.row.phases.min + 5.0) - 5.0);
        let height = if pen.trace.lane_kinds(pen.row.lane).has(Kind::PhaseStart) {
            pen.row.phases
        } else {
            Rangef::new(top, top + 12.0)
        };
        for (x, color, pos) in self.beacons {
            pen.beacon_over(&mut last_end, x, height, color, pos);
        }
    }

    /// Draws a cluster's dot, and returns the record and the colour for its label.
    fn symbol(&mut self, pen: &mut Pen<'_>, cluster: &Cluster) -> Option<(Pos, Color32)> {
        let &(pos, record) = cluster.members.iter().find(|member| member.1.is_notable()).or(cluster.members.first())?;
        let at = pos2(if cluster.x.span() < 1.0 { cluster.x.min } else { pen.x_of(pos) }, pen.row.events);
        let is_broken = record.is(Flags::FAILED) || record.kind == Kind::Hang;
        let color = match record.is_notable() {
            true if is_broken => pen.palette.red,
            true => pen.palette.amber,
            false if record.kind == Kind::Event => pen.palette.text,
            false => pen.palette.faint,
        };
        if cluster.is_crowd || cluster.x.span() >= DOT_ROOM {
            self.band(pen, cluster.x, cluster.members[0].0);
            if !record.is_notable() {
                return None;
            }
        }
        let shape = match record.kind {
            _ if is_broken => Shape::Cross(at),
            Kind::Event if cluster.members.iter().any(|member| member.1.is(Flags::REAL)) => Shape::Diamond(at),
            Kind::Event => Shape::Dot(at, if pen.row.is_compact { 2.4 } else { 3.6 }),
            _ => Shape::Ring(at, 3.2),
        };
        pen.mark(shape, color, pos);
        Some((pos, color))
    }
}

fn name_of(pen: &Pen<'_>, record: &Record) -> String {
    let name = pen.trace.names.word(record.name);
    match record.kind {
        Kind::Leave if record.is(Flags::FAILED) => "died".to_owned(),
        // It was still there when the run was stopped, or when the log ended.
        Kind::Leave if record.is(Flags::INFERRED) => "ends".to_owned(),
        Kind::Leave => "finished".to_owned(),
        Kind::Hang => "hangs".to_owned(),
        Kind::Require => format!("no {name}"),
        Kind::Awaited => format!("{name} timed out"),
        Kind::Request | Kind::Schedule => "asks for the past".to_owned(),
        Kind::Skip => format!("{} skipped", record.value),
        _ => name.to_owned(),
    }
}

/// To the right of the dot if it can be, else to the left. Returns how far right it reaches.
fn label(pen: &mut Pen<'_>, cluster: &Cluster, free: Rangef, color: Color32, pos: Pos) -> Option<f32> {
    const GAP: f32 = 9.0;
    // A lane with no events has its end on the line of its work, where only the right is free.
    let follows_work =
        pen.row.bar().contains(pen.row.events) && cluster.members.iter().any(|member| member.1.kind == Kind::Leave);
    let (right, left) =
        (free.max - cluster.x.max - GAP, if follows_work { 0.0 } else { cluster.x.min - GAP - free.min });
    if right.max(left) < 8.0 {
        return None;
    }
    let named = cluster.members.iter().filter(|(_, record)| !cluster.is_crowd || record.is_notable());
    let names: Vec<String> = named.map(|(_, record)| name_of(pen, record)).collect();
    let with_first = |shown: usize| match cluster.count {
        count @ 2.. if cluster.has_one_name && !cluster.is_crowd => format!("{} ×{count}", names[0]),
        count if count > shown && !cluster.is_crowd => format!("{} +{}", names[..shown].join(", "), count - shown),
        _ => names[..shown].join(", "),
    };
    let text = (1..=names.len()).rev().map(with_first).find(|text| text_width(text) <= right.max(left))?;
    let width = text_width(&text);
    let (x, align, reach) = if width <= right {
        (cluster.x.max + GAP, Align::Min, cluster.x.max + 2.0 * GAP + width)
    } else {
        (cluster.x.min - GAP, Align::Max, cluster.x.max)
    };
    pen.mark(Shape::Text(pos2(x, pen.row.events), align, text), color, pos);
    Some(reach)
}
