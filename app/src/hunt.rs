//! Looks for the parameter values and seeds at which a scenario's behaviour changes.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::Behaviour;
use crate::engine::Setup;
use crate::progress::Progress;
use crate::runs;
use crate::scenario::{Change, ChangeError, Scenario};
use crate::time::{Duration, Span};
use crate::words::count;

pub const SAMPLES: u32 = 64;

/// Each run of a hunt ends here, unless a flag says otherwise.
pub const RECORDS_A_RUN: u64 = 5_000_000;

/// Between two neighbouring samples, no more thresholds than this are narrowed down.
const THRESHOLDS_A_GAP: usize = 4;

pub const CAVEAT: &str = "A hunt samples, so it can miss a window narrower than the gap between two samples.";

#[derive(Clone, Debug, PartialEq)]
pub struct Vary {
    pub param: String,
    pub low: Span,
    pub high: Span,
}

impl FromStr for Vary {
    type Err = ChangeError;

    fn from_str(text: &str) -> Result<Self, ChangeError> {
        match Change::param(text)? {
            Change::Param { name, value: Duration::Uniform(low, high) } => Ok(Self { param: name, low, high }),
            _ => Err(ChangeError::not_of_form(text, "NAME=LO..HI, such as work=0..300ms")),
        }
    }
}

impl Vary {
    /// From as low as the parameter may go to four times its value.
    pub fn around(scenario: &Scenario, param: &str, value: &Duration) -> Self {
        let typical = value.typical();
        let may_be_zero = scenario.check(&Change::Param { name: param.to_owned(), value: Duration::ZERO }, &[]).is_ok();
        let high = Span(typical.0.saturating_mul(4)).max(Span::MILLISECOND);
        Self { param: param.to_owned(), low: if may_be_zero { Span::ZERO } else { typical.per(4).max(Span(1)) }, high }
    }

    /// Evenly spaced, and then halving into the first gap, so that a wide range hides nothing small.
    fn values(&self, samples: u32) -> Vec<Span> {
        let width = i128::from((self.high - self.low).0);
        let even = (0..=samples).map(|step| width * i128::from(step) / i128::from(samples));
        let halving = (1..=10).map(|halvings| (width / i128::from(samples)) >> halvings);
        let mut values: Vec<Span> = even.chain(halving).map(|offset| self.low + Span(offset as i64)).collect();
        values.sort();
        values.dedup();
        values
    }
}

/// Of one seed: why it fails, and how it differs from the first.
type Verdict = (Option<String>, Option<String>);

pub struct Hunt {
    pub scenario: Arc<Scenario>,
    pub setup: Setup,
    /// Each is varied alone, with the others as `setup` has them.
    pub vary: Vec<Vary>,
    pub seeds: u32,
    pub samples: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Threshold {
    pub param: String,
    pub below_ns: Span,
    pub above_ns: Span,
    pub text: String,
    #[serde(skip)]
    pub fails: [bool; 2],
}

#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    pub value_ns: Span,
    pub extensions: u64,
    pub wall_ns: Span,
    /// Of the seeds.
    pub share_failed: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sweep {
    pub param: String,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Seeds {
    pub runs: u32,
    pub failed: Vec<u64>,
    /// Those that behave unlike the first.
    pub different: Vec<u64>,
    pub share_failed: f64,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Catch {
    pub thresholds: Vec<Threshold>,
    pub sweeps: Vec<Sweep>,
    pub seeds: Option<Seeds>,
    /// The run that is most worth keeping: one that fails, or else one that differs.
    #[serde(skip)]
    pub exhibit: Option<Setup>,
}

impl Hunt {
    pub fn run(&self, progress: &Progress) -> Result<Catch> {
        for vary in &self.vary {
            runs::scripted_engine(&self.scenario, &self.setup_at(&vary.param, vary.low))?;
        }
        if self.vary.is_empty() && self.seeds < 2 {
            bail!("there is nothing to hunt through: vary one of the scenario's `params`, or try two seeds or more");
        }
        progress.begin(
            self.vary.iter().map(|vary| vary.values(self.samples).len() as u64).chain([1]).sum::<u64>()
                * u64::from(self.seeds),
        );
        let mut catch = Catch { thresholds: Vec::new(), sweeps: Vec::new(), seeds: None, exhibit: None };
        for vary in &self.vary {
            self.sweep(vary, &mut catch, progress)?;
        }
        if self.seeds > 1 {
            catch.seeds = Some(self.across_seeds(progress)?);
        }
        let with_seed = |seed: &u64| Setup { seed: Some(*seed), ..self.setup.clone() };
        let failing_side = catch.thresholds.iter().find_map(|threshold| match threshold.fails {
            [false, true] => Some(self.setup_at(&threshold.param, threshold.above_ns)),
            [true, false] => Some(self.setup_at(&threshold.param, threshold.below_ns)),
            _ => None,
        });
        let failing = failing_side
            .or(catch.seeds.as_ref().and_then(|seeds| seeds.failed.first().map(with_seed)))
            .or(catch.exhibit.take());
        let differing = catch.thresholds.first().map(|threshold| self.setup_at(&threshold.param, threshold.above_ns));
        catch.exhibit =
            failing.or(differing).or(catch.seeds.as_ref().and_then(|seeds| seeds.different.first().map(with_seed)));
        Ok(catch)
    }

    pub fn setup_at(&self, param: &str, value: Span) -> Setup {
        let mut setup = self.setup.clone();
        setup.changes.push(Change::Param { name: param.to_owned(), value: Duration::Fixed(value) });
        setup
    }

    fn seed(&self, index: u32) -> u64 {
        self.setup.seed.unwrap_or(self.scenario.seed).wrapping_add(index.into())
    }

    fn observe(&self, setup: &Setup, seed: u32, progress: &Progress) -> Result<Behaviour> {
        let mut engine =
            runs::scripted_engine(&self.scenario, &Setup { seed: Some(self.seed(seed)), ..setup.clone() })?;
        let mut behaviour = Behaviour::default();
        runs::drain(&mut engine, |batch, names| {
            behaviour.fold(&batch.records, names);
            progress.advance(0)
        })?;
        progress.advance(1)?;
        Ok(behaviour)
    }

    fn sweep(&self, vary: &Vary, catch: &mut Catch, progress: &Progress) -> Result<()> {
        let sample = |value: Span| {
            let setup = self.setup_at(&vary.param, value);
            let first = self.observe(&setup, 0, progress)?;
            let others = (1..self.seeds)
                .into_par_iter()
                .map(|seed| Ok((!self.observe(&setup, seed, progress)?.passed).then_some(seed)));
            let failed: Vec<u32> = (!first.passed)
                .then_some(0)
                .into_iter()
                .chain(others.collect::<Result<Vec<_>>>()?.into_iter().flatten())
                .collect();
            Ok((value, first, failed))
        };
        let sampled = vary.values(self.samples).into_par_iter().map(sample).collect::<Result<Vec<_>>>()?;
        let narrowed = sampled.par_windows(2).map(|pair| {
            let mut found = Vec::new();
            self.narrow(&vary.param, (pair[0].0, &pair[0].1), (pair[1].0, &pair[1].1), &mut found, progress)
                .map(|()| found)
        });
        catch.thresholds.extend(narrowed.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let failing = sampled.iter().find_map(|(value, _, failed)| {
            Some(Setup { seed: Some(self.seed(*failed.first()?)), ..self.setup_at(&vary.param, *value) })
        });
        catch.exhibit = catch.exhibit.take().or(failing);
        let samples = sampled.iter().map(|(value, behaviour, failed)| Sample {
            value_ns: *value,
            extensions: behaviour.extensions,
            wall_ns: behaviour.wall,
            share_failed: failed.len() as f64 / f64::from(self.seeds),
        });
        catch.sweeps.push(Sweep { param: vary.param.clone(), samples: samples.collect() });
        Ok(())
    }

    /// Halves the gap between two values that behave differently, down to a nanosecond.
    fn narrow(
        &self,
        param: &str,
        below: (Span, &Behaviour),
        above: (Span, &Behaviour),
        found: &mut Vec<Threshold>,
        progress: &Progress,
    ) -> Result<()> {
        let Some(change) = below.1.change_to(above.1, &self.scenario.names).filter(|_| found.len() < THRESHOLDS_A_GAP)
        else {
            return Ok(());
        };
        if (above.0 - below.0).0 <= 1 {
            // The round side is the one to name.
            let from = if below.0.0 % 1000 == 0 {
                format!("Above {param} = {}", below.0.exact())
            } else {
                format!("From {param} = {}", above.0.exact())
            };
            let fails = [!below.1.passed, !above.1.passed];
            found.push(Threshold {
                param: param.to_owned(),
                below_ns: below.0,
                above_ns: above.0,
                text: format!("{from}: {change}."),
                fails,
            });
            return Ok(());
        }
        progress.add_to_total(1);
        let value = Span(below.0.0.midpoint(above.0.0));
        let middle = self.observe(&self.setup_at(param, value), 0, progress)?;
        self.narrow(param, below, (value, &middle), found, progress)?;
        self.narrow(param, (value, &middle), above, found, progress)
    }

    fn across_seeds(&self, progress: &Progress) -> Result<Seeds> {
        let first = self.observe(&self.setup, 0, progress)?;
        let judge = |behaviour: &Behaviour| (behaviour.failure(), first.change_to(behaviour, &self.scenario.names));
        let others = (1..self.seeds)
            .into_par_iter()
            .map(|seed| self.observe(&self.setup, seed, progress).map(|behaviour| judge(&behaviour)));
        let verdicts = [vec![judge(&first)], others.collect::<Result<_>>()?].concat();
        let seeds_with = |pick: fn(&Verdict) -> Option<&String>| -> Vec<(u64, &String)> {
            verdicts.iter().zip(0..).filter_map(|(verdict, index)| Some((self.seed(index), pick(verdict)?))).collect()
        };
        let (failed, different) = (seeds_with(|verdict| verdict.0.as_ref()), seeds_with(|verdict| verdict.1.as_ref()));
        let (all, share_failed) = (count(self.seeds.into(), "seed"), failed.len() as f64 / f64::from(self.seeds));
        let text = match (failed.first(), different.first()) {
            (Some((seed, why)), _) => {
                format!("{} of {all} fail ({:.0}%). With seed {seed}, {why}.", failed.len(), share_failed * 100.0)
            }
            (None, Some((seed, how))) => format!(
                "None of {all} fails, but {} behave unlike the first. With seed {seed}, {how}.",
                different.len()
            ),
            (None, None) => format!("All {all} pass, and behave alike."),
        };
        let numbers = |seeds: &[(u64, &String)]| seeds.iter().map(|seed| seed.0).collect();
        Ok(Seeds { runs: self.seeds, failed: numbers(&failed), different: numbers(&different), share_failed, text })
    }
}
