use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

/// Every figure is the median of this many.
pub const REPEATS: usize = 5;

/// 64 lanes of phases, extensions, messages and work.
pub const BUSY: &str = r#"(participants: [
    (name: "model", copies: 48, cost: "1ms..2ms", latency: "100us", start: [Schedule("press", "1ms..50ms")], on: {
        "press": [Move(to: "keyboard", features: ["punch"], execution: "100ms", then: "pressed")],
        "pressed": [Schedule("press", "20ms..80ms")],
    }),
    (name: "sensor", copies: 14, cost: "exp(1ms)", every: {"frame": "30Hz"}, on: {"frame": [Send(to: "log", message: "seen")]}),
    (name: "keyboard", latency: "100us", answer: "200us"),
    (name: "log", on: {"seen": []}),
])"#;

/// A scratch folder, and the release binary to run in it.
pub struct Bench(TempDir);

pub struct Usage {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_bytes: f64,
    pub json: Value,
}

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The median of each of a measurement's figures. Those taken together share the machine's noise.
pub fn medians<const N: usize>(mut measure: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds = (0..REPEATS).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| median(rounds.iter().map(|round| round[figure]))))
}

/// This thread's CPU time for `work`, in milliseconds.
pub fn cpu_millis<T>(work: impl FnOnce() -> T) -> f64 {
    let began = ThreadTime::now();
    std::hint::black_box(work());
    began.elapsed().as_secs_f64() * 1e3
}

/// Runs a program that prints JSON.
pub fn usage(command: &mut Command) -> Result<Usage> {
    let began = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut printed = String::new();
    child.stdout.take().map(|mut out| out.read_to_string(&mut printed)).transpose()?;
    let ended = child.wait4()?;
    ensure!(matches!(ended.status.code(), Some(0 | 1)), "{command:?} failed");
    Ok(Usage {
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall_seconds: began.elapsed().as_secs_f64(),
        peak_bytes: ended.rusage.maxrss as f64,
        json: serde_json::from_str(&printed)?,
    })
}

impl Usage {
    pub fn figure(&self, pointer: &str) -> f64 {
        self.json.pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
    }
}

impl Bench {
    pub fn new() -> Result<Self> {
        let bench = Self(TempDir::new()?);
        bench.write("busy.ron", BUSY)?;
        Ok(bench)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(std::fs::write(self.path(name), text)?)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clockscope"));
        command.args(arguments.split_whitespace()).arg("--json").current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Result<Usage> {
        usage(&mut self.command(arguments))
    }

    /// The same, kept to one core. `None` where there is no `taskset`.
    pub fn run_on_one_core(&self, arguments: &str) -> Option<Usage> {
        let (ours, mut pinned) = (self.command(arguments), Command::new("taskset"));
        usage(pinned.args(["-c", "0"]).arg(ours.get_program()).args(ours.get_args()).current_dir(self.0.path())).ok()
    }

    /// The CPU seconds of any command. `None` if it is refused, and infinity if it outlasts `patience`.
    pub fn cpu_seconds(&self, arguments: &str, patience: Duration) -> Result<Option<f64>> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clockscope"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        let (mut child, began) = (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
        while began.elapsed() < patience {
            match child.try_wait4()? {
                Some(ended) if matches!(ended.status.code(), Some(0 | 1)) => {
                    return Ok(Some((ended.rusage.utime + ended.rusage.stime).as_secs_f64()));
                }
                Some(_) => return Ok(None),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        child.kill()?;
        child.wait()?;
        Ok(Some(f64::INFINITY))
    }

    /// The name of a session of the busy scenario, made if it is not there yet.
    pub fn busy_session(&self, records: u64) -> Result<String> {
        let name = format!("busy-{records}.clockscope");
        if !self.path(&name).exists() {
            self.run(&format!("run busy.ron --max-records {records} --save {name}"))?;
        }
        Ok(name)
    }

    /// One of the ns-3 programs in `peers/`, or `None` where it cannot be built.
    pub fn peer(&self, name: &str) -> Option<PathBuf> {
        let source = format!("{}/app/benches/peers/{name}.cc", env!("CARGO_MANIFEST_DIR"));
        let mut compiler = Command::new("g++");
        compiler.args(["-O2", "-std=c++17", &source, "-lns3-core", "-pthread", "-o"]).arg(self.path(name));
        let is_built = compiler.output().is_ok_and(|output| output.status.success());
        if !is_built {
            println!("  ns-3's figures are left out: they need g++ and Debian's libns3-dev");
        }
        is_built.then(|| self.path(name))
    }
}
