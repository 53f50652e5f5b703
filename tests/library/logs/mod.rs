//! Importers, each against what the program that wrote its samples reported.

mod bags;
mod clocks;
mod cognitive;
mod feeding;
mod helics;
pub mod json_lines;
mod ns3;
mod omnetpp;
mod prefixes;

use clockscope_analysis::Run;
use clockscope_formats::{LogFile, read_log};
use clockscope_trace::{Flags, Kind, Record};
use serde_json::Value;

use crate::support::*;

pub fn sample(name: &str) -> String {
    read(&format!("tests/samples/{name}"))
}

fn sample_bytes(name: &str) -> Vec<u8> {
    std::fs::read(path(&format!("tests/samples/{name}"))).unwrap()
}

fn import_bytes(bytes: &[u8]) -> Run {
    Run::of(read_log(LogFile::new(bytes, None)).unwrap())
}

/// Each sample in a folder, with its truths.
fn truths(folder: &str) -> Vec<(String, Value)> {
    let truths: serde_json::Map<String, Value> =
        serde_json::from_str(&sample(&format!("{folder}/expected.json"))).unwrap();
    truths.into_iter().map(|(name, truth)| (format!("{folder}/{name}"), truth)).collect()
}

fn records(run: &Run, kind: Kind) -> Vec<Record> {
    run.trace.iter().filter(|record| record.kind == kind).collect()
}

fn flagged(run: &Run, flags: Flags) -> Vec<Record> {
    run.trace.iter().filter(|record| record.is(flags)).collect()
}

/// The lane of each record, by name.
fn whose<'a>(run: &'a Run, records: &[Record]) -> Vec<&'a str> {
    records.iter().map(|record| run.trace.names.lane(record.lane)).collect()
}

fn notices(run: &Run) -> String {
    run.trace.origin.notices.join(" ")
}
