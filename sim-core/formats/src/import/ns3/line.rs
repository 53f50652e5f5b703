//! One line of `NS_LOG` output, with whichever prefixes it has: `+1.5s 2 MapScheduler:Insert(a, b): [LOGIC] message`.

use crate::import::Unreadable;
use clockscope_trace::time::seconds_to_nanos;

/// The time in a line's prefix.
#[derive(Clone, Copy)]
pub(super) struct Prefix {
    pub nanos: i64,
    pub decimals: usize,
}

/// How far off an event was asked to be.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    Ticks(u64),
    /// The real-time simulator prints a time, to six digits.
    Nanos(f64),
}

/// What a line tells of the queue. Events are known by their addresses, which are used again.
#[derive(Clone, Copy)]
pub(super) enum Step {
    NewSimulator,
    NewScheduler,
    Schedule {
        event: u64,
        node: Option<u32>,
        delay: Delay,
    },
    Insert {
        event: u64,
        stamp: u64,
        uid: u64,
    },
    Remove {
        stamp: u64,
        uid: u64,
    },
    Cancel {
        event: u64,
    },
    Free {
        event: u64,
    },
    /// The next event to be scheduled is the one that stops the run.
    StopLater,
    Handle {
        stamp: u64,
    },
    Nothing,
}

pub(super) struct Line<'a> {
    pub prefix: Option<Prefix>,
    pub node: Option<u32>,
    /// Empty on a bare message.
    pub component: &'a str,
    function: &'a str,
    arguments: &'a str,
    message: &'a str,
}

fn prefix_of(word: &str) -> Option<Prefix> {
    let seconds = word.strip_suffix('s')?;
    let decimals = seconds.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Some(Prefix { nanos: seconds_to_nanos(seconds)?, decimals })
}

/// Takes the first word off, if it reads.
fn take_word<T>(text: &mut &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let (word, rest) = text.split_once(char::is_whitespace)?;
    let value = read(word)?;
    *text = rest.trim_start();
    Some(value)
}

fn without_level(message: &str) -> &str {
    message.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or(message, |(_, rest)| rest.trim_start())
}

pub(super) fn parse(mut text: &str) -> Option<Line<'_>> {
    let prefix = take_word(&mut text, prefix_of);
    // ns-3's context for no node is the largest, which prefixes print as -1.
    let node = take_word(&mut text, |word| word.parse::<i64>().ok()).map(|node| node as u32);
    let Some((head, rest)) = text.split_once('(') else {
        let message = without_level(text);
        let is_known = ["handle ", "0x", "Exch ", "Interrupted"].iter().any(|start| message.starts_with(start));
        return is_known.then_some(Line { prefix, node, component: "", function: "", arguments: "", message });
    };
    // Other output may have come first on the line.
    let (component, function) = head.rsplit(' ').next()?.split_once(':')?;
    if !["SimulatorImpl", "Scheduler", "Synchronizer", "EventImpl"].iter().any(|ending| component.ends_with(ending)) {
        return None;
    }
    let (arguments, message) = match rest.strip_prefix("): ") {
        Some(message) => ("", without_level(message)),
        None => (rest.strip_suffix(')')?, ""),
    };
    Some(Line { prefix, node, component, function, arguments, message })
}

fn number(text: &str, what: &'static str) -> Result<u64, Unreadable> {
    text.trim().parse().map_err(|_| Unreadable::NotANumber(what))
}

fn address(text: &str) -> Result<u64, Unreadable> {
    u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).map_err(|_| Unreadable::NotANumber("address"))
}

fn delay(text: &str) -> Result<Delay, Unreadable> {
    const UNITS: [(&str, f64); 10] = [
        ("fs", 1e-6),
        ("ps", 1e-3),
        ("ns", 1.0),
        ("us", 1e3),
        ("ms", 1e6),
        ("s", 1e9),
        ("min", 6e10),
        ("h", 3.6e12),
        ("d", 8.64e13),
        ("y", 3.1536e16),
    ];
    let text = text.trim();
    let in_unit =
        |(unit, nanos): &(&str, f64)| Some(Delay::Nanos(text.strip_suffix(unit)?.parse::<f64>().ok()? * nanos));
    text.parse()
        .map(Delay::Ticks)
        .ok()
        .or_else(|| UNITS.iter().find_map(in_unit))
        .ok_or(Unreadable::NotANumber("delay"))
}

impl Line<'_> {
    pub fn step(&self) -> Result<Step, Unreadable> {
        if let Some(stamp) = self.message.strip_prefix("handle ") {
            let is_event = !stamp.starts_with("destroy");
            return Ok(if is_event { Step::Handle { stamp: number(stamp, "stamp")? } } else { Step::Nothing });
        }
        let arguments: smallvec::SmallVec<[&str; 4]> = self.arguments.split(',').collect();
        let schedule = |event, node: Option<&str>, wait: Option<&str>| {
            let node = node.map(|node| number(node, "node")).transpose()?.map(|node| node as u32);
            Ok(Step::Schedule { event: address(event)?, node, delay: wait.map_or(Ok(Delay::Ticks(0)), delay)? })
        };
        let (is_event, is_simulator) = (self.component == "EventImpl", self.component.ends_with("SimulatorImpl"));
        Ok(match (self.function, &arguments[..]) {
            _ if !self.message.is_empty() => Step::Nothing,
            ("Insert", [_, event, stamp, uid]) => {
                Step::Insert { event: address(event)?, stamp: number(stamp, "stamp")?, uid: number(uid, "uid")? }
            }
            ("Remove", [_, _, stamp, uid]) => Step::Remove { stamp: number(stamp, "stamp")?, uid: number(uid, "uid")? },
            ("Cancel", [event]) if is_event => Step::Cancel { event: address(event)? },
            ("~EventImpl", [event]) => Step::Free { event: address(event)? },
            _ if !is_simulator => Step::Nothing,
            ("Schedule" | "ScheduleRealtime", [_, wait, event]) => schedule(event, None, Some(wait))?,
            ("ScheduleNow" | "ScheduleRealtimeNow", [_, event]) => schedule(event, None, None)?,
            ("ScheduleWithContext" | "ScheduleRealtimeWithContext", [_, node, wait, event]) => {
                schedule(event, Some(node), Some(wait))?
            }
            ("ScheduleRealtimeNowWithContext", [_, node, event]) => schedule(event, Some(node), None)?,
            ("Stop", [_, _]) => Step::StopLater,
            ("SetScheduler", _) => Step::NewScheduler,
            (function, _) if function == self.component => Step::NewSimulator,
            _ => Step::Nothing,
        })
    }
}
