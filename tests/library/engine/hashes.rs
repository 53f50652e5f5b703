//! Saved sessions replay only while the same inputs give the same records, so every record is pinned.

use std::hash::Hasher;

use clockscope_analysis::Run;

use super::seeded::{Case, conclude, some_records};
use crate::support::*;

const PINNED: &str = "tests/library/engine/hashes.txt";
const SEEDS: u64 = 600;

/// How many records there are, and a hash of every field of each.
fn digest(run: &Run) -> String {
    let (names, mut hasher) = (&run.trace.names, twox_hash::XxHash64::with_seed(0));
    for record in run.trace.iter() {
        let cause = record.cause.map_or(-1, |cause| cause as i64);
        for number in [record.kind as i64, record.flags.bits().into(), record.wall.0, record.sim.0, record.value, cause]
        {
            hasher.write(&number.to_le_bytes());
        }
        for text in [names.lane(record.lane), names.lane(record.peer), names.word(record.name), names.word(record.note)]
        {
            hasher.write(text.as_bytes());
            hasher.write(&[0]);
        }
    }
    format!("{} {:016x}", run.trace.len(), hasher.finish())
}

#[test]
fn every_record_of_every_example_and_seeded_run_is_as_pinned() {
    let mut examples: Vec<_> =
        std::fs::read_dir(path("assets/examples")).unwrap().map(|entry| entry.unwrap().path()).collect();
    examples.sort();
    let mut lines = Vec::new();
    for file in examples {
        let name = file.file_stem().unwrap().to_str().unwrap();
        for setting in ["legacy=off", "strict=on", "clock=realtime"] {
            lines.push(format!("{name} {setting} {}", digest(&run(&example(name), &[setting]))));
        }
    }
    for seed in 0..SEEDS {
        lines.push(format!("seed {seed} {}", digest(&conclude(Case::of(seed).play(some_records)))));
    }
    if std::env::var_os("PIN_HASHES").is_some() {
        std::fs::write(path(PINNED), lines.join("\n") + "\n").unwrap();
    }
    let pinned = read(PINNED);
    for (line, pinned) in lines.iter().zip(pinned.lines()) {
        assert_eq!(line, pinned, "for a new or edited example, run this test with PIN_HASHES=1");
    }
    assert_eq!(lines.len(), pinned.lines().count());
}
