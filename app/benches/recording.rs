//! What `clockscope record` costs the program that it records.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::measure::{Bench, Usage, medians, usage};

/// Takes what to step and how often, and prints how many seconds the steps took.
const PROGRAM: &str = r#"
import sys, time

class Model:
    def step(self, t):
        pass

class Busy(Model):
    def step(self, t):
        until = time.perf_counter() + 0.001
        while time.perf_counter() < until:
            pass

class Long(Model):
    def step(self, t):
        for _ in range(1_000_000):
            pass

def stepper(kind):
    if kind == "SimPy":
        import simpy
        def ticker(env):
            while True:
                yield env.timeout(1)
        env = simpy.Environment()
        for _ in range(4):
            env.process(ticker(env))
        return lambda steps: env.run(steps / 4)
    if kind == "MuJoCo":
        import mujoco
        model = mujoco.MjModel.from_xml_string("<mujoco/>")
        step, arguments = mujoco.mj_step, (model, mujoco.MjData(model))
        def run(steps):
            for _ in range(steps):
                step(*arguments)
        return run
    model = {"busy": Busy, "long": Long}.get(kind, Model)()
    def run(steps):
        for tick in range(steps):
            model.step(tick * 0.001)
    return run

run = stepper(sys.argv[1])
began, cpu = time.perf_counter(), time.thread_time()
run(int(sys.argv[2]))
print('{"wall": %f, "cpu": %f}' % (time.perf_counter() - began, time.thread_time() - cpu))
"#;

fn timed(bench: &Bench, mut command: Command, kind: &str, steps: u32) -> Result<Usage> {
    command.args(["steps.py", kind, &steps.to_string()]).current_dir(bench.path("")).stderr(Stdio::null());
    usage(&mut command)
}

fn alone(bench: &Bench, kind: &str, steps: u32) -> Result<Usage> {
    timed(bench, Command::new("python3"), kind, steps)
}

fn recorded(bench: &Bench, kind: &str, steps: u32) -> Result<Usage> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clockscope"));
    command.args(["record", "-o", "steps.clockscope", "--step", "steps:Model.step", "--", "python3"]);
    timed(bench, command, kind, steps)
}

/// The median of what recording adds to a figure, and of the figure without it.
fn added(bench: &Bench, kind: &str, steps: u32, figure: fn(&Usage) -> f64) -> Result<[f64; 2]> {
    medians(|| {
        let without = figure(&alone(bench, kind, steps)?);
        Ok([figure(&recorded(bench, kind, steps)?) - without, without])
    })
}

pub fn costs(bench: &Bench) -> Result<()> {
    const STEPS: u32 = 100_000;
    bench.write("steps.py", PROGRAM)?;
    let [fewer, more] = [1_000_000, 3_000_000].map(|steps| recorded(bench, "--step", steps));
    let (fewer, more) = (fewer?.peak_bytes / 1e6, more?.peak_bytes / 1e6);
    println!("  Peak memory: {fewer:.0} MB for a million steps, {more:.0} MB for three million (target: constant)");
    for kind in ["--step", "SimPy", "MuJoCo"] {
        if alone(bench, kind, 1).is_err() {
            println!("  {kind} is left out: it needs tests/programs/requirements.txt");
            continue;
        }
        let [seconds, _] = added(bench, kind, STEPS, |run| run.figure("/cpu"))?;
        println!("  The {kind} probe: {:.1} µs of CPU a step (target: 5)", seconds * 1e6 / f64::from(STEPS));
    }
    if alone(bench, "SimPy", 1).is_ok() {
        let [seconds, without] = added(bench, "SimPy", 1_000_000, |run| run.wall_seconds)?;
        let times = 1.0 + seconds / without;
        println!(
            "  A million steps of four SimPy processes, with the report: {times:.1} times {without:.2} s (target: 2.5)"
        );
    }
    let [seconds, _] = added(bench, "--step", 1, |run| run.wall_seconds)?;
    println!("  Added to a run of one step, with its report: {:.0} ms (target: 50)", seconds * 1e3);
    let [seconds, without] = added(bench, "busy", 2_000, |run| run.figure("/wall"))?;
    println!("  Added to 2,000 steps of 1 ms: {:.1}% (target: 2)", seconds / without * 100.0);
    // Steps this long leave only the sampling. A shared machine's speed varies by far more than that costs, so the
    // wall time is taken against the program's own processor time.
    let [share, _] = added(bench, "long", 60, |run| run.figure("/wall") / run.figure("/cpu"))?;
    println!("  Taken from 60 long steps by sampling: {:.1}% of their time (target: 2)", share * 100.0);
    Ok(())
}

/// The hold model, whose events do next to nothing, with the report included.
pub fn ns3(bench: &Bench) -> Result<()> {
    let Some(hold) = bench.peer("hold_ns3") else { return Ok(()) };
    let run = |is_recorded: bool, events: u32| {
        let mut command = Command::new(if is_recorded { Path::new(env!("CARGO_BIN_EXE_clockscope")) } else { &hold });
        if is_recorded {
            // A session that replaces another waits for the disk first.
            let _not_there_at_first = std::fs::remove_file(bench.path("hold.clockscope"));
            command.args(["record", "-o", "hold.clockscope", "--"]).arg(&hold);
        }
        usage(command.args(["Map", "1000", &events.to_string()]).current_dir(bench.path("")).stderr(Stdio::null()))
    };
    for events in [1_000_000, 10_000_000] {
        let [alone, recorded, bytes] = medians(|| {
            let (alone, recorded) = (run(false, events)?, run(true, events)?);
            Ok([alone.wall_seconds, recorded.wall_seconds, recorded.peak_bytes])
        })?;
        println!(
            "  {events} events: {alone:.2} s alone, {recorded:.2} s recorded, {:.1}× (target: 3), in {:.0} MB (target: constant)",
            recorded / alone,
            bytes / 1e6
        );
    }
    Ok(())
}
