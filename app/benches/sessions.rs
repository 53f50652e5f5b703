//! Millions of records in memory and on disk, and the questions asked of them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clockscope::files::{Content, load, save_session};
use clockscope::progress::Progress;
use clockscope_analysis::{Blame, Run};
use clockscope_trace::Lane;

use crate::measure::{Bench, cpu_millis, medians};

/// This program's roles as a child whose memory is measured.
pub const WATCHER: &str = "watch-a-session";
pub const RECORDER: &str = "record-for-an-hour";

fn open(session: PathBuf) -> Result<Box<Run>> {
    let Content::Session(run, _) = load(&session.into(), None, &Progress::default())? else { bail!("not a session") };
    Ok(run)
}

fn in_a_child(role: &str, session: Option<PathBuf>) -> Result<()> {
    ensure!(Command::new(std::env::current_exe()?).arg(role).args(session).status()?.success(), "{role} failed");
    Ok(())
}

/// So that it is next read from the disk, as one saved yesterday would be. Only Linux can.
fn drop_from_the_systems_cache(path: &Path) -> Result<()> {
    let file = std::fs::File::open(path)?;
    #[cfg(target_os = "linux")]
    {
        file.sync_all()?;
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    }
    drop(file);
    Ok(())
}

fn large(bench: &Bench, records: u64) -> Result<()> {
    let saved = bench.run(&format!("run busy.ron --max-records {records} --save large.clockscope"))?;
    let session = bench.path("large.clockscope");
    let bytes = session.metadata()?.len() as f64 / records as f64;
    println!("  run --save: {:.0} s, in {:.0} MB", saved.wall_seconds, saved.peak_bytes / 1e6);
    println!("  on disk, with the index: {bytes:.2} bytes a record (target 6)");
    drop_from_the_systems_cache(&session)?;
    let report = bench.run("report large.clockscope")?;
    ensure!(report.json == saved.json, "the session's report is not the run's");
    println!("  report: {:.3} s (target 1 s), in {:.0} MB", report.wall_seconds, report.peak_bytes / 1e6);
    drop_from_the_systems_cache(&session)?;
    in_a_child(WATCHER, Some(session.clone()))?;
    Ok(std::fs::remove_file(session)?)
}

pub fn ten_million(bench: &Bench) -> Result<()> {
    large(bench, 10_000_000)
}

pub fn hundred_million(bench: &Bench) -> Result<()> {
    large(bench, 100_000_000)
}

pub fn billion(bench: &Bench) -> Result<()> {
    large(bench, 1_000_000_000)
}

pub fn an_hour(_: &Bench) -> Result<()> {
    in_a_child(RECORDER, None)
}

pub fn memory(bench: &Bench) -> Result<()> {
    for until in ["20s", "2000s"] {
        let run = bench.run(&format!("run busy.ron --until {until} --save streamed.clockscope"))?;
        println!("  run --save, {} records: {:.1} MB", run.figure("/records"), run.peak_bytes / 1e6);
    }
    Ok(())
}

/// Nearly the most records that a session with no index has.
const UNINDEXED: u64 = 8_000_000;

pub fn save_and_open(bench: &Bench) -> Result<()> {
    let (session, copy) = (bench.path(&bench.busy_session(UNINDEXED)?), bench.path("copy.clockscope"));
    let [opening, saving, bytes] = medians(|| {
        let began = Instant::now();
        let run = open(session.clone())?;
        let opening = began.elapsed();
        save_session(&copy, &run.trace, None, &Progress::default())?;
        let saving = began.elapsed() - opening;
        Ok([opening.as_secs_f64(), saving.as_secs_f64(), copy.metadata()?.len() as f64 / run.trace.len() as f64])
    })?;
    println!(
        "  8 million records, with no index: {bytes:.1} bytes a record, {saving:.2} s to save, {opening:.2} s to open"
    );
    Ok(())
}

pub fn analysis(bench: &Bench) -> Result<()> {
    let lanes = r#"(participants: [(name: "p", copies: 1000, cost: "exp(1ms)", every: {"e": "1ms"}, on: {"e": []})])"#;
    bench.write("lanes.ron", lanes)?;
    for scenario in ["busy", "lanes"] {
        for records in [UNINDEXED / 10, UNINDEXED] {
            bench.run(&format!("run {scenario}.ron --max-records {records} --save {records}.clockscope"))?;
        }
        let seconds = |records| anyhow::Ok(bench.run(&format!("report {records}.clockscope"))?.cpu_seconds);
        let [small, large] = medians(|| Ok([seconds(UNINDEXED / 10)?, seconds(UNINDEXED)?]))?;
        println!(
            "  report on 8 million records of {scenario}.ron: {large:.2} s, {:.1}× that on a tenth",
            large / small
        );
    }
    let run = open(bench.path(&bench.busy_session(1_000_000)?))?;
    let blame = Blame::of(&run.trace, &|_| true);
    let [answer] = medians(|| Ok([cpu_millis(|| blame.what_if(&run.trace, &[(Lane(1), 2.0)]))]))?;
    println!("  a what-if from the graph of a million records: {answer:.1} ms (target 100 ms)");
    Ok(())
}
