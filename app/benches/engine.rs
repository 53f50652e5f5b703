//! The engine's speed and its real-time pacing, beside ns-3's.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use clockscope::worker::{Driver, Pace, Sleeper, Turn};
use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Checkpoints, Engine, Replay, Setup, origin_of};
use clockscope_trace::{Kind, Trace};

use crate::measure::{BUSY, Bench, cpu_millis, median, medians, quantile, usage};

pub fn hold(bench: &Bench) -> Result<()> {
    const EVENTS: u64 = 5_000_000;
    let peer = bench.peer("hold_ns3");
    for (pending, target) in [(1_000, 1.0), (100_000, 1.5)] {
        let (until, again) = (EVENTS / pending, r#"[Schedule("e", "exp(1ms)")]"#);
        let holder = format!(r#"(name: "a", start: [Repeat({pending}, {again})], on: {{"e": {again}}})"#);
        let text = format!(r#"(until: "{until}ms", participants: [{holder}])"#);
        bench.write("hold.ron", &text)?;
        let theirs = |scheduler: &str| {
            let Some(peer) = &peer else { return Ok(f64::NAN) };
            let run = usage(Command::new(peer).args([scheduler, &pending.to_string(), &EVENTS.to_string()]))?;
            anyhow::Ok(run.figure("/events") / run.figure("/cpu_s") / 1e6)
        };
        let [ours, by_cpu, on_one, alone, map, fastest] = medians(|| {
            let run = bench.run("run hold.ron")?;
            let millions = run.figure("/participants/0/events") / 1e6;
            let mut engine = Engine::new(Scenario::parse(&text)?.into(), &Setup::default())?;
            let alone = cpu_millis(|| {
                while engine.step_batch() {
                    std::hint::black_box(engine.take_batch());
                }
            });
            Ok([
                millions / run.wall_seconds,
                millions / run.cpu_seconds,
                bench.run_on_one_core("run hold.ron").map_or(f64::NAN, |run| millions / run.cpu_seconds),
                millions * 1e3 / alone,
                theirs("Map")?,
                theirs("PriorityQueue")?,
            ])
        })?;
        println!("  {pending} pending, in million events a second: ns-3's fastest {fastest:.2}, its default {map:.2}");
        println!("    `run`, with its report: {ours:.2}, {:.2}× the fastest", ours / fastest);
        println!("    the same, for each second of CPU: {by_cpu:.2}, {:.2}× (target {target}×)", by_cpu / fastest);
        println!("    the same on one core, as ns-3 is: {on_one:.2}, {:.2}× (target {target}×)", on_one / fastest);
        println!("    the engine alone, making every record: {alone:.2}, {:.2}×", alone / fastest);
    }
    Ok(())
}

pub fn grants(bench: &Bench) -> Result<()> {
    const GRANTS: u64 = 5_000_000;
    for (pattern, script) in [
        ("in lockstep", r#"every: {"e": "1ms"}, on: {"e": []}"#),
        ("each at its own times", r#"start: [Schedule("e", "exp(1ms)")], on: {"e": [Schedule("e", "exp(1ms)")]}"#),
    ] {
        let nanos_a_grant = |copies: u64| {
            let text =
                format!(r#"(until: "{}ms", participants: [(name: "p", copies: {copies}, {script})])"#, GRANTS / copies);
            bench.write("grants.ron", &text)?;
            let run = bench.run("run grants.ron")?;
            let grants: f64 = (0..copies).map(|index| run.figure(&format!("/participants/{index}/grants"))).sum();
            anyhow::Ok(run.wall_seconds * 1e9 / grants)
        };
        let [few, many] = medians(|| Ok([nanos_a_grant(10)?, nanos_a_grant(10_000)?]))?;
        println!(
            "  {pattern}: {few:.0} ns a grant with 10 participants, {many:.0} ns with 10,000: {:.2}× (target 3× at most)",
            many / few
        );
    }
    Ok(())
}

/// From a recording to an engine that stands in it and the trace so far, at places near its end.
pub fn fork(_: &Bench) -> Result<()> {
    const RECORDS: usize = 10_000_000;
    let (setup, checkpoints) = (Setup::default(), Checkpoints::default());
    let mut engine = Engine::new(Scenario::parse(BUSY)?.into(), &setup)?;
    let mut trace = Trace::new(origin_of(BUSY, &setup));
    while trace.len() < RECORDS && engine.step_batch() {
        trace.append(&engine.take_batch());
        checkpoints.offer(&engine);
    }
    let millis_at = |position: usize, checkpoints: Checkpoints| {
        let began = Instant::now();
        let mut replay = Replay::resuming(&trace, position, &checkpoints)?;
        while replay.next_batch()?.is_some() {}
        std::hint::black_box(trace.prefix(replay.go_on().1));
        anyhow::Ok(began.elapsed().as_secs_f64() * 1e3)
    };
    let places = (0..50).map(|back| trace.len() - back * 7_919);
    let near = places.map(|position| millis_at(position, checkpoints.before(position))).collect::<Result<Vec<_>>>()?;
    println!(
        "  near the end of 10 million records, in wall time: {:.1} ms, at worst {:.1} ms of 50 (target 100 ms)",
        median(near.clone()),
        quantile(near, 1.0)
    );
    let (from_zero, megabytes) = (millis_at(trace.len(), Checkpoints::default())?, checkpoints.bytes() >> 20);
    println!("  with no checkpoints: {from_zero:.0} ms; they hold about {megabytes} MB (64 at most)");
    Ok(())
}

/// The median and the 99th percentile of lateness in microseconds, and the share of a core in percent.
fn tick() -> Result<[f64; 3]> {
    let ticker = r#"(clock: RealTime(), until: "2s", participants: [(name: "a", every: {"e": "1ms"}, on: {"e": []})])"#;
    let engine = Engine::new(Scenario::parse(ticker)?.into(), &Setup::default())?;
    let (mut driver, mut sleeper, mut lateness) =
        (Driver::new(engine, Pace::MACHINE_CLOCK), Sleeper::default(), Vec::new());
    let began = Instant::now();
    let cpu = cpu_millis(|| {
        loop {
            let (turn, now) = (driver.turn(None), began.elapsed().as_nanos() as i64);
            let batch = driver.engine.take_batch();
            let events = batch.records.iter().filter(|record| record.kind == Kind::Event);
            lateness.extend(events.map(|event| (now - event.sim.0) as f64 / 1e3));
            match turn {
                Turn::SleepUntil(deadline) => sleeper.until(deadline, |span| {
                    std::thread::sleep(span);
                    None::<()>
                }),
                Turn::Ended => break,
                _ => None,
            };
        }
    });
    Ok([median(lateness.clone()), quantile(lateness, 0.99), cpu / 10.0 / began.elapsed().as_secs_f64()])
}

pub fn pacing(bench: &Bench) -> Result<()> {
    let peer = bench.peer("tick_ns3");
    let figures: [f64; 6] = medians(|| {
        let theirs = peer.as_ref().map(|peer| usage(&mut Command::new(peer))).transpose()?;
        let theirs =
            ["/p50_us", "/p99_us", "/cpu_pct"].map(|name| theirs.as_ref().map_or(f64::NAN, |run| run.figure(name)));
        Ok([tick()?, theirs].as_flattened().try_into()?)
    })?;
    for (who, own) in ["Clockscope", "ns-3"].into_iter().zip(figures.chunks(3)) {
        println!(
            "  {who}: median {:.1} µs late, 99th percentile {:.0} µs, at {:.1}% of a core",
            own[0], own[1], own[2]
        );
    }
    println!("  target: a median of {:.1} µs, which is a fifth of ns-3's, at under 15% of a core", figures[3] / 5.0);
    Ok(())
}
