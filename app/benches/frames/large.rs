//! The window on runs that are too large for memory. Each is in a process of its own, whose memory is measured.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clockscope::record::Request;
use clockscope::ui::{App, Host, Launch, Preferences};
use egui::{Context, Key};

use super::{Window, jumps, press};
use crate::measure::{Bench, quantile};

/// The most memory that this process has had so far, in MB. Only Linux says.
fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
    kilobytes.unwrap_or(f64::NAN) * 1024.0 / 1e6
}

/// Frames are measured at once, while the critical path and statistics are still being worked out.
pub fn watch(bench: &Bench, session: PathBuf) -> Result<()> {
    let began = Instant::now();
    let mut window = Window::open(bench, session)?;
    let (seconds, document) = (began.elapsed().as_secs_f64(), window.app.document());
    ensure!(
        !document.files.is_partial && document.report().records == document.trace().len() as u64,
        "it is not whole"
    );
    println!(
        "  the whole run drawn, with its findings: {seconds:.2} s (target 1 s), in {:.0} MB (target 500 MB)",
        peak_megabytes()
    );
    for _ in 0..3 {
        let (axis, mut firsts, mut steady) = (window.app.document().view.axis, Vec::new(), Vec::new());
        window.frame(press(Key::F));
        while window.app.document().viewport().span() > 10.0 {
            firsts.push(window.frame(vec![]));
            steady.push(window.steady_frame());
            window.frame(press(Key::W));
        }
        println!(
            "  a frame, {axis:?}: whole run {:.1} ms, slowest zoom {:.1} ms (target 8 ms); the first at a zoom, at worst {:.1} ms",
            steady[0],
            quantile(steady.clone(), 1.0),
            quantile(firsts, 1.0)
        );
        window.frame(press(Key::X));
    }
    jumps(&mut window);
    let studied = window.seconds_until(App::is_at_rest);
    println!("  the critical path and statistics too: {studied:.0} s, in {:.0} MB (target 500 MB)", peak_megabytes());
    Ok(())
}

/// Six models at 1 kHz for an hour, with no sleep between their steps.
const AN_HOUR: &str = r#"
class Model:
    def step(self, t):
        pass

models = [Model() for _ in range(6)]
for tick in range(3600 * 1000):
    for model in models:
        model.step(tick * 0.001)
"#;

pub fn record_for_an_hour(bench: &Bench) -> Result<()> {
    const MINUTE: i64 = 60_000_000_000;
    bench.write("hour.py", AN_HOUR)?;
    let request = Request {
        command: ["python3", "hour.py"].map(Into::into).to_vec(),
        folder: Some(bench.path("")),
        steps: vec!["hour:Model.step".parse()?],
        ..Request::default()
    };
    let (context, (ended, ending)) = (Context::default(), crossbeam_channel::bounded(1));
    let host = Host { recovery_folder: Some(bench.path("recovery")), ..Host::default() };
    let app = App::in_context(&context, Preferences::default(), Launch::Record(request, ended), host)?;
    let mut window = Window { context, app, began: Instant::now() };
    let reached = |app: &App| app.document().trace().extent(clockscope_trace::Axis::Simulated);
    for minutes in (10..60).step_by(10).chain([59]) {
        window.seconds_until(|app| reached(app) >= minutes * MINUTE || app.is_at_rest() && !ending.is_empty());
        ensure!(
            reached(&window.app) >= minutes * MINUTE,
            "the recording ended early: {:?}",
            ending.recv()?.origin.notices
        );
        let millions = window.app.document().trace().len() as f64 / 1e6;
        println!("  after {minutes} minutes of it, {millions:.0} million records: {:.0} MB", peak_megabytes());
    }
    let seconds = window.seconds_until(|app| !ending.is_empty() && app.is_at_rest());
    println!("  at its end, studied, after {seconds:.0} s: {:.0} MB (target: bounded)", peak_megabytes());
    Ok(())
}
