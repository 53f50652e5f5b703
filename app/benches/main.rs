//! Measures every figure in `docs/performance.md`: `cargo bench`, or `cargo bench -- frames` for one part.

mod engine;
mod frames;
mod growth;
mod importing;
mod measure;
mod recording;
mod sessions;
mod wire;

use anyhow::Result;

use self::measure::Bench;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [role, address, name] = &arguments[..]
        && role == wire::CLIENT
    {
        return wire::client(address, name);
    }
    let bench = Bench::new()?;
    type Part = fn(&Bench) -> Result<()>;
    // A child's peak memory starts at its parent's, so those that measure it go while this is small.
    let parts: &[(&str, Part)] = &[
        ("memory", sessions::memory),
        ("recording", recording::costs),
        ("hold", engine::hold),
        ("grants", engine::grants),
        ("fork", engine::fork),
        ("pacing", engine::pacing),
        ("wire", wire::grants_a_second),
        ("importing", importing::each_format),
        ("sessions", sessions::save_and_open),
        ("frames", frames::all),
        ("growth", growth::each_dimension),
    ];
    for (name, part) in parts {
        if arguments.is_empty() || arguments.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            let began = std::time::Instant::now();
            part(&bench)?;
            println!("  ({:.0} s)", began.elapsed().as_secs_f64());
        }
    }
    Ok(())
}
