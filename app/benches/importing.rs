//! Importing each foreign format alone and in `clockscope report`; the memory that opening
//! takes; and the cost of following.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use clockscope_formats::session::SessionWriter;
use clockscope_formats::{Follower, LogFile, Polled};
use cpu_time::ProcessTime;
use wait4::Wait4;

use crate::measure::{Bench, median, medians, usage};

/// The lines for one step of a made-up run.
type Step = fn(u64) -> String;

const FORMATS: [(&str, Step); 6] = [
    ("JSON lines", |step| {
        let (who, time, wall) = (step % 8, (step / 8 + 1) * 1_000_000, step * 20_000);
        let line = |ev, wall| format!("{{\"ev\":\"{ev}\",\"who\":\"federate-{who}\",\"t\":{time},\"wall\":{wall}}}\n");
        line("request", wall) + &line("grant", wall + 150_000)
    }),
    ("HELICS", |step| {
        let (who, seconds, wall) = (step % 8, (step / 8) as f64 / 100.0, 1_016_641_276_027 + step * 20_000);
        let line = |what, wall| {
            format!(
                "<PROFILING>federate-{who}[13107{who}](executing)HELICS CODE {what}<{wall}>[t={seconds}]</PROFILING>\n"
            )
        };
        line("EXIT", wall) + &line("ENTRY", wall + 150_000)
    }),
    ("ACT-R", |step| {
        let line = |module: &str, what: &str| format!("{:>10.3}   {module:<22} {what}\n", step as f64 * 0.05);
        let rule = format!("RULE-{}", step % 40);
        line("PROCEDURAL", &format!("PRODUCTION-FIRED {rule}"))
            + &line("DECLARATIVE", "SET-BUFFER-CHUNK RETRIEVAL FACT-7")
            + &line("PROCEDURAL", "CONFLICT-RESOLUTION")
            + &line("PROCEDURAL", &format!("PRODUCTION-SELECTED RULE-{}", (step + 1) % 40))
    }),
    ("ns-3", |step| {
        let (prefix, stamp) = (format!("+{:.9}s {}", step as f64 / 1e3, step % 8), (step + 1) * 1_000_000);
        format!(
            "{prefix} DefaultSimulatorImpl:ScheduleWithContext(0x55db83117790, {}, 1000000, 0x55db830e32c0)
{prefix} MapScheduler:Insert(0x55db831252c0, 0x55db830e32c0, {stamp}, {step})
{prefix} MapScheduler:RemoveNext(0x55db831252c0)
{prefix} EventImpl:Invoke(0x55db830e32c0)
{prefix} DefaultSimulatorImpl:ProcessOneEvent(): [LOGIC] handle {stamp}\n",
            (step + 1) % 8
        )
    }),
    ("OMNeT++", |step| {
        let (number, time, module) = (step + 1, step as f64 / 1e3, step % 8 + 2);
        format!(
            "E # {number} t {time} m {module} ce {step} msg 0
BS id 0 tid 0 eid 0 etid 0 c omnetpp::cMessage n token m {module} pe {number}
SH sm {module} sg 1
ES id 0 tid 0 eid 0 etid 0 c omnetpp::cMessage n token sm {module} sg 1 st {time} am {} ag 0 at {} pe {number}\n\n",
            number % 8 + 2,
            number as f64 / 1e3
        )
    }),
    ("pyactr", |step| {
        let line = |lane: &str, what: &str| format!("({:.2}, '{lane}', '{what}')\n", step as f64 * 0.05);
        line("PROCEDURAL", &format!("RULE FIRED: rule {}", step % 40))
            + &line("g", "MODIFIED")
            + &line("PROCEDURAL", "CONFLICT RESOLUTION")
            + &line("PROCEDURAL", &format!("RULE SELECTED: rule {}", (step + 1) % 40))
    }),
];

const JSON_LINES: Step = FORMATS[0].1;

/// Writes whole steps until `is_enough` says so of their number and bytes. Returns both.
fn write_log(bench: &Bench, step: Step, is_enough: impl Fn(u64, usize) -> bool) -> Result<(u64, usize)> {
    let (mut file, mut steps, mut bytes) = (BufWriter::new(File::create(bench.path("log"))?), 0, 0);
    while !is_enough(steps, bytes) {
        let lines = step(steps);
        file.write_all(lines.as_bytes())?;
        (steps, bytes) = (steps + 1, bytes + lines.len());
    }
    file.flush()?;
    Ok((steps, bytes))
}

pub fn each_format(bench: &Bench) -> Result<()> {
    memory(bench)?;
    following(bench)?;
    for (name, step) in FORMATS {
        const MEGABYTES: usize = 20;
        let (_, bytes) = write_log(bench, step, |_, bytes| bytes >= MEGABYTES * 1_000_000)?;
        let [alone, rate, cpu_rate] = medians(|| {
            let (mut log, began) = (LogFile::new(File::open(bench.path("log"))?, None), Instant::now());
            while log.next_batch()?.is_some() {}
            let imported = began.elapsed();
            let run = bench.run("report log")?;
            ensure!(run.json["unread_lines"].is_null(), "the {name} log was not understood");
            let seconds = [imported.as_secs_f64(), run.wall_seconds, run.cpu_seconds];
            Ok(seconds.map(|seconds| bytes as f64 / 1e6 / seconds))
        })?;
        println!(
            "  {name}, {MEGABYTES} MB: {alone:.0} MB/s; with its report, {rate:.0} MB/s and {cpu_rate:.0} MB a second of CPU"
        );
    }
    Ok(())
}

/// DuckDB only groups the lines, and its time leaves out starting Python.
pub fn against_duckdb(bench: &Bench) -> Result<()> {
    const GROUPING: &str = r#"import duckdb, sys, time
began = time.perf_counter()
duckdb.execute("select who, ev, count(*), max(t), max(wall) from read_ndjson(?) group by all", sys.argv[1:]).fetchall()
print(time.perf_counter() - began)"#;
    if !Command::new("python3").args(["-c", "import duckdb"]).output().is_ok_and(|output| output.status.success()) {
        println!("  DuckDB's figure is left out: it needs `pip install duckdb`");
        return Ok(());
    }
    write_log(bench, JSON_LINES, |_, bytes| bytes >= 200_000_000)?;
    let [ours, theirs] = medians(|| {
        let grouped = usage(Command::new("python3").args(["-c", GROUPING]).arg(bench.path("log")))?;
        Ok([bench.run("report log")?.wall_seconds, grouped.figure("")])
    })?;
    println!(
        "  report on 200 MB of JSON lines: {ours:.2} s, {:.1}× DuckDB's {theirs:.2} s (target 1.5×)",
        ours / theirs
    );
    Ok(())
}

/// Drawing a picture needs the whole trace, so a log's peak is compared with that of a session of the same records.
fn memory(bench: &Bench) -> Result<()> {
    write_log(bench, JSON_LINES, |steps, _| steps >= 5_000_000)?;
    let mut log = LogFile::new(File::open(bench.path("log"))?, None);
    let mut session = SessionWriter::new(BufWriter::new(File::create(bench.path("log.clockscope"))?), &log.origin())?;
    while let Some(batch) = log.next_batch()? {
        session.append(&batch)?;
    }
    session.origin(&log.origin())?;
    session.finish()?.flush()?;
    let peak = |name: &str| {
        let mut export = Command::new(env!("CARGO_BIN_EXE_clockscope"));
        export.arg("export").arg(bench.path(name)).arg("-o").arg(bench.path("log.svg")).stdout(Stdio::null());
        let ended = export.stderr(Stdio::null()).spawn()?.wait4()?;
        ensure!(ended.status.success(), "{export:?} failed");
        Ok(ended.rusage.maxrss as f64 / 1e6)
    };
    let (as_log, as_session) = (peak("log")?, peak("log.clockscope")?);
    let ratio = as_log / as_session;
    println!(
        "  10 million JSON lines open in {as_log:.0} MB, their session in {as_session:.0} MB: {ratio:.2}× (target: 1.5)"
    );
    Ok(())
}

/// An appended second is 20,000 lines, as from ten participants at 1 kHz.
fn following(bench: &Bench) -> Result<()> {
    const STEPS_A_SECOND: u64 = 10_000;
    let (steps, _) = write_log(bench, JSON_LINES, |_, bytes| bytes >= 200_000_000)?;
    let mut follower = Follower::open(bench.path("log"), None)?;
    follower.poll()?;
    let (mut file, mut costs) = (File::options().append(true).open(bench.path("log"))?, Vec::new());
    for second in 0..9 {
        let first = steps + 8 + second * STEPS_A_SECOND;
        file.write_all((first..first + STEPS_A_SECOND).map(JSON_LINES).collect::<String>().as_bytes())?;
        let began = ProcessTime::now();
        ensure!(!matches!(follower.poll()?, Polled::Restarted(_)), "the follower did not read only what was new");
        costs.push(began.elapsed().as_secs_f64() * 1e3);
    }
    println!("  Following 200 MB: {:.0} ms of CPU for each second of 20,000 lines (target: 50)", median(costs));
    Ok(())
}
