//! OMNeT++ event logs, versions 5 and 6. A lane is a module's path below the network.
//!
//! A line is a kind of entry, then keys and values. `E` begins an event, and the lines below belong to it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::checked_name;
use super::{Builder, Format, Importer, LineImporter, Unreadable};
use clockscope_trace::time::{SimTime, seconds_to_nanos};
use clockscope_trace::{Flags, Kind, Lane, Outcome, Pos, Record, Traits, Word};

pub(super) const FORMAT: Format = Format {
    name: "OMNeT++ event log",
    recognises: |line| {
        let has_all =
            |keys: &[&str]| Entry::parse(line).is_some_and(|entry| keys.iter().all(|key| entry.get(key).is_some()));
        line.starts_with("E #") && has_all(&["t", "m"]) || line.starts_with("SB ") && has_all(&["rid"])
    },
    importer: || Box::<Omnetpp>::default(),
    has_other_text: false,
};

struct Entry<'a> {
    kind: &'a str,
    pairs: SmallVec<[(&'a str, &'a str); 16]>,
}

/// The first word, which may be in quotes, and the rest.
fn word(text: &str) -> Option<(&str, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        return Some(text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start())));
    };
    let mut is_escaped = false;
    let end = quoted.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    })?;
    Some((&quoted[..end], quoted[end + 1..].trim_start()))
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (kind, mut rest) = word(line)?;
        if !(1..=3).contains(&kind.len()) || !kind.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return None;
        }
        let mut pairs = SmallVec::new();
        while !rest.is_empty() {
            let (key, after) = word(rest).filter(|(_, after)| !after.is_empty())?;
            let (value, after) = word(after)?;
            pairs.push((key, value));
            rest = after;
        }
        Some(Self { kind, pairs })
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.pairs.iter().find(|(found, _)| *found == key).map(|(_, value)| *value)
    }

    fn id(&self, key: &str) -> Option<i64> {
        self.get(key)?.parse().ok()
    }

    fn needed_id(&self, key: &'static str) -> Result<i64, Unreadable> {
        self.id(key).ok_or(Unreadable::Lacks(key))
    }

    fn time(&self, key: &str) -> Option<SimTime> {
        seconds_to_nanos(self.get(key)?).filter(|nanos| *nanos >= 0).map(SimTime)
    }

    fn text(&self, key: &str) -> String {
        self.get(key).unwrap_or_default().replace("\\\"", "\"")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Gate {
    module: i64,
    gate: i64,
}

struct Module {
    path: String,
    is_network: bool,
}

/// From a `BS` to its `ES`.
struct Sending {
    message: i64,
    name: Word,
    /// A timer has neither.
    from: Option<i64>,
    to: Option<i64>,
}

/// A message or a timer that has not arrived.
struct Pending {
    /// The number of the event that sent it, since a message keeps its id when it is sent again.
    sent_in: i64,
    pos: Pos,
    record: Record,
}

#[derive(Default)]
struct Run {
    modules: FxHashMap<i64, Module>,
    connections: FxHashMap<Gate, i64>,
    number: i64,
    event: Option<Pos>,
    /// The event's module, and then those whose methods it has called.
    context: Vec<i64>,
    sending: Option<Sending>,
    pending: FxHashMap<i64, Pending>,
}

impl Run {
    fn lane(&self, module: i64, builder: &mut Builder) -> Lane {
        match self.modules.get(&module) {
            Some(known) => builder.lane_at(&known.path, '.'),
            None => builder.names.intern_lane(&format!("module {module}"), None),
        }
    }

    fn push(record: Record, builder: &mut Builder) -> Pos {
        builder.push(record, Some(builder.time_of(Lane::CLOCK)), None)
    }

    fn read(&mut self, entry: &Entry<'_>, builder: &mut Builder) -> Result<(), Unreadable> {
        match entry.kind {
            "E" => self.begin_event(entry, builder)?,
            "MC" | "MF" => {
                let parent = entry.id("pid").and_then(|parent| self.modules.get(&parent));
                let path = match parent {
                    Some(parent) if !parent.is_network => format!("{}.{}", parent.path, entry.text("n")),
                    _ => entry.text("n"),
                };
                checked_name(&path)?;
                let is_network = entry.id("pid").is_none_or(|parent| parent < 0);
                self.modules.insert(entry.needed_id("id")?, Module { path, is_network });
            }
            "CC" | "CF" => {
                let gate = Gate { module: entry.needed_id("sm")?, gate: entry.needed_id("sg")? };
                self.connections.insert(gate, entry.needed_id("dm")?);
            }
            "MB" | "CMB" => self.context.push(entry.needed_id("tm")?),
            "ME" | "CME" if self.context.len() > 1 => drop(self.context.pop()),
            "BS" => {
                let name = Some(entry.text("n")).filter(|name| !name.is_empty()).unwrap_or_else(|| entry.text("c"));
                let name = builder.names.intern(checked_name(&name)?.trim_start_matches("omnetpp::"));
                self.sending = Some(Sending { message: entry.needed_id("id")?, name, from: None, to: None });
            }
            "SH" | "SD" => {
                let (module, sending) = (entry.needed_id("sm")?, self.sending.as_mut().ok_or(Unreadable::Lacks("BS"))?);
                sending.from.get_or_insert(module);
                let connected = || self.connections.get(&Gate { module, gate: entry.id("sg")? }).copied();
                sending.to = entry.id("dm").or_else(connected);
            }
            "ES" => self.end_send(entry, builder),
            "CE" => {
                if let Some(Pending { pos, record, .. }) = self.pending.remove(&entry.needed_id("id")?)
                    && record.kind == Kind::Schedule
                {
                    Self::push(Record::new(Kind::Cancel, record.lane).named(record.name).after(pos), builder);
                }
            }
            "SE" => {
                let outcome = if entry.id("e").unwrap_or(0) == 0 { Outcome::Finished } else { Outcome::Aborted };
                let reason = builder.names.intern(&entry.text("m"));
                Self::push(Record::new(Kind::End, Lane::CLOCK).valued(outcome as i64).named(reason), builder);
            }
            _ => {}
        }
        Ok(())
    }

    fn begin_event(&mut self, entry: &Entry<'_>, builder: &mut Builder) -> Result<(), Unreadable> {
        let (number, module) = (entry.needed_id("#")?, entry.needed_id("m")?);
        let time = entry.time("t").ok_or(Unreadable::NotANumber("time"))?;
        (self.number, self.context, self.event) = (number, vec![module], None);
        builder.advance_to(time);
        // Event 0 is the network's initialisation.
        if number == 0 {
            let name = builder.names.intern("initialize");
            self.event = Some(Self::push(Record::new(Kind::Other, Lane::CLOCK).named(name), builder));
            return Ok(());
        }
        let event = Record::new(Kind::Event, self.lane(module, builder)).valued(time.0);
        let arrived = entry.id("msg").and_then(|message| self.pending.remove(&message));
        let event = match arrived.filter(|sent| entry.id("ce").is_none_or(|cause| cause.max(0) == sent.sent_in)) {
            Some(Pending { pos, record, .. }) if record.kind == Kind::Send => {
                let recv =
                    Record::new(Kind::Recv, event.lane).with(record.lane).named(record.name).valued(record.value);
                event.named(record.name).flagged(Flags::MESSAGE).after(Self::push(recv.after(pos), builder))
            }
            Some(Pending { pos, record, .. }) => event.named(record.name).after(pos),
            None => event.named(builder.names.intern("event")),
        };
        self.event = Some(Self::push(event, builder));
        Ok(())
    }

    fn end_send(&mut self, entry: &Entry<'_>, builder: &mut Builder) {
        let Some(Sending { message, name, from, to }) = self.sending.take() else { return };
        let now = builder.time_of(Lane::CLOCK);
        let record = match from {
            Some(from) => {
                let send = Record::new(Kind::Send, self.lane(from, builder)).valued(entry.time("st").unwrap_or(now).0);
                send.with(entry.id("am").or(to).map_or(Lane::CLOCK, |to| self.lane(to, builder)))
            }
            None => {
                let Some(module) = entry.id("am").or(self.context.last().copied()) else { return };
                let stamp = entry.time("at").or(entry.time("t")).unwrap_or(now);
                Record::new(Kind::Schedule, self.lane(module, builder)).valued(stamp.0)
            }
        };
        let record = record.named(name).after(self.event);
        self.pending.insert(message, Pending { sent_in: self.number, pos: Self::push(record, builder), record });
    }
}

#[derive(Default)]
struct Omnetpp {
    run: Run,
    /// Whether the run being read has had an `E` and an `SB`, which the two versions begin with in different orders.
    has_event: bool,
    has_header: bool,
}

impl LineImporter for Omnetpp {
    fn read_line(&mut self, line: &str, builder: &mut Builder) -> Result<(), Unreadable> {
        // The model's own output.
        if line.starts_with('-') {
            return Ok(());
        }
        let entry = Entry::parse(line).ok_or(Unreadable::OtherText)?;
        let (is_event, is_header) = (entry.kind == "E", entry.kind == "SB");
        if is_header && self.has_header || is_event && self.has_event && entry.id("#") == Some(0) {
            *self = Self::default();
            builder.runs += 1;
        }
        (self.has_event, self.has_header) = (self.has_event || is_event, self.has_header || is_header);
        if !builder.is_in_wanted_run() {
            return Ok(());
        }
        builder.start(FORMAT.name, Traits::QUEUES);
        self.run.read(&entry, builder)
    }

    fn is_whole(&self, line: &str) -> bool {
        line.starts_with('-') || line.ends_with('"')
    }
}

impl Importer for Omnetpp {}
