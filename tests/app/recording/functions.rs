//! Which functions a step spends its time in, from stacks that are sampled outside the program.

#![cfg(target_os = "linux")]

use serde_json::Value;

use super::{folder_with, record};

/// It keeps its own count of the seconds in each function, which holds on a busy machine too.
const MIXED: &str = "
import ctypes, json, time
def in_python():
    until = time.perf_counter() + 0.02
    while time.perf_counter() < until: pass
def in_c_with_the_lock(): ctypes.PyDLL(None).usleep(12_000)
def asleep(): time.sleep(0.008)
spent = {}
class Plant:
    def step(self, dt):
        for function in (in_python, in_c_with_the_lock, asleep):
            began = time.perf_counter()
            function()
            spent[function.__name__] = spent.get(function.__name__, 0) + time.perf_counter() - began
plant = Plant()
for _ in range(200): plant.step(1)
json.dump({name: seconds / sum(spent.values()) for name, seconds in spent.items()}, open('shares.json', 'w'))
";

#[test]
fn python_c_that_holds_the_lock_and_sleep_each_get_their_share() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("mixed.py", MIXED);
    let recorded = record(&folder, "--step mixed:Plant.step -- python3 mixed.py", 0);
    let weight_in = |text: &str| {
        let samples =
            recorded.of_kind("sample", "Plant").filter(|sample| sample["text"].as_str().unwrap().contains(text));
        samples.map(|sample| sample["takes"].as_f64().unwrap()).sum::<f64>()
    };
    for (function, truth) in serde_json::from_str::<Value>(&folder.read("shares.json")).unwrap().as_object().unwrap() {
        let share = weight_in(&format!("{function}\tmixed.py")) / weight_in("");
        // The benchmark has the figure. This is what a machine that runs other tests too can be held to.
        assert!((share - truth.as_f64().unwrap()).abs() < 0.15, "{function}: {share} for {truth}");
    }
}
