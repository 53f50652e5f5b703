//! How a federation is wired: whose each interface is, and who depends on whom.
//!
//! HELICS tells a federate only the others' numbers. So each says who it is, in the recorder's folder, before it asks
//! to initialize; and HELICS lets nobody go on until all have asked. The Python probe writes and reads the same files.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::path::PathBuf;

use super::Input;
use super::api::{Api, FEDERATE_IDS, FLAGS, OPTION_CONNECTIONS, TIMES};
use crate::json::Json;
use crate::note::{Note, quoted};
use crate::probe::{Lane, Probe};
use crate::system::text_at;
use crate::values::crc32;

/// Some versions of HELICS keep these apart from the rest.
fn attribute<'a>(graph: &'a Json, name: &str) -> &'a str {
    let places = [graph.field("attributes"), graph].map(|it| it.field(name).text());
    places.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

impl Api {
    unsafe fn ask(&self, federate: usize, whom: &str, question: &CStr) -> Json {
        let query = (self.query)(CString::new(whom).unwrap_or_default().as_ptr(), question.as_ptr());
        let answer = Json::parse(&text_at((self.execute_query)(query, federate, 0)));
        (self.free_query)(query);
        answer
    }

    /// A core that has the federate's name answers in its place, and for all its federates.
    unsafe fn data_flow(&self, federate: usize, name: &str) -> Json {
        let graph = self.ask(federate, name, c"data_flow_graph");
        let own = graph.field("federates").items().find(|one| attribute(one, "name") == name).cloned();
        own.unwrap_or(graph)
    }

    /// Its own name, and that of its target.
    pub unsafe fn names_of_input(&self, input: usize) -> [String; 2] {
        [self.input_name, self.input_target].map(|name_of| text_at(name_of(input)))
    }

    unsafe fn ports(&self, federate: usize, kind: &str) -> Vec<String> {
        let (count, by_index, name_of) = match kind {
            "output" => (self.publications, self.publication, self.publication_name),
            _ => (self.endpoints, self.endpoint, self.endpoint_name),
        };
        (0..count(federate)).map(|index| text_at(name_of(by_index(federate, index, 0)))).collect()
    }
}

impl Probe {
    /// As `core/shared.py` names it.
    fn fact(&self, kind: &str, name: &str, federation: &str) -> PathBuf {
        let name = format!("{name} {federation}").into_bytes();
        let start: String = name.iter().take(60).map(|byte| format!("{byte:02x}")).collect();
        let adler = |(low, high): (u32, u32), byte: &u8| {
            let low = (low + u32::from(*byte)) % 65_521;
            (low, (high + low) % 65_521)
        };
        let (low, high) = name.iter().fold((1, 0), adler);
        self.stream.shared.folder.join(format!("shared/{kind}-{start}-{:x}-{:x}", crc32(&name), high << 16 | low))
    }

    pub(super) fn stated(&self, kind: &str, name: &str, federation: &str) -> Option<String> {
        std::fs::read_to_string(self.fact(kind, name, federation)).ok().filter(|text| !text.is_empty())
    }

    /// It belongs to a federate that has no probe in it.
    pub(super) fn tell_of_stranger(&mut self, interface: &str) {
        if self.is_news(interface) {
            self.stream.note(Note::new("stranger").text("interface", interface));
        }
    }

    /// Before its first request.
    pub(super) unsafe fn announce(&mut self, api: &Api, handle: usize) -> Option<()> {
        let federate = self.helics.federate(api, handle)?;
        federate.federation = api.ask(handle, "root", c"name").text().to_owned();
        let (lane, name, federation) = (federate.lane, federate.name.clone(), federate.federation.clone());
        let flags = FLAGS
            .into_iter()
            .filter(|(_, flag)| (api.flag)(handle, *flag, 0) != 0)
            .map(|(name, _)| (name, String::new()));
        // The least that HELICS allows is a nanosecond, which means none.
        let times = TIMES.map(|(name, property)| (name, (api.time_property)(handle, property, 0)));
        for (option, value) in
            flags.chain(times.into_iter().filter(|(_, time)| *time > 1e-9).map(|(name, time)| (name, time.to_string())))
        {
            self.stream.note(Note::new("option").with("lane", lane.id).text("name", option).text("value", &value));
        }

        let graph = api.data_flow(handle, &name);
        let output =
            |output: &Json| format!("{}:{}", quoted(output.field("handle").text()), quoted(output.field("key").text()));
        let outputs: Vec<String> = graph.field("publications").items().map(output).collect();
        let known = format!("{{\"name\":{},\"outputs\":{{{}}}}}", quoted(&name), outputs.join(","));
        let id = Some(attribute(&graph, "id")).filter(|id| !id.is_empty())?;
        std::fs::write(self.fact("federate", id, &federation), known).ok()?;
        std::fs::write(self.fact("named", &name, &federation), "yes").ok()?;
        api.ports(handle, "endpoint")
            .iter()
            .try_for_each(|endpoint| std::fs::write(self.fact("endpoint", endpoint, &federation), &name).ok())
    }

    fn tell_of_port(&mut self, lane: Lane, name: &str, kind: &str, is_connected: Option<bool>) {
        let note = Note::new("port").with("lane", lane.id).text("name", name).text("kind", kind);
        self.stream
            .note(is_connected.into_iter().fold(note, |note, is_connected| note.with("connected", is_connected)));
    }

    /// Once it is executing.
    pub(super) unsafe fn connect(&mut self, api: &Api, handle: usize) -> Option<()> {
        let federate = self.helics.federate(api, handle)?;
        let (lane, name, federation) = (federate.lane, federate.name.clone(), federate.federation.clone());
        let known =
            |probe: &Self, id: &Json| probe.stated("federate", id.text(), &federation).map(|text| Json::parse(&text));
        for kind in ["output", "endpoint"] {
            api.ports(handle, kind).iter().for_each(|port| self.tell_of_port(lane, port, kind, None));
        }

        let graph = api.data_flow(handle, &name);
        let mut told: Vec<&Json> = graph.field("inputs").items().collect();
        told.sort_by_key(|input| input.field("handle").text().parse::<i64>().ok());
        for (input, told) in (0..(api.inputs)(handle)).map(|index| (api.input)(handle, index, 0)).zip(told) {
            let names @ [own, target] = &api.names_of_input(input);
            let output = |source: &Json| {
                Some(
                    known(self, source.field("federate"))?
                        .field("outputs")
                        .field(source.field("handle").text())
                        .text()
                        .to_owned(),
                )
            };
            let outputs: Vec<Option<String>> = told.field("sources").items().map(output).collect();
            // It goes by the name of the publication that it reads, however the two were linked.
            let choices = match &outputs[..] {
                [Some(output)] => [output, target, own],
                [_, _, ..] => [own, target, own],
                _ => [target, own, own],
            };
            let source = choices.into_iter().find(|name| !name.is_empty()).unwrap_or(own);
            if outputs.contains(&None) {
                self.tell_of_stranger(source);
            }
            self.tell_of_port(lane, source, "input", Some((api.input_option)(input, OPTION_CONNECTIONS) > 0));
            let merged = outputs.iter().flatten().filter(|name| outputs.len() > 1 && !name.is_empty());
            let input = Input { name: source.clone(), merged: merged.cloned().collect() };
            self.helics.federate(api, handle)?.inputs.insert(names.clone(), input);
        }

        // Dependencies are stated only if all are known, since stating one denies the others. One on a broker is not.
        let dependencies = api.ask(handle, &name, c"dependencies");
        if matches!(&dependencies, Json::Items(none) if none.is_empty()) {
            self.stream.note(Note::new("depends").with("lane", lane.id));
        }
        let name_of = |id: &Json| {
            id.text().parse().ok().filter(|id| FEDERATE_IDS.contains(id))?;
            Some(known(self, id)?.field("name").text().to_owned())
        };
        let others: BTreeSet<String> = dependencies.items().map(name_of).collect::<Option<_>>()?;
        for other in others.iter().filter(|other| **other != name) {
            self.stream.note(Note::new("depends").with("lane", lane.id).text("on", other));
        }
        Some(())
    }
}
