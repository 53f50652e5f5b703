//! Millions of records in memory and on disk, and the questions asked of them.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clockscope::files::{Content, load, save_session};
use clockscope::progress::Progress;
use clockscope_analysis::{Blame, Run};
use clockscope_trace::Lane;
use wait4::Wait4;

use crate::frames::HUNDRED_MILLION;
use crate::measure::{Bench, cpu_millis, medians};

/// This program's roles as a child whose memory is measured: the trace alone, and the whole window.
pub const OPENER: &str = "open-a-session";
pub const WATCHER: &str = "watch-a-session";

pub fn open(session: PathBuf) -> Result<Box<Run>> {
    let Content::Session(run, _) = load(&session.into(), None, &Progress::default())? else { bail!("not a session") };
    Ok(run)
}

fn peak_bytes_a_record(bench: &Bench, role: &str, records: usize) -> Result<f64> {
    let session = bench.path(&bench.busy_session(records as u64)?);
    let ended = Command::new(std::env::current_exe()?).arg(role).arg(session).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{role} failed");
    Ok(ended.rusage.maxrss as f64 / records as f64)
}

pub fn hundred_million(bench: &Bench) -> Result<()> {
    let trace = peak_bytes_a_record(bench, OPENER, HUNDRED_MILLION)?;
    let window = peak_bytes_a_record(bench, WATCHER, HUNDRED_MILLION)?;
    let [trace, window] = [trace, window].map(|bytes| bytes * HUNDRED_MILLION as f64 / 1e6);
    println!("  peak memory: {trace:.0} MB with indexes, {window:.0} MB in the window (target 500 MB)");
    let report = bench.run(&format!("report {}", bench.busy_session(HUNDRED_MILLION as u64)?))?;
    println!("  report: {:.1} s, in {:.0} MB", report.cpu_seconds, report.peak_bytes / 1e6);
    Ok(())
}

/// It needs some 20 GB of disk.
pub fn billion(bench: &Bench) -> Result<()> {
    const RECORDS: usize = 1_000_000_000;
    let bytes = bench.path(&bench.busy_session(RECORDS as u64)?).metadata()?.len() as f64 / RECORDS as f64;
    let began = Instant::now();
    let peak = peak_bytes_a_record(bench, OPENER, RECORDS)? * RECORDS as f64 / 1e6;
    println!("  on disk: {bytes:.1} bytes a record (target 6)");
    println!("  opening: {:.0} s (target 1 s), in {peak:.0} MB (target 500 MB)", began.elapsed().as_secs_f64());
    Ok(())
}

pub fn memory(bench: &Bench) -> Result<()> {
    println!(
        "  10 million records, with indexes: {:.1} bytes a record",
        peak_bytes_a_record(bench, OPENER, 10_000_000)?
    );
    for until in ["20s", "2000s"] {
        let run = bench.run(&format!("run busy.ron --until {until} --save streamed.clockscope"))?;
        println!("  run --save, {} records: {:.1} MB", run.figure("/records"), run.peak_bytes / 1e6);
    }
    Ok(())
}

pub fn save_and_open(bench: &Bench) -> Result<()> {
    let (session, copy) = (bench.path(&bench.busy_session(10_000_000)?), bench.path("copy.clockscope"));
    let [opening, saving, bytes] = medians(|| {
        let began = Instant::now();
        let run = open(session.clone())?;
        let opening = began.elapsed();
        save_session(&copy, &run.trace, None, &Progress::default())?;
        let saving = began.elapsed() - opening;
        Ok([opening.as_secs_f64(), saving.as_secs_f64(), copy.metadata()?.len() as f64 / run.trace.len() as f64])
    })?;
    println!("  10 million records: {bytes:.1} bytes a record, {saving:.2} s to save, {opening:.2} s to open");
    Ok(())
}

pub fn analysis(bench: &Bench) -> Result<()> {
    let lanes = r#"(participants: [(name: "p", copies: 1000, cost: "exp(1ms)", every: {"e": "1ms"}, on: {"e": []})])"#;
    bench.write("lanes.ron", lanes)?;
    for scenario in ["busy", "lanes"] {
        for records in [1_000_000, 10_000_000] {
            bench.run(&format!("run {scenario}.ron --max-records {records} --save {records}.clockscope"))?;
        }
        let seconds = |records| anyhow::Ok(bench.run(&format!("report {records}.clockscope"))?.cpu_seconds);
        let [small, large] = medians(|| Ok([seconds(1_000_000)?, seconds(10_000_000)?]))?;
        println!(
            "  report on 10 million records of {scenario}.ron: {large:.2} s, {:.1}× that on a million",
            large / small
        );
    }
    let run = open(bench.path(&bench.busy_session(1_000_000)?))?;
    let blame = Blame::of(&run.trace, &|_| true);
    let [answer] = medians(|| Ok([cpu_millis(|| blame.what_if(&run.trace, &[(Lane(1), 2.0)]))]))?;
    println!("  a what-if from the graph of a million records: {answer:.1} ms (target 100 ms)");
    Ok(())
}
