//! Which functions a step spends its time in, from stacks that are sampled outside the program.

#![cfg(target_os = "linux")]

use serde_json::Value;

use super::{folder_with, record};

#[test]
fn python_c_that_holds_the_lock_and_sleep_each_get_their_share() {
    let Some(folder) = folder_with("mixed_functions.py", &[]) else { return };
    let recorded = record(&folder, "--step mixed_functions:Plant.step -- python3 mixed_functions.py", 0);
    let weight_in = |text: &str| {
        let samples =
            recorded.of_kind("sample", "Plant").filter(|sample| sample["text"].as_str().unwrap().contains(text));
        samples.map(|sample| sample["takes"].as_f64().unwrap()).sum::<f64>()
    };
    for (function, truth) in serde_json::from_str::<Value>(&folder.read("shares.json")).unwrap().as_object().unwrap() {
        let share = weight_in(&format!("{function}\tmixed_functions.py")) / weight_in("");
        // The benchmark has the figure. This is what a machine that runs other tests too can be held to.
        assert!((share - truth.as_f64().unwrap()).abs() < 0.15, "{function}: {share} for {truth}");
    }
}
