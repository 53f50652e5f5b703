//! Fuzzes the parser that the variable PARSER names.

#![no_main]

mod targets;

static PARSER: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("PARSER").unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| targets::feed(&PARSER, bytes));
