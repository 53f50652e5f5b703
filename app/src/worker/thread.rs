//! The loop of a worker that turns an engine.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{RecvTimeoutError, TryRecvError, select};

use super::driver::{Driver, Turn};
use super::link::{Link, Order, Update};
use super::pacer::{Pace, Sleeper};
use crate::analysis::Run;
use crate::engine::{Checkpoints, Input, Replay, Setup};
use crate::files::Outputs;
use crate::remote::Attendance;
use crate::trace::{Batch, Kinds, Lane, Pos};

/// Small batches wait this long for company, which is less than a frame.
const GATHER_FOR: Duration = Duration::from_millis(8);
const FULL_BATCH: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Paused,
    Playing,
    Seeking(Kinds, Option<Lane>),
}

/// The window has hung up.
struct Dismissed;

struct Loop<'a> {
    driver: Driver,
    mode: Mode,
    outputs: Outputs,
    link: &'a Link,
    unsent: VecDeque<Update>,
    published: Instant,
    attendance: Option<Attendance>,
    record_cap: u64,
    sleeper: Sleeper,
}

pub(crate) enum Start {
    /// With the batch that was taken from it to begin the window's trace, and further files to write the run to.
    Fresh(Box<Driver>, Batch, Box<Outputs>),
    /// Goes on from the end of a run, having run its last stretch again.
    Resume(Box<Run>),
    /// The same, but from after this many of its records.
    Fork(Box<Run>, Pos),
}

/// Turns an engine until the window hangs up. It starts paused, and begins from and adds to `checkpoints`.
pub(crate) fn drive(start: Start, checkpoints: Checkpoints, link: &Link) -> Result<()> {
    let (run, fork_at) = match start {
        Start::Fresh(mut driver, first, mut outputs) => {
            let failure = outputs.append(&first, Some(driver.engine.names())).err();
            driver.checkpoints = Some(checkpoints);
            let mut turning = Loop::new(*driver, *outputs, link);
            turning.report(failure);
            turning.run();
            return Ok(());
        }
        Start::Resume(run) => (run, None),
        Start::Fork(run, at) => (run, Some(at)),
    };
    const DIFFERS: &str = "running it again gives other records";
    let target = fork_at.unwrap_or(run.trace.len());
    let mut replay = Replay::resuming(&run.trace, target, &checkpoints).context(DIFFERS)?;
    link.progress.begin(target.saturating_sub(replay.checked()) as u64);
    while let Some(batch) = replay.next_batch().context(DIFFERS)? {
        if link.progress.advance(batch.records.len() as u64).is_err() {
            return Ok(());
        }
    }
    let (mut engine, cut) = replay.go_on();
    if Setup::of(&run.trace.origin).is_some_and(|setup| setup.listening) {
        // An ended run refuses this, and has no need of it.
        let _ = engine.apply(engine.wall(), Input::Detach);
    }
    // A session that was cut short may have names from beyond its last record.
    if fork_at.is_some() || cut != run.trace.cut() || !run.is_tallied() {
        let mut shared = run.prefix(cut);
        shared.tally();
        *shared.trace.origin_mut() = run.trace.origin.for_new_file();
        link.send(Update::Begins(Box::new(shared)));
    }
    drop(run);
    link.progress.begin(0);
    let mut driver = Driver::new(engine, Pace::FlatOut);
    driver.checkpoints = Some(checkpoints);
    Loop::new(driver, Outputs::default(), link).run();
    Ok(())
}

impl<'a> Loop<'a> {
    fn new(driver: Driver, outputs: Outputs, link: &'a Link) -> Self {
        Self {
            record_cap: driver
                .engine
                .caps()
                .pause_at
                .map_or(u64::MAX, |cap| cap.max(2 * driver.engine.position() as u64)),
            driver,
            mode: Mode::Paused,
            outputs,
            link,
            unsent: VecDeque::new(),
            published: Instant::now(),
            attendance: None,
            sleeper: Sleeper::default(),
        }
    }

    fn run(mut self) {
        while self.go_round().is_ok() {}
        if let Some(server) = &mut self.driver.server {
            server.close(&self.driver.engine);
        }
        self.publish();
        if let Err(error) = self.outputs.finish() {
            // The window may be closing, so the terminal is told too.
            eprintln!("error: {error:#}");
            self.report(Some(error));
        }
        for update in self.unsent {
            self.link.send(update);
        }
    }

    fn go_round(&mut self) -> Result<(), Dismissed> {
        self.send_updates()?;
        // A real program that owns the clock cannot be paused, so its run goes on regardless.
        if self.mode == Mode::Paused && self.driver.can_pause() {
            self.publish_and_flush();
            self.send_updates()?;
            if self.mode == Mode::Paused {
                self.obey(self.link.orders.recv().map_err(|_| Dismissed)?);
            }
            return Ok(());
        }
        match self.link.orders.try_recv() {
            Ok(order) => self.obey(order),
            Err(TryRecvError::Disconnected) => return Err(Dismissed),
            Err(TryRecvError::Empty) => self.take_turn()?,
        }
        Ok(())
    }

    fn take_turn(&mut self) -> Result<(), Dismissed> {
        let turn = match self.mode {
            Mode::Seeking(kinds, lane) => self
                .driver
                .turn(Some(&|record| record.kinds().meets(kinds) && lane.is_none_or(|lane| lane == record.lane))),
            Mode::Playing | Mode::Paused => self.driver.turn(None),
        };
        let records = self.driver.engine.position() as u64;
        match turn {
            Turn::Found | Turn::Ended => self.stop(false),
            _ if records >= self.record_cap && self.mode != Mode::Paused => {
                self.stop(false);
                self.unsent.push_back(Update::AtCap(records));
                self.record_cap = records * 2;
            }
            Turn::Again
                if self.driver.engine.fresh_records().len() < FULL_BATCH && self.published.elapsed() < GATHER_FOR => {}
            Turn::Again => self.publish(),
            Turn::SleepUntil(deadline) => return self.sleep_until(deadline),
        }
        Ok(())
    }

    fn sleep_until(&mut self, deadline: Instant) -> Result<(), Dismissed> {
        if deadline > self.published + GATHER_FOR {
            if deadline > Instant::now() + GATHER_FOR * 10 {
                self.publish_and_flush()
            } else {
                self.publish()
            }
            if !self.unsent.is_empty() {
                return Ok(());
            }
        }
        let orders = &self.link.orders;
        let heard = self.sleeper.until(deadline, |span| {
            Some(orders.recv_timeout(span)).filter(|heard| !matches!(heard, Err(RecvTimeoutError::Timeout)))
        });
        heard.map_or(Ok(()), |order| order.map(|order| self.obey(order)).map_err(|_| Dismissed))
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Play(pace, head) => {
                self.driver.play(pace, head);
                self.mode = Mode::Playing;
            }
            Order::Seek(kinds, lane) => {
                self.driver.play(Pace::FlatOut, 0);
                self.mode = Mode::Seeking(kinds, lane);
            }
            Order::Pause => self.stop(true),
            // The window finds an engine's breakpoints in its records.
            Order::Break(_) => {}
            Order::Apply(input) => {
                let refused = self.driver.apply(input).err();
                self.unsent.extend(refused.map(|why| Update::Notice(format!("That could not be done: {why}."))));
                self.publish();
                self.unsent.push_back(Update::Applied);
            }
        }
    }

    fn stop(&mut self, was_asked_to: bool) {
        self.mode = Mode::Paused;
        if self.driver.can_pause() {
            self.driver.pause();
        }
        self.publish_and_flush();
        if self.driver.engine.outcome().is_some() {
            let failure = self.outputs.finish().err();
            self.report(failure);
        }
        self.unsent.push_back(Update::Stopped { last_step_began: self.driver.engine.last_step_began(), was_asked_to });
    }

    fn publish(&mut self) {
        self.published = Instant::now();
        let batch = self.driver.engine.take_batch();
        let failure = self.outputs.append(&batch, Some(self.driver.engine.names())).err();
        self.report(failure);
        if !batch.is_empty() {
            self.unsent.push_back(Update::Batch(batch));
        }
        if let Some(server) = &mut self.driver.server {
            self.unsent.extend(
                server
                    .take_notices()
                    .into_iter()
                    .filter(|notice| notice.is_trouble)
                    .map(|notice| Update::Notice(notice.text)),
            );
            let attendance = server.attendance();
            if self.attendance.replace(attendance.clone()).as_ref() != Some(&attendance) {
                self.unsent.push_back(Update::Attendance(attendance));
            }
        }
    }

    fn publish_and_flush(&mut self) {
        self.publish();
        let failure = self.outputs.flush().err();
        self.report(failure);
    }

    fn report(&mut self, failure: Option<anyhow::Error>) {
        self.unsent.extend(failure.map(|error| Update::Notice(format!("{error:#}"))));
    }

    /// Waits for room in the channel, and hears orders meanwhile.
    fn send_updates(&mut self) -> Result<(), Dismissed> {
        while !self.unsent.is_empty() {
            select! {
                send(self.link.updates, self.unsent.pop_front().unwrap_or(Update::Batch(Default::default()))) -> sent => {
                    sent.map_err(|_| Dismissed)?;
                    (self.link.wake)();
                }
                recv(self.link.orders) -> order => self.obey(order.map_err(|_| Dismissed)?),
            }
        }
        Ok(())
    }
}
