//! A run's name, which says what differs, and its result in a few words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::kept_run::KeptRun;
use crate::analysis::{Severity, total_drift};
use crate::engine::{Input, Setup};
use crate::record::Request;
use crate::scenario::edit::{Draft, Node};
use crate::scenario::{Change, ClockMode};
use crate::time::{SimTime, Span};
use crate::trace::{Axis, Kind, Outcome, Trace};

fn setting(change: &Change) -> String {
    match change {
        Change::Clock(ClockMode::Fast) => "Fast".to_owned(),
        Change::Clock(ClockMode::RealTime(_)) => "Real time".to_owned(),
        Change::Clock(ClockMode::Owned(owner)) => format!("Owned by {owner}"),
        Change::Strict { who: None, on: Some(true) } => "Strict".to_owned(),
        Change::Strict { who: None, on: Some(false) } => "Not strict".to_owned(),
        Change::Strict { who: Some(who), on: Some(true) } => format!("{who} strict"),
        Change::Strict { who: Some(who), on: Some(false) } => format!("{who} not strict"),
        Change::Legacy(true) => "Legacy".to_owned(),
        Change::Legacy(false) => "Not legacy".to_owned(),
        Change::Strict { on: None, .. } | Change::Param { .. } => change.describe(),
    }
}

pub(super) fn of_change(change: &Change, from: SimTime) -> String {
    if from == SimTime::ZERO {
        format!("{} from the start", setting(change))
    } else {
        format!("{} from {from}", setting(change))
    }
}

pub(super) fn of_fork(input: &Input, at: SimTime) -> String {
    match input {
        Input::Change(change) => of_change(change, at),
        Input::Inject { event, .. } => format!("{event} injected at {at}"),
        _ => format!("Fork at {at}"),
    }
}

/// What an edit changed, where that is little enough to say.
pub(super) fn of_edit(old: &str, new: &str) -> String {
    let Some((old, new)) = Draft::parse(old).zip(Draft::parse(new)) else { return EDITED.to_owned() };
    let mut changes = changed_fields([&old, &new], [&old.root, &new.root], "");
    let [before, after] = [&old, &new]
        .map(|draft| draft.participants().map(|one| (one.word_of("name"), one)).collect::<BTreeMap<_, _>>());
    for (name, is) in &after {
        match before.get(name) {
            Some(was) => changes.extend(changed_fields([&old, &new], [was, is], &format!("{name} "))),
            None => changes.push(format!("with {name}")),
        }
    }
    changes.extend(before.keys().filter(|name| !after.contains_key(*name)).map(|name| format!("without {name}")));
    changes.dedup();
    match [&old, &new].map(|draft| draft.root.word_of("name")) {
        [was, is] if was != is && !is.is_empty() => is.to_owned(),
        _ if matches!(changes.len(), 1 | 2) => changes.join(", "),
        _ => EDITED.to_owned(),
    }
}

const EDITED: &str = "Edited";

/// Each as `camera answer 8ms`, or for a list as `model edited`.
fn changed_fields(drafts: [&Draft; 2], [was, is]: [&Node; 2], owner: &str) -> Vec<String> {
    let keys: BTreeSet<&str> = was.items.iter().chain(&is.items).map(|item| item.name()).collect();
    let differs = |key: &&str| {
        let [before, after] =
            [(drafts[0], was), (drafts[1], is)].map(|(draft, node)| node.get(key).map(|value| draft.source_of(value)));
        *key != "participants" && before != after
    };
    let describe = |key: &str| match is.get(key) {
        Some(value) if value.bracket.is_none() && value.word.len() <= 16 => format!("{owner}{key} {}", value.word),
        None => format!("{owner}with no {key}").trim_start_matches("with ").to_owned(),
        Some(_) if owner.is_empty() => format!("{key} edited"),
        Some(_) => format!("{owner}edited"),
    };
    keys.into_iter().filter(differs).map(describe).collect()
}

pub(super) fn of_setup(setup: &Setup) -> String {
    let settings: Vec<String> = setup.changes.iter().map(setting).collect();
    match settings.is_empty() {
        true if setup.listening => "With real programs".to_owned(),
        true => "As written".to_owned(),
        false => format!("{} from the start", settings.join(" + ")),
    }
}

/// Its command, with any credentials masked, and what the gate does to it.
pub(super) fn of_request(request: &Request) -> String {
    if let Some(step) = &request.gate.stop_before {
        return format!("Debugging {} at {}", step.who, step.time);
    }
    let masked = Request::from_title(&request.title()).unwrap_or_default().command;
    let program = masked.iter().take(1).map(|program| Path::new(program).file_name().unwrap_or(program));
    let words: Vec<_> =
        program.chain(masked.iter().skip(1).map(|word| &**word)).map(|word| word.to_string_lossy()).collect();
    let settings = request.gate.changes.iter().map(setting);
    let delays = request.gate.delays.iter().map(|delay| format!("{} delayed {}", delay.who, delay.by));
    [words.join(" ")].into_iter().chain(settings).chain(delays).collect::<Vec<_>>().join(", ")
}

/// For a run that came with no name.
pub(super) fn of_trace(trace: &Trace) -> String {
    if let Some(request) = Request::of(trace) {
        return of_request(&request);
    }
    let origin = &trace.origin;
    match (Setup::of(origin), origin.run) {
        (Some(setup), _) => of_setup(&setup),
        (None, Some((run, _))) => format!("Run {run} of the log"),
        (None, None) => "As recorded".to_owned(),
    }
}

/// For a run that is changed as it goes.
const CHANGED: &str = "Changed as it ran";

impl KeptRun {
    /// Keeps a name that we gave true, once the run has been given an input. A person's own name stays.
    pub(super) fn name_after(&mut self, input: &Input) {
        if !matches!(input, Input::Change(_) | Input::Inject { .. }) || self.is_named_by_hand {
            return;
        }
        let next_step = self.paused_gate().and_then(|gate| gate.held.first()).map(|held| held.time);
        let change = of_fork(input, next_step.unwrap_or(SimTime(self.trace().extent(Axis::Simulated))));
        self.name = match self.name.as_str() {
            "As written" | "As written, again" => change,
            name if name == CHANGED || name.contains(", then ") => CHANGED.to_owned(),
            name => format!("{name}, then {change}"),
        };
    }

    pub fn result(&self) -> String {
        let report = self.report();
        let (sim, drift) = (SimTime(report.sim_ns), Span(total_drift(report)));
        let wall = report.wall_ns.map_or_else(|| format!("simulated {sim}"), |wall| format!("wall {}", Span(wall)));
        let error = report.findings.first().filter(|finding| finding.severity == Severity::Error);
        match (report.outcome, error) {
            _ if self.is_recording() && self.has_recorded_nothing() => "starting".to_owned(),
            _ if self.has_recorded_nothing() => "nothing was recorded".to_owned(),
            _ if self.paused_gate().is_some() => format!("paused at {sim}"),
            _ if self.is_recording() => format!("recording, at {sim}"),
            _ if self.is_following() => format!("following, at {sim}"),
            (_, Some(error)) => error.title.clone(),
            (Outcome::Open, _) if self.scenario().is_none() => wall,
            (Outcome::Open, _) if drift > Span::ZERO => format!("drift {drift} by {sim}"),
            (Outcome::Open, _) => format!("as far as {sim}"),
            _ if drift > Span::ZERO => format!("drift {drift}, {wall}"),
            _ if self.trace().kinds().has(Kind::PhaseStart) => format!("no drift, {wall}"),
            (outcome, _) => format!("{outcome}, {wall}"),
        }
    }
}
