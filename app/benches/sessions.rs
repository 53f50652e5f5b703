//! Ten million records in memory and on disk.

use std::time::Instant;

use anyhow::{Result, bail};
use clockscope::files::{Content, load, save_session};
use clockscope::progress::Progress;

use crate::measure::{Bench, medians};

pub fn memory(bench: &Bench) -> Result<()> {
    let opened = bench.run(&format!("report {}", bench.busy_session(10_000_000)?))?;
    println!("  a session opened, with indexes: {:.1} bytes a record", opened.peak_bytes / opened.figure("/records"));
    for until in ["20s", "2000s"] {
        let run = bench.run(&format!("run busy.ron --until {until} --save streamed.clockscope"))?;
        println!("  run --save, {} records: {:.1} MB", run.figure("/records"), run.peak_bytes / 1e6);
    }
    Ok(())
}

pub fn save_and_open(bench: &Bench) -> Result<()> {
    let (location, copy) = (bench.path(&bench.busy_session(10_000_000)?).into(), bench.path("copy.clockscope"));
    let [opening, saving, bytes] = medians(|| {
        let began = Instant::now();
        let Content::Session(run, _) = load(&location, None, &Progress::default())? else { bail!("not a session") };
        let opening = began.elapsed();
        save_session(&copy, &run.trace, None, &Progress::default())?;
        let saving = began.elapsed() - opening;
        Ok([opening.as_secs_f64(), saving.as_secs_f64(), copy.metadata()?.len() as f64 / run.trace.len() as f64])
    })?;
    println!("  10 million records: {bytes:.1} bytes a record, {saving:.2} s to save, {opening:.2} s to open");
    Ok(())
}
