//! `clockscope report` on each foreign format, at two sizes.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};

use crate::measure::{Bench, medians};

/// The lines for one step of a made-up run.
type Step = fn(u64) -> String;

const FORMATS: [(&str, Step); 4] = [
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
{prefix} DefaultSimulatorImpl:ProcessOneEvent(): [LOGIC] handle {stamp}\n",
            (step + 1) % 8
        )
    }),
];

pub fn each_format(bench: &Bench) -> Result<()> {
    for (name, step) in FORMATS {
        for megabytes in [20, 200] {
            let (mut file, mut bytes) = (BufWriter::new(std::fs::File::create(bench.path("log"))?), 0);
            for lines in (0..).map(step) {
                file.write_all(lines.as_bytes())?;
                bytes += lines.len();
                if bytes >= megabytes * 1_000_000 {
                    break;
                }
            }
            file.flush()?;
            let [rate] = medians(|| {
                let run = bench.run("report log")?;
                ensure!(run.json["unread_lines"].is_null(), "the {name} log was not understood");
                Ok([bytes as f64 / 1e6 / run.cpu_seconds])
            })?;
            println!("  {name}, {megabytes} MB: {rate:.0} MB/s");
        }
    }
    Ok(())
}
