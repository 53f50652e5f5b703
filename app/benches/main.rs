//! Measures every figure in `docs/performance.md`: `cargo bench`, or `cargo bench -- frames` for one part.

mod engine;
mod frames;
mod functions;
mod gate;
mod growth;
mod importing;
mod measure;
mod planted;
mod recording;
mod sessions;
mod values;
mod wire;

use anyhow::Result;

use self::measure::Bench;

const ONLY_IF_ASKED: [&str; 5] = ["100-million", "billion", "hour", "planted", "busy"];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let bench = Bench::new()?;
    clockscope::files::spill_runs_past(clockscope::files::MEMORY_FOR_BROWSING);
    match &arguments[..] {
        [role, address, name] if role == wire::CLIENT => return wire::client(address, name),
        [role] if role == sessions::RECORDER => return frames::large::record_for_an_hour(&bench),
        [role, session] if role == sessions::WATCHER => return frames::large::watch(&bench, session.into()),
        _ => {}
    }
    type Part = fn(&Bench) -> Result<()>;
    // A child's peak memory starts at its parent's, so those that measure it go while this is small.
    let parts: &[(&str, Part)] = &[
        ("memory", sessions::memory),
        ("10-million", sessions::ten_million),
        ("100-million", sessions::hundred_million),
        ("billion", sessions::billion),
        ("hour", sessions::an_hour),
        ("recording", recording::costs),
        ("gate", gate::costs),
        ("ns-3", recording::ns3),
        ("planted", planted::what_if),
        ("busy", planted::healthy_on_a_busy_machine),
        ("functions", functions::accuracy),
        ("values", values::costs),
        ("hold", engine::hold),
        ("grants", engine::grants),
        ("fork", engine::fork),
        ("pacing", engine::pacing),
        ("wire", wire::grants_a_second),
        ("importing", importing::each_format),
        ("duckdb", importing::against_duckdb),
        ("sessions", sessions::save_and_open),
        ("analysis", sessions::analysis),
        ("frames", frames::all),
        ("growth", growth::each_dimension),
    ];
    for (name, part) in parts {
        if arguments.is_empty() && !ONLY_IF_ASKED.contains(name) || arguments.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            let began = std::time::Instant::now();
            part(&bench)?;
            println!("  ({:.0} s)", began.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
