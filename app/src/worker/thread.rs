//! The worker's own side: its loop.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError, select};

use super::{Driver, Order, Pace, Sleeper, Start, Surroundings, Turn, Update};
use crate::analysis::Run;
use crate::engine::Input;
use crate::files::Outputs;
use crate::progress::Progress;
use crate::remote::Attendance;
use crate::runs;
use crate::trace::{Kinds, Lane, Origin};

/// Small batches wait this long for company, which is less than a frame.
const GATHER_FOR: Duration = Duration::from_millis(8);
const FULL_BATCH: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Paused,
    Playing,
    Seeking(Kinds, Option<Lane>),
}

/// The window has dropped its end of the channels.
struct Dismissed;

struct Loop<'a> {
    driver: Driver,
    mode: Mode,
    outputs: Outputs,
    orders: &'a Receiver<Order>,
    updates: &'a Sender<Update>,
    wake: &'a (dyn Fn() + Send + Sync),
    unsent: VecDeque<Update>,
    published: Instant,
    attendance: Option<Attendance>,
    record_cap: u64,
    sleeper: Sleeper,
}

pub(super) fn work(
    start: Start,
    mut outputs: Outputs,
    orders: &Receiver<Order>,
    updates: &Sender<Update>,
    progress: &Progress,
    surroundings: &Surroundings,
) -> Result<(), String> {
    let mut unsent = VecDeque::new();
    let mut keep_recovery = |origin: &Origin, outputs: &mut Outputs| {
        let kept = surroundings.recovery_folder.as_ref().map_or(Ok(()), |folder| outputs.keep_recovery(folder, origin));
        unsent.extend(kept.err().map(|error| Update::Notice(format!("{error:#}"))));
    };
    let (recording, fork_at) = match start {
        Start::Fresh(driver, origin, first) => {
            keep_recovery(&origin, &mut outputs);
            unsent.extend(
                outputs
                    .append(&first, Some(driver.engine.names()))
                    .err()
                    .map(|error| Update::Notice(format!("{error:#}"))),
            );
            Loop::new(*driver, outputs, orders, updates, surroundings, unsent).run();
            return Ok(());
        }
        Start::Resume(recording) => (recording, None),
        Start::Fork(recording, at) => (recording, Some(at)),
    };
    let origin = recording.origin.for_new_file();
    keep_recovery(&origin, &mut outputs);
    let mut forked = fork_at.map(|_| Run::new(origin));
    let replayed = runs::replay(&recording, fork_at.unwrap_or(recording.len()), progress, |batch| {
        unsent.extend(outputs.append(batch, None).err().map(|error| Update::Notice(format!("{error:#}"))));
        forked.iter_mut().for_each(|run| run.append(batch));
    });
    let Ok(replayed) = replayed else { return Ok(()) };
    let mut engine = replayed.map_err(|mismatch| {
        format!("it cannot go on from here, since running it again gives other records: {mismatch}")
    })?;
    // A session that was cut short may lack the rest of its last step, or have names from beyond it.
    let is_ragged = engine.position() != recording.len()
        || engine.names().word_count() != recording.names.word_count()
        || engine.names().lane_count() != recording.names.lane_count();
    if forked.is_none() && is_ragged {
        drop(outputs);
        let end = recording.len();
        return work(Start::Fork(recording, end), Outputs::default(), orders, updates, progress, surroundings);
    }
    if crate::engine::Setup::of(&recording.origin).is_some_and(|setup| setup.listening) {
        // An ended run refuses this, and has no need of it.
        let _ = engine.apply(engine.wall(), Input::Detach);
    }
    drop(recording);
    unsent.extend(forked.map(|run| Update::Forked(Box::new(run))));
    progress.begin(0);
    Loop::new(Driver::new(engine, Pace::FlatOut), outputs, orders, updates, surroundings, unsent).run();
    Ok(())
}

impl<'a> Loop<'a> {
    fn new(
        driver: Driver,
        outputs: Outputs,
        orders: &'a Receiver<Order>,
        updates: &'a Sender<Update>,
        surroundings: &'a Surroundings,
        unsent: VecDeque<Update>,
    ) -> Self {
        Self {
            record_cap: driver
                .engine
                .caps()
                .pause_at
                .map_or(u64::MAX, |cap| cap.max(2 * driver.engine.position() as u64)),
            driver,
            mode: Mode::Paused,
            outputs,
            orders,
            updates,
            wake: &*surroundings.wake,
            unsent,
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
            eprintln!("error: {error:#}");
        }
    }

    fn go_round(&mut self) -> Result<(), Dismissed> {
        self.send_updates()?;
        // A real program that owns the clock cannot be paused, so its run goes on regardless.
        if self.mode == Mode::Paused && self.driver.can_pause() {
            self.publish_and_flush();
            self.send_updates()?;
            if self.mode == Mode::Paused {
                self.obey(self.orders.recv().map_err(|_| Dismissed)?);
            }
            return Ok(());
        }
        match self.orders.try_recv() {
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
        let orders = self.orders;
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
            Order::Apply(input) => {
                let refused = self.driver.apply(input).err();
                self.unsent.extend(refused.map(|why| Update::Notice(format!("That could not be done: {why}."))));
                self.publish();
                self.unsent.push_back(Update::Applied);
            }
            Order::Remember(view) => {
                let failure = self.outputs.remember(&view).err();
                self.report(failure);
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
                send(self.updates, self.unsent.pop_front().unwrap_or(Update::Batch(Default::default()))) -> sent => {
                    sent.map_err(|_| Dismissed)?;
                    (self.wake)();
                }
                recv(self.orders) -> order => self.obey(order.map_err(|_| Dismissed)?),
            }
        }
        Ok(())
    }
}
