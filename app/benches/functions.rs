//! Whether sampled stacks give each function its true share, and what-if for a function the time of a rerun.

use std::collections::BTreeMap;
use std::process::Stdio;

use anyhow::Result;
use serde_json::Value;

use crate::measure::{Bench, Usage, usage};

fn record(bench: &Bench, session: &str, halved: Option<&str>) -> Result<Usage> {
    let mut command = bench.command(&format!("record -o {session} --step mixed_functions:Plant.step"));
    usage(command.args(["--", "python3", "mixed_functions.py"]).args(halved).stderr(Stdio::null()))
}

/// Of the plant's work, by the report.
fn share_of(function: &str, report: &Value) -> Option<f64> {
    let plant = report["participants"].as_array()?.iter().find(|one| one["name"] == "Plant")?;
    let function = plant["functions"].as_array()?.iter().find(|one| one["name"] == function)?;
    Some(function["total_ns"].as_f64()? / plant["busy_ns"].as_f64()?)
}

pub fn accuracy(bench: &Bench) -> Result<()> {
    bench.write("mixed_functions.py", include_str!("../../tests/programs/mixed_functions.py"))?;
    let plain = record(bench, "plain.clockscope", None)?;
    let truths: BTreeMap<String, f64> = serde_json::from_slice(&std::fs::read(bench.path("shares.json"))?)?;
    for (function, truth) in &truths {
        let Some(share) = share_of(function, &plain.json) else {
            println!("  {function} has no samples: they need Linux, and leave to read a child's memory");
            continue;
        };
        let predicted = bench.run(&format!("what-if plain.clockscope --faster Plant:{function}=2"))?;
        let rerun = record(bench, "halved.clockscope", Some(function))?;
        let [predicted, rerun] =
            [predicted.figure("/predicted_ns"), rerun.figure("/wall_ns")].map(|wall| wall / plain.figure("/wall_ns"));
        let [share, truth, predicted, rerun] = [share, *truth, 1.0 - predicted, 1.0 - rerun].map(|part| part * 100.0);
        println!(
            "  {function}: {share:.1}% for a true {truth:.1}%; halving it is to save {predicted:.1}%, and saves {rerun:.1}% (target: each within 5 points)"
        );
    }
    Ok(())
}
