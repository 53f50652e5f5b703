//! JSON-lines traces: our own, and anyone's down to bare `request` and `grant` lines.

mod data;
mod lanes;
mod left_out;
mod links;
mod machines;
mod object;
mod parse;
mod scan;
mod step;
mod walls;
mod zero;

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::lanes::Lanes;
use self::left_out::LeftOut;
pub(super) use self::links::Links;
use self::links::Numbered;
pub(super) use self::parse::Parsed;
use self::parse::{has_ev, is_prefixed, is_the_clocks, parse};
use self::walls::Walls;
use self::zero::Zero;
use super::line::{Line, States};
use super::sorter::{By, Key, Sorter};
use super::stints::Stints;
use super::{Builder, Format, Importer, LineImporter, LogError, Release, Unreadable};
use clockscope_trace::time::{SimTime, WallTime};
use clockscope_trace::{Flags, Kind, Lane, LaneName, Record, Traits, Word, limits};

pub(super) const FORMAT: Format = Format {
    name: "JSON-lines trace",
    recognises: |line| if line.starts_with('{') { has_ev(line) } else { is_prefixed(line) },
    importer: || Box::new(JsonLines::new()),
    has_other_text: false,
};

/// A `start` line of ours. A trace that has one says for itself where its runs begin and how its lanes end.
struct Start {
    line: Line,
    participants: Vec<LaneName>,
}

/// What the lines so far said, for a line that does not.
#[derive(Clone, Copy, Default)]
struct Carried {
    sim: SimTime,
    takes_turns: bool,
}

#[derive(Default)]
pub(super) struct JsonLines {
    starts: Vec<Start>,
    lanes: Lanes,
    carried: Vec<Carried>,
    last_wall: WallTime,
    latest_wall: WallTime,
    last_number: usize,
    traits: Traits,
    stints: Stints,
    sorter: Sorter,
    /// Where the wanted run lies among the sorted lines.
    run: Option<Range<Key>>,
    /// For each lane that is taken to leave after its last line, how many it still has.
    leavers: FxHashMap<Lane, u64>,
    numbered: Numbered,
    links: Links,
    zero: Zero,
    walls: Walls,
    machines_notice: Option<String>,
    left_out: LeftOut,
}

impl JsonLines {
    pub fn new() -> Self {
        let mut importer = Self::default();
        importer.sorter.change_order(|order| order.by = By::Sim);
        importer
    }

    #[inline]
    pub fn hold(&mut self, parsed: &mut Parsed<'_>, builder: &mut Builder) {
        // It is too large to be moved quickly, so its parts are taken where they lie.
        let mut line = Line { fields: parsed.line.fields.take(), ..parsed.line };
        let declared = std::mem::take(&mut parsed.declared);
        let Parsed { who, peer, name, note, .. } = &*parsed;
        let kind = line.record.kind;
        line.record.name = name.as_ref().map_or(Word::NONE, |name| builder.names.intern(name));
        line.record.note = note.as_ref().map_or(Word::NONE, |note| builder.names.intern(note));
        builder.held += 1;
        if kind == Kind::Start {
            return self.begin(Start { line, participants: declared });
        }
        declared.into_iter().for_each(|name| self.lanes.declare(name));
        line.record.lane = match who {
            Some(who) => self.lanes.meet(who),
            None if is_the_clocks(kind)
                || matches!(kind, Kind::Other | Kind::Pace | Kind::Config | Kind::Complaint) =>
            {
                Lane::CLOCK
            }
            // In an export, which numbers its lines, it was taken between steps.
            None if kind == Kind::Sample && line.states.contains(States::NUMBER) => Lane::CLOCK,
            None => self.lanes.unnamed(),
        };
        line.record.peer = peer.as_ref().map_or(Lane::CLOCK, |peer| self.lanes.meet(peer));
        let time = self.carry_over(&mut line);
        if let Some(time) = time {
            builder.foresee(time);
        }
        self.zero.note(&line);
        self.walls.note(&line);
        if self.starts.is_empty() {
            let key = self.sorter.order().key(&line);
            self.stints.note(&mut line, time, key);
            if self.stints.is_shuffled && !self.sorter.order().is_shuffled {
                self.sorter.change_order(|order| order.is_shuffled = true);
            }
        } else {
            line.section = self.starts.len() as u32 - 1;
        }
        self.sorter.push(line);
        if let Some(json) = parsed.data {
            self.hold(&mut data::carried_by(parsed, json), builder);
        }
    }

    fn begin(&mut self, start: Start) {
        if start.line.states.contains(States::NUMBER) && self.sorter.order().by != By::Number {
            self.sorter.change_order(|order| order.by = By::Number);
        }
        self.starts.push(start);
    }

    /// Fills in what the line is sorted by. Returns the time that its lane's clock reads or asks for, if it says.
    #[inline]
    fn carry_over(&mut self, line: &mut Line) -> Option<SimTime> {
        let (kind, lane) = (line.record.kind, line.record.lane.index());
        if line.wall().is_some() {
            (self.last_wall, self.latest_wall) = (line.record.wall, self.latest_wall.max(line.record.wall));
            self.traits |= Traits::WALL;
            if self.sorter.order().by == By::Sim {
                self.sorter.change_order(|order| order.by = By::Wall);
            }
        }
        line.record.wall = if kind == Kind::End && line.wall().is_none() { self.latest_wall } else { self.last_wall };
        if line.states.contains(States::NUMBER) {
            self.last_number = line.number;
        }
        line.number = self.last_number;
        if self.carried.len() <= lane {
            self.carried.resize(lane + 1, Carried::default());
        }
        let carried = &mut self.carried[lane];
        let time = match kind {
            Kind::Request | Kind::Call => line.asked(),
            Kind::Grant | Kind::Return | Kind::Advance => line.sim(),
            Kind::Event if !carried.takes_turns => line.sim(),
            _ => None,
        };
        carried.takes_turns |= matches!(kind, Kind::Request | Kind::Grant | Kind::Call);
        carried.sim = line.sim().unwrap_or(carried.sim.min(time.unwrap_or(SimTime::MAX)));
        line.record.sim = carried.sim;
        self.traits |= line.record.shows();
        time
    }

    /// Only for a log of one run, in which a simulated time names one moment.
    fn align_machines(&mut self) {
        if !self.starts.is_empty() || !self.sorter.order().shifts.is_empty() || self.stints.runs().len() > 1 {
            return;
        }
        let alignment = machines::align(&self.walls, |lane| self.lanes.name(lane));
        self.machines_notice = alignment.notice;
        if !alignment.shifts.is_empty() {
            self.stints.shift(&alignment.shifts);
            self.sorter.change_order(|order| order.shifts = alignment.shifts);
        }
    }

    fn write_start(&mut self, builder: &mut Builder) {
        let Some(Start { line, participants }) = self.starts.get(builder.wanted_run - 1) else {
            return builder.start(FORMAT.name, self.traits);
        };
        for participant in participants {
            builder.names.intern_grouped(participant.clone());
        }
        builder.wall_zero = line.wall();
        let title = builder.names.word(line.record.name).to_owned();
        builder.start(&title, Traits::of(&line.record));
    }

    /// `line` has just been written.
    fn infer_leave(&mut self, met: Lane, line: &Line, builder: &mut Builder) {
        let Some(lines) = self.leavers.get_mut(&met) else { return };
        *lines -= 1;
        if *lines == 0 {
            self.leavers.remove(&met);
            let note = builder.names.intern("its lines end here and the others go on");
            builder.push(Record::new(Kind::Leave, line.record.lane).noting(note).flagged(Flags::INFERRED), None, None);
        }
    }
}

impl LineImporter for JsonLines {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        self.read_lines(&[line], builder).pop().map_or(Ok(()), |(_, why)| Err(why))
    }

    /// While one part's lines are held, which must be in order, the next part's are parsed on the other cores.
    fn read_lines(&mut self, lines: &[&str], builder: &mut Builder) -> Vec<(usize, Unreadable)> {
        const PART: usize = 1 << 9;
        const SHARE: usize = 1 << 6;
        lines.iter().take(1).for_each(|line| self.left_out.begin(line));
        let (mut unread, mut index) = (Vec::new(), 0);
        let mut hold_all = |part: &mut Vec<Result<Parsed<'_>, Unreadable>>| {
            for parsed in part.iter_mut() {
                match parsed {
                    Ok(parsed) => self.hold(parsed, builder),
                    Err(why) if self.left_out.note(why) => unread.push((index, why.clone())),
                    Err(_) => {}
                }
                index += 1;
            }
        };
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        if lines.len() < PART {
            ready.extend(lines.iter().map(|line| parse(line)));
        } else {
            rayon::scope(|_| {
                for part in lines.chunks(PART) {
                    let parsed = part.par_iter().with_min_len(SHARE).map(|line| parse(line));
                    rayon::join(|| hold_all(&mut ready), || parsed.collect_into_vec(&mut next));
                    std::mem::swap(&mut ready, &mut next);
                }
            });
        }
        hold_all(&mut ready);
        unread
    }
}

impl Importer for JsonLines {
    fn release(&mut self, how: Release, builder: &mut Builder) -> Result<(), LogError> {
        if self.lanes.count() > limits::PARTICIPANTS + 1 {
            return Err(LogError::TooManyLanes);
        }
        let in_seconds = self.left_out.field_in_seconds(builder.held);
        if let Some(field) = in_seconds.or(self.walls.are_in_a_larger_unit().then_some("wall")) {
            return Err(LogError::NotNanoseconds { field });
        }
        if !builder.has_started() && self.sorter.order().by != By::Number {
            self.zero.settle();
            self.align_machines();
        }
        let runs = match self.starts.len() as u32 {
            0 => self.stints.runs(),
            starts => (0..starts).map(|section| Key::first_of(section)..Key::first_of(section + 1)).collect(),
        };
        builder.runs = runs.len();
        self.run = runs.into_iter().nth(builder.wanted_run.wrapping_sub(1));
        if let Some(run) = &self.run
            && how == Release::Everything
            && self.starts.is_empty()
            && !builder.has_started()
        {
            self.leavers = self.stints.leavers(run).into_iter().collect();
        }
        Ok(self.sorter.release(how)?)
    }

    fn write_next(&mut self, builder: &mut Builder) -> Result<bool, LogError> {
        let Some((key, mut line)) = self.sorter.pop()? else { return Ok(false) };
        if !self.run.as_ref().is_some_and(|run| run.contains(&key)) {
            return Ok(true);
        }
        if !builder.has_started() {
            self.write_start(builder);
        }
        if !self.sorter.order().shifts.is_empty() {
            line.record.wall = WallTime(key.at);
        }
        let met = line.record.lane;
        line.record.lane = self.lanes.number(met, &mut builder.names);
        line.record.peer = self.lanes.number(line.record.peer, &mut builder.names);
        // A foreign `n` or `cause` means something else.
        if self.sorter.order().by == By::Number && line.states.contains(States::NUMBER) {
            self.numbered.push(&line, builder);
        } else {
            self.zero.apply(&mut line);
            self.links.push(&line, builder);
        }
        if let Some(fields) = line.fields.take() {
            builder.attach(fields);
        }
        if !self.leavers.is_empty() {
            self.infer_leave(met, &line, builder);
        }
        Ok(true)
    }

    fn notices(&self) -> Vec<String> {
        let mut notices = self.lanes.notices();
        notices
            .extend([self.zero.notice(), self.machines_notice.clone(), self.left_out.notice()].into_iter().flatten());
        if self.sorter.order().by == By::Sim && self.stints.is_shuffled {
            notices.push(
                "A participant's lines go back in time, and were sorted. Without `wall`, a clock that jumps back cannot be told from lines out of order."
                    .to_owned(),
            );
        }
        notices
    }
}
