//! Who claimed each resource or store, and how long that took, for the report's table of connections.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::connections::MOST_FOLLOWED;
use super::detector::{Before, Detector, Runs};
use super::{Context, Finding};
use crate::Histogram;
use crate::report::{Carries, Connection};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Kinds, Lane, Pos, Record, Word};

/// The claimant, the resource, and whether it is a request, a get or a put.
type Sort = (Lane, Word, Word);

#[derive(Clone, Default)]
struct Counts {
    first: Pos,
    made: u64,
    /// One for each claim that was met.
    waits: Histogram,
}

#[derive(Clone, Default)]
pub(super) struct Claims {
    counts: FxHashMap<Sort, Counts>,
    /// When each claim that still waits was made.
    waiting: FxHashMap<Pos, SimTime>,
}

impl Detector for Claims {
    const RUNS: Runs = Runs::Foreign;
    const READS: Kinds = Kinds::of(&[Kind::Claim, Kind::Give, Kind::Release]);

    fn fold(&mut self, pos: Pos, record: &Record, _: Before<'_>) {
        let sort = (record.lane, record.name, record.note);
        if record.kind == Kind::Claim {
            if self.counts.len() < MOST_FOLLOWED || self.counts.contains_key(&sort) {
                self.counts.entry(sort).or_insert_with(|| Counts { first: pos, ..Counts::default() }).made += 1;
                self.waiting.insert(pos, record.sim);
            }
        } else if let Some(made) = record.cause.and_then(|claim| self.waiting.remove(&claim))
            && record.kind == Kind::Give
        {
            self.counts.entry(sort).and_modify(|counts| counts.waits.add(record.sim - made));
        }
    }

    fn findings(&self, _: &Context<'_>, _: &[Finding]) -> Vec<Finding> {
        Vec::new()
    }
}

impl Claims {
    /// The instances of one function share a row.
    pub fn table(&self, context: &Context<'_>) -> Vec<Connection> {
        let mut by_set: BTreeMap<Sort, Counts> = BTreeMap::new();
        for ((lane, resource, sort), counts) in &self.counts {
            let empty = Counts { first: counts.first, ..Counts::default() };
            let all = by_set.entry((context.instances().first_of(*lane), *resource, *sort)).or_insert(empty);
            all.first = all.first.min(counts.first);
            all.made += counts.made;
            all.waits.merge(&counts.waits);
        }
        let row = |((lane, resource, sort), Counts { first, made, waits }): (Sort, Counts)| Connection {
            name: format!("{}.{}", context.names.word(resource), context.names.word(sort)),
            from: Some(context.instances().name(context.names, lane).to_owned()),
            to: None,
            target: None,
            carries: Carries::Claims,
            sent: made,
            read: waits.count(),
            overwritten: 0,
            lost: made.saturating_sub(waits.count()),
            median_age_ns: (waits.count() > 0).then(|| waits.median().0),
            is_inferred: false,
            record: first,
        };
        by_set.into_iter().map(row).collect()
    }
}
