//! HELICS's C API: a lane for each federate, which waits inside a request and works between them.

mod api;
mod flows;
mod wiring;

use std::cell::Cell;

use self::api::{Api, END_OF_TIME, FLAG_REALTIME, PROPERTY_PERIOD, STATE_EXECUTION};
use crate::hook::{Around, Call, Returned};
use crate::note::Note;
use crate::probe::{Lane, Map, Probe, with};
use crate::steps::{self, AT_END, AT_WORK, Step, TO_INITIALIZE};
use crate::stream::Kind;
use crate::system::{self, Library, bytes_at, text_at};

/// A federate's lane ends when it is granted the end of time. If it asks and is granted that this many times, it is
/// probably in an endless loop, and gets its lane back so that the loop is seen.
const ENDLESS_LOOP_GRANTS: u64 = 100;

#[derive(Default)]
struct Federate {
    name: String,
    lane: Lane,
    time: f64,
    time_before_the_end: f64,
    end_of_time_grants: u64,
    is_waiting: bool,
    is_announced: bool,
    is_executing: bool,
    /// Its root broker's name.
    federation: String,
    /// By each input's own name and its target's.
    inputs: Map<[String; 2], Input>,
}

#[derive(Clone)]
struct Input {
    /// What it goes by.
    name: String,
    /// The publications that it makes one value of, such as their sum, if it has several.
    merged: Vec<String>,
}

#[derive(Default)]
pub struct State {
    /// By name, since a clone has a handle of its own.
    federates: Map<Vec<u8>, Federate>,
    /// Those that have left at the end of time, and have not disconnected.
    ended: Map<Vec<u8>, Federate>,
    flows: flows::State,
}

impl State {
    fn with_lane(&self, lane: Lane) -> Option<&Federate> {
        self.federates.values().find(|federate| federate.lane == lane)
    }

    fn federate(&mut self, api: &Api, handle: usize) -> Option<&mut Federate> {
        self.federates.get_mut(unsafe { bytes_at((api.name)(handle)) })
    }
}

/// The recorder turns HELICS's profiler on for federates in C++. This one would then be recorded twice.
///
/// The text is changed where it is, since `setenv` is not safe beside other threads.
fn turn_off_profiler() {
    unsafe {
        let ours = bytes_at(system::getenv(c"CLOCKSCOPE_HELICS_FLAGS".as_ptr()) as usize);
        let flags = system::getenv(c"HELICS_CORE_INIT_STRING".as_ptr());
        if let Some(theirs) = bytes_at(flags as usize).strip_suffix(ours).filter(|_| !ours.is_empty()) {
            *flags.add(theirs.trim_ascii_end().len()) = 0;
        }
    }
}

fn create(api: &Api, call: &Call) -> Returned {
    let returned = call.go_on();
    if returned.word != 0 {
        with(|probe| {
            let key = unsafe { bytes_at((api.name)(returned.word)) };
            let name = String::from_utf8_lossy(key).into_owned();
            let lane = probe.join(&name, 0, 0, 0);
            probe.helics.federates.insert(key.to_owned(), Federate { name, lane, ..Federate::default() });
            AT_WORK.set(lane.id);
        });
    }
    returned
}

#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Initialize,
    Execute,
    Time,
    Advance,
    NextStep,
}

fn stop_work(lane: Lane) {
    if AT_WORK.get() == lane.id {
        AT_WORK.set(0);
    }
}

fn request(api: &Api, call: &Call, wish: Wish) {
    with(|probe| {
        let federate = probe.helics.federate(api, call.word(0)).filter(|federate| !federate.is_waiting)?;
        let period =
            || Some(unsafe { (api.time_property)(call.word(0), PROPERTY_PERIOD, 0) }).filter(|period| *period > 1e-9);
        let time = match wish {
            Wish::Initialize => f64::NAN,
            Wish::Execute => 0.0,
            Wish::Time => call.float(0),
            Wish::Advance => federate.time + call.float(0),
            Wish::NextStep => period().map_or(f64::NAN, |period| federate.time + period),
        };
        let (lane, was_announced) = (federate.lane, federate.is_announced);
        (federate.is_waiting, federate.is_announced) = (true, true);
        if !was_announced {
            unsafe { probe.announce(api, call.word(0)) };
        }
        probe.end_step(Kind::Request, 0, lane, if time < END_OF_TIME { time } else { f64::NAN }.to_bits());
        stop_work(lane);
        Some(())
    });
}

/// The federate is asked for its time, since a request that fails returns the end of time.
fn grant(api: &Api, handle: usize) {
    let step = steps::begin(|probe| unsafe {
        if !probe.helics.ended.is_empty() {
            probe.take_back_if_looping(api, handle);
        }
        let federate = probe.helics.federate(api, handle).filter(|federate| federate.is_waiting)?;
        let (lane, was_executing) = (federate.lane, federate.is_executing);
        federate.is_waiting = false;
        federate.is_executing |= (api.state)(handle, 0) == STATE_EXECUTION;
        if !federate.is_executing {
            return Some(Step { grant_flags: TO_INITIALIZE, ..Step::grant(lane, 0.0) });
        }
        // A request for nearly the end of time can overflow as HELICS rounds it up to a period.
        let granted = (api.time)(handle, 0);
        federate.time = if granted <= -END_OF_TIME { END_OF_TIME } else { granted.max(federate.time) };
        let (time, is_looping) = (federate.time, federate.end_of_time_grants >= ENDLESS_LOOP_GRANTS);
        if time < END_OF_TIME {
            federate.time_before_the_end = time;
        }
        if !was_executing {
            probe.connect(api, handle);
            if (api.flag)(handle, FLAG_REALTIME, 0) != 0 {
                probe.stream.note(Note::new("pace").with("lane", lane.id).with("speed", 1).with("t", 0));
            }
        }
        if time < END_OF_TIME {
            Some(Step::grant(lane, time))
        } else if is_looping {
            Some(Step { grant_flags: AT_END, ..Step::grant(lane, f64::NAN) })
        } else {
            let federate = Federate { end_of_time_grants: 1, ..probe.drop_federate(api, handle)? };
            probe.helics.ended.insert(bytes_at((api.name)(handle)).to_owned(), federate);
            None
        }
    });
    if let Some(step) = step {
        AT_WORK.set(step.lane.id);
    }
}

impl Probe {
    fn drop_federate(&mut self, api: &Api, handle: usize) -> Option<Federate> {
        let key = unsafe { bytes_at((api.name)(handle)) };
        self.helics.ended.remove(key);
        let federate = self.helics.federates.remove(key)?;
        self.helics.flows.forget(federate.lane);
        self.leave(federate.lane);
        stop_work(federate.lane);
        Some(federate)
    }

    /// Counts a grant to a federate whose lane has ended, and gives it the lane back after enough of them.
    fn take_back_if_looping(&mut self, api: &Api, handle: usize) -> Option<()> {
        let key = unsafe { bytes_at((api.name)(handle)) };
        let ends = &mut self.helics.ended.get_mut(key)?.end_of_time_grants;
        *ends += 1;
        if *ends == ENDLESS_LOOP_GRANTS {
            let federate = self.helics.ended.remove(key)?;
            let lane = self.join(&federate.name, federate.time_before_the_end.to_bits(), 0, 0);
            self.helics.federates.insert(key.to_owned(), Federate { lane, is_waiting: true, ..federate });
        }
        Some(())
    }
}

fn disconnect(api: &Api, call: &Call) -> Returned {
    with(|probe| probe.drop_federate(api, call.word(0)));
    call.go_on()
}

fn give_up(api: &Api, call: &Call) -> Returned {
    with(|probe| unsafe {
        let lane = probe.helics.federates.remove(bytes_at((api.name)(call.word(0))))?.lane;
        let why = format!("it reported error {}: {:.200}", call.int(1), text_at(call.word(2)));
        probe.helics.flows.forget(lane);
        probe.stream.note(Note::new("failed").with("lane", lane.id).text("why", &why));
        stop_work(lane);
        Some(())
    });
    call.go_on()
}

fn waiting(name: &str, api: Api) -> Option<Around> {
    let (asks, is_answered) = (!name.ends_with("Complete"), !name.ends_with("Async"));
    let wish = match name.trim_end_matches("Complete").trim_end_matches("Async") {
        "FederateEnterInitializingMode" => Wish::Initialize,
        "FederateEnterExecutingMode" | "FederateEnterExecutingModeIterative" => Wish::Execute,
        "FederateRequestTime" | "FederateRequestTimeIterative" => Wish::Time,
        "FederateRequestTimeAdvance" => Wish::Advance,
        "FederateRequestNextStep" => Wish::NextStep,
        _ => return None,
    };
    Some(Box::new(move |call| {
        steps::set_aside(|| {
            if asks {
                request(&api, call, wish);
            }
            let returned = call.go_on();
            if is_answered {
                grant(&api, call.word(0));
            }
            returned
        })
    }))
}

fn around(name: &str, api: Api) -> Option<Around> {
    let around = match name {
        _ if name.starts_with("Create") && name.trim_end_matches("FromConfig").ends_with("Federate") => create,
        "FederateDisconnect" | "FederateDisconnectAsync" | "FederateDestroy" => disconnect,
        "FederateFinalize" | "FederateFinalizeAsync" => disconnect,
        "FederateLocalError" | "FederateGlobalError" => give_up,
        _ => return waiting(name, api).or_else(|| flows::around(name, api)),
    };
    Some(Box::new(move |call| around(&api, call)))
}

thread_local! {
    /// HELICS calls some of its own functions in its turn.
    static IS_IN_HELICS: Cell<bool> = const { Cell::new(false) };
}

/// Python's probe records those that are made through its own package.
fn has_python_bindings(library: &Library) -> bool {
    system::is_defined(c"Py_IsInitialized") && library.path().to_string_lossy().contains("/helics/install/")
}

pub fn hook(name: &str, library: &Library) -> Option<Around> {
    // A federate that works only in callbacks makes no request, and so is left to the profiler.
    let name = name.strip_prefix("helics").filter(|name| !name.contains("Callback"))?;
    let api = Api::of(library).filter(|api| unsafe { bytes_at((api.version)()) }.starts_with(b"3."))?;
    if has_python_bindings(library) {
        return None;
    }
    if name.starts_with("Create") && !name.contains("Broker") {
        turn_off_profiler();
    }
    let around = around(name, api)?;
    Some(Box::new(move |call| {
        if IS_IN_HELICS.replace(true) {
            return call.go_on();
        }
        let returned = around(call);
        IS_IN_HELICS.set(false);
        returned
    }))
}
