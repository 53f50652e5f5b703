//! JSON-lines traces: our own, and anyone's down to bare `request` and `grant` lines.

use rustc_hash::FxHashMap;

use super::jsonl_line::{Lanes, Line, parse};
use super::{Builder, Importer, Unreadable};
use clockscope_trace::time::{SimTime, Span, WallTime};
use clockscope_trace::{Flags, Kind, Lane, NO_TIME, Names, Pos, Record, Traits};

pub(super) fn recognises(line: &str) -> bool {
    line.starts_with('{') && ["\"ev\"", "\"EV\"", "\"Ev\"", "'ev'"].iter().any(|key| line.contains(key))
}

#[derive(Default)]
pub(super) struct JsonLines {
    start: Option<Record>,
    lines: Vec<Line>,
    lanes: Lanes,
}

impl Importer for JsonLines {
    const NAME: &str = "JSON-lines trace";

    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        match parse(line, &mut builder.names, &mut self.lanes)? {
            line if line.record.kind != Kind::Start => self.lines.push(line),
            _ if self.start.is_some() => return Err("a second start: does the file hold two runs?".to_owned()),
            line => self.start = Some(line.record),
        }
        builder.held += 1;
        Ok(())
    }

    fn finish(mut self, builder: &mut Builder) -> Result<(), String> {
        let traits = self.start.as_ref().map_or_else(|| self.traits(), Traits::of);
        let title = self.start.map_or_else(|| Self::NAME.to_owned(), |start| builder.names.word(start.name).to_owned());
        builder.start(&title, traits);
        // A foreign `n` or `cause` means something else.
        if self.start.is_none() {
            self.lines.iter_mut().for_each(|line| (line.n, line.record.cause) = (None, None));
        }
        self.sort(self.lanes.as_met.lane_count());
        self.number_lanes(&mut builder.names);
        if self.start.is_none() {
            self.infer_leaves(&mut builder.names);
        }
        builder.check_limits()?;
        let origin =
            if self.start.is_some() { 0 } else { self.lines.iter().filter_map(|line| line.wall).min().unwrap_or(0) };
        let mut links =
            Links { lanes: vec![LaneLinks::default(); builder.names.lane_count()], origin, ..Links::default() };
        self.lines.into_iter().for_each(|line| links.push(line, builder));
        Ok(())
    }
}

impl JsonLines {
    fn traits(&self) -> Traits {
        let of_line = |line: &Line| {
            let of_kind = match line.record.kind {
                Kind::Request if line.record.value != NO_TIME => Traits::GRANTS | Traits::REQUESTED_TIMES,
                Kind::Request | Kind::Grant => Traits::GRANTS,
                Kind::Schedule => Traits::QUEUES,
                _ => Traits::empty(),
            };
            if line.wall.is_some() { of_kind | Traits::WALL } else { of_kind }
        };
        self.lines.iter().map(of_line).collect()
    }

    fn number_lanes(&mut self, names: &mut Names) {
        for lane in &self.lanes.declared {
            names.intern_lane(&lane.name, lane.role);
        }
        let mut numbers = vec![None; self.lanes.as_met.lane_count()];
        numbers[0] = Some(Lane::CLOCK);
        for lane in self.lines.iter_mut().flat_map(|line| [&mut line.record.lane, &mut line.record.peer]) {
            *lane =
                *numbers[lane.index()].get_or_insert_with(|| names.intern_lane(self.lanes.as_met.lane(*lane), None));
        }
    }

    /// Two print statements write no `leave`, so a program that is done would seem to be at work for
    /// ever. It is done if another goes on for some steps without it, and no one is left waiting.
    fn infer_leaves(&mut self, names: &mut Names) {
        // For each lane: its last line, its last turn's kind, and its last two grants.
        let mut ends = vec![(0, None, [0; 2]); names.lane_count()];
        for (index, Line { record, .. }) in self.lines.iter().enumerate() {
            let (last, turn, grants) = &mut ends[record.lane.index()];
            *last = index;
            match record.kind {
                Kind::Grant => (*turn, *grants) = (Some(record.kind), [grants[1], index]),
                Kind::Request | Kind::Leave => *turn = Some(record.kind),
                _ => {}
            }
        }
        if ends.iter().any(|end| end.1 == Some(Kind::Request)) {
            return;
        }
        let others_go_on_until = ends.iter().map(|end| end.2[0]).max().unwrap_or(0);
        let is_done = |(index, line): &(usize, &Line)| {
            let (last, turn, _) = ends[line.record.lane.index()];
            *index == last && turn == Some(Kind::Grant) && last < others_go_on_until
        };
        let done: Vec<usize> = self.lines.iter().enumerate().filter(is_done).map(|(index, _)| index).collect();
        if done.is_empty() {
            return;
        }
        let note = names.intern("inferred, since its lines end here and the others go on");
        let with_leave = |(index, line): (usize, Line)| {
            let record = Record::new(Kind::Leave, line.record.lane).noting(note);
            let leave = done.binary_search(&index).is_ok().then_some(Line { record, sim: None, extra: None, ..line });
            [Some(line), leave]
        };
        self.lines = std::mem::take(&mut self.lines).into_iter().enumerate().flat_map(with_leave).flatten().collect();
    }

    /// Into wall order, or simulated order where there is no wall time.
    fn sort(&mut self, lanes: usize) {
        if self.lines.iter().all(|line| line.n.is_some()) {
            return self.lines.sort_by_key(|line| line.n);
        }
        let has_wall = self.lines.iter().any(|line| line.wall.is_some());
        let (mut last_in_lane, mut last_wall, mut is_shuffled) = (vec![0; lanes], 0, false);
        let mut keys = Vec::with_capacity(self.lines.len());
        for line in &self.lines {
            let in_lane = &mut last_in_lane[line.record.lane.index()];
            last_wall = line.wall.unwrap_or(last_wall);
            let key = if has_wall { last_wall } else { line.sim.map_or(*in_lane, |sim| sim.0) };
            is_shuffled |= key < *in_lane;
            *in_lane = key;
            keys.push(key);
        }
        if !is_shuffled && keys.is_sorted() {
            return;
        }
        // Within a lane the file's order settles ties, unless it is seen to be unreliable.
        let mut keys = keys.into_iter();
        self.lines.sort_by_cached_key(|line| (keys.next(), is_shuffled.then(|| order_among_ties(line))));
    }
}

/// A request comes before its grant, and that before all that is done with it.
fn order_among_ties(line: &Line) -> (i64, u8) {
    let time = line.sim.map_or(i64::MAX, |sim| sim.0);
    match line.record.kind {
        Kind::Join => (0, 0),
        Kind::Request => (line.record.time().map_or(i64::MAX, |time| time.0), 1),
        Kind::Advance => (time, 2),
        Kind::Grant => (time, 3),
        Kind::Leave => (i64::MAX, 5),
        _ => (time, 4),
    }
}

#[derive(Clone, Default)]
struct LaneLinks {
    request: Option<(Pos, Option<SimTime>)>,
    sync: Option<Pos>,
}

/// Finds each line's cause: by its `n` in our own traces, and by what must be so in others'.
#[derive(Default)]
struct Links {
    origin: i64,
    /// Each `n` and where it went, in order.
    moved: Vec<(usize, Pos)>,
    lanes: Vec<LaneLinks>,
    sends: FxHashMap<i64, (Pos, Lane, i64)>,
}

/// Seconds printed as floats differ by less than this when they mean the same time.
const FLOAT_NOISE: Span = Span(1_000);

impl Links {
    fn position_of(&self, n: usize) -> Option<Pos> {
        let where_it_was = self.moved.get(n.wrapping_sub(1)).filter(|moved| moved.0 == n);
        where_it_was
            .or_else(|| self.moved.binary_search_by_key(&n, |moved| moved.0).ok().map(|index| &self.moved[index]))
            .map(|moved| moved.1)
    }

    fn push(&mut self, line: Line, builder: &mut Builder) {
        let wall = line.wall.map(|wall| WallTime(wall - self.origin));
        let mut record = Record { cause: line.record.cause.and_then(|n| self.position_of(n)), ..line.record };
        if let Some(n) = line.n {
            self.moved.push((n, builder.push(record, line.sim, wall)));
            return;
        }
        let (lane, now) = (&mut self.lanes[record.lane.index()], line.sim.unwrap_or(builder.time_of(record.lane)));
        if !line.has_value
            && matches!(record.kind, Kind::Event | Kind::Schedule | Kind::Send | Kind::Recv | Kind::Phase)
        {
            record.value = now.0;
        }
        match record.kind {
            Kind::Request if record.time().is_some_and(|time| now - time > FLOAT_NOISE) => {
                record = record.valued(now.0).flagged(Flags::PAST)
            }
            Kind::Grant => {
                let (request, asked) = lane.request.take().unzip();
                let late = asked.flatten().map(|asked| now - asked).filter(|late| *late > FLOAT_NOISE);
                record = record.after(request).valued(late.map_or(record.value, |late| late.0));
            }
            Kind::Synced => record.cause = lane.sync.take(),
            Kind::Recv => {
                if let Some((send, sender, sent)) = line.extra.and_then(|id| self.sends.remove(&id)) {
                    record = record.after(send).with(sender).valued(if line.has_value { record.value } else { sent });
                }
            }
            Kind::Phase => {
                let planned = line.extra.unwrap_or((now.0 - record.value).max(0));
                let start = Record::new(Kind::PhaseStart, record.lane)
                    .named(record.name)
                    .valued(planned)
                    .flagged(Flags::BACKDATED);
                record = record.flagged(Flags::BACKDATED).after(builder.push(start, line.sim, wall));
            }
            _ => {}
        }
        let pos = builder.push(record, line.sim, wall);
        match record.kind {
            Kind::Request => lane.request = Some((pos, record.time())),
            Kind::Sync => lane.sync = Some(pos),
            Kind::Send => self.sends.extend(line.extra.map(|id| (id, (pos, record.lane, record.value)))),
            _ => {}
        }
    }
}
