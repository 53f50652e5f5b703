//! MuJoCo: a lane for each `mjData`, named after its model. The physics works inside the call.
//!
//! Its structures change with each version, so nothing is read from them at a fixed place.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use crate::hook::{Around, Call, Returned};
use crate::probe::{self, AT_REST, GOES_BACK, Lane, Map, with};
use crate::steps::Working;
use crate::system::{Library, bytes_at, text_at};

const STATE_TIME: u32 = 1;
const OBJECT_BODY: i32 = 1;

#[derive(Default)]
pub struct State {
    /// By the `mjData`.
    lanes: Map<usize, Lane>,
}

#[derive(Clone, Copy)]
struct Api {
    get_state: unsafe extern "C" fn(usize, usize, &mut f64, u32),
    name_of: unsafe extern "C" fn(usize, i32, i32) -> usize,
    start: usize,
}

impl Api {
    unsafe fn time(&self, model: usize, data: usize) -> f64 {
        let mut time = f64::NAN;
        (self.get_state)(model, data, &mut time, STATE_TIME);
        time
    }

    /// The model's names begin with its own, which the world body's follows. One of its fields points to them.
    unsafe fn model_name(&self, model: usize) -> Option<String> {
        let world = (self.name_of)(model, OBJECT_BODY, 0);
        // Unlike a plain read, this stops safely where the memory does.
        let mut fields = vec![0; 1 << 14];
        File::open("/proc/self/mem").ok()?.read_at(&mut fields, model as u64).ok()?;
        let pointers = fields.as_chunks().0.iter().copied().map(usize::from_le_bytes);
        let names = pointers.filter(|pointer| *pointer < world).max().filter(|names| world - names <= 1024)?;
        (names + bytes_at(names).len() + 1 == world).then(|| text_at(names)).filter(|name| !name.is_empty())
    }
}

fn step(api: &Api, call: &Call) -> Returned {
    let (model, data) = (call.word(0), call.word(1));
    let working = Working::begin(|probe| unsafe {
        let time = api.time(model, data);
        let lane = probe.mujoco.lanes.get(&data).copied().or_else(|| {
            // MuJoCo takes a step of its own when it compiles a model.
            if Library::at(call.caller()).is_some_and(|caller| caller.start == api.start) {
                return None;
            }
            let name = api.model_name(model).unwrap_or_else(|| "mujoco".to_owned());
            let lane = probe.join(&name, time.to_bits(), 0, GOES_BACK | AT_REST);
            probe.mujoco.lanes.insert(data, lane);
            Some(lane)
        })?;
        probe.call(lane, time, f64::NAN)
    });
    let returned = call.go_on();
    if let Some(mut working) = working {
        let (lane, [start, _], reached) =
            (working.step().lane, working.step().known_times(), unsafe { api.time(model, data) });
        (working.reached, working.went_back) = (Some(reached), reached < start);
        if working.went_back {
            with(|probe| probe.event(lane, start, "MuJoCo resets an unstable simulation"));
        }
    }
    returned
}

fn delete(_: &Api, call: &Call) -> Returned {
    if probe::is_open() {
        with(|probe| probe.mujoco.lanes.remove(&call.word(0)).map(|lane| probe.leave(lane)));
    }
    call.go_on()
}

/// Python's probe records those that are stepped through MuJoCo's own bindings.
fn has_python_bindings() -> bool {
    fs::read("/proc/self/maps").is_ok_and(|maps| String::from_utf8_lossy(&maps).contains("/mujoco/_structs."))
}

pub fn hook(name: &str, library: &Library) -> Option<Around> {
    let around = match name {
        // Of a step in two halves, the second moves time.
        "mj_step" | "mj_step2" => step,
        "mj_deleteData" => delete,
        _ => return None,
    };
    if has_python_bindings() {
        return None;
    }
    let Some(get_state) = (unsafe { library.function(c"mj_getState") }) else {
        probe::tell_once("MuJoCo was not recorded, since this version has no mj_getState. Use 2.3.6 or later.");
        return None;
    };
    let api = Api { get_state, name_of: unsafe { library.function(c"mj_id2name") }?, start: library.start };
    Some(Box::new(move |call| around(&api, call)))
}
