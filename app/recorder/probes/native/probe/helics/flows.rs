//! The values and the messages that pass between HELICS federates, just as the Python probe tells them.

use std::sync::Arc;

use super::Input;
use super::api::{Api, NO_DOUBLE};
use crate::hook::{Around, Call, Returned};
use crate::note::Note;
use crate::probe::{Lane, Map, Probe, with};
use crate::system::{bytes_at, items_at, text_at};
use crate::values::{Flow, Value, digest};

#[derive(Clone)]
struct Interface {
    lane: Lane,
    /// See [`Probe::ports_of`]. They are kept once they are settled.
    ports: Option<Arc<[(u64, bool)]>>,
}

#[derive(Default)]
pub struct State {
    /// By handle. One interface may have several.
    interfaces: Map<usize, Interface>,
    endpoint_owners: Map<(u32, String), String>,
}

impl State {
    pub fn forget(&mut self, lane: Lane) {
        self.interfaces.retain(|_, interface| interface.lane != lane);
    }
}

impl Probe {
    fn endpoint_owner(&mut self, asker: Lane, endpoint: &str) -> Option<String> {
        let key = (asker.id, endpoint.to_owned());
        self.helics.flows.endpoint_owners.get(&key).cloned().or_else(|| {
            let owner = self.stated("endpoint", endpoint, &self.helics.with_lane(asker)?.federation)?;
            self.helics.flows.endpoint_owners.insert(key, owner.clone());
            Some(owner)
        })
    }

    /// The words of the ports that a value passes, each with whether the value is its own.
    unsafe fn ports_of(&mut self, api: &Api, flow: Flow, lane: Lane, handle: usize) -> Option<Vec<(u64, bool)>> {
        if flow == Flow::Written {
            return Some(vec![(self.word(&text_at((api.publication_name)(handle))), true)]);
        }
        let names @ [own, target] = &api.names_of_input(handle);
        let Some(Input { name, merged }) = self.helics.with_lane(lane)?.inputs.get(names).cloned() else {
            return Some(vec![(self.word(if target.is_empty() { own } else { target }), true)]);
        };
        let own = (!merged.contains(&name)).then_some((&name, true));
        let ports = merged.iter().map(|source| (source, false)).chain(own);
        Some(ports.map(|(name, is_own)| (self.word(name), is_own)).collect())
    }

    unsafe fn pass_value(&mut self, api: &Api, flow: Flow, handle: usize, value: Value) -> Option<()> {
        let Interface { lane, ports } = self.helics.flows.interfaces.get(&handle)?.clone();
        let ports = ports.or_else(|| {
            let ports: Arc<[_]> = self.ports_of(api, flow, lane, handle)?.into();
            let settled = self.helics.with_lane(lane)?.is_executing.then(|| ports.clone());
            self.helics.flows.interfaces.insert(handle, Interface { lane, ports: settled });
            Some(ports)
        })?;
        for (name, is_own) in ports.iter().copied() {
            self.value(flow, lane, name, if is_own { value } else { Value::Unknown });
        }
        Some(())
    }

    /// A message is known by what is in it, since one may overtake another.
    fn tell_of_message(&mut self, note: Note, lane: Lane, source: &str, bytes: &[u8]) {
        let digest = digest(bytes);
        let note = note.with("lane", lane.id).text("name", source).text("id", &format!("{source}#{digest}"));
        self.stream.note(if self.stream.shared.wants_values() { note.with("digest", digest) } else { note });
    }
}

fn give_interface(api: &Api, call: &Call) -> Returned {
    let returned = call.go_on();
    with(|probe| {
        let lane = probe.helics.federate(api, call.word(0))?.lane;
        probe.helics.flows.interfaces.insert(returned.word, Interface { lane, ports: None })
    });
    returned
}

fn length(number: i32) -> usize {
    usize::try_from(number).unwrap_or(0)
}

unsafe fn published<'a>(kind: &str, call: &Call) -> Value<'a> {
    match kind {
        "Double" | "Time" => Value::Number(call.float(0)),
        "Integer" => Value::Number(call.word(1) as i64 as f64),
        "Boolean" => Value::Number(f64::from(call.int(1) != 0)),
        "String" => Value::Bytes(bytes_at(call.word(1))),
        "Bytes" => Value::Bytes(items_at(call.word(1), length(call.int(2)))),
        "Vector" => Value::Vector(items_at(call.word(1), length(call.int(2)))),
        _ => Value::Unknown,
    }
}

unsafe fn got<'a>(kind: &str, call: &Call, returned: Returned) -> Value<'a> {
    // The program need not ask how much was filled in.
    let filled = || items_at::<i32>(call.word(3), 1).first().map(|count| length(call.int(2).min(*count)));
    let bytes = || filled().map(|count| items_at::<u8>(call.word(1), count));
    match kind {
        "Double" if returned.float == NO_DOUBLE => Value::Missing,
        "Integer" if returned.word as i64 == i64::MIN => Value::Missing,
        "Double" | "Time" => Value::Number(returned.float),
        "Integer" => Value::Number(returned.word as i64 as f64),
        "Boolean" => Value::Number(f64::from(returned.word as i32 != 0)),
        "String" => bytes().map_or(Value::Unknown, |text| Value::Bytes(text.strip_suffix(b"\0").unwrap_or(text))),
        "Bytes" => bytes().map_or(Value::Unknown, Value::Bytes),
        "Vector" => filled().map_or(Value::Unknown, |count| Value::Vector(items_at(call.word(1), count))),
        _ => Value::Unknown,
    }
}

fn publish(api: &Api, kind: &str, call: &Call) -> Returned {
    with(|probe| unsafe { probe.pass_value(api, Flow::Written, call.word(0), published(kind, call)) });
    call.go_on()
}

fn read(api: &Api, kind: &str, call: &Call) -> Returned {
    let returned = call.go_on();
    with(|probe| unsafe { probe.pass_value(api, Flow::Read, call.word(0), got(kind, call, returned)) });
    returned
}

unsafe fn contents<'a>(api: &Api, message: usize) -> &'a [u8] {
    items_at((api.message_bytes)(message), length((api.message_length)(message)))
}

/// `how` is the function's name after `Send`.
fn send(api: &Api, how: &str, call: &Call) -> Returned {
    with(|probe| unsafe {
        let (endpoint, data) = (call.word(0), call.word(1));
        let lane = probe.helics.flows.interfaces.get(&endpoint)?.lane;
        let (bytes, stated) = match how.trim_end_matches("At") {
            "Bytes" => (items_at(data, length(call.int(2))), 0),
            "BytesTo" => (items_at(data, length(call.int(2))), call.word(3)),
            "String" => (bytes_at(data), 0),
            "StringTo" => (bytes_at(data), call.word(2)),
            "Message" | "MessageZeroCopy" => (contents(api, data), (api.message_destination)(data)),
            _ => return None,
        };
        let to = text_at(if bytes_at(stated).is_empty() { (api.default_destination)(endpoint) } else { stated });
        let note = Note::new("send").text_if("to", Some(&*to).filter(|to| !to.is_empty()));
        let note = note.text_if("peer", probe.endpoint_owner(lane, &to).as_deref());
        probe.tell_of_message(note, lane, &text_at((api.endpoint_name)(endpoint)), bytes);
        Some(())
    });
    call.go_on()
}

fn receive(api: &Api, call: &Call, is_by_endpoint: bool) -> Returned {
    let returned = call.go_on();
    with(|probe| unsafe {
        let message = Some(returned.word).filter(|message| (api.is_message)(*message) != 0)?;
        let (helics, handle) = (&mut probe.helics, call.word(0));
        let lane = if is_by_endpoint {
            helics.flows.interfaces.get(&handle)?.lane
        } else {
            helics.federate(api, handle)?.lane
        };
        let source = text_at((api.message_source)(message));
        let sender = probe.endpoint_owner(lane, &source);
        // A value that is published to an endpoint comes as a message with no source.
        if sender.is_none() && !source.is_empty() {
            probe.tell_of_stranger(&source);
        }
        // Its own time leaves out a delay that its sender or a filter meant it to have.
        let note = Note::new("recv").with("sent", (api.message_time)(message)).text_if("peer", sender.as_deref());
        probe.tell_of_message(note, lane, &source, contents(api, message));
        Some(())
    });
    returned
}

fn gives_interface(name: &str) -> bool {
    let kind = name.strip_prefix("FederateRegister").or_else(|| name.strip_prefix("FederateGet")).unwrap_or_default();
    let kind = kind.trim_end_matches("ByIndex").trim_end_matches("ByTarget");
    ["Publication", "Input", "Subscription", "Endpoint"].iter().any(|interface| kind.ends_with(interface))
}

pub fn around(name: &str, api: Api) -> Option<Around> {
    const VALUES: [&str; 12] = [
        "Bytes",
        "String",
        "Integer",
        "Boolean",
        "Double",
        "Time",
        "Char",
        "Complex",
        "Vector",
        "ComplexVector",
        "NamedPoint",
        "DataBuffer",
    ];
    let value = |start| VALUES.into_iter().find(|kind| name.strip_prefix(start) == Some(*kind));
    if let Some(kind) = value("PublicationPublish") {
        return Some(Box::new(move |call| publish(&api, kind, call)));
    }
    if let Some(kind) = value("InputGet") {
        return Some(Box::new(move |call| read(&api, kind, call)));
    }
    if let Some(how) = name.strip_prefix("EndpointSend").map(str::to_owned) {
        return Some(Box::new(move |call| send(&api, &how, call)));
    }
    let around: fn(&Api, &Call) -> Returned = match name {
        "EndpointGetMessage" => |api, call| receive(api, call, true),
        "FederateGetMessage" => |api, call| receive(api, call, false),
        _ if gives_interface(name) => give_interface,
        _ => return None,
    };
    Some(Box::new(move |call| around(&api, call)))
}
