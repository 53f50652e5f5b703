//! ns-3's own log of its simulator and scheduler (`NS_LOG`). A lane is a node.
//!
//! `Insert` schedules an event and `handle` runs one. A `handle` line names neither the event nor
//! its node, so the queue is played again here: order is (stamp, uid).

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Builder, Importer, Unreadable};
use clockscope_trace::time::SimTime;
use clockscope_trace::{Flags, Kind, Lane, Pos, Record, Traits, Word};

/// ns-3's context for an event that belongs to no node; prefixes print it as -1.
const NO_NODE: u32 = u32::MAX;

pub(super) fn recognises(line: &str) -> bool {
    parse(line).is_some()
}

struct Line<'a> {
    /// The decimals of the prefix's time, which are as many as the stamps' resolution needs.
    decimals: Option<usize>,
    node: Option<u32>,
    function: &'a str,
    arguments: &'a str,
    message: &'a str,
}

/// Reads `+1.5s 2 MapScheduler:Insert(a, b): message`; early lines lack the first two fields.
fn parse(line: &str) -> Option<Line<'_>> {
    let (head, rest) = line.split_once('(')?;
    let mut fields = head.split_ascii_whitespace().rev();
    let (component, function) = fields.next()?.split_once(':')?;
    if !["SimulatorImpl", "Scheduler", "Synchronizer"].iter().any(|ending| component.ends_with(ending)) {
        return None;
    }
    let (arguments, message) =
        rest.split_once("): ").or_else(|| rest.strip_suffix(')').map(|arguments| (arguments, "")))?;
    let node = fields.next().and_then(|node| node.parse::<i64>().ok()).map(|node| node as u32);
    let decimals =
        fields.next().and_then(|time| time.strip_suffix('s')?.split_once('.')).map(|(_, fraction)| fraction.len());
    Some(Line { decimals, node, function, arguments, message })
}

struct Queued {
    record: Pos,
    node: u32,
    name: Word,
    flags: Flags,
}

#[derive(Default)]
pub(super) struct Ns3 {
    queue: BTreeMap<(u64, u64), Queued>,
    /// By the event's address, until it is inserted: its node and the delay asked for, in nanoseconds.
    announced: FxHashMap<String, (u32, Option<f64>)>,
    running: Option<(Pos, u32)>,
    next_is_stop: bool,
    decimals: Option<usize>,
}

impl Importer for Ns3 {
    const NAME: &str = "ns-3 scheduler log";

    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        let line = parse(line).ok_or_else(String::new)?;
        if !builder.has_started() {
            builder.start(Self::NAME, Traits::QUEUES);
        }
        self.decimals = line.decimals.or(self.decimals);
        let arguments = || line.arguments.split(',').map(str::trim).collect::<Vec<_>>();
        let number = |text: &str| text.parse::<u64>().map_err(|_| format!("`{text}` is not a number"));
        match line.function {
            "Insert" | "Remove" if line.message.is_empty() => {
                let [_, address, stamp, uid] = arguments()[..] else {
                    return Err("expected four arguments".to_owned());
                };
                let key = (number(stamp)?, number(uid)?);
                if line.function == "Insert" {
                    self.insert(key, address, line.node, builder)?
                } else {
                    self.remove(key, builder)
                }
            }
            "ProcessOneEvent" => {
                if let Some((_, stamp)) = line.message.split_once("handle ") {
                    self.handle(number(stamp.trim())?, builder)?;
                }
            }
            "Stop" => self.next_is_stop = arguments().len() > 1,
            function if function.ends_with("WithContext") => {
                if let [_, node, delay @ .., address] = &arguments()[..] {
                    let delay = delay.first().and_then(|delay| delay.strip_suffix("ns")?.parse().ok());
                    self.announced.insert((*address).to_owned(), (number(node)? as u32, delay));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn is_whole(&self, line: &str) -> bool {
        line.ends_with(')')
    }

    fn finish(self, _: &mut Builder) -> Result<(), String> {
        Ok(())
    }
}

impl Ns3 {
    fn time(&self, stamp: u64) -> Result<SimTime, Unreadable> {
        let nanos = match self.decimals {
            Some(6) => stamp.checked_mul(1_000),
            Some(12) => Some(stamp / 1_000),
            Some(15) => Some(stamp / 1_000_000),
            _ => Some(stamp),
        };
        nanos
            .and_then(|nanos| i64::try_from(nanos).ok())
            .map(SimTime)
            .ok_or_else(|| "its stamp is too large".to_owned())
    }

    fn push(builder: &mut Builder, node: u32, record: Record) -> Pos {
        let lane = builder
            .names
            .intern_lane(&if node == NO_NODE { "no node".to_owned() } else { format!("node {node}") }, None);
        builder.push(Record { lane, ..record }, Some(builder.time_of(Lane::CLOCK)), None)
    }

    fn insert(
        &mut self,
        key: (u64, u64),
        address: &str,
        prefix_node: Option<u32>,
        builder: &mut Builder,
    ) -> Result<(), Unreadable> {
        let stamp = self.time(key.0)?;
        let announced = self.announced.remove(address);
        let node =
            announced.map(|(node, _)| node).or(prefix_node).or(self.running.map(|(_, node)| node)).unwrap_or(NO_NODE);
        // Another thread's event is stamped from the real clock, and so is further off than it
        // asked. The delay is printed to six digits.
        let distance = (stamp - builder.time_of(Lane::CLOCK)).0 as f64;
        let from_outside = announced.and_then(|(_, delay)| delay).is_some_and(|delay| distance > delay * 1.0001 + 1.0);
        let flags = (Flags::EXTERNAL | Flags::REAL).when(from_outside);
        let name = builder.names.intern(&if std::mem::take(&mut self.next_is_stop) {
            "stop".to_owned()
        } else {
            format!("uid {}", key.1)
        });
        let cause = self.running.map(|(event, _)| event).filter(|_| !from_outside);
        let record = Self::push(
            builder,
            node,
            Record::new(Kind::Schedule, Lane::CLOCK).named(name).valued(stamp.0).flagged(flags).after(cause),
        );
        self.queue.insert(key, Queued { record, node, name, flags });
        Ok(())
    }

    fn remove(&mut self, key: (u64, u64), builder: &mut Builder) {
        if let Some(queued) = self.queue.remove(&key) {
            Self::push(
                builder,
                queued.node,
                Record::new(Kind::Cancel, Lane::CLOCK).named(queued.name).after(queued.record),
            );
        }
    }

    fn handle(&mut self, stamp: u64, builder: &mut Builder) -> Result<(), Unreadable> {
        let time = self.time(stamp)?;
        builder.advance_to(time);
        let key = self.queue.range((stamp, 0)..=(stamp, u64::MAX)).next().map(|(key, _)| *key);
        let event = Record::new(Kind::Event, Lane::CLOCK).valued(time.0);
        let (node, event) = match key.and_then(|key| self.queue.remove(&key)) {
            Some(queued) => (queued.node, event.named(queued.name).flagged(queued.flags).after(queued.record)),
            // The log lacks the scheduler's lines, or its own beginning.
            None => (NO_NODE, event.named(builder.names.intern("event"))),
        };
        self.running = Some((Self::push(builder, node, event), node));
        Ok(())
    }
}
