//! What the gate costs a real program, and how quickly it obeys.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clockscope::record::{self, Console, GateStatus, Order, Recorder, Request, Update};
use clockscope_trace::{Kind, Recording};

use crate::measure::{Bench, median, quantile};

/// As many threads as are given, each of which makes steps of a simulated millisecond.
const PROGRAM: &str = r#"
import sys, threading, time
class Model:
    def step(self, dt):
        time.sleep(float(sys.argv[3]))
def run():
    model = Model()
    for _ in range(int(sys.argv[2])):
        model.step(0.001)
for _ in range(int(sys.argv[1])):
    threading.Thread(target=run).start()
"#;

/// What a step does to find the gate open, less an empty loop. It prints nanoseconds.
const OPEN_GATE: &str = r#"
import timeit
from clockscope_probes.core import process
from clockscope_probes.core.stream import stream
assert process.begin()
least = lambda code: min(timeit.repeat(code, globals=globals(), number=1_000_000, repeat=5)) * 1e3
print(least("if stream.control[0]: pass") - least("pass"))
"#;

struct Program {
    recorder: Recorder,
    recording: Recording,
    status: GateStatus,
}

impl Program {
    fn start(bench: &Bench, arguments: &str, changes: &[&str]) -> Result<Self> {
        let mut request = Request {
            command: format!("python3 {arguments}").split(' ').map(Into::into).collect(),
            folder: Some(bench.path("")),
            steps: vec!["gated:Model.step".parse()?],
            console: Console::Kept,
            ..Request::default()
        };
        request.gate.changes = changes.iter().map(|change| change.parse()).collect::<Result<_, _>>()?;
        Ok(Self { recorder: record::start(&request)?, recording: Recording::default(), status: GateStatus::default() })
    }

    /// Gives what it printed, if it ends first.
    fn until(&mut self, is_so: impl Fn(&Self) -> bool) -> Result<Option<String>> {
        while !is_so(self) {
            match self.recorder.updates().recv()? {
                Update::Records(batch) => self.recording.append(&batch),
                Update::Gate(status) => self.status = status,
                Update::Ended(ending) => return Ok(Some(ending.printed.concat())),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The milliseconds from an order until something is so.
    fn obeys(&mut self, order: Order, is_so: impl Fn(&Self) -> bool) -> Result<f64> {
        let began = Instant::now();
        self.recorder.order(order);
        match self.until(is_so)? {
            Some(printed) => bail!("the program ended: {printed}"),
            None => Ok(began.elapsed().as_secs_f64() * 1e3),
        }
    }
}

pub fn costs(bench: &Bench) -> Result<()> {
    const LANES: usize = 3;
    const TRIES: usize = 50;
    bench.write("gated.py", PROGRAM)?;
    bench.write("open_gate.py", OPEN_GATE)?;
    let nanos: f64 =
        Program::start(bench, "open_gate.py", &[])?.until(|_| false)?.unwrap_or_default().trim().parse()?;
    println!("  An open gate: {:.3} µs a step (target: 0.1)", nanos / 1e3);

    let mut program = Program::start(bench, &format!("gated.py {LANES} 100000000 0.001"), &[])?;
    program.until(|it| it.recording.names.participants().len() == 2 * LANES)?;
    let (mut pauses, mut steps) = (Vec::new(), Vec::new());
    for _ in 0..TRIES {
        pauses.push(program.obeys(Order::Pause, |it| it.status.held.len() == LANES)?);
        let before = program.status.held.clone();
        // The window draws a step once it has its records, and the lane's new frames.
        let is_drawn = |it: &Program| {
            it.status.held.len() == LANES
                && it.status.held != before
                && it.status.frames.iter().any(|lane| lane.who == before[0].who)
        };
        steps.push(program.obeys(Order::Step, is_drawn)?);
        program.obeys(Order::Continue, |it| it.status.paused.is_none())?;
        std::thread::sleep(Duration::from_millis(23));
    }
    let figures = |millis: &[f64]| {
        format!("{:.1} ms, at worst {:.1}", median(millis.iter().copied()), quantile(millis.iter().copied(), 1.0))
    };
    println!("  Pause holds three lanes with steps of 1 ms in {} (target: 20)", figures(&pauses));
    println!("  From Step to its records and variables: {} (target: 50, with a frame)", figures(&steps));
    drop(program);

    let mut program = Program::start(bench, "gated.py 1 3000 0", &["clock=realtime"])?;
    program.until(|_| false)?;
    // The real clock was set as the first step was let through, so no step is earlier than that one's due time.
    let calls = program.recording.iter().filter(|record| record.kind == Kind::Call);
    let behind: Vec<f64> = calls.map(|call| (call.wall.0 - call.sim.0) as f64 / 1e6).collect();
    let least = behind.iter().copied().fold(f64::MAX, f64::min);
    let late = |share| quantile(behind.iter().map(|behind| behind - least), share);
    println!(
        "  Real time at 1 kHz: {:.3} ms late at the median, {:.3} at the 99th percentile (target: 0.2)",
        late(0.5),
        late(0.99)
    );
    Ok(())
}
