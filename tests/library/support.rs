use std::path::PathBuf;
use std::sync::Arc;

use clockscope_analysis::Run;
use clockscope_core::{Finding, FindingKind};
use clockscope_engine::scenario::Scenario;
use clockscope_engine::{Engine, Setup};
use clockscope_formats::session::SessionWriter;
use clockscope_formats::{Opened, open};
use clockscope_trace::time::{SimTime, Span};
use clockscope_trace::{Kind, Pos, Record, Recording};

pub const MS: i64 = 1_000_000;

pub fn path(relative: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

pub fn read(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap()
}

pub fn example(name: &str) -> String {
    read(&format!("assets/examples/{name}.ron"))
}

/// Each setting is `strict=on` or, for later, `1s:strict=on`.
pub fn setup(settings: &[&str]) -> Setup {
    let mut setup = Setup::default();
    for setting in settings {
        match setting.split_once(':').and_then(|(time, change)| Some((time.parse::<Span>().ok()?, change))) {
            Some((time, change)) => setup.at.push((SimTime(time.0), change.parse().unwrap())),
            None => setup.changes.push(setting.parse().unwrap()),
        }
    }
    setup
}

pub fn begin(text: &str, setup: &Setup) -> (Engine, Run) {
    let scenario = Scenario::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (Engine::new(Arc::new(scenario), setup).unwrap(), Run::new(clockscope_engine::origin_of(text, setup)))
}

pub fn take_steps(engine: &mut Engine, steps: usize) {
    for _ in 0..steps {
        engine.step();
    }
}

pub fn finish(mut engine: Engine, mut run: Run) -> Run {
    while engine.step_batch() {
        run.append(&engine.take_batch());
    }
    run.append(&engine.take_batch());
    run
}

pub fn run_setup(text: &str, setup: &Setup) -> Run {
    let (engine, run) = begin(text, setup);
    finish(engine, run)
}

pub fn run(text: &str, settings: &[&str]) -> Run {
    run_setup(text, &setup(settings))
}

/// A scenario with these top-level fields and participants.
pub fn scenario(fields: &str, participants: &str) -> String {
    format!("Scenario({fields} participants: [{participants}])")
}

pub fn of_kind(run: &Run, kind: Kind) -> Vec<(Pos, Record)> {
    run.trace.iter().enumerate().filter(|(_, record)| record.kind == kind).collect()
}

/// One participant's events, by name and nanosecond.
pub fn events(run: &Run, who: &str) -> Vec<(String, i64)> {
    let trace = &run.trace;
    let own = of_kind(run, Kind::Event).into_iter().filter(|(_, event)| trace.names.lane(event.lane) == who);
    own.map(|(pos, event)| (trace.names.word(event.name).to_owned(), trace.now_at(event.lane, pos).0)).collect()
}

/// `A@0 B@100`, in milliseconds.
pub fn story(run: &Run, who: &str) -> String {
    events(run, who).iter().map(|(name, at)| format!("{name}@{}", *at as f64 / 1e6)).collect::<Vec<_>>().join(" ")
}

pub fn advances(run: &Run) -> Vec<i64> {
    of_kind(run, Kind::Advance).iter().map(|(_, advance)| advance.sim.0).collect()
}

#[track_caller]
pub fn finding(run: &Run, kind: FindingKind) -> Finding {
    let findings = run.report().findings;
    findings
        .iter()
        .find(|finding| finding.kind == kind)
        .unwrap_or_else(|| panic!("no {kind:?} in {findings:#?}"))
        .clone()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

pub fn session_bytes(recording: &Recording) -> Vec<u8> {
    let mut writer = SessionWriter::new(Vec::new(), &recording.origin).unwrap();
    recording.batches().for_each(|batch| writer.append(&batch).unwrap());
    writer.finish().unwrap()
}

pub fn open_session(bytes: &[u8]) -> Result<Run, String> {
    match open(bytes, None).map_err(|error| error.to_string())? {
        Opened::Session(session) => Ok(Run::of(session.run)),
        _ => Err("not a session".to_owned()),
    }
}

pub fn import(text: &str) -> Run {
    import_run(text, None).unwrap()
}

pub fn import_run(text: &str, run: Option<usize>) -> Result<Run, String> {
    match open(text.as_bytes(), run).map_err(|error| error.to_string())? {
        Opened::Log(run) => Ok(Run::of(*run)),
        _ => Err("not a log".to_owned()),
    }
}
