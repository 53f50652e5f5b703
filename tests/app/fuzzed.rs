//! The fuzzer's seeds and finds, each named `PARSER-what-it-is`.

#[path = "../fuzz/targets/mod.rs"]
mod targets;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// Each one's name and bytes.
fn inputs() -> Vec<(String, Vec<u8>)> {
    let folder = std::fs::read_dir(crate::support::project_file("tests/fuzz/inputs")).unwrap().flatten();
    let mut inputs: Vec<_> =
        folder.map(|input| (input.file_name().into_string().unwrap(), std::fs::read(input.path()).unwrap())).collect();
    inputs.sort();
    inputs
}

#[test]
fn none_panics() {
    assert!(!inputs().is_empty());
    for (name, bytes) in inputs() {
        println!("{name}");
        targets::feed(name.split('-').next().unwrap(), &bytes);
    }
}

#[derive(Clone, Debug)]
enum Damage {
    Byte(u8),
    /// In place of the next run of digits.
    Number(&'static str),
    /// A line from elsewhere.
    Line(Index),
    Cut,
}

impl Damage {
    fn apply(&self, at: usize, log: &mut Vec<u8>) {
        let next =
            |from: usize, is_it: fn(&u8) -> bool| log[from..].iter().position(is_it).map_or(log.len(), |n| from + n);
        match self {
            Self::Byte(byte) => log[at] = *byte,
            Self::Number(number) => {
                let start = next(at, u8::is_ascii_digit);
                log.splice(start..next(start, |byte| !byte.is_ascii_digit()), number.bytes());
            }
            Self::Line(from) => {
                let (start, to) = (next(from.index(log.len()), |byte| *byte == b'\n'), next(at, |byte| *byte == b'\n'));
                let line = log[start..next((start + 1).min(log.len()), |byte| *byte == b'\n')].to_vec();
                log.splice(to..to, line);
            }
            Self::Cut => log.truncate(at + 1),
        }
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    const NUMBERS: &[&str] =
        &["0", "1", "-1", "4294967295", "9223372036", "9223372036854775807", "18446744073709551615", "1e300"];
    prop_oneof![
        3 => any::<u8>().prop_map(Damage::Byte),
        6 => proptest::sample::select(NUMBERS).prop_map(Damage::Number),
        4 => any::<Index>().prop_map(Damage::Line),
        1 => Just(Damage::Cut),
    ]
}

proptest! {
    // `PROPTEST_CASES` asks for more.
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damaged_log_panics(which: Index, damages in proptest::collection::vec((any::<Index>(), damage()), 1..6)) {
        let logs: Vec<_> = inputs().into_iter().filter(|(name, _)| name.starts_with("log-")).collect();
        let mut log = which.get(&logs).1.clone();
        for (at, damage) in damages {
            damage.apply(at.index(log.len()), &mut log);
        }
        targets::feed("log", &log);
    }
}
