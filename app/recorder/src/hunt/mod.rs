//! Asks of a real program: does its result hang on how long things take?
//!
//! 1. It is run plainly a few times. Runs that differ here *vary*.
//! 2. Each lane is delayed in turn. A difference that repeats is *timing*. It is narrowed to the least delay and the
//!    first step that matters, and strict timing is tried as a cure.
//! 3. Otherwise it is the *same*, as far as was tried.

mod behaviour;
mod output;
mod trial;
mod words;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use clockscope_trace::Recording;
use clockscope_trace::settings::Change;
use clockscope_trace::time::{SimTime, Span};

pub(crate) use self::behaviour::Checker;
pub use self::behaviour::{Behaviour, Difference, Expected};
use self::output::Form;
pub use self::trial::{Stopped, Trial};
use crate::{Console, Delay, Request};

pub const PLAIN_RUNS: u32 = 3;
/// The most runs for each stage: delaying, repeating, choosing among lanes, and the two searches.
const SWEEP_RUNS: u32 = 24;
const REPEAT_RUNS: u32 = 3;
const CHOICE_RUNS: u32 = 6;
const DELAY_RUNS: u32 = 3;
const STEP_RUNS: u32 = 5;
const STRICT_RUNS: u32 = 2;
/// A delay is twice the others' long steps, and at least this, which is longer than most timeouts and ticks.
const LEAST_DELAY: Span = Span::millis(100);
/// One run is delayed by at most this in all, or by its own length. So a lane with many steps is delayed in some.
const DELAY_A_RUN: Span = Span::millis(3_000);
/// Less cannot be slept.
const THINNEST_DELAY: Span = Span(100_000);
/// A later run that is quiet for this long, and for several times a plain run's length, has hung.
const HUNG: Span = Span::millis(10_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Varies,
    Timing,
}

/// One of the two runs that differ.
pub struct Exhibit {
    pub name: String,
    pub recording: Recording,
}

#[derive(Serialize)]
pub struct Catch {
    pub verdict: Verdict,
    /// The lane that first varies, or whose delay matters.
    pub who: Option<String>,
    /// When it first varies, or the step up to which it must be delayed.
    pub at_ns: Option<i64>,
    /// The least delay that was seen to matter.
    pub delay_ns: Option<i64>,
    pub cured_by_strict: Option<bool>,
    pub runs: u32,
    pub text: String,
    #[serde(skip)]
    pub pair: Option<[Exhibit; 2]>,
}

#[derive(Clone, Debug)]
pub struct HuntProgress {
    pub done: u32,
    pub most: u32,
    pub doing: String,
}

pub struct Hunt {
    pub request: Request,
    pub plain_runs: u32,
}

impl Hunt {
    pub fn most_runs(&self) -> u32 {
        self.plain_runs + SWEEP_RUNS + REPEAT_RUNS + CHOICE_RUNS + DELAY_RUNS + STEP_RUNS + STRICT_RUNS
    }

    /// `goes_on` is told how far it is. If it says no, the error is [`Stopped`].
    pub fn run(&self, goes_on: &mut dyn FnMut(HuntProgress) -> bool) -> Result<Catch> {
        let mut request = Request {
            console: Console::Kept,
            takes_samples: false,
            output: None,
            expected: None,
            ..self.request.clone()
        };
        // Nobody is there to let a paused run go on.
        request.gate.starts_paused = false;
        request.gate.stop_before = None;
        request.gate.breakpoints.clear();
        let mut runner = Runner { request, goes_on, done: 0, most: self.most_runs() };
        let plain = runner.run("running it plainly", |_| {})?;
        ensure!(plain.ending.errors.is_empty(), "{}", plain.ending.errors.join("; "));
        if !plain.ending.recorded
            || plain.ending.report.participants.iter().all(|it| it.grants.unwrap_or(0) + it.events == 0)
        {
            let findings =
                plain.ending.report.findings.iter().map(|it| [it.title.clone()].into_iter().chain(it.stack.clone()));
            let why: Vec<String> = findings.flatten().chain(plain.ending.origin.notices.clone()).collect();
            bail!("there is nothing to hunt in, since no step was recorded.\n{}", why.join("\n"));
        }
        let hung = HUNG + Span(plain.wall().0.saturating_mul(3));
        runner.request.stall_after.get_or_insert(Duration::from_nanos(hung.0.unsigned_abs()));
        Hunter { runner, plain, form: Form::default() }.hunt(self.plain_runs)
    }
}

struct Runner<'a> {
    request: Request,
    goes_on: &'a mut dyn FnMut(HuntProgress) -> bool,
    done: u32,
    most: u32,
}

impl Runner<'_> {
    fn run(&mut self, doing: &str, change: impl FnOnce(&mut Request)) -> Result<Trial> {
        let mut request = self.request.clone();
        change(&mut request);
        let progress = HuntProgress { done: self.done, most: self.most, doing: doing.to_owned() };
        self.done += 1;
        Trial::run(&request, &mut || (self.goes_on)(progress.clone()), &mut |_| {})
    }

    fn run_delayed(&mut self, delay: &Delay, is_strict: bool) -> Result<Trial> {
        let doing =
            format!("delaying {} by {}{}", delay.who, delay.by, if is_strict { ", under strict timing" } else { "" });
        self.run(&doing, |request| {
            request.gate.delays.push(delay.clone());
            request.gate.changes.extend(is_strict.then_some(STRICT));
            request.stall_after =
                request.stall_after.map(|limit| limit + Duration::from_nanos(delay.by.0.unsigned_abs()));
        })
    }
}

const STRICT: Change = Change::Strict { who: None, on: Some(true) };

/// A delayed run that differs from a plain one.
struct Suspect {
    delay: Delay,
    trial: Trial,
    difference: Difference,
}

struct Hunter<'a> {
    runner: Runner<'a>,
    plain: Trial,
    form: Form,
}

impl Hunter<'_> {
    fn hunt(mut self, plain_runs: u32) -> Result<Catch> {
        for _ in 1..plain_runs {
            if let Some((trial, difference)) = self.run_plainly()? {
                return Ok(self.varies(trial, &difference, words::varies(&difference)));
            }
        }
        let (delays, untried) = self.delays();
        self.runner.most -= SWEEP_RUNS - delays.len() as u32;
        let mut suspects: Vec<Suspect> = Vec::new();
        for delay in &delays {
            if suspects.iter().all(|suspect| suspect.delay.who != delay.who) {
                suspects.extend(self.try_delay(delay.clone())?);
            }
        }
        let Some(suspect) = self.most_sensitive(suspects)? else {
            let text = words::same(plain_runs, &delays, &untried, &self.form.left_out());
            return Ok(self.catch(Verdict::Same, text));
        };
        // It may have differed by chance, and then a plain run does too, sooner or later.
        if let Some((trial, difference)) = self.run_plainly()? {
            return Ok(self.varies(trial, &difference, words::varies(&difference)));
        }
        if self.try_delay(suspect.delay.clone())?.is_none() && self.try_delay(suspect.delay.clone())?.is_none() {
            let text = words::differed_once(&suspect.delay, &suspect.difference);
            return Ok(self.varies(suspect.trial, &suspect.difference, text));
        }
        self.narrow(suspect)
    }

    fn run_plainly(&mut self) -> Result<Option<(Trial, Difference)>> {
        let trial = self.runner.run("running it plainly", |_| {})?;
        let names = ["one run", "another"];
        if self.plain.behaviour.first_difference(&trial.behaviour, names).is_none() {
            self.form.learn(&self.plain.printed, &trial.printed);
        }
        Ok(self.plain.first_difference(&trial, &self.form, names).map(|difference| (trial, difference)))
    }

    fn try_delay(&mut self, delay: Delay) -> Result<Option<Suspect>> {
        let trial = self.runner.run_delayed(&delay, false)?;
        let difference = self.plain.first_difference(&trial, &self.form, ["the plain run", "the delayed one"]);
        Ok(difference.map(|difference| Suspect { delay, trial, difference }))
    }

    /// The delays to try, each lane's first one before any lane's second; and the lanes that there are no runs for.
    fn delays(&self) -> (Vec<Delay>, Vec<String>) {
        let budget = DELAY_A_RUN.max(self.plain.wall());
        let mut rounds: [Vec<Delay>; 3] = Default::default();
        for (who, times) in self.plain.gated_steps() {
            let long_step = self.plain.long_step_of_others(&who);
            let by = Span::millis((long_step + long_step).max(LEAST_DELAY).0 / Span::MILLISECOND.0);
            let steps = (budget.0 / by.0).max(1) as usize;
            let delay = |by, during| Delay { who: who.clone(), by, during };
            let Some(beyond) = times.get(steps) else {
                rounds[0].push(delay(by, SimTime::ZERO..SimTime::MAX));
                continue;
            };
            // Many instances may step at one instant, which is delayed whole.
            let window = |from: SimTime, to: SimTime| {
                let count = times.partition_point(|time| *time < to) - times.partition_point(|time| *time < from);
                delay(by.min(budget.per(count as u64)).max(THINNEST_DELAY), from..to)
            };
            rounds[0].push(window(SimTime::ZERO, (*beyond).max(SimTime(times[0].0 + 1))));
            rounds[1].extend(Some(window(SimTime::ZERO, SimTime::MAX)).filter(|thin| thin.by > THINNEST_DELAY));
            rounds[2].push(window(times[times.len() - steps], SimTime::MAX));
        }
        let untried = rounds[0].iter().skip(SWEEP_RUNS as usize).map(|delay| delay.who.clone()).collect();
        (rounds.into_iter().flatten().take(SWEEP_RUNS as usize).collect(), untried)
    }

    /// Where several lanes' delays matter, the one that still does when they are halved.
    fn most_sensitive(&mut self, mut suspects: Vec<Suspect>) -> Result<Option<Suspect>> {
        let mut runs_left = CHOICE_RUNS as usize;
        let mut delays: Vec<Delay> = suspects.iter().map(|suspect| suspect.delay.clone()).collect();
        while (2..=runs_left).contains(&delays.len()) {
            runs_left -= delays.len();
            let mut still = Vec::new();
            for delay in &delays {
                still.extend(self.try_delay(Delay { by: delay.by.per(2), ..delay.clone() })?.map(|it| it.delay));
            }
            if still.is_empty() {
                break;
            }
            delays = still;
        }
        suspects.retain(|suspect| delays.iter().any(|delay| delay.who == suspect.delay.who));
        Ok(suspects.into_iter().next())
    }

    fn narrow(mut self, suspect: Suspect) -> Result<Catch> {
        let delay = &suspect.delay;
        let (mut harmless, mut least) = (Span::ZERO, delay.by);
        for _ in 0..DELAY_RUNS {
            let by = (harmless + least).per(2);
            if self.try_delay(Delay { by, ..delay.clone() })?.is_some() { least = by } else { harmless = by }
        }

        let mut times = self.plain.gated_steps().remove(&delay.who).unwrap_or_default();
        times.retain(|time| delay.during.contains(time));
        times.dedup();
        // Delaying the steps up to the one at `last` matters, and up to the one before `first` does not.
        let (mut first, mut last) = (0, times.len().saturating_sub(1));
        for _ in (0..STEP_RUNS).take_while(|_| !times.is_empty()) {
            if first == last {
                break;
            }
            let middle = first.midpoint(last);
            let up_to = Delay { during: delay.during.start..SimTime(times[middle].0 + 1), ..delay.clone() };
            if self.try_delay(up_to)?.is_some() { last = middle } else { first = middle + 1 }
        }
        let steps = times.get(first).zip(times.get(last)).map(|(first, last)| *first..=*last);

        let strict = self.runner.run("running it under strict timing", |request| request.gate.changes.push(STRICT))?;
        let strict_delayed = self.runner.run_delayed(delay, true)?;
        let is_cured = strict.first_difference(&strict_delayed, &self.form, ["", ""]).is_none();
        let is_as_plain = strict.first_difference(&self.plain, &self.form, ["", ""]).is_none();

        let text =
            words::timing(&suspect.delay, &suspect.difference, harmless..least, steps.clone(), is_cured, is_as_plain);
        let catch = Catch {
            who: Some(delay.who.clone()),
            at_ns: steps.map(|steps| steps.end().0),
            delay_ns: Some(least.0),
            cured_by_strict: Some(is_cured),
            ..self.catch(Verdict::Timing, text)
        };
        let name = format!("{} delayed by {}", delay.who, delay.by);
        Ok(self.with_pair(catch, name, suspect.trial))
    }

    fn catch(&self, verdict: Verdict, text: String) -> Catch {
        let runs = self.runner.done;
        Catch { verdict, who: None, at_ns: None, delay_ns: None, cured_by_strict: None, runs, text, pair: None }
    }

    fn varies(self, trial: Trial, difference: &Difference, text: String) -> Catch {
        let catch = Catch {
            who: difference.who.clone(),
            at_ns: difference.at.map(|at| at.0),
            ..self.catch(Verdict::Varies, text)
        };
        self.with_pair(catch, "Another run".to_owned(), trial)
    }

    fn with_pair(self, catch: Catch, name: String, other: Trial) -> Catch {
        let plain = Exhibit { name: "Plain run".to_owned(), recording: self.plain.behaviour.recording };
        Catch { pair: Some([plain, Exhibit { name, recording: other.behaviour.recording }]), ..catch }
    }
}
