//! ns-3: a lane for each node, which works inside each of its events.
//!
//! Only calls from one of ns-3's source files to another can be hooked, and none that is virtual: it is built with
//! `-fno-semantic-interposition`.

mod callbacks;
mod names;
mod real_clock;

use std::cell::Cell;
use std::mem::MaybeUninit;

use self::callbacks::Callbacks;
use crate::hook::{Around, Call, Returned};
use crate::note::Note;
use crate::probe::{AT_REST, Lane, Map, Probe, with};
use crate::steps::{AT_WORK, Step, Working};
use crate::stream::{Kind, TICKS};
use crate::system::{self, Library, word_at};

const NO_NODE: u32 = u32::MAX;
/// A context is any number, and some programs use a new one for every event.
const MOST_NODES: usize = 20_000;
const OTHER_NODES: u32 = NO_NODE - 1;
/// The seconds in each of `Time::Unit`.
const UNITS: [f64; 10] = [31_536_000.0, 86_400.0, 3_600.0, 60.0, 1.0, 1e-3, 1e-6, 1e-9, 1e-12, 1e-15];
// The flags of a `schedule`.
const FROM_OUTSIDE: u8 = 1;
const BY_REAL_CLOCK: u8 = 2;

#[derive(Clone, Copy)]
struct Api {
    /// A `Time` has a destructor, so it is returned through a pointer.
    now: unsafe extern "C" fn(*mut i64),
    context: unsafe extern "C" fn() -> u32,
    resolution: unsafe extern "C" fn() -> u32,
    is_cancelled: unsafe extern "C" fn(usize) -> bool,
    names: names::Api,
}

impl Api {
    fn of(library: &Library) -> Option<Self> {
        unsafe {
            Some(Self {
                now: library.function(c"_ZN3ns39Simulator3NowEv")?,
                context: library.function(c"_ZN3ns39Simulator10GetContextEv")?,
                resolution: library.function(c"_ZN3ns34Time13GetResolutionEv")?,
                is_cancelled: library.function(c"_ZN3ns39EventImpl11IsCancelledEv")?,
                names: names::Api::of(library)?,
            })
        }
    }

    /// Only once `Run` has begun. Until then ns-3 keeps the address of every `Time`, to rescale it.
    unsafe fn now(&self) -> i64 {
        let mut now = MaybeUninit::uninit();
        (self.now)(now.as_mut_ptr());
        now.assume_init()
    }

    fn unit(&self) -> f64 {
        UNITS[unsafe { (self.resolution)() } as usize]
    }
}

/// From the first event that is scheduled until `Simulator::Destroy`.
#[derive(Default)]
struct Simulation {
    /// 0 while there is none.
    clock: u32,
    unit: f64,
    now: i64,
    is_running: bool,
    nodes: Map<u32, Lane>,
    /// The wall time from which the real-time simulator counts.
    origin: Option<i64>,
}

#[derive(Default)]
pub struct State {
    simulation: Simulation,
    clocks: u32,
    callbacks: Callbacks,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    BetweenEvents,
    InEvent,
}

thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::Outside) };
    /// One way to schedule may call another.
    static IS_SCHEDULING: Cell<bool> = const { Cell::new(false) };
}

/// Does something when a function is left, even by an exception.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Probe {
    #[inline(always)]
    fn simulation(&mut self, api: &Api) -> &mut Simulation {
        if self.ns3.simulation.clock == 0 {
            self.begin_simulation(api);
        }
        &mut self.ns3.simulation
    }

    #[cold]
    fn begin_simulation(&mut self, api: &Api) {
        let (before, unit) = (self.ns3.clocks, api.unit());
        self.ns3.clocks += 1;
        let note = Note::new("clock").with("id", before + 1).with("unit", unit);
        self.stream.note(if before > 0 { note.with("after", before) } else { note });
        self.ns3.simulation = Simulation { clock: before + 1, unit, ..Simulation::default() };
    }

    #[inline(always)]
    fn node(&mut self, api: &Api, context: u32) -> Lane {
        self.ns3.simulation.nodes.get(&context).copied().unwrap_or_else(|| self.add_node(api, context))
    }

    #[cold]
    fn add_node(&mut self, api: &Api, context: u32) -> Lane {
        let simulation = self.simulation(api);
        let (now, clock) = (simulation.now, simulation.clock);
        let name = match context {
            NO_NODE => "no node".to_owned(),
            OTHER_NODES => "other nodes".to_owned(),
            _ if simulation.nodes.len() >= MOST_NODES => return self.node(api, OTHER_NODES),
            _ => format!("node {context}"),
        };
        let lane = self.join(&name, now as u64, clock, AT_REST | TICKS);
        self.simulation(api).nodes.insert(context, lane);
        lane
    }

    fn set_running(&mut self, api: &Api, is_running: bool) {
        let simulation = self.simulation(api);
        (simulation.is_running, simulation.origin) = (is_running, None);
        let clock = simulation.clock;
        self.stream.note(Note::new("running").with("clock", clock).with("on", is_running));
    }

    fn end_simulation(&mut self) {
        let mut nodes: Vec<Lane> = std::mem::take(&mut self.ns3.simulation).nodes.into_values().collect();
        nodes.sort_by_key(|lane| lane.id);
        nodes.into_iter().for_each(|lane| self.leave(lane));
    }
}

fn run(api: &Api, call: &Call) -> Returned {
    with(|probe| {
        if probe.simulation(api).unit != api.unit() {
            probe.end_simulation();
        }
        probe.set_running(api, true);
    });
    let outer = PLACE.replace(Place::BetweenEvents);
    let _finally = Finally(|| {
        PLACE.set(outer);
        with(|probe| {
            probe.simulation(api).now = unsafe { api.now() };
            probe.set_running(api, false);
        });
    });
    call.go_on()
}

fn destroy(_: &Api, call: &Call) -> Returned {
    let _finally = Finally(|| with(Probe::end_simulation).unwrap_or_default());
    call.go_on()
}

fn invoke(api: &Api, call: &Call) -> Returned {
    let event = call.word(0);
    if PLACE.get() != Place::BetweenEvents || unsafe { (api.is_cancelled)(event) } {
        return call.go_on();
    }
    let _working = Working::begin(|probe| unsafe {
        let now = api.now();
        probe.simulation(api).now = now;
        let (lane, name, caller) = (probe.node(api, (api.context)()), probe.callback(&api.names, event), AT_WORK.get());
        let (times, event) = ([now as u64; 2], Some([name, event as u64]));
        Some(Step { lane, times, is_in_ticks: true, caller, is_inside: caller != 0, event, grant_flags: 0 })
    });
    PLACE.set(Place::InEvent);
    let _finally = Finally(|| PLACE.set(Place::BetweenEvents));
    call.go_on()
}

fn cancel(_: &Api, call: &Call) -> Returned {
    with(|probe| probe.stream.write(Kind::Cancel, 0, 0, &[call.word(0) as u64]));
    call.go_on()
}

/// Which word is which, for one of the ways to schedule. The first word may be `this`, or where the `EventId` goes.
#[derive(Clone, Copy, Default)]
struct Scheduling {
    context: Option<usize>,
    delay: Option<usize>,
    event: usize,
    is_by_ptr: bool,
    is_real: bool,
}

/// It is told first, since another thread may run the event and free it before the call is back.
#[inline]
fn schedule(api: &Api, how: Scheduling, call: &Call) -> Returned {
    if IS_SCHEDULING.replace(true) {
        return call.go_on();
    }
    let _finally = Finally(|| IS_SCHEDULING.set(false));
    with(|probe| unsafe {
        let event = if how.is_by_ptr { word_at(call.word(how.event), 0) } else { call.word(how.event) };
        let delay = how.delay.map_or(0, |index| word_at(call.word(index), 0) as i64);
        let context = how.context.map_or_else(|| (api.context)(), |index| call.word(index) as u32);
        let (lane, name) = (probe.node(api, context), probe.callback(&api.names, event));
        let simulation = probe.simulation(api);
        let is_outside = simulation.is_running && PLACE.get() == Place::Outside;
        let origin = simulation.origin.filter(|_| how.is_real || is_outside);
        let real_now = origin.map(|origin| ((system::now() - origin) as f64 * 1e-9 / simulation.unit) as i64);
        let stamp = real_now.unwrap_or(0).max(simulation.now).saturating_add(delay);
        let flags = TICKS | (FROM_OUTSIDE * u8::from(is_outside)) | (BY_REAL_CLOCK * u8::from(real_now.is_some()));
        probe.stream.write(Kind::Schedule, flags, lane.id, &[stamp as u64, name, event as u64, AT_WORK.get().into()]);
    });
    call.go_on()
}

fn scheduling(name: &str) -> Option<Scheduling> {
    let later = Scheduling { delay: Some(1), event: 2, ..Scheduling::default() };
    let at_once = Scheduling { event: 1, ..Scheduling::default() };
    let real = |how| Scheduling { is_real: true, ..how };
    Some(match name.strip_prefix("9Simulator").or_else(|| name.strip_prefix("21RealtimeSimulatorImpl"))? {
        "10DoScheduleERKNS_4TimeEPNS_9EventImplE" => later,
        "13DoScheduleNowEPNS_9EventImplE" => at_once,
        "8ScheduleERKNS_4TimeERKNS_3PtrINS_9EventImplEEE" => Scheduling { is_by_ptr: true, ..later },
        "11ScheduleNowERKNS_3PtrINS_9EventImplEEE" => Scheduling { is_by_ptr: true, ..at_once },
        "19ScheduleWithContextEjRKNS_4TimeEPNS_9EventImplE" => Scheduling { context: Some(0), ..later },
        "16ScheduleRealtimeERKNS_4TimeEPNS_9EventImplE" => real(later),
        "19ScheduleRealtimeNowEPNS_9EventImplE" => real(at_once),
        "27ScheduleRealtimeWithContextEjRKNS_4TimeEPNS_9EventImplE" => {
            real(Scheduling { context: Some(1), delay: Some(2), event: 3, ..later })
        }
        "30ScheduleRealtimeNowWithContextEjPNS_9EventImplE" => {
            real(Scheduling { context: Some(1), event: 2, ..at_once })
        }
        _ => return None,
    })
}

pub fn hook(name: &str, library: &Library) -> Option<Around> {
    let name = name.strip_prefix("_ZN3ns3")?;
    let api = Api::of(library)?;
    if let Some(how) = scheduling(name) {
        return Some(Box::new(move |call| schedule(&api, how, call)));
    }
    let around = match name {
        "9Simulator3RunEv" => run,
        "9Simulator7DestroyEv" => destroy,
        "9EventImpl6InvokeEv" => invoke,
        "9EventImpl6CancelEv" => cancel,
        "12Synchronizer9SetOriginEm" => real_clock::set_origin,
        "12Synchronizer18GetCurrentRealtimeEv" => real_clock::read,
        "12Synchronizer11SynchronizeEmm" => real_clock::wait,
        _ => return None,
    };
    Some(Box::new(move |call| around(&api, call)))
}
