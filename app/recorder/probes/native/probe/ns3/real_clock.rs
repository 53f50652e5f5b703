//! The real-time simulator's real clock, which is stopped while the gate holds the simulator.
//!
//! It would otherwise be late after a pause, and abort in `HardLimit` mode. The synchronizer's own origin cannot be moved,
//! so times are moved on their way between it and the simulator.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Api, Simulation};
use crate::gate::HELD;
use crate::hook::{Call, Returned};
use crate::note::Note;
use crate::probe::{Probe, with};
use crate::system;

/// In nanoseconds. A shorter hold is left for the simulator to catch up on.
const SHORT_HOLD: i64 = 2_000_000;

/// By how many of the simulator's ticks the clock has been set back.
static SET_BACK: AtomicUsize = AtomicUsize::new(0);

impl Probe {
    fn count_real_time_from(&mut self, api: &Api, origin: i64, ticks_now: i64) {
        let simulation = self.simulation(api);
        simulation.origin = Some(origin);
        let clock = simulation.clock;
        self.stream.note(Note::new("pace").with("clock", clock).with("speed", 1).with("t", ticks_now));
    }
}

/// Whatever the simulator's time, its real clock starts from zero at each `Run`.
pub fn set_origin(api: &Api, call: &Call) -> Returned {
    let returned = call.go_on();
    SET_BACK.store(0, Relaxed);
    HELD.set(0);
    with(|probe| probe.count_real_time_from(api, system::now(), 0));
    returned
}

/// The simulator reads the clock before each event, in the thread that was held.
pub fn read(api: &Api, call: &Call) -> Returned {
    let held = HELD.take();
    if held > SHORT_HOLD {
        SET_BACK.fetch_add((held as f64 * 1e-9 / api.unit()) as usize, Relaxed);
        with(|probe| {
            let Simulation { origin, now, .. } = *probe.simulation(api);
            origin.inspect(|origin| probe.count_real_time_from(api, origin + held, now));
        });
    }
    let returned = call.go_on();
    Returned { word: returned.word.saturating_sub(SET_BACK.load(Relaxed)), ..returned }
}

/// Its arguments are `this`, the time that was read, and how long to wait from then.
pub fn wait(_: &Api, call: &Call) -> Returned {
    call.with_word(1, call.word(1) + SET_BACK.load(Relaxed)).go_on()
}
