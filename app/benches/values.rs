//! What a value costs to record, to keep, to plot and to compare.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::measure::{Bench, Usage, medians, usage};

/// Publishes so many values, each a number or a payload of so many bytes, and prints the CPU seconds that this took.
const PROGRAM: &str = r#"
import math, sys, time
import helics as h

values, size = map(int, sys.argv[1:])
broker = h.helicsCreateBroker("inproc", "hub", "-f1")
info = h.helicsCreateFederateInfo()
h.helicsFederateInfoSetCoreTypeFromString(info, "inproc")
h.helicsFederateInfoSetCoreInitString(info, "-f1 --broker=hub")
federate = h.helicsCreateValueFederate("source", info)
output = h.helicsFederateRegisterGlobalTypePublication(federate, "x", "bytes" if size else "double", "")
h.helicsFederateEnterExecutingMode(federate)
payload, began = b"x" * size, time.thread_time()
for number in range(values):
    if size:
        h.helicsPublicationPublishBytes(output, payload)
    else:
        h.helicsPublicationPublishDouble(output, math.sin(number))
print('{"cpu": %f}' % (time.thread_time() - began))
h.helicsFederateDisconnect(federate)
"#;

fn publish(bench: &Bench, is_recorded: bool, values: u32, size: usize) -> Result<Usage> {
    let mut command = Command::new(if is_recorded { env!("CARGO_BIN_EXE_clockscope") } else { "python3" });
    if is_recorded {
        command.args(["record", "-o", "values.clockscope", "--", "python3"]);
    }
    command.args(["values.py", &values.to_string(), &size.to_string()]);
    usage(command.current_dir(bench.path("")).stderr(Stdio::null()))
}

/// A log of one lane, which writes a value at each of so many steps of three records.
pub fn wave(bench: &Bench, steps: u32) -> Result<String> {
    let log = "wave.jsonl".to_owned();
    let mut lines = std::io::BufWriter::new(std::fs::File::create(bench.path(&log))?);
    for step in 0..i64::from(steps) {
        let (time, wall, data) = (step * 1_000_000, step * 10_000, (step as f64 / 1e4).sin());
        writeln!(lines, r#"{{"ev":"grant","who":"wave","t":{time},"wall":{wall}}}"#)?;
        writeln!(lines, r#"{{"ev":"value","who":"wave","name":"x","data":{data},"wall":{wall}}}"#)?;
        writeln!(lines, r#"{{"ev":"request","who":"wave","t":{},"wall":{}}}"#, time + 1_000_000, wall + 5_000)?;
    }
    lines.flush()?;
    Ok(log)
}

pub fn costs(bench: &Bench) -> Result<()> {
    const VALUES: u32 = 200_000;
    for records in [1_000_000, 5_000_000, 10_000_000] {
        let log = wave(bench, records / 3)?;
        let diff = usage(&mut bench.command(&format!("diff {log} {log}")))?;
        let (seconds, peak) = (diff.wall_seconds, diff.peak_bytes / 1e6);
        println!("  diff of two runs of {records} records: {seconds:.1} s, {peak:.0} MB (target: constant memory)");
    }
    bench.write("values.py", PROGRAM)?;
    if publish(bench, false, 1, 0).is_err() {
        println!("  Recording is left out: it needs tests/programs/requirements.txt");
        return Ok(());
    }
    let added = |values, size, figure: fn(&Usage) -> f64| {
        medians(|| Ok([figure(&publish(bench, true, values, size)?) - figure(&publish(bench, false, values, size)?)]))
    };
    let [seconds] = added(VALUES, 0, |run| run.figure("/cpu"))?;
    let bytes = std::fs::metadata(bench.path("values.clockscope"))?.len() as f64 / f64::from(VALUES);
    let micros = seconds * 1e6 / f64::from(VALUES);
    println!("  A number published in HELICS: {micros:.1} µs of CPU (target: 1.5), {bytes:.1} bytes (target: 10)");
    let [peak] = added(3, 100_000_000, |run| run.peak_bytes)?;
    println!("  A payload of 100 MB: {:.0} MB more peak memory (target: no copy)", peak / 1e6);
    Ok(())
}
