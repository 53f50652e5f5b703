//! Checks a file's names and values, and builds the [`Scenario`].

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use twox_hash::XxHash64;

use super::compile_script::compile_script;
use super::error::error_at;
use super::syntax::{self, Ending, Entries, Expect, File, Text};
use super::{
    ClockMode, EventName, Expectation, External, Handler, Place, RealTime, Scenario, ScenarioError, Settings, Source,
    check_name, param_index,
};
use crate::Refusal;
use clockscope_trace::limits;
use clockscope_trace::time::{Duration, Span, Speed};
use clockscope_trace::words::{excerpt, grouped, unknown};
use clockscope_trace::{Lane, LaneName, Names, Outcome, Word};

pub(super) type Result<T> = std::result::Result<T, ScenarioError>;

/// ACT-R's cycle: the default for an extension, a feature, an initiation and the idle step.
pub(super) const CYCLE: Span = Span::millis(50);

pub(super) struct Compiler<'a> {
    source: &'a str,
    file: &'a File,
    pub names: Names,
    settings: Settings,
    param_numbers: FxHashMap<&'a str, usize>,
    must_be_above_zero: Vec<bool>,
    /// For each lane after the clock's, its entry in the file.
    entries: Vec<usize>,
    /// For each entry, its `on`.
    pub handlers: Vec<FxHashMap<Word, Handler>>,
    /// The events in any entry's `on`.
    handled: FxHashSet<Word>,
    has_remotes: bool,
    /// Streams handed out so far, to the participant being compiled or else to the scenario.
    pub streams: u32,
}

pub(super) fn compile(source: &str, file: &File) -> Result<Scenario> {
    let mut compiler = Compiler {
        source,
        file,
        names: Names::default(),
        settings: Settings { legacy: file.legacy_schedule_now, ..Settings::default() },
        param_numbers: FxHashMap::default(),
        must_be_above_zero: vec![false; file.params.0.len()],
        entries: Vec::new(),
        handlers: Vec::new(),
        handled: FxHashSet::default(),
        has_remotes: file.participants.iter().any(|participant| participant.remote),
        streams: 0,
    };
    compiler.declare_params()?;
    for (entry, participant) in file.participants.iter().enumerate() {
        compiler.declare_participant(entry, participant)?;
    }
    compiler.settings.clock = compiler.clock_mode()?;

    let mut scripts = Vec::new();
    let mut slots = 0;
    for (entry, participant) in file.participants.iter().enumerate() {
        let script = Arc::new(compile_script(&mut compiler, entry, participant)?);
        let copies = participant.copies.unwrap_or(1) as usize;
        slots += copies * (script.handlers.len() + script.streams as usize);
        if slots > limits::SCRIPT_SLOTS {
            let limit = grouped(limits::SCRIPT_SLOTS as u64);
            return Err(compiler.error(
                &participant.name,
                format!("all copies together may have at most {limit} events and durations"),
            ));
        }
        scripts.extend(std::iter::repeat_n(script, copies));
    }

    compiler.streams = 0;
    let until = file.until.as_ref().map(|until| compiler.place(until, key(0, "until"))).transpose()?;
    let idle_step = compiler.step_or(file.idle_step.as_ref(), key(0, "idle_step"))?;
    let externals = file
        .external
        .iter()
        .zip(0..)
        .map(|(external, index)| compiler.external(external, index))
        .collect::<Result<_>>()?;
    let expectations = file.expect.iter().map(|expect| compiler.expectation(expect)).collect::<Result<_>>()?;
    Ok(Scenario {
        text: source.to_owned(),
        name: file.name.clone(),
        about: file.about.clone(),
        seed: file.seed,
        settings: compiler.settings,
        names: compiler.names,
        until,
        idle_step,
        must_be_above_zero: compiler.must_be_above_zero,
        scripts,
        externals,
        expectations,
        streams: compiler.streams,
    })
}

/// The key of a place called `name` inside the place `parent`.
pub(super) fn key(parent: u64, name: impl AsRef<[u8]>) -> u64 {
    XxHash64::oneshot(parent, name.as_ref())
}

impl<'a> Compiler<'a> {
    pub fn error(&self, text: &Text, message: impl ToString) -> ScenarioError {
        error_at(self.source, text.offset_in(self.source), message.to_string())
    }

    fn declare_params(&mut self) -> Result<()> {
        self.check_keys(&self.file.params, "params")?;
        for (name, text) in &self.file.params.0 {
            let value = self.duration(text)?;
            if matches!(value, Duration::Param(_)) {
                return Err(self.error(text, Refusal::ParamOfParam));
            }
            self.param_numbers.insert(&name.value, self.settings.params.len());
            self.settings.params.push((name.value.clone(), value));
        }
        Ok(())
    }

    fn declare_participant(&mut self, entry: usize, participant: &syntax::Participant) -> Result<()> {
        let name = &participant.name;
        check_name(&name.value).map_err(|message| self.error(name, message))?;
        let copies = participant.copies.unwrap_or(1);
        if copies == 0 {
            return Err(self.error(name, "`copies` must be at least 1"));
        }
        if copies > (limits::PARTICIPANTS - self.entries.len()) as u64 {
            let limit = grouped(limits::PARTICIPANTS as u64);
            return Err(self.error(name, format!("a scenario may have at most {limit} participants, counting copies")));
        }
        let group: Arc<str> = name.value.as_str().into();
        for copy in 1..=copies {
            let (full_name, groups) = match participant.copies {
                Some(_) => (format!("{group}-{copy}"), vec![group.clone()]),
                None => (name.value.clone(), Vec::new()),
            };
            if self.names.find_lane(&full_name).is_some() {
                return Err(self.error(name, format!("there is already a participant called `{full_name}`")));
            }
            self.names.intern_grouped(LaneName { groups, ..LaneName::new(&full_name, participant.role) });
            self.entries.push(entry);
        }
        self.check_keys(&participant.on, "on")?;
        self.check_keys(&participant.every, "every")?;
        let handlers: FxHashMap<Word, Handler> = participant
            .on
            .0
            .iter()
            .zip(0..)
            .map(|((event, _), index)| (self.names.intern(&event.value), Handler(index)))
            .collect();
        self.handled.extend(handlers.keys());
        self.handlers.push(handlers);
        Ok(())
    }

    fn check_keys<T>(&self, entries: &Entries<T>, field: &str) -> Result<()> {
        let mut seen = FxHashSet::default();
        for (name, _) in &entries.0 {
            check_name(&name.value).map_err(|message| self.error(name, message))?;
            if !seen.insert(&name.value) {
                return Err(self.error(name, format!("`{}` is in `{field}` twice", name.value)));
            }
        }
        Ok(())
    }

    fn clock_mode(&self) -> Result<ClockMode> {
        Ok(match &self.file.clock {
            syntax::Clock::Fast => ClockMode::Fast,
            syntax::Clock::Owned(owner) => self.lane(owner).map(|_| ClockMode::Owned(owner.value.clone()))?,
            syntax::Clock::RealTime { speed, hard_limit, late, oversleep } => {
                let checked = |text: &Text| self.source_of(text).and_then(|_| self.duration(text));
                ClockMode::RealTime(RealTime {
                    speed: speed.as_ref().map_or(Speed::NORMAL, |speed| speed.0),
                    hard_limit: hard_limit.as_ref().map(checked).transpose()?,
                    late: *late,
                    oversleep: oversleep.as_ref().map_or(Ok(Duration::ZERO), checked)?,
                })
            }
        })
    }

    fn duration(&self, text: &Text) -> Result<Duration> {
        text.value.parse::<Duration>().map_err(|error| self.error(text, error.to_string()))
    }

    fn source_of(&self, text: &Text) -> Result<Source> {
        match self.duration(text)? {
            Duration::Param(name) => {
                let index = self
                    .param_numbers
                    .get(name.as_str())
                    .copied()
                    .map_or_else(|| param_index(&self.settings, &name), Ok);
                index.map(Source::Param).map_err(|message| self.error(text, message))
            }
            written => Ok(Source::Written(written)),
        }
    }

    pub fn new_place(&mut self, source: Source, key: u64) -> Place {
        self.streams += 1;
        Place { source, stream: self.streams - 1, key }
    }

    pub fn place(&mut self, text: &Text, key: u64) -> Result<Place> {
        let source = self.source_of(text)?;
        Ok(self.new_place(source, key))
    }

    pub fn place_or(&mut self, text: Option<&Text>, default: Span, key: u64) -> Result<Place> {
        let source = text.map_or(Ok(Source::Written(Duration::Fixed(default))), |text| self.source_of(text))?;
        Ok(self.new_place(source, key))
    }

    /// A period or a step, which must be above zero.
    pub fn step_or(&mut self, text: Option<&Text>, key: u64) -> Result<Place> {
        let place = self.place_or(text, CYCLE, key)?;
        let value = match &place.source {
            Source::Written(value) => value,
            Source::Param(index) => {
                self.must_be_above_zero[*index] = true;
                &self.settings.params[*index].1
            }
        };
        match text {
            Some(text) if !value.is_above_zero() => Err(self.error(text, "a period or a step must be above zero")),
            _ => Ok(place),
        }
    }

    pub fn lane(&self, name: &Text) -> Result<Lane> {
        self.names
            .find_lane(&name.value)
            .ok_or_else(|| self.error(name, unknown("participant", &name.value, self.names.participant_names())))
    }

    pub fn entry_of(&self, lane: Lane) -> usize {
        self.entries[lane.index() - 1]
    }

    pub fn is_remote(&self, lane: Lane) -> bool {
        self.file.participants[self.entry_of(lane)].remote
    }

    /// The handler for an event or message in one entry's `on`.
    pub fn handler(&self, entry: usize, event: &Text) -> Result<Handler> {
        let found = self.names.find_word(&event.value).and_then(|word| self.handlers[entry].get(&word));
        found.copied().ok_or_else(|| {
            let participant = &self.file.participants[entry];
            let problem = unknown("event", &event.value, participant.on.0.iter().map(|(name, _)| name.value.as_str()));
            let fix =
                format!("If it is new, add {:?}: [] to the `on` of {}", excerpt(&event.value), participant.name.value);
            self.error(event, format!("{problem}{} {fix}", if problem.ends_with('?') { "" } else { "." }))
        })
    }

    fn external(&mut self, external: &syntax::External, index: u32) -> Result<External> {
        let to = self.lane(&external.to)?;
        if self.is_remote(to) {
            return Err(self
                .error(&external.to, "a remote participant keeps its own queue, so it cannot take an external event"));
        }
        if external.every.is_none() && external.times.is_some_and(|times| times > 1) {
            return Err(self.error(&external.event, "`times` needs `every`, to say how far apart they come"));
        }
        let parent = key(key(0, "external"), index.to_le_bytes());
        Ok(External {
            at: self.place(&external.at, key(parent, "at"))?,
            to,
            event: self.handler(self.entry_of(to), &external.event)?,
            every: external.every.as_ref().map(|every| self.step_or(Some(every), key(parent, "every"))).transpose()?,
            times: external.times.or(external.every.is_none().then_some(1)),
        })
    }

    fn expectation(&mut self, expect: &Expect) -> Result<Expectation> {
        let key = key(0, "expect");
        Ok(match expect {
            Expect::Before(first, second) => Expectation::Before(self.event_name(first)?, self.event_name(second)?),
            Expect::Happens(event) => Expectation::Happens(self.event_name(event)?),
            Expect::Never(event) => Expectation::Never(self.event_name(event)?),
            Expect::At(event, time) => Expectation::At(self.event_name(event)?, self.place(time, key)?),
            Expect::Count(event, count) => Expectation::Count(self.event_name(event)?, *count),
            Expect::Ends(Ending::Finished) => Expectation::Ends(Outcome::Finished),
            Expect::Ends(Ending::Stalled) => Expectation::Ends(Outcome::Stalled),
            Expect::Ends(Ending::Aborted) => Expectation::Ends(Outcome::Aborted),
            Expect::Ends(Ending::Limit) => Expectation::Ends(Outcome::Limit),
            Expect::MaxDrift(limit) => Expectation::MaxDrift(self.place(limit, key)?),
            Expect::MaxLag(limit) => Expectation::MaxLag(self.place(limit, key)?),
            Expect::MaxMessageAge(limit) => Expectation::MaxMessageAge(self.place(limit, key)?),
        })
    }

    /// Reads `name` or `participant/name`; either may itself hold a slash.
    fn event_name(&mut self, text: &Text) -> Result<EventName> {
        let full = text.value.as_str();
        if let Some(name) = self.names.find_word(full)
            && self.handled.contains(&name)
        {
            return Ok(EventName { lane: None, name });
        }
        let qualified = full
            .match_indices('/')
            .find_map(|(slash, _)| Some((self.names.find_lane(full[..slash].trim())?, full[slash + 1..].trim())));
        let (lane, event, entries) = match (qualified, full.split_once('/')) {
            (Some((lane, event)), _) => (Some(lane), event, self.entry_of(lane)..self.entry_of(lane) + 1),
            (None, Some((who, _))) => {
                return Err(self.error(text, unknown("participant", who, self.names.participant_names())));
            }
            (None, None) => (None, full, 0..self.handlers.len()),
        };
        let participants = &self.file.participants[entries.clone()];
        let is_own = |word: &Word| lane.is_some() && self.handlers[entries.start].contains_key(word);
        let name = match self.names.find_word(event) {
            Some(name) if is_own(&name) => name,
            // A real program's events are not declared anywhere.
            _ if lane.map_or(self.has_remotes, |lane| self.is_remote(lane)) => self.names.intern(event),
            _ => {
                let events =
                    participants.iter().flat_map(|participant| &participant.on.0).map(|(name, _)| name.value.as_str());
                return Err(self.error(text, unknown("event", event, events)));
            }
        };
        Ok(EventName { lane, name })
    }
}
