//! Whether what is said of a real program is true: on random federations with one slow participant, and on a busy machine.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde_json::{Value, json};

use crate::measure::{Bench, quantile, usage};

const LIBRARIES: [&str; 8] = ["helics", "mosaik", "simpy", "fmpy", "mujoco", "traci", "libsumo", "pyactr"];
const PROGRAMS: [(&str, &str); 3] = [
    ("planted.py", include_str!("../../tests/programs/planted.py")),
    ("mosaik_remote.py", include_str!("../../tests/programs/mosaik_remote.py")),
    ("fmpy_drivetrain.py", include_str!("../../tests/programs/fmpy_drivetrain.py")),
];
const SEEDS: usize = 10;
/// Each run then takes about 4 s. HELICS's start-up alone differs by 100 ms or more from one run to the next.
const SCALE: u32 = 3;
const HEALTHY_RUNS: usize = 100;

/// The report, or `None` if the program failed, as it does without `tests/programs/requirements.txt`.
fn record(bench: &Bench, library: &str, seed: usize, scale: u32, is_halved: bool) -> Result<Option<Value>> {
    let mut command = bench.command("record -o planted.clockscope --stall-after 20s");
    // A port that has just been used may not be free yet.
    let port = 24_000 + 20 * seed + 5 * usize::from(is_halved) + 10 * usize::from(library == "traci");
    command.args(["--", "python3", "planted.py", library, &seed.to_string(), "--port", &port.to_string()]);
    command.args(["--scale", &scale.to_string()]);
    let report = usage(command.args(is_halved.then_some("--halved")).stderr(Stdio::null()))?.json;
    let failure = findings(&report).find(|finding| finding["kind"] == "died" || finding["kind"] == "stall");
    if let Some(failure) = failure {
        println!("  {library} {seed} is left out: {}", failure["title"]);
        return Ok(None);
    }
    Ok(Some(report))
}

fn findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"].as_array().into_iter().flatten()
}

fn nanos(report: &Value, field: &str) -> f64 {
    report[field].as_f64().unwrap_or(f64::NAN)
}

/// Whether the slow one is named, and by how many points what-if misses the rerun.
fn predict_and_rerun(bench: &Bench, library: &str, seed: usize) -> Result<Option<(bool, f64)>> {
    let Some(plain) = record(bench, library, seed, SCALE, false)? else { return Ok(None) };
    let slow = std::fs::read_to_string(bench.path("slow.txt"))?;
    let predicted = bench.run(&format!("what-if planted.clockscope --faster {slow}=2"))?.json;
    let Some(rerun) = record(bench, library, seed, SCALE, true)? else { return Ok(None) };
    let is_named = findings(&plain).any(|finding| finding["kind"] == "bottleneck" && finding["who"] == json!([slow]));
    let missed = (nanos(&predicted, "predicted_ns") - nanos(&rerun, "wall_ns")).abs() / nanos(&plain, "wall_ns");
    Ok(Some((is_named, 100.0 * missed)))
}

pub fn what_if(bench: &Bench) -> Result<()> {
    PROGRAMS.iter().try_for_each(|(name, text)| bench.write(name, text))?;
    let mut all = Vec::new();
    for library in LIBRARIES {
        let runs = (0..SEEDS).filter_map(|seed| predict_and_rerun(bench, library, seed).transpose());
        let (names, misses): (Vec<bool>, Vec<f64>) = runs.collect::<Result<_>>()?;
        if !misses.is_empty() {
            let named = names.iter().filter(|is_named| **is_named).count();
            let [usual, worst] = [0.5, 1.0].map(|share| quantile(misses.iter().copied(), share));
            println!(
                "  {library}: named in {named} of {}; what-if is {usual:.1} points from the rerun, and at worst {worst:.1}",
                names.len()
            );
        }
        all.extend(misses);
    }
    let close = all.iter().filter(|missed| **missed <= 5.0).count();
    println!("  What-if is within 5 points of the rerun for {close} of {} (target: 95%)", all.len());
    Ok(())
}

pub fn healthy_on_a_busy_machine(bench: &Bench) -> Result<()> {
    PROGRAMS.iter().try_for_each(|(name, text)| bench.write(name, text))?;
    let (cores, is_over) = (std::thread::available_parallelism()?.get(), AtomicBool::new(false));
    let reports: Result<Vec<_>> = std::thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let runs = (0..).flat_map(|seed| LIBRARIES.map(|library| (library, seed))).take(HEALTHY_RUNS);
        let reports = runs.filter_map(|(library, seed)| record(bench, library, seed, 1, false).transpose()).collect();
        is_over.store(true, Ordering::Relaxed);
        reports
    });
    let reports = reports?;
    let faults = reports.iter().flat_map(findings).filter(|finding| finding["severity"] != "note");
    let count = faults.inspect(|finding| println!("  {}", finding["text"])).count();
    println!("  Warnings in {} healthy recordings, with {cores} cores kept busy: {count} (target: 0)", reports.len());
    Ok(())
}
