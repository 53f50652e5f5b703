//! The recording's thread: gathers lines until the command ends, or has to be ended.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::helics::Profile;
use super::launch::{self, Launched};
use super::probed::Probed;
use super::sink::{Close, Sink};
use super::tail::Tail;
use super::{Request, nothing, ns3};
use crate::analysis::FindingKind;
use crate::system::{self, Exit, StopRequest};
use crate::time::Span;
use crate::trace::Outcome;
use crate::words::list;

const TICK: Duration = Duration::from_millis(20);
/// How much later than another process's a line may come, and still be put before it.
const LATE_LINES: Duration = Duration::from_millis(500);
const SAY_AFTER: Duration = Duration::from_secs(5);
/// At most this often, since it takes a whole report.
const LOOK_FOR_LIVELOCK: Duration = Duration::from_secs(1);
/// The probes need this long to get the stack of C code that holds the interpreter's lock.
const WAIT_FOR_STACKS: Duration = Duration::from_secs(3);
/// For how long loading a program counts as moving, while it keeps a processor busy.
const LOADING: Duration = Duration::from_secs(30);
/// How long processes are given to end by themselves, each time that they are asked or expected to.
const GRACE: Duration = Duration::from_secs(2);

enum Why {
    CommandEnded,
    Stalled,
    /// Lines kept coming, but all for one instant.
    Livelocked,
    Asked(StopRequest),
}

pub struct Watch {
    request: Request,
    launched: Launched,
    sink: Sink,
    stops: Receiver<StopRequest>,
    probed: Probed,
    trace: Tail,
    profile: Profile,
    ns3: Option<Receiver<Vec<u8>>>,
    began: Instant,
    exit: Option<(Exit, Instant)>,
    /// The movement after which a stall was last spoken of.
    said_of: Option<Instant>,
    /// When a livelock was last looked for, and the advance after which one was last spoken of.
    looked_for_livelock: Instant,
    said_of_livelock: Option<Instant>,
    /// The processor time that the command had used while loading, and when it was last seen to grow.
    loading: (Duration, Instant),
}

fn rounded(duration: Duration) -> Span {
    Span::millis(duration.as_millis() as i64 / 100 * 100)
}

impl Watch {
    pub fn new(request: &Request, mut launched: Launched, sink: Sink, stops: Receiver<StopRequest>) -> Self {
        let private = launched.private.path();
        Self {
            request: request.clone(),
            probed: Probed::new(request, private),
            trace: Tail::new(private.join(launch::TRACE)),
            profile: Profile::new(private, request.output_to_stderr),
            ns3: launched.child.stderr.take().map(ns3::split),
            launched,
            sink,
            stops,
            began: Instant::now(),
            exit: None,
            said_of: None,
            looked_for_livelock: Instant::now(),
            said_of_livelock: None,
            loading: (Duration::ZERO, Instant::now()),
        }
    }

    pub fn run(mut self) {
        let why = self.follow();
        let close = self.wind_up(&why);
        if let Some(notice) = self.probed.stranger().and_then(|stranger| self.profile.notice_of(stranger)) {
            self.sink.notice(notice);
        }
        let recorded = self.sink.close(&close);
        match why {
            Why::CommandEnded if self.request.stall_after.is_none() => {}
            _ => self.end_processes(matches!(why, Why::Asked(StopRequest::Interrupt))),
        }
        if !recorded && !self.sink.has_errors() {
            self.sink.notice(nothing::explain(&self.request, &self.probed));
        }
        for error in self.probed.steps().errors() {
            self.sink.error(error);
        }
        let (exit, sink) = (self.exit.map(|(exit, _)| exit), self.sink);
        drop(self.launched);
        sink.end(exit, recorded);
    }

    fn follow(&mut self) -> Why {
        let mut flushed = Instant::now();
        loop {
            // Short runs should not wait a whole tick to be seen to end.
            for _ in 0..4 {
                if let Ok(request) = self.stops.recv_timeout(TICK / 4) {
                    return Why::Asked(request);
                }
                if self.exit.is_none() && self.has_exited() {
                    break;
                }
            }
            self.gather();
            if flushed.elapsed() > 5 * TICK {
                self.sink.flush();
                flushed = Instant::now();
            }
            if let Ok(request) = self.stops.try_recv() {
                return Why::Asked(request);
            }
            if self.is_over() {
                return Why::CommandEnded;
            }
            if self.request.stall_after.is_some_and(|limit| self.is_stalled_for(limit)) {
                return Why::Stalled;
            }
            let has_news = self.sink.has_heard_anything() || !self.probed.is_empty();
            if has_news && self.said_of != Some(self.sink.moved) && self.is_stalled_for(SAY_AFTER) {
                self.say_who_is_stuck();
            }
            if self.is_livelocked_too_long() {
                return Why::Livelocked;
            }
        }
    }

    /// Also speaks of one that may go on.
    fn is_livelocked_too_long(&mut self) -> bool {
        let stuck = self.sink.advanced.elapsed();
        let is_too_long = self.request.stall_after.is_some_and(|limit| stuck > limit + LATE_LINES);
        let is_news = stuck > SAY_AFTER && self.said_of_livelock != Some(self.sink.advanced);
        if !(is_too_long || is_news) || self.sink.moved < self.looked_for_livelock + LOOK_FOR_LIVELOCK {
            return false;
        }
        self.looked_for_livelock = Instant::now();
        let report = self.sink.report();
        let Some(livelock) = report.findings.iter().find(|it| it.kind == FindingKind::Livelock) else { return false };
        self.said_of_livelock = Some(self.sink.advanced);
        let (stuck, title) = (rounded(stuck), &livelock.title);
        let ending = if is_too_long { ", so the command is being ended" } else { "" };
        self.sink.say(format!("Simulated time has not moved for {stuck}{ending}: {title}."));
        is_too_long
    }

    fn has_exited(&mut self) -> bool {
        if self.exit.is_none()
            && let Ok(Some(status)) = self.launched.child.try_wait()
        {
            self.exit = Some((system::exit_of(status), Instant::now()));
            self.probed.hear_of_exit(self.launched.child.id(), system::exit_of(status));
        }
        self.exit.is_some()
    }

    fn gather(&mut self) {
        let began = Instant::now();
        self.probed.look_for_ended(&mut self.launched.family);
        self.read_sources();
        self.probed.see_off_ended(false, &mut self.sink);
        // Sources read early in a long round are that much behind.
        let is_quiet = self.sink.moved < began && self.sink.moved.elapsed() > 5 * TICK && !self.probed.has_unsettled();
        self.sink.release(if is_quiet { Duration::ZERO } else { LATE_LINES + began.elapsed() });
    }

    fn read_sources(&mut self) {
        let sink = &mut self.sink;
        let read = self.probed.read(sink).and_then(|()| self.trace.read(|lines| sink.lines(lines)));
        if let Err(error) = read {
            sink.error(format!("cannot read what the command's processes wrote: {error}"));
        }
        if let Err(error) = self.profile.read(sink) {
            sink.error(format!("cannot read HELICS's profile: {error}"));
        }
        let began = Instant::now();
        while let Some(log) = self.ns3.as_ref().filter(|_| began.elapsed() < 5 * TICK) {
            match log.recv_timeout(TICK) {
                Ok(lines) => sink.ns3_log(&lines),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => self.ns3 = None,
            }
        }
    }

    /// What the command has left in the background is followed for as long as it takes part.
    fn is_over(&mut self) -> bool {
        let Some((_, exited)) = self.exit else { return false };
        let left = self.launched.family.names();
        if left.is_empty() && self.ns3.is_none() {
            return true;
        }
        if self.probed.has_lanes() || exited.elapsed() < GRACE || !self.is_quiet_for(GRACE) {
            return false;
        }
        if self.request.stall_after.is_none() && !left.is_empty() {
            self.sink.say(format!("The command has ended, and has left {} running.", list(&left)));
        }
        true
    }

    fn is_quiet_for(&mut self, limit: Duration) -> bool {
        let quiet = self.sink.moved.elapsed();
        if quiet < limit || quiet < limit.saturating_add(self.probed.sleep()) {
            return false;
        }
        let (used, grew) = self.loading;
        if grew.elapsed() < limit {
            return false;
        }
        if !self.sink.has_stepped && self.began.elapsed() < LOADING {
            let now_used = self.launched.family.processor_time();
            self.loading.0 = now_used;
            if now_used.abs_diff(used) > limit / 20 {
                self.loading.1 = Instant::now();
                return false;
            }
        }
        true
    }

    fn is_stalled_for(&mut self, limit: Duration) -> bool {
        self.is_quiet_for(limit) && (self.probed.has_stacks() || self.sink.moved.elapsed() > WAIT_FOR_STACKS)
    }

    fn say_who_is_stuck(&mut self) {
        self.said_of = Some(self.sink.moved);
        self.probed.write_stacks(&mut self.sink);
        self.sink.release(Duration::ZERO);
        let mut lines = vec![format!("Nobody has moved for {}.", rounded(self.sink.moved.elapsed()))];
        let mut has_stack = false;
        for stall in self.sink.report().findings.iter().filter(|finding| finding.kind == FindingKind::Stall) {
            lines.push(stall.cause().to_owned());
            lines.extend(stall.stack.clone());
            has_stack |= stall.stack.is_some();
        }
        if !has_stack {
            lines.extend(self.probed.whereabouts());
        }
        self.sink.say(lines.join("\n"));
    }

    /// Takes the last lines. What processes do once they are being ended is no part of the run.
    fn wind_up(&mut self, why: &Why) -> Close {
        let quiet = self.sink.moved.elapsed();
        let looks_hung = quiet > Duration::from_secs(1) + 2 * self.sink.longest_pause + self.probed.sleep();
        let is_stalled = match why {
            Why::CommandEnded | Why::Livelocked => false,
            Why::Stalled => true,
            Why::Asked(_) => looks_hung || self.said_of == Some(self.sink.moved),
        };
        if is_stalled {
            self.probed.write_stacks(&mut self.sink);
            self.sink.release(Duration::ZERO);
            if !self.sink.has_heard_anything() && !self.probed.is_empty() {
                self.sink.notice("No step had been seen. If it was making some, name them with --step.".to_owned());
            }
            if !self.probed.blame_script(quiet, &mut self.sink) && !self.probed.has_anyone_at_work() {
                self.probed.whereabouts().for_each(|text| self.sink.notice(text));
            }
        } else {
            if matches!(why, Why::CommandEnded) {
                self.probed.look_for_ended(&mut self.launched.family);
            }
            // Some lines wait for a second round.
            self.read_sources();
            self.read_sources();
            self.sink.lines(&self.trace.rest());
            if matches!(why, Why::CommandEnded) {
                self.probed.see_off_ended(true, &mut self.sink);
            }
        }
        let (outcome, reason) = match why {
            Why::CommandEnded => (Outcome::Finished, "the command ended".to_owned()),
            _ if is_stalled => (Outcome::Stalled, format!("nobody moved for {}", rounded(quiet))),
            _ => (Outcome::Open, "it was stopped".to_owned()),
        };
        if matches!(why, Why::Stalled) {
            self.sink.say(format!("Nobody has moved for {}, so the command is being ended.", rounded(quiet)));
        }
        let death = match self.exit {
            Some((exit, _))
                if exit != Exit::FINE && !self.probed.has_had_death() && matches!(why, Why::CommandEnded) =>
            {
                Some((self.request.short_name(), exit))
            }
            _ => None,
        };
        Close { outcome, reason, death }
    }

    /// After Ctrl+C the terminal has told the command too, and it may want to save its work.
    fn end_processes(&mut self, were_told: bool) {
        let is_hurried = were_told && self.wait_for_processes();
        self.has_exited();
        if !is_hurried {
            self.launched.family.ask_to_end();
            self.wait_for_processes();
        }
        let began = Instant::now();
        while self.launched.family.kill() && began.elapsed() < GRACE {
            std::thread::sleep(TICK);
        }
        // Only so that it is no zombie: its status is of our making.
        let _ = self.launched.child.try_wait();
    }

    /// Returns whether we were asked again to stop.
    fn wait_for_processes(&mut self) -> bool {
        let began = Instant::now();
        while !self.launched.family.names().is_empty() && began.elapsed() < GRACE {
            if self.stops.recv_timeout(TICK).is_ok() {
                return true;
            }
        }
        false
    }
}
