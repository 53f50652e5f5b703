//! Reads what the command's processes have written, and passes it on as records.

use clockscope_formats::LogError;
use clockscope_trace::time::Span;
use clockscope_trace::{Kind, Lane, Record, limits};

use super::{Every, Watch};
use crate::languages::helics;
use crate::launch::Launched;
use crate::observer::ProbeId;
use crate::sampler::{Sample, Sampled};
use crate::sources::{Log, News, Tail};
use crate::{Request, Update, nothing, system};

/// How much later than another process's a log's line may come, and still be put before it in the live trace.
const LATE_LINES: Span = Span::millis(200);
const SEND_EVERY: Span = Span::millis(15);
const FLUSH_EVERY: Span = Span::millis(100);

/// The sources that are no probes.
pub struct Logs {
    lines: Tail,
    profile: helics::Profile,
    /// The JSON lines, and HELICS's profile.
    pub all: [Log; 2],
    /// When a line last came.
    heard: i64,
    /// Goes up with each piece of a log, and when a lane's time changes in one.
    pub moves: u64,
    pub advances: u64,
    /// Each log lane's last time, to tell a change by.
    times: [Vec<i64>; 2],
    look: Every,
}

impl Logs {
    pub const PROFILE: usize = 1;

    pub fn new(request: &Request, launched: &Launched) -> Self {
        Self {
            lines: Tail::new(launched.folder.lines.clone()),
            profile: helics::Profile::new(launched.folder.path(), request.console),
            all: Default::default(),
            heard: 0,
            moves: 0,
            advances: 0,
            times: Default::default(),
            look: Every::default(),
        }
    }

    pub fn has_lines(&self) -> bool {
        self.all.iter().any(Log::has_lines)
    }

    fn is_behind(&self) -> bool {
        self.lines.is_behind() || self.profile.is_behind()
    }

    /// Each log's new text.
    fn read(&mut self, is_end: bool) -> std::io::Result<[Vec<u8>; 2]> {
        let mut lines = Vec::new();
        self.lines.read(|new| lines.extend_from_slice(new))?;
        lines.extend(if is_end { self.lines.rest() } else { Vec::new() });
        Ok([lines, self.profile.read()?])
    }
}

impl Watch {
    pub(super) fn gather(&mut self) {
        if self.chores.look_for_ended.is_due(Span::millis(20), self.now) {
            self.look_for_ended();
            self.sampler.iter_mut().for_each(|sampler| sampler.watch(self.observer.pids_with_lanes()));
        }
        self.read_streams();
        self.finish_processes(Some(self.heard_up_to));
        if self.logs.look.is_due(Span::millis(4), self.now) {
            self.read_logs(false);
            self.read_output(false);
        }
        // Seldom after the first seconds, in which most programs start their children.
        let is_young = Span(self.now - self.began) < Span::millis(5_000);
        if self.chores.look_for_unreached.is_due(Span::millis(if is_young { 250 } else { 2_000 }), self.now) {
            self.look_for_unreached();
        }
        let is_urgent = self.streams.is_behind() || self.observer.gate.watches_records();
        if self.chores.send.is_due(SEND_EVERY, self.now) || is_urgent {
            self.send_records();
        }
        if self.chores.flush.is_due(FLUSH_EVERY, self.now) {
            self.sink.with_session(|session| session.flush());
        }
    }

    /// Takes all that has been written by now.
    pub(super) fn gather_rest(&mut self) {
        self.look_for_ended();
        let end = system::now();
        while self.heard_up_to < end {
            self.now = system::now();
            self.read_streams();
            self.send_records();
        }
        while self.logs.is_behind() && Span(system::now() - end) < Span::millis(60_000) && self.sink.errors.is_empty() {
            self.read_logs(false);
        }
    }

    fn look_for_ended(&mut self) {
        for (pid, fate) in self.launched.family.fates(self.observer.pids()) {
            self.observer.hear_of_fate(pid, fate, self.now);
        }
    }

    fn read_streams(&mut self) {
        let mut news = Vec::new();
        let complete = self.streams.read(self.now, &mut news).unwrap_or_else(|error| {
            self.sink.error(format!("cannot read what the command's processes wrote: {error}"));
            self.now
        });
        for item in &news {
            match *item {
                News::Opened { id, pid } => {
                    self.launched.family.follow(pid);
                    self.observer.add_probe(id, pid);
                }
                News::Reached { pid } => drop(self.reached.insert(pid)),
                News::Lost { .. } | News::Reaped { .. } => {}
            }
        }
        while let Some(sample) = self.next_sample_by(complete) {
            self.hear_events(sample.ended);
            self.observer.sample(&sample);
        }
        self.hear_events(complete);
        for item in news {
            match item {
                News::Lost { id, pid, why } => self.lose(id, pid, &why),
                News::Reaped { pid, exit } => self.observer.hear_of_exit(pid, exit),
                News::Opened { .. } | News::Reached { .. } => {}
            }
        }
    }

    fn hear_events(&mut self, up_to: i64) {
        self.gating.has_news |= self.streams.release(up_to, |id, event| self.observer.hear(id, event));
        self.heard_up_to = self.heard_up_to.max(up_to);
    }

    /// The next one, if it had ended by then.
    fn next_sample_by(&mut self, wall: i64) -> Option<Sample> {
        while self.next_sample.is_none() {
            match self.sampler.as_ref()?.samples.try_recv().ok()? {
                Sampled::Sample(sample) => self.next_sample = Some(sample),
                Sampled::Forbidden => self.sink.notice(
                    "This system does not let Clockscope read the program's stacks, so its functions are not known."
                        .to_owned(),
                ),
            }
        }
        self.next_sample.take_if(|sample| sample.ended <= wall)
    }

    fn lose(&mut self, id: Option<ProbeId>, pid: u32, why: &str) {
        self.sink.error(format!(
            "process {pid} is recorded no further, since its file in the temporary folder failed: {why}"
        ));
        if let Some(id) = id {
            self.observer.forget_probe(id, "it was recorded no further", self.heard_up_to);
            self.streams.remove(id);
        }
    }

    /// Those that have ended. With `None`, no parent is waited for.
    pub(super) fn finish_processes(&mut self, now: Option<i64>) {
        self.exit.inspect(|(exit, _)| self.observer.hear_of_exit(self.launched.child.id(), *exit));
        while let Some(id) =
            self.observer.next_to_finish(now).filter(|id| now.is_none() || self.streams.is_drained(*id))
        {
            self.observer.take_dump(id, self.streams.dump(id));
            self.observer.finish_process(id, self.heard_up_to);
            self.streams.remove(id);
            self.gating.has_news = true;
        }
    }

    pub(super) fn read_logs(&mut self, is_end: bool) {
        let texts = self.logs.read(is_end).unwrap_or_else(|error| {
            self.sink.error(format!("cannot read what the command's processes wrote: {error}"));
            Default::default()
        });
        if texts.iter().any(|text| !text.is_empty()) {
            self.logs.heard = self.now;
            self.logs.moves += 1;
        }
        let is_quiet = Span(self.now - self.logs.heard) > LATE_LINES;
        let older_than = (!is_end).then_some(if is_quiet { Span::ZERO } else { LATE_LINES });
        for (index, text) in texts.iter().enumerate() {
            let log = &mut self.logs.all[index];
            let read = log.feed(text).and_then(|()| log.release(older_than)).and_then(|()| self.copy_log(index));
            if let Err(error) = read {
                self.sink.error(format!("a log of the command's is read no further: {error}"));
            }
        }
    }

    fn copy_log(&mut self, index: usize) -> Result<(), LogError> {
        while let Some(batch) = self.logs.all[index].take()? {
            let times = &mut self.logs.times[index];
            for record in &batch.records {
                times.resize(times.len().max(record.lane.index() + 1), 0);
                let before = std::mem::replace(&mut times[record.lane.index()], record.stated().0);
                self.logs.advances += u64::from(before != record.stated().0);
            }
            let log = &mut self.logs.all[index];
            let offsets = self.streams.clock_offsets().chain([system::awake_to_ours(), system::unix_to_ours()]);
            let zero = log.align(self.began - Span::SECOND.0..system::now(), offsets);
            // A line from the future would push the probes' later events out of their places.
            let latest = if self.observer.has_had_lanes() { self.heard_up_to } else { i64::MAX };
            let wall_of = |record: &Record| zero.map(|zero| zero.saturating_add(record.wall.0).min(latest));
            self.observer.start(zero.unwrap_or(self.now));
            log.copy(&batch, wall_of, &self.observer.masker, &mut self.observer.trace);
            self.send_records();
        }
        Ok(())
    }

    pub(super) fn read_output(&mut self, is_end: bool) {
        match self.output.as_mut().map(|output| output.read(is_end, &self.observer.masker)) {
            Some(Ok(text)) if !text.is_empty() => self.sink.send(Update::Output(text)),
            Some(Err(error)) => self.sink.error(format!("cannot read what the command printed: {error}")),
            _ => {}
        }
    }

    /// A Python process that has been seen twice without our probes has none. The first time, it may have been starting.
    fn look_for_unreached(&mut self) {
        let seen_before = std::mem::take(&mut self.unreached);
        for (pid, command) in self.launched.family.pythons_without(&self.launched.folder.python_probes()) {
            if self.reached.contains(&pid) || self.observer.pids().contains(&pid) || pid == self.launched.child.id() {
                continue;
            }
            if seen_before.get(&pid) == Some(&command) {
                let shown = Request { command: command.clone(), ..Request::default() }.title();
                self.sink.notice(nothing::explain_unreached(&command, &shown));
            }
            self.unreached.insert(pid, command);
        }
    }

    pub(super) fn send_records(&mut self) {
        std::mem::take(&mut self.observer.notices).into_iter().for_each(|notice| self.sink.notice(notice));
        let Some(batch) = self.observer.trace.take() else { return };
        if (self.sink.ledger.records() + batch.records.len()) as u64 >= limits::RECORDS_AT_MOST {
            self.launched.folder.dismiss_probes();
            return self.sink.error("the recording is full, and the program goes on unrecorded".to_owned());
        }
        let names = self.observer.trace.names();
        if self.observer.gate.watches_records() {
            batch.records.iter().for_each(|record| self.observer.gate.see(record, names));
        }
        if let Some(difference) = self.checker.as_mut().and_then(|checker| checker.check(&batch.records, names)) {
            self.checker = None;
            self.observer.gate.pause(format!("Paused, since this run differs from the recording: {difference}"));
            self.sink.notice(format!("This run differs from the recording: {difference}."));
        }
        if batch.records.iter().any(|record| record.kind != Kind::Stack && record.lane != Lane::CLOCK) {
            self.recorded_at = self.now;
        }
        self.sink.append(batch);
    }
}
