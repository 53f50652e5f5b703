//! An engine with its pacing and its sockets. The window's worker and the command line both turn it.

use std::time::{Duration, Instant};

use super::pacer::{Pace, Pacer};
use crate::engine::{Checkpoints, Engine, Input, Refusal};
use crate::remote::Server;
use crate::time::WallTime;
use crate::trace::{Axis, Place, Record};

pub struct Driver {
    pub engine: Engine,
    /// Filled as the run goes.
    pub checkpoints: Option<Checkpoints>,
    pub(crate) server: Option<Server>,
    pacer: Pacer,
}

#[derive(Debug, PartialEq)]
pub enum Turn {
    /// Turn again as soon as is convenient.
    Again,
    SleepUntil(Instant),
    /// It made a record that it was told to stop at.
    Found,
    Ended,
}

/// Few enough steps that a command is heard well within a millisecond.
const STEPS_A_TURN: usize = 2048;

/// The longest that a turn waits for the network, and so keeps a command waiting.
const NETWORK_WAIT: Duration = Duration::from_millis(10);

impl Driver {
    /// It starts paused.
    pub fn new(engine: Engine, pace: Pace) -> Self {
        Self { engine, checkpoints: None, server: None, pacer: Pacer::paused(pace, 0) }
    }

    /// With real programs, wall time is the machine's clock less the time spent paused.
    pub(crate) fn serving(engine: Engine, server: Server) -> Self {
        Self { server: Some(server), ..Self::new(engine, Pace::MACHINE_CLOCK) }
    }

    /// Plays on at `pace`, from `head` if that is further along its axis than the engine is.
    pub fn play(&mut self, pace: Pace, head: i64) {
        if self.server.is_none() {
            let here = Place {
                pos: self.engine.position().saturating_sub(1),
                sim: self.engine.sim(),
                wall: self.engine.wall(),
            };
            self.pacer =
                Pacer::paused(pace, if let Pace::Along { axis, .. } = pace { here.on(axis).max(head) } else { 0 });
        }
    }

    /// A real program that owns the clock waits for no one.
    pub fn can_pause(&self) -> bool {
        !self.engine.has_remote_owner() || self.engine.outcome().is_some()
    }

    pub fn pause(&mut self) {
        self.pacer.pause();
        self.engine.come_to_rest();
        if self.engine.remotes_at_work().next().is_some() {
            // Only an ended run refuses this.
            let _ = self.apply(Input::Paused);
        }
    }

    /// Applies an input at the playhead, which may lie in the middle of a sleep.
    pub fn apply(&mut self, input: Input) -> Result<(), Refusal> {
        let is_on_wall = matches!(self.pacer.pace, Pace::Along { axis: Axis::Wall, .. });
        self.engine.apply(if is_on_wall { WallTime(self.pacer.head()) } else { self.engine.wall() }, input)
    }

    /// Does what is due, stopping early after a record that is `wanted`.
    pub fn turn(&mut self, wanted: Option<&dyn Fn(&Record) -> bool>) -> Turn {
        if let Some(server) = &mut self.server
            && !server.gather(&mut self.engine, NETWORK_WAIT)
        {
            return Turn::Again;
        }
        self.pacer.resume();
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.offer(&self.engine);
        }
        let turn = self.step_while_due(wanted);
        let Some(server) = &mut self.server else { return turn };
        server.deliver(&mut self.engine);
        let wait = match turn {
            Turn::Ended if self.engine.outcome().is_some() => {
                server.close(&self.engine);
                return turn;
            }
            Turn::Found => return turn,
            Turn::Ended => NETWORK_WAIT,
            Turn::Again => Duration::ZERO,
            Turn::SleepUntil(deadline) => deadline.saturating_duration_since(Instant::now()).min(NETWORK_WAIT),
        };
        let seen = self.engine.fresh_records().len();
        server.exchange(&mut self.engine, wait, wanted.is_some(), &|| WallTime(self.pacer.head()));
        if wanted.is_some_and(|wanted| self.engine.fresh_records()[seen..].iter().any(wanted)) {
            Turn::Found
        } else {
            Turn::Again
        }
    }

    /// `Ended` here means only that the engine has nothing to do.
    fn step_while_due(&mut self, wanted: Option<&dyn Fn(&Record) -> bool>) -> Turn {
        if self.pacer.pace == Pace::FlatOut && wanted.is_none() {
            return if self.engine.step_batch() { Turn::Again } else { Turn::Ended };
        }
        let mut head = self.pacer.head();
        for _ in 0..STEPS_A_TURN {
            if let Pace::Along { axis, .. } = self.pacer.pace
                && let Some(due) = self.engine.due()
            {
                let x = Place { pos: self.engine.position(), sim: due.sim, wall: due.wall }.on(axis);
                if x > head {
                    head = self.pacer.head();
                }
                if x > head {
                    return Turn::SleepUntil(self.pacer.reaches(x));
                }
            }
            let seen = self.engine.fresh_records().len();
            if !self.engine.step() {
                return Turn::Ended;
            }
            if wanted.is_some_and(|wanted| self.engine.fresh_records()[seen..].iter().any(wanted)) {
                return Turn::Found;
            }
        }
        Turn::Again
    }
}
