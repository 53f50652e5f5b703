//! The beginning and the end of a step, and who is at work in each thread.

use std::cell::Cell;

use crate::gate;
use crate::probe::{GOES_BACK, Lane, ONLY_CALLS, Probe, with};
use crate::stream::{Kind, NO_TIME, TICKS, program_name};
use crate::system::{self, now};

const USAGE_EVERY: i64 = 1_000_000;
pub const TO_INITIALIZE: u8 = 1;
pub const AT_END: u8 = 2;

/// The lane of the program's own code between its calls. It ends with its thread.
struct Script(Cell<Option<Lane>>);

impl Drop for Script {
    fn drop(&mut self) {
        if let Some(lane) = self.0.take() {
            with(|probe| probe.leave(lane));
        }
    }
}

thread_local! {
    /// The lane whose step this thread is in, or 0.
    pub static AT_WORK: Cell<u32> = const { Cell::new(0) };
    /// The innermost step that lasts for one call.
    static WORKING: Cell<Option<Step>> = const { Cell::new(None) };
    static USAGE_TOLD: Cell<i64> = const { Cell::new(0) };
    static SCRIPT: Script = const { Script(Cell::new(None)) };
}

/// In a forked child, whose stream knows nothing of the parent's lanes.
pub fn forget_thread() {
    AT_WORK.set(0);
    WORKING.set(None);
    USAGE_TOLD.set(0);
    let _ = SCRIPT.try_with(|script| script.0.take());
}

#[derive(Clone, Copy)]
pub struct Step {
    pub lane: Lane,
    /// From and to. The second is `NO_TIME` where only the return will tell.
    pub times: [u64; 2],
    pub is_in_ticks: bool,
    /// Or 0, for a grant.
    pub caller: u32,
    /// A step inside another belongs to that one, and does not pass the gate.
    pub is_inside: bool,
    /// The name and the number of the scheduled event that it runs.
    pub event: Option<[u64; 2]>,
    /// For a grant, [`TO_INITIALIZE`] or [`AT_END`], or else 0.
    pub grant_flags: u8,
}

impl Step {
    pub fn grant(lane: Lane, time: f64) -> Self {
        let times = [time.to_bits(); 2];
        Self { lane, times, is_in_ticks: false, caller: 0, is_inside: false, event: None, grant_flags: 0 }
    }

    pub fn flags(&self) -> u8 {
        if self.is_in_ticks { TICKS } else { 0 }
    }

    pub fn known_times(&self) -> [f64; 2] {
        let [from, to] =
            self.times.map(|time| if self.is_in_ticks { time as i64 as f64 } else { f64::from_bits(time) });
        [from, if to.is_nan() { from } else { to }]
    }
}

impl Probe {
    /// Gives the present wall time.
    #[inline(always)]
    pub fn tell_of_usage_if_due(&mut self, at_work: u32) -> i64 {
        let wall = now();
        if wall - USAGE_TOLD.get() < USAGE_EVERY { wall } else { self.tell_of_usage(at_work) }
    }

    #[cold]
    fn tell_of_usage(&mut self, at_work: u32) -> i64 {
        let [processor, waited] = system::usage();
        let wall = now();
        USAGE_TOLD.set(wall);
        self.stream.write_at(wall, Kind::Usage, 0, at_work, &[system::thread_id(), processor as u64, waited as u64]);
        wall
    }

    fn join_script(&mut self, time: f64) -> Lane {
        // A program is often named after its model, and is not another instance of that.
        let name = program_name();
        let name = if self.has_word(&name) { format!("{name} (program)") } else { name };
        self.join(&name, time.to_bits(), 0, ONLY_CALLS | GOES_BACK)
    }

    /// A call from the lane that is at work, or else from the program itself.
    pub fn call(&mut self, lane: Lane, from: f64, to: f64) -> Option<Step> {
        let at_work = AT_WORK.get();
        let script = |script: &Script| {
            let lane = script.0.get().unwrap_or_else(|| self.join_script(from));
            script.0.set(Some(lane));
            lane.id
        };
        let caller = if at_work == 0 { SCRIPT.try_with(script).ok()? } else { at_work };
        Some(Step { times: [from.to_bits(), to.to_bits()], caller, is_inside: at_work != 0, ..Step::grant(lane, from) })
    }

    #[inline(always)]
    fn write_beginning(&mut self, step: &Step) {
        let (wall, lane, [from, to]) = (self.tell_of_usage_if_due(step.caller), step.lane.id, step.times);
        let (flags, caller) = (step.flags() | step.grant_flags, u64::from(step.caller));
        match step.event {
            Some([name, id]) => self.stream.write_at(wall, Kind::Handle, flags, lane, &[from, name, id, caller]),
            None if caller == 0 => self.stream.write_at(wall, Kind::Grant, flags, lane, &[from]),
            None => self.stream.write_at(wall, Kind::Call, flags, lane, &[from, to, caller]),
        }
    }

    /// `kind` is `Request` or `Return`.
    #[inline(always)]
    pub fn end_step(&mut self, kind: Kind, flags: u8, lane: Lane, time: u64) {
        let wall = self.tell_of_usage_if_due(lane.id);
        self.stream.write_at(wall, kind, flags, lane.id, &[time]);
    }
}

/// Takes the step that `prepare` gives, if any, through the gate.
#[inline(always)]
pub fn begin(prepare: impl FnOnce(&mut Probe) -> Option<Step>) -> Option<Step> {
    let (step, closed_gate) = with(|probe| {
        probe.stream.make_room_for_a_step();
        let (step, shared) = (prepare(probe)?, probe.stream.shared);
        let is_free = step.is_inside || shared.gate() == 0;
        if is_free {
            probe.write_beginning(&step);
        }
        Some((step, (!is_free).then_some(shared)))
    })??;
    if let Some(shared) = closed_gate {
        let delay = gate::pass(shared, &step);
        with(|probe| probe.write_beginning(&step))?;
        std::thread::sleep(delay.unwrap_or_default());
    }
    Some(step)
}

/// A step that lasts for one call of a function. It ends when this is dropped, as by a C++ exception.
pub struct Working {
    step: Step,
    outer: Option<Step>,
    /// The time reached, if it is not the one that was asked for.
    pub reached: Option<f64>,
    pub went_back: bool,
}

impl Working {
    #[inline(always)]
    pub fn begin(prepare: impl FnOnce(&mut Probe) -> Option<Step>) -> Option<Self> {
        let step = begin(prepare)?;
        AT_WORK.set(step.lane.id);
        Some(Self { step, outer: WORKING.replace(Some(step)), reached: None, went_back: false })
    }

    pub fn step(&self) -> &Step {
        &self.step
    }
}

impl Drop for Working {
    #[inline(always)]
    fn drop(&mut self) {
        // The step may have forked, and this be the child.
        if WORKING.take().is_some() {
            WORKING.set(self.outer);
            stop(&self.step, self.went_back.into(), self.reached.map_or(NO_TIME, f64::to_bits));
        }
    }
}

#[inline(always)]
fn stop(step: &Step, flags: u8, reached: u64) {
    AT_WORK.set(if step.is_inside { step.caller } else { 0 });
    with(|probe| {
        probe.end_step(if step.caller == 0 { Kind::Request } else { Kind::Return }, flags, step.lane, reached)
    });
}

/// For a wait inside a step, as when an ns-3 event asks HELICS for a time. That is not the step's work.
pub fn set_aside<T>(wait: impl FnOnce() -> T) -> T {
    let Some(step) = WORKING.take() else { return wait() };
    stop(&step, 0, if step.caller == 0 || step.is_in_ticks { NO_TIME } else { step.times[0] });
    let result = wait();
    with(|probe| probe.write_beginning(&Step { event: None, ..step }));
    AT_WORK.set(step.lane.id);
    WORKING.set(Some(step));
    result
}
