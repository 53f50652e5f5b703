//! Finds where runs begin and lanes end in a log that does not say, from its lines in the file's order.
//!
//! A stint is a lane's lines from one start of its time to the next. A new run is where every stint has ended
//! before some lane starts again; a lane that goes back while others go on has jumped.

use std::ops::Range;

use super::dates::is_calendar_time;
use super::line::Line;
use super::sorter::Key;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Lane};

/// A pause this many times the lane's mean is one in which a program may have been started again.
const PAUSE: i64 = 8;

#[derive(Clone, Copy)]
struct Stint {
    section: u32,
    /// Where its lines lie in the sorted log.
    first: i64,
    last: i64,
    lines: u64,
    /// Its first time, and the kind of line that gave it.
    start: Option<(SimTime, Kind)>,
    reached: SimTime,
    /// Its last request, grant or leave.
    turn: Option<(Key, Kind)>,
    last_grants: [i64; 2],
    /// Whether it has been seen to go over the times of the one before.
    is_repeat: bool,
}

impl Stint {
    fn new(section: u32, at: i64) -> Self {
        Self {
            section,
            first: at,
            last: at,
            lines: 0,
            start: None,
            reached: SimTime(i64::MIN),
            turn: None,
            last_grants: [i64::MIN; 2],
            is_repeat: false,
        }
    }

    fn has_turn(&self, kind: Kind) -> bool {
        self.turn.is_some_and(|(_, turn)| turn == kind)
    }

    fn absorb(&mut self, later: &Self) {
        (self.first, self.last) = (self.first.min(later.first), self.last.max(later.last));
        self.lines += later.lines;
        self.reached = self.reached.max(later.reached);
        self.turn = later.turn.or(self.turn);
        later.last_grants.into_iter().for_each(|at| self.note_grant(at));
    }

    fn note_grant(&mut self, at: i64) {
        let [earlier, later] = self.last_grants;
        self.last_grants = [earlier.max(later.min(at)), later.max(at)];
    }

    /// Whether its time has moved, and this line takes it back to where it began.
    fn is_restarted_by(&self, kind: Kind, time: Option<SimTime>, at: i64) -> bool {
        let Some((start, _)) = self.start.filter(|(start, _)| self.reached > *start) else { return false };
        let goes_back = time.is_some_and(|time| time <= start && is_calendar_time(time) == is_calendar_time(start));
        let answers_request = || {
            let mean_gap = self.last.saturating_sub(self.first) / self.lines as i64;
            let pause = at.saturating_sub(self.last);
            kind == Kind::Grant && self.has_turn(Kind::Request) && (0..=mean_gap.saturating_mul(PAUSE)).contains(&pause)
        };
        kind == Kind::Join || goes_back && !answers_request()
    }
}

#[derive(Default)]
pub(super) struct Stints {
    lanes: Vec<Vec<Stint>>,
    /// Goes up where wall time starts again too, so that sorting alone would mix the runs.
    pub section: u32,
    /// Whether some lane's own lines are out of order.
    pub is_shuffled: bool,
}

impl Stints {
    /// `time` is what the lane's clock reads or asks for, if the line says. Sets the line's section.
    #[inline]
    pub fn note(&mut self, line: &mut Line, time: Option<SimTime>, key: Key) {
        let (lane, kind, at) = (line.record.lane, line.record.kind, key.at);
        if self.lanes.len() <= lane.index() {
            self.lanes.resize_with(lane.index() + 1, Vec::new);
        }
        let stints = &mut self.lanes[lane.index()];
        let mut begins = true;
        if let Some(stint) = stints.last().filter(|stint| stint.section == self.section) {
            let restarts = !self.is_shuffled && stint.is_restarted_by(kind, time, at);
            let repeats_first_line = kind == Kind::Join || time.map(|time| (time, kind)) == stint.start;
            if restarts && repeats_first_line && at < stint.last {
                self.section += 1;
            } else {
                self.is_shuffled |= at < stint.last;
                begins = !self.is_shuffled && (restarts || stint.has_turn(Kind::Leave));
            }
        }
        line.section = self.section;
        if begins {
            stints.push(Stint::new(self.section, at));
        }
        let Some((stint, earlier)) = stints.split_last_mut() else { return };
        (stint.first, stint.last, stint.lines) = (stint.first.min(at), stint.last.max(at), stint.lines + 1);
        if matches!(kind, Kind::Request | Kind::Grant | Kind::Leave)
            && (!self.is_shuffled || stint.turn.is_none_or(|(turn, _)| key >= turn))
        {
            stint.turn = Some((key, kind));
        }
        if kind == Kind::Grant {
            stint.note_grant(at);
        }
        let Some(time) = time else { return };
        let (start, _) = *stint.start.get_or_insert((time, kind));
        if kind != Kind::Request {
            stint.reached = stint.reached.max(time);
        }
        if let Some(before) = earlier.last_mut().filter(|before| before.section == stint.section && !stint.is_repeat) {
            if time > before.reached && (start < before.reached || before.has_turn(Kind::Leave)) {
                // It has only gone on from where it was.
                before.absorb(stint);
                stints.pop();
            } else {
                stint.is_repeat = time > start || before.has_turn(Kind::Leave) && time < before.reached;
            }
        }
    }

    /// Follows the sorted log, once each lane's wall times have been moved by so much.
    pub fn shift(&mut self, shifts: &[i64]) {
        for (stints, shift) in self.lanes.iter_mut().zip(shifts) {
            for Stint { first, last, last_grants: [earlier, later], .. } in stints {
                for at in [first, last, earlier, later].into_iter().filter(|at| **at != i64::MIN) {
                    *at = at.saturating_add(*shift);
                }
            }
        }
    }

    /// Where each run lies in the sorted log.
    pub fn runs(&self) -> Vec<Range<Key>> {
        let mut starts: Vec<Key> = (0..=self.section).map(Key::first_of).collect();
        if !self.is_shuffled && self.lanes.iter().any(|stints| stints.len() > 1) {
            let mut stints: Vec<_> = self.lanes.iter().flatten().filter(|stint| stint.start.is_some()).collect();
            stints.sort_by_key(|stint| (stint.section, stint.first));
            let (mut covered, mut gap) = (None::<Key>, None);
            for stint in stints {
                match covered {
                    Some(covered) if covered.section != stint.section => gap = None,
                    Some(covered) if covered.at < stint.first => gap = Some(Key::before(stint.section, stint.first)),
                    _ => {}
                }
                covered = covered.max(Some(Key::before(stint.section, stint.last)));
                starts.extend(gap.take_if(|_| stint.is_repeat));
            }
            starts.sort();
        }
        let ends = starts.iter().skip(1).copied().chain([Key::first_of(u32::MAX)]);
        starts.iter().zip(ends).map(|(start, end)| *start..end).collect()
    }

    /// Two print statements write no `leave`, so a program that is done would seem to be at work for ever. It is
    /// done if another goes on for some steps without it, and no one is left waiting. Gives each with its number of lines.
    pub fn leavers(&self, run: &Range<Key>) -> Vec<(Lane, u64)> {
        let is_in_run = |stint: &&Stint| run.contains(&Key::before(stint.section, stint.first));
        let mut lanes = Vec::new();
        for (lane, stints) in (0..).map(Lane).zip(&self.lanes) {
            let mut stints = stints.iter().filter(is_in_run);
            if let Some(mut whole) = stints.next().copied() {
                stints.for_each(|later| whole.absorb(later));
                lanes.push((lane, whole));
            }
        }
        if lanes.iter().any(|(_, stint)| stint.has_turn(Kind::Request)) {
            return Vec::new();
        }
        let others_go_on_until = lanes.iter().map(|(_, stint)| stint.last_grants[0]).max().unwrap_or(i64::MIN);
        lanes.retain(|(_, stint)| stint.has_turn(Kind::Grant) && stint.last < others_go_on_until);
        lanes.into_iter().map(|(lane, stint)| (lane, stint.lines)).collect()
    }
}
