//! Holds a thread where its step begins, for as long as the recorder says.

use std::cell::Cell;
use std::time::Duration;

use crate::probe::{Lane, Map, with};
use crate::steps::Step;
use crate::stream::{Kind, Shared};
use crate::system::{self, now};

const FOR_THE_CLOCK: u64 = 256;
/// The flag of an `arrive`.
const FOR_REAL_TIME: u8 = 1;

thread_local! {
    /// The nanoseconds for which this thread has waited for answers, since someone last took them.
    pub static HELD: Cell<i64> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Pass([u64; 7]);

impl Pass {
    fn covers(self, gate: u8, step: &Step) -> bool {
        let allowed = f64::from_bits(self.0[1])..f64::from_bits(self.0[2]);
        self.0[0] as u8 == gate && step.known_times().iter().all(|time| allowed.contains(time))
    }

    fn delay(self) -> Duration {
        Duration::from_nanos(self.0[3])
    }

    fn due(self, step: &Step) -> i64 {
        let [.., wall, time, rate] = self.0;
        let (time, rate) = (f64::from_bits(time), f64::from_bits(rate));
        if rate > 0.0 { (wall as i64).saturating_add(((step.known_times()[0] - time) * rate) as i64) } else { 0 }
    }
}

#[derive(Default)]
pub struct Passes {
    of_lanes: Map<u32, Pass>,
    of_clocks: Map<u32, Pass>,
    answers_in_use: Vec<u8>,
    tickets: u64,
}

impl Passes {
    pub fn forget(&mut self, lane: Lane) {
        self.of_lanes.remove(&lane.id);
    }

    /// A lane's own pass is not good for a time before its last step, which may begin a new episode.
    fn find(&mut self, gate: u8, step: &Step) -> Option<Pass> {
        if let Some(pass) = self.of_lanes.get_mut(&step.lane.id).filter(|pass| pass.covers(gate, step)) {
            pass.0[1] = step.known_times()[0].to_bits();
            return Some(*pass);
        }
        self.of_clocks.get(&step.lane.clock).copied().filter(|pass| pass.covers(gate, step))
    }

    fn take_ticket(&mut self) -> Option<u64> {
        let answer = (1..=u8::MAX).find(|answer| !self.answers_in_use.contains(answer))?;
        self.answers_in_use.push(answer);
        self.tickets += 1;
        Some(self.tickets << 8 | u64::from(answer))
    }

    fn give_back(&mut self, ticket: u64, lane: Lane, pass: Option<Pass>) {
        self.answers_in_use.retain(|answer| *answer != ticket as u8);
        match pass {
            Some(pass) if pass.0[0] & FOR_THE_CLOCK != 0 && lane.clock != 0 => self.of_clocks.insert(lane.clock, pass),
            Some(pass) => self.of_lanes.insert(lane.id, pass),
            None => None,
        };
    }
}

/// Sleeps for as long as `left` gives a time, in naps that grow. False if the recorder has gone.
fn sleep_while(shared: Shared, mut left: impl FnMut() -> Option<Duration>) -> bool {
    const LONGEST_NAP: Duration = Duration::from_millis(2);
    let (mut nap, mut looked) = (Duration::from_micros(30), now());
    while let Some(left) = left() {
        if now() - looked > 100_000_000 {
            if !shared.has_recorder() {
                with(|probe| probe.stream.is_lost = true);
                return false;
            }
            looked = now();
        }
        std::thread::sleep(nap.min(left));
        nap = LONGEST_NAP.min(nap + nap / 4);
    }
    true
}

fn arrive(step: &Step, flags: u8, ticket: u64) {
    let flags = flags | step.flags();
    let fields = [step.times[0], step.times[1], step.caller.into(), system::thread_id(), ticket];
    with(|probe| {
        probe.tell_of_usage_if_due(step.caller);
        probe.stream.write(Kind::Arrive, flags, step.lane.id, &fields);
    });
}

fn ask(shared: Shared, step: &Step) -> Option<Pass> {
    let mut ticket = None;
    sleep_while(shared, || {
        ticket = with(|probe| probe.passes.take_ticket())?;
        (ticket.is_none() && shared.gate() != 0).then_some(Duration::MAX)
    });
    let ticket = ticket?;
    let arrived = now();
    arrive(step, 0, ticket);
    sleep_while(shared, || (shared.answer(ticket).is_none() && shared.gate() != 0).then_some(Duration::MAX));
    HELD.set(HELD.get() + now() - arrived);
    let pass = shared.answer(ticket).map(Pass);
    with(|probe| probe.passes.give_back(ticket, step.lane, pass));
    pass
}

/// Returns when the step may begin, with how much longer it is to take.
#[cold]
pub fn pass(shared: Shared, step: &Step) -> Option<Duration> {
    loop {
        let gate = Some(shared.gate()).filter(|gate| *gate != 0)?;
        let pass = with(|probe| probe.passes.find(gate, step))?.or_else(|| ask(shared, step))?;
        let (due, gate) = (pass.due(step), pass.0[0] as u8);
        if due <= now() {
            return Some(pass.delay());
        }
        arrive(step, FOR_REAL_TIME, 0);
        let left = || u64::try_from(due - now()).ok().filter(|_| shared.gate() == gate).map(Duration::from_nanos);
        if !sleep_while(shared, left) {
            return None;
        }
        if shared.gate() == gate {
            return Some(pass.delay());
        }
    }
}
