//! Closes the recording, and sees the command to its end.

use std::time::Duration;

use clockscope_trace::Outcome;
use clockscope_trace::time::Span;
use clockscope_trace::words::list;

use super::gather::Logs;
use super::quiet::rounded;
use super::{Watch, Why};
use crate::languages::helics;
use crate::ledger::Close;
use crate::sources::Output;
use crate::supervisor::{Grace, Subject};
use crate::system::{self, Exit, StopRequest};
use crate::{Ending, Update, nothing};

const TICK: Duration = Duration::from_millis(20);
/// The report's wall time ends at the last record. A run that is stopped this long after it gets a notice that says so.
const NOTABLY_QUIET: Span = Span::millis(2_000);

impl Watch {
    pub(super) fn finish(mut self, why: Why) {
        let close = self.take_last_records(why);
        self.sampler = None;
        self.send_records();
        let live_records = self.sink.ledger.records();
        if live_records > 0 {
            self.sink.append(self.sink.ledger.closing(&close));
            self.sink.with_session(|session| session.flush());
        }
        let exit = self.see_command_end(why);
        self.read_output(true);
        self.give_notices(why, close.outcome, exit, live_records > 0);
        let (printed, output) = self.output.take().map(Output::into_kept).unwrap_or_default();
        let recorded = self.sink.origin.recording.get_or_insert_default();
        recorded.exit = exit.map(Exit::code);
        recorded.output = output;

        let mut report = None;
        if live_records == 0 {
            self.sink.abandon();
        } else {
            let origin = self.sink.origin.clone();
            self.sink.with_session(|session| session.finish(&origin));
            match self.rebuild(live_records, &close) {
                Ok(rebuilt) => report = rebuilt,
                Err(error) => self.sink.error(format!("some records may be out of their places: {error:#}")),
            }
        }
        let Self { sink, launched, .. } = self;
        drop(launched);
        sink.send(Update::Ended(Box::new(Ending {
            exit,
            has_reached_until: matches!(why, Why::ReachedUntil(_)),
            session: sink.session_path(),
            recorded: live_records > 0,
            errors: sink.errors.clone(),
            origin: sink.origin.clone(),
            report: report.unwrap_or_else(|| sink.report()),
            printed,
        })));
    }

    /// What processes do once they are being ended is no part of the run.
    fn take_last_records(&mut self, why: Why) -> Close {
        let quiet = self.supervisor.quiet();
        let is_stalled =
            matches!(why, Why::Stalled | Why::SignalledInHang) || why == Why::Stopped && self.supervisor.looks_hung();
        if !is_stalled {
            self.gather_rest();
        }
        self.read_logs(true);
        let mut waited = Span::ZERO;
        if is_stalled {
            // A stack is a record of this moment. With none, the closing records must show how long it has been.
            if !self.write_whereabouts(quiet) {
                waited = Span(self.now - self.recorded_at);
            }
        } else if why == Why::CommandEnded {
            self.finish_processes(None);
            let has_failed = |(exit, _): &(Exit, i64)| *exit != Exit::FINE && self.signalled.is_none();
            if let Some((exit, when)) = self.exit.filter(has_failed).filter(|_| !self.observer.has_had_death()) {
                // A log may be on any clock, so after one the death comes at its last line.
                let wall = if self.logs.has_lines() && !self.observer.has_had_lanes() { i64::MIN } else { when };
                self.observer.write_death_of_command(&self.request.short_name(), self.launched.child.id(), exit, wall);
            }
        }
        let (outcome, reason) = match why {
            _ if is_stalled => (Outcome::Stalled, format!("nobody moved for {}", rounded(quiet))),
            _ if self.signalled.is_some() => (Outcome::Open, "it was interrupted".to_owned()),
            Why::CommandEnded => (Outcome::Finished, "the command ended".to_owned()),
            Why::ReachedUntil(time) => (Outcome::Finished, format!("it reached {time}, where it was to end")),
            _ => (Outcome::Open, "it was stopped".to_owned()),
        };
        if outcome == Outcome::Open && quiet >= NOTABLY_QUIET && self.observer.has_had_lanes() {
            self.sink.notice(format!("Nobody had moved for {} when {reason}.", rounded(quiet)));
        }
        Close { outcome, reason, waited }
    }

    /// Returns whether it wrote a stack.
    fn write_whereabouts(&mut self, quiet: Span) -> bool {
        self.take_dumps();
        let has_stacks = self.observer.write_stacks(self.heard_up_to);
        if !self.observer.trace.has_started() && self.observer.has_probes() {
            self.sink.notice("No step had been seen. If it was making some, name them with --step.".to_owned());
        }
        let is_script = self.observer.blame_script(self.heard_up_to - quiet.0, self.heard_up_to);
        if !is_script && !self.observer.has_anyone_at_work() {
            self.observer.whereabouts().into_iter().for_each(|text| self.sink.notice(text));
        }
        has_stacks || is_script
    }

    /// Gives its status, unless it is we who end it.
    fn see_command_end(&mut self, why: Why) -> Option<Exit> {
        let has_failed = self.exit.is_some_and(|(exit, _)| exit != Exit::FINE) && self.signalled.is_none();
        let announcement = match why {
            Why::Stalled => Some(format!(
                "Nobody has moved for {}, so the command is being ended.",
                rounded(self.supervisor.quiet())
            )),
            Why::ReachedUntil(time) => Some(format!("The clock has reached {time}, so the command is being ended.")),
            Why::Hurried => Some("Killing the command.".to_owned()),
            _ => None,
        };
        announcement.into_iter().for_each(|text| self.sink.say(text));
        match why {
            Why::Stalled | Why::Livelocked | Why::ReachedUntil(_) | Why::Stopped => self.end_processes(),
            // What a command that ended well has left running is its own business.
            Why::Hurried if self.exit.is_none() => self.kill_processes(),
            Why::SignalledInHang => self.wait_for_command(),
            Why::CommandEnded if self.has_left_nothing => {}
            Why::CommandEnded | Why::Hurried => {
                let left = list(&self.launched.family.names());
                if !left.is_empty() && has_failed && self.request.stall_after.is_some() {
                    self.sink.say(format!("The command has failed, so what it left running is being ended: {left}."));
                    self.end_processes();
                } else if !left.is_empty() {
                    self.sink.say(format!("The command has ended, and has left {left} running."));
                }
            }
        }
        self.release_lanes();
        self.exit.map(|(exit, _)| exit)
    }

    fn release_lanes(&mut self) {
        self.launched.folder.dismiss_probes();
        // If this fails, they still go when they find that we have.
        let _ = self.launched.control.set_gate(0);
    }

    /// Waits a moment, and returns whether we were asked once more to stop.
    fn is_hurried(&mut self, since: i64) -> bool {
        let message = self.messages.recv_timeout(TICK);
        self.now = system::now();
        self.read_output(false);
        message.is_ok_and(|message| self.is_second_request(&message, since))
    }

    fn wait_for_command(&mut self) {
        self.release_lanes();
        let since = self.now;
        while self.exit.is_none() {
            if self.is_hurried(since) {
                return self.kill_processes();
            }
            self.look_for_exit();
            self.say_that_we_wait();
        }
    }

    fn end_processes(&mut self) {
        // The signal comes first, so that a held lane does not make a step more.
        self.launched.family.signal(StopRequest::Terminate);
        self.release_lanes();
        let (since, mut grace) = (system::now(), Grace::default());
        while !self.launched.family.names().is_empty() {
            if self.is_hurried(since) || grace.is_over(self.now, || self.life()) {
                self.sink.say("It has not ended by itself, and is being killed.".to_owned());
                break;
            }
        }
        self.kill_processes();
    }

    fn kill_processes(&mut self) {
        // A process may be making others as we kill it.
        for _ in (0..100).take_while(|_| self.launched.family.kill()) {
            std::thread::sleep(TICK);
        }
        // Only so that it is no zombie: its status is of our making.
        let _ = self.launched.child.try_wait();
    }

    fn give_notices(&mut self, why: Why, outcome: Outcome, exit: Option<Exit>, is_recorded: bool) {
        let (observer, mut notices) = (&self.observer, Vec::new());
        let is_well = why == Why::CommandEnded && exit == Some(Exit::FINE);
        for failure in observer.failures.iter().filter(|_| !is_well || !is_recorded) {
            let (script, stack) = (&failure.script, failure.stack.as_deref().unwrap_or_default());
            notices.push(
                observer.masker.text(&format!("{script} died before its first step: {}.\n{stack}", failure.cause)),
            );
        }
        if let Some(interface) = observer.stranger.as_ref().filter(|_| !self.logs.all[Logs::PROFILE].has_lanes()) {
            notices.push(helics::notice_of_unrecorded(interface));
        }
        notices.extend(observer.axis.notices());
        // The event that hung would be missing from them.
        notices.extend(observer.slowest_callbacks().filter(|_| outcome != Outcome::Stalled));
        for log in self.logs.all.iter().filter(|log| log.has_lines()) {
            let origin = log.origin();
            notices.extend(origin.notices.iter().map(|notice| observer.masker.text(notice)));
            let lines = origin.unread.lines.iter().map(|(number, line)| (*number, observer.masker.text(line)));
            self.sink.origin.unread.lines.extend(lines);
            self.sink.origin.unread.count += origin.unread.count;
            if log.has_strange_clock && observer.has_had_lanes() {
                notices.push(
                    "A log's wall times are on a clock of their own, so they are placed by when its first line came."
                        .to_owned(),
                );
            }
        }
        let never_reached = observer.gate.never_reached();
        if !never_reached.is_empty() && is_recorded {
            notices.push(format!(
                "The run ended at {} without reaching {}.",
                observer.furthest(),
                list(&never_reached)
            ));
        }
        if !is_recorded && self.sink.errors.is_empty() && observer.failures.is_empty() && self.signalled.is_none() {
            notices.push(nothing::explain(&self.request, &observer.steps, exit));
        }
        // A program that was cut short may not have come to what was asked for.
        let is_whole = is_well || matches!(why, Why::ReachedUntil(_));
        let mut errors: Vec<String> = observer.steps.errors(is_whole).collect();
        errors.extend(observer.gate.unused_delays(observer.trace.names()).into_iter().filter(|_| is_whole));
        notices.extend(observer.steps.times());
        notices.into_iter().for_each(|notice| self.sink.notice(notice));
        errors.into_iter().for_each(|error| self.sink.error(error));
    }
}
