//! FMI 2 and 3, under any master that loads its FMUs: a lane for each instance, which works inside `DoStep`.

mod variables;

use std::path::PathBuf;
use std::sync::Arc;

use self::variables::{Group, Variables};
use crate::hook::{Around, Call, Returned};
use crate::probe::{self, AT_REST, Lane, Map, Probe, with};
use crate::steps::Working;
use crate::stream::{Kind, NO_TIME};
use crate::system::{Library, bytes_at, items_at, text_at};
use crate::values::{Flow, Value};

const FMI2_MODEL_EXCHANGE: i32 = 0;
const WARNING: i32 = 1;
const FMI2_PENDING: i32 = 5;

struct Instance {
    name: String,
    lane: Option<Lane>,
    variables: Arc<Variables>,
    words: Map<(Group, u32), u64>,
}

#[derive(Default)]
pub struct State {
    /// By the FMU's library and its own handle, which need not be an address.
    instances: Map<(usize, usize), Instance>,
    variables: Map<PathBuf, Arc<Variables>>,
}

struct Fmu {
    library: Library,
    is_version_3: bool,
}

impl Fmu {
    fn key(&self, call: &Call) -> (usize, usize) {
        (self.library.start, call.word(0))
    }
}

impl Probe {
    fn instance_lane(&mut self, key: (usize, usize), time: u64) -> Option<Lane> {
        let instance = self.fmi.instances.get(&key)?;
        if instance.lane.is_some() {
            return instance.lane;
        }
        let lane = Some(self.join(&instance.name.clone(), time, 0, AT_REST));
        self.fmi.instances.get_mut(&key)?.lane = lane;
        lane
    }

    fn variable(&mut self, key: (usize, usize), variable: (Group, u32)) -> Option<u64> {
        let instance = self.fmi.instances.get(&key)?;
        if let Some(word) = instance.words.get(&variable) {
            return Some(*word);
        }
        let name = instance.variables.get(&variable).cloned().unwrap_or_else(|| format!("#{}", variable.1));
        let word = self.word(&format!("{}.{name}", instance.name));
        self.fmi.instances.get_mut(&key)?.words.insert(variable, word);
        Some(word)
    }
}

fn instantiate(fmu: &Fmu, call: &Call) -> Returned {
    if !fmu.is_version_3 && call.int(1) == FMI2_MODEL_EXCHANGE {
        tell_of_model_exchange();
        return call.go_on_with_stack(1);
    }
    let returned = call.go_on_with_stack(if fmu.is_version_3 { 6 } else { 1 });
    with(|probe| {
        let variables =
            probe.fmi.variables.entry(fmu.library.path()).or_insert_with_key(|path| variables::beside(path).into());
        let name =
            Some(unsafe { text_at(call.word(0)) }).filter(|name| !name.is_empty()).unwrap_or_else(|| "fmu".to_owned());
        let instance = Instance { name, lane: None, variables: variables.clone(), words: Map::default() };
        probe.fmi.instances.insert((fmu.library.start, returned.word), instance);
    });
    returned
}

fn tell_of_model_exchange() {
    probe::tell_once(
        "An FMU for model exchange was not recorded, since its compiled master takes the steps. Have the master write JSON lines.",
    );
}

fn instantiate_for_exchange(_: &Fmu, call: &Call) -> Returned {
    tell_of_model_exchange();
    call.go_on_with_stack(1)
}

fn do_step(fmu: &Fmu, call: &Call) -> Returned {
    let (from, to) = (call.float(0), call.float(0) + call.float(1));
    let working = Working::begin(|probe| {
        let lane = probe.instance_lane(fmu.key(call), from.to_bits())?;
        probe.call(lane, from, to)
    });
    let returned = call.go_on();
    let Some(mut working) = working else { return returned };
    let status = returned.word as i32;
    if fmu.is_version_3 && status <= WARNING && unsafe { items_at::<u8>(call.word(4), 1) } == [1] {
        working.reached = unsafe { items_at(call.word(5), 1) }.first().copied();
    } else if status > WARNING && status != FMI2_PENDING {
        working.reached = Some(from);
        with(|probe| {
            probe.event(working.step().lane, from, if status == 2 { "step discarded" } else { "step failed" })
        });
    }
    returned
}

fn rewind(fmu: &Fmu, call: &Call, is_reset: bool) -> Returned {
    with(|probe| {
        let lane = probe.fmi.instances.get(&fmu.key(call))?.lane?;
        probe.stream.write(Kind::Rewind, is_reset.into(), lane.id, &[]);
        Some(())
    });
    call.go_on()
}

fn free(fmu: &Fmu, call: &Call) -> Returned {
    with(|probe| probe.fmi.instances.remove(&fmu.key(call))?.lane.map(|lane| probe.leave(lane)));
    call.go_on()
}

/// The values of one type, as a getter or a setter passes them.
#[derive(Clone, Copy)]
struct Values {
    group: Group,
    bytes: usize,
    read: unsafe fn(usize) -> Value<'static>,
}

impl Values {
    fn called(name: &str, is_version_3: bool) -> Option<Self> {
        macro_rules! numbers {
            ($type:ty) => {
                (size_of::<$type>(), |at| Value::Number(unsafe { (at as *const $type).read_unaligned() } as f64))
            };
        }
        let (bytes, read): (usize, unsafe fn(usize) -> Value<'static>) = match name {
            "Real" | "Float64" => numbers!(f64),
            "Float32" => numbers!(f32),
            "Boolean" if is_version_3 => numbers!(u8),
            "Integer" | "Boolean" | "Int32" => numbers!(i32),
            "Int8" => numbers!(i8),
            "UInt8" => numbers!(u8),
            "Int16" => numbers!(i16),
            "UInt16" => numbers!(u16),
            "UInt32" => numbers!(u32),
            "Int64" => numbers!(i64),
            "UInt64" => numbers!(u64),
            "String" => (8, |at| unsafe { Value::Bytes(bytes_at(*(at as *const usize))) }),
            _ => return None,
        };
        Some(Self { group: if is_version_3 { Group::Any } else { Group::of_fmi2(name)? }, bytes, read })
    }
}

/// What the master gets, the FMU has written; what it sets, the FMU reads.
fn pass_values(fmu: &Fmu, call: &Call, flow: Flow, values: Values) -> Returned {
    let returned = call.go_on();
    if returned.word as i32 > WARNING || call.word(3) == 0 {
        return returned;
    }
    with(|probe| unsafe {
        let (key, references) = (fmu.key(call), items_at::<u32>(call.word(1), call.word(2)));
        let lane = probe.instance_lane(key, NO_TIME)?;
        let count = if fmu.is_version_3 { call.word(4) } else { references.len() };
        for (index, reference) in references.iter().enumerate() {
            let value = match references.len() {
                scalars if scalars == count => (values.read)(call.word(3) + index * values.bytes),
                1 => Value::Bytes(items_at(call.word(3), count * values.bytes)),
                _ => Value::Unknown,
            };
            let name = probe.variable(key, (values.group, *reference))?;
            probe.value(flow, lane, name, value);
        }
        Some(())
    });
    returned
}

pub fn hook(name: &str, library: &Library) -> Option<Around> {
    let fmu = Fmu { library: library.clone(), is_version_3: name.starts_with("fmi3") };
    let name = name.strip_prefix("fmi2").or_else(|| name.strip_prefix("fmi3"))?;
    for (verb, flow) in [("Get", Flow::Written), ("Set", Flow::Set)] {
        if let Some(values) = name.strip_prefix(verb).and_then(|name| Values::called(name, fmu.is_version_3)) {
            return Some(Box::new(move |call| pass_values(&fmu, call, flow, values)));
        }
    }
    let around: fn(&Fmu, &Call) -> Returned = match name {
        "Instantiate" | "InstantiateCoSimulation" => instantiate,
        "InstantiateModelExchange" => instantiate_for_exchange,
        "DoStep" => do_step,
        "Reset" => |fmu, call| rewind(fmu, call, true),
        "SetFMUstate" | "SetFMUState" => |fmu, call| rewind(fmu, call, false),
        "FreeInstance" => free,
        _ => return None,
    };
    Some(Box::new(move |call| around(&fmu, call)))
}
