//! Why nothing moves: follows who waits for whom to the root.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::detector::{Before, Detector, Runs};
use super::{Context, Ending, Finding, FindingKind, Severity};
use crate::holding::{Awaiting, Block};
use crate::totals::Seat;
use clockscope_trace::words::list;
use clockscope_trace::{Kind, Kinds, Lane, Outcome, Pos, Record};

#[derive(Clone, Default)]
pub(super) struct Hangs(BTreeMap<Lane, Pos>);

struct Waits<'a> {
    context: &'a Context<'a>,
    hung: &'a BTreeMap<Lane, Pos>,
    /// The one that a standing request waits for: the owner, or else a holder, a hung one first.
    keeper: Option<Lane>,
}

impl Detector for Hangs {
    const RUNS: Runs = Runs::UnderOurClock;
    const READS: Kinds = Kinds::of(&[Kind::Hang]);

    #[inline]
    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        self.0.insert(record.lane, pos);
    }

    fn findings(&self, context: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        let holder = context.names.participants().find(|lane| context.totals[*lane].seat == Seat::Holding);
        let waits = Waits {
            context,
            hung: &self.0,
            keeper: context.holding.owner.or(self.0.keys().next().copied()).or(holder),
        };
        match (context.outcome(), context.end) {
            (Outcome::Stalled, _) => waits.roots(),
            (Outcome::Limit, Some(end @ Ending { by: Some(lane), .. })) if self.0.is_empty() => {
                let title = format!("{} never lets the run go on", context.names.lane(lane));
                let text = format!("The run was cut off because {}.", context.names.word(end.reason));
                let finding = context.finding(FindingKind::Stall, Severity::Error, &[lane], end.record, title, text);
                vec![finding.at(end.time).remedy("If that is a loop, give it some time to pass.")]
            }
            _ => self.0.keys().map(|lane| waits.finding(&[*lane], None)).collect(),
        }
    }
}

impl Waits<'_> {
    fn name(&self, lane: Lane) -> &str {
        self.context.names.lane(lane)
    }

    fn blocked_on(&self, lane: Lane) -> Option<&Block> {
        self.context.holding.lanes[lane.index()].first_block().filter(|_| !self.hung.contains_key(&lane))
    }

    fn waits_for_clock(&self, lane: Lane) -> bool {
        matches!(self.context.totals[lane].seat, Seat::Asked { time, change } if time.is_some() || change)
    }

    /// `from` is whoever waits for `lane`; if that one holds the clock, the circle closes on it.
    fn waits_for(&self, lane: Lane, from: Option<Lane>) -> Option<Lane> {
        if self.hung.contains_key(&lane) {
            return None;
        }
        if let Some(block) = self.blocked_on(lane) {
            return block.peer.participant();
        }
        let holder_behind = from.filter(|_| self.context.holding.owner.is_none() && self.hung.is_empty());
        holder_behind.or(self.keeper).filter(|keeper| self.waits_for_clock(lane) && *keeper != lane)
    }

    fn roots(&self) -> Vec<Finding> {
        let lanes = self.context.names.participants();
        let blocked = lanes.clone().filter(|lane| self.blocked_on(*lane).is_some());
        // An owner that has asked for a time has only run into the end of the run.
        let is_out_of_time = self.context.holding.owner.is_some_and(|owner| self.waits_for_clock(owner));
        let is_kept_waiting = |lane: &Lane| self.waits_for_clock(*lane) && !is_out_of_time;
        let starts = blocked.chain(self.hung.keys().copied()).chain(lanes.filter(is_kept_waiting).take(1));
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        for start in starts {
            let (mut path, mut next) = (Vec::<Lane>::new(), Some(start));
            while let Some(lane) = next.filter(|lane| seen.insert(*lane)) {
                next = self.waits_for(lane, path.last().copied());
                path.push(lane);
            }
            match next.map(|again| path.iter().position(|lane| *lane == again)) {
                None => found.push(self.finding(&path, None)),
                Some(Some(circle)) => found.push(self.finding(&path, Some(circle))),
                // It leads to a root that is already known.
                Some(None) => {}
            }
        }
        let hangs: FxHashSet<&Pos> = self.hung.values().collect();
        found.sort_by_key(|finding| !hangs.contains(&finding.record));
        found
    }

    /// What one participant is waiting for, as a clause.
    fn link(&self, lane: Lane) -> String {
        let (who, names) = (self.name(lane), self.context.names);
        match (self.blocked_on(lane), self.context.totals[lane].seat) {
            (Some(block), _) => {
                let what = match block.awaiting {
                    Awaiting::Sync => "a sync with".to_owned(),
                    Awaiting::Answer(phase) => format!("the answer for {} from", names.word(phase)),
                    Awaiting::Message(message) => format!("{} from", names.word(message)),
                };
                format!("{who} holds the clock, blocked on {what} {}", self.name(block.peer))
            }
            (None, Seat::Asked { time: Some(time), .. }) => format!("{who} waits for the clock to reach {time}"),
            (None, _) => format!("{who} waits for the clock to move"),
        }
    }

    /// `path` runs from a victim to the root, or into a circle that starts at index `circle`.
    fn finding(&self, path: &[Lane], circle: Option<usize>) -> Finding {
        let at = self.context.totals.sim;
        let finding = |who: &[Lane], record, title, text| {
            self.context.finding(FindingKind::Stall, Severity::Error, who, record, title, text).at(at)
        };
        let links = |lanes: &[Lane]| lanes.iter().map(|lane| self.link(*lane)).collect::<Vec<_>>().join("; ");
        if let Some(start) = circle {
            let mut circle = path[start..].to_vec();
            let owes = circle.iter().position(|lane| self.blocked_on(*lane).is_none()).unwrap_or(1 % circle.len());
            circle.rotate_left(owes);
            let (debtor, creditor) = (circle[0], circle[circle.len() - 1]);
            let record = self.blocked_on(creditor).map_or(self.context.totals[debtor].seated.0, |block| block.record);
            let text = format!("At {at} they wait in a circle: {}.", links(&circle));
            let remedy =
                format!("Make sure that {} sends before it waits, or give the Await a timeout.", self.name(debtor));
            return finding(
                &circle,
                record,
                format!("{} never sends what {} waits for", self.name(debtor), self.name(creditor)),
                text,
            )
            .remedy(remedy);
        }
        let Some((&root, victims)) = path.split_last() else {
            return finding(&[], 0, "The run stalls".to_owned(), String::new());
        };
        let (who, totals) = (self.name(root), &self.context.totals[root]);
        let (title, cause, remedy) = match (self.hung.get(&root), totals.seat) {
            (Some(_), Seat::Holding) => (
                format!("{who} hangs at {}", totals.now),
                match self.context.holding.owner.filter(|owner| *owner != root) {
                    Some(owner) => format!(
                        "{who} was granted {} and never asked again; {} went on without it",
                        totals.now,
                        self.name(owner)
                    ),
                    None => format!(
                        "{who} was granted {} and never asked again, so it holds the clock for good",
                        totals.now
                    ),
                },
                format!("Look at what {who} does at that time; if it has finished, it must leave, not fall silent"),
            ),
            (Some(_), _) => (
                format!("{who} never answers"),
                format!("{who} has had an ask since {at} and has not answered"),
                format!("Make {who} answer or reject every ask"),
            ),
            (None, Seat::Left | Seat::Absent) => (
                format!("{who} is not there"),
                format!("{who} is not in the run, so what it owes will never come"),
                format!("Have {who} send it before it goes, or give the Await a timeout"),
            ),
            (None, _) if self.context.holding.owner == Some(root) && !self.waits_for_clock(root) => (
                format!("{who} owns the clock and is idle"),
                format!("{who} owns the clock, but at {at} has nothing scheduled, so it asks for no time"),
                format!("Give {who} a step of its own that waits for no one, or use the fast clock"),
            ),
            (None, _) => (
                format!("{who} never sends what is awaited"),
                format!("{who} has nothing more to do at {at}, so what it owes will never come"),
                format!("Have {who} send it, or give the Await a timeout"),
            ),
        };
        let effect = match victims {
            [] if self.keeper == Some(root) => self.kept_waiting(root),
            [] => String::new(),
            _ => format!(" Meanwhile {}.", links(victims)),
        };
        let record = self.hung.get(&root).copied().unwrap_or(totals.seated.0);
        let blamed: Vec<Lane> = path.iter().rev().copied().collect();
        finding(&blamed, record, title, format!("{cause}.{effect}"))
            .at(if totals.is_hung { totals.now } else { at })
            .remedy(remedy + ".")
    }

    fn kept_waiting(&self, keeper: Lane) -> String {
        let others = self.context.names.participants().filter(|lane| *lane != keeper && self.waits_for_clock(*lane));
        let waiting: Vec<&str> = others.map(|lane| self.name(lane)).collect();
        if waiting.is_empty() { String::new() } else { format!(" It keeps {} waiting.", list(&waiting)) }
    }
}
