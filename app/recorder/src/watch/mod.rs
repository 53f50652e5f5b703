//! The recording's thread: the shell of processes, files and signals around the state machines.
//!
//! It goes in rounds. Each takes the orders that have come, reads what the command has written ([`gather`]), lets the
//! gate decide ([`gating`]), and asks whether the run is over. Then it is closed ([`finish`]).

mod finish;
mod gather;
mod gating;
mod quiet;
mod rebuilding;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::time::Duration;

use crossbeam_channel::Receiver;

use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::words::list;

use self::gather::Logs;
use self::gating::Gating;
use crate::hunt::Checker;
use crate::launch::Launched;
use crate::observer::Observer;
use crate::sampler::{Sample, Sampler};
use crate::sink::Sink;
use crate::sources::{Output, Streams};
use crate::supervisor::Supervisor;
use crate::system::{self, Exit, Resumptions, Sleeps, StopRequest};
use crate::{Console, Order, Request};

/// Between rounds: while a lane may come to the gate at any moment, while the gate is closed, and otherwise.
const SHORTEST_REST: Duration = Duration::from_micros(100);
const SHORT_REST: Duration = Duration::from_millis(2);
const REST: Duration = Duration::from_millis(5);
/// What a command leaves in the background has this long to show that it takes part.
const BACKGROUND: Span = Span::millis(2_000);
/// `timeout` and service managers send one signal twice: to us, and to the whole job.
const SAME_SIGNAL: Span = Span::millis(100);
/// When a signal has ended the command, how long we wait to see whether the same signal is on its way to us.
const SIGNAL_ON_ITS_WAY: Duration = Duration::from_millis(200);
/// A command that ends this soon after a signal needs no word.
const SAY_WAITING_AFTER: Span = Span::millis(500);

pub enum Message {
    Order(Order),
    Signal(StopRequest),
    Stop,
    /// Nobody is watching any more. Unlike a second `Stop`, it hurries nothing.
    Abandoned,
}

/// Why the recording ends.
#[derive(Clone, Copy, PartialEq)]
enum Why {
    CommandEnded,
    Stalled,
    /// Steps kept coming, but all for one instant.
    Livelocked,
    ReachedUntil(SimTime),
    Stopped,
    /// It got a signal while it hung. What it does from then on is no part of the run.
    SignalledInHang,
    /// It had been asked to end, and was asked again.
    Hurried,
}

/// Says when something is due that is done only so often.
#[derive(Default)]
struct Every(i64);

impl Every {
    fn is_due(&mut self, period: Span, now: i64) -> bool {
        let is_due = Span(now - self.0) >= period;
        if is_due {
            self.0 = now;
        }
        is_due
    }
}

#[derive(Default)]
struct Chores {
    look_for_ended: Every,
    look_for_unreached: Every,
    look_for_leftovers: Every,
    send: Every,
    flush: Every,
}

pub struct Watch {
    request: Request,
    launched: Launched,
    sink: Sink,
    messages: Receiver<Message>,
    observer: Observer,
    supervisor: Supervisor,
    streams: Streams,
    logs: Logs,
    sampler: Option<Sampler>,
    /// One that ended after the events that have been heard.
    next_sample: Option<Sample>,
    output: Option<Output>,
    gating: Gating,
    checker: Option<Checker>,
    resumptions: Resumptions,
    sleeps: Sleeps,
    chores: Chores,
    /// Wall times: of the start, of this round, and up to which all events have been heard.
    began: i64,
    now: i64,
    heard_up_to: i64,
    /// When a record was last made.
    recorded_at: i64,
    exit: Option<(Exit, i64)>,
    /// When the command got a signal that was meant for it, and whether we have said that we wait.
    signalled: Option<(i64, bool)>,
    has_told_of_background: bool,
    /// Looking for what the command left running reads every process of the machine, so it is not done twice.
    has_left_nothing: bool,
    /// The Python processes that have our probes, and those that were seen without.
    reached: HashSet<u32>,
    unreached: HashMap<u32, Vec<OsString>>,
}

impl Watch {
    pub fn new(request: &Request, mut launched: Launched, mut sink: Sink, messages: Receiver<Message>) -> Self {
        let now = system::now();
        let is_kept = matches!(request.console, Console::Copied | Console::Kept);
        launched.notices.drain(..).for_each(|notice| sink.notice(notice));
        Self {
            request: request.clone(),
            observer: Observer::new(request),
            supervisor: Supervisor::new(request.stall_after.map(|limit| Span(limit.as_nanos() as i64))),
            streams: Streams::new(launched.folder.path()),
            logs: Logs::new(request, &launched),
            output: is_kept.then(|| Output::new(launched.folder.output_paths(), request.console == Console::Copied)),
            sampler: (request.takes_samples && system::CAN_READ_STACKS).then(Sampler::start),
            next_sample: None,
            gating: Gating::default(),
            checker: request.expected.as_ref().map(Checker::new),
            resumptions: Resumptions::watch(),
            sleeps: Sleeps::watch(),
            chores: Chores { look_for_unreached: Every(now), ..Chores::default() },
            launched,
            sink,
            messages,
            began: now,
            now,
            heard_up_to: now,
            recorded_at: now,
            exit: None,
            signalled: None,
            has_told_of_background: false,
            has_left_nothing: false,
            reached: HashSet::new(),
            unreached: HashMap::new(),
        }
    }

    pub fn run(mut self) {
        let why = loop {
            if let Some(why) = self.round() {
                break why;
            }
        };
        self.finish(why);
    }

    fn round(&mut self) -> Option<Why> {
        let first = system::receive_within(&self.messages, self.rest());
        self.read_clock();
        for message in first.into_iter().chain(self.messages.clone().try_iter()) {
            if let Some(why) = self.hear(message) {
                return Some(why);
            }
        }
        if let Some(why) = self.look_for_exit_and_its_signal() {
            return Some(why);
        }
        self.gather();
        if let Some(time) = self.run_gate() {
            return Some(Why::ReachedUntil(time));
        }
        self.say_that_we_wait();
        if self.is_over() { Some(Why::CommandEnded) } else { self.supervise() }
    }

    fn rest(&self) -> Duration {
        if self.streams.is_behind() {
            Duration::ZERO
        } else if self.observer.gate.is_busy() || self.gating.has_just_admitted(self.now) {
            SHORTEST_REST
        } else if self.observer.gate.epoch() != 0 && !self.observer.gate.is_holding() {
            SHORT_REST
        } else {
            REST
        }
    }

    fn read_clock(&mut self) {
        let before = std::mem::replace(&mut self.now, system::now());
        let has_resumed = self.resumptions.has_resumed();
        if let Some(length) = self.sleeps.length() {
            self.observer.was_suspended(length);
            if cfg!(target_os = "macos") {
                self.streams.catch_up_after_sleep(length);
            }
        } else if has_resumed {
            // The stop came either in the rest, or in the round before it.
            self.observer.was_suspended(Span(self.now - before));
        }
    }

    fn hear(&mut self, message: Message) -> Option<Why> {
        match (message, self.signalled) {
            (Message::Order(order), _) => {
                self.observer.gate.order(order);
                self.gating.has_news = true;
                None
            }
            (message, Some((when, _))) => self.is_second_request(&message, when).then_some(Why::Hurried),
            (Message::Signal(signal), None) => {
                if !self.launched.witness.was_signalled() && self.exit.is_none() {
                    self.launched.family.signal(signal);
                }
                self.command_was_signalled()
            }
            // A Ctrl+C that closes the window has reached the command too, and it may be saving its work.
            (_, None) if self.launched.witness.was_signalled() => self.command_was_signalled(),
            (_, None) => Some(Why::Stopped),
        }
    }

    fn is_second_request(&self, message: &Message, first: i64) -> bool {
        matches!(message, Message::Signal(_) | Message::Stop) && Span(system::now() - first) > SAME_SIGNAL
    }

    fn command_was_signalled(&mut self) -> Option<Why> {
        self.signalled = Some((system::now(), false));
        self.observer.is_interrupted = true;
        self.observer.gate.open_for_good();
        self.supervisor.looks_hung().then_some(Why::SignalledInHang)
    }

    fn say_that_we_wait(&mut self) {
        if let Some((when, has_said @ false)) = &mut self.signalled
            && Span(self.now - *when) > SAY_WAITING_AFTER
            && self.exit.is_none()
        {
            *has_said = true;
            self.sink.say("Waiting for the command to end by itself. A second Ctrl+C kills it.".to_owned());
        }
    }

    /// Ctrl+C can end the command before word of it has come through our own threads, and that is no death.
    fn look_for_exit_and_its_signal(&mut self) -> Option<Why> {
        let had_exited = self.exit.is_some();
        self.look_for_exit();
        if had_exited || self.signalled.is_some() || !matches!(self.exit, Some((Exit::Signal(_), _))) {
            return None;
        }
        let message = self.messages.recv_timeout(SIGNAL_ON_ITS_WAY).ok()?;
        self.hear(message)
    }

    fn look_for_exit(&mut self) {
        if self.exit.is_none()
            && let Ok(Some(status)) = self.launched.child.try_wait()
        {
            self.exit = Some((system::exit_of(status), self.now));
            self.chores.look_for_ended = Every::default();
        }
    }

    /// What the command has left in the background is followed for as long as it takes part.
    fn is_over(&mut self) -> bool {
        let Some((_, exited)) = self.exit else { return false };
        if !self.chores.look_for_leftovers.is_due(Span::millis(100), self.now) {
            return false;
        }
        let left = self.launched.family.names();
        if left.is_empty() {
            self.has_left_nothing = true;
            return true;
        }
        if Span(self.now - exited) < BACKGROUND {
            return false;
        }
        let takes_part = self.observer.has_lanes() || self.supervisor.quiet() < BACKGROUND;
        if takes_part && self.signalled.is_none() && !std::mem::replace(&mut self.has_told_of_background, true) {
            self.sink.say(format!("The command has ended. Still recording {}; Ctrl+C stops that.", list(&left)));
        }
        !takes_part || self.signalled.is_some()
    }
}
