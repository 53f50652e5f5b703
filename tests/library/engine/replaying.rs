//! Replays, forks and continuations, with every kind of input.

use clockscope_analysis::Run;
use clockscope_engine::{Checkpoints, Engine, Input, RemoteOp, Replay, Setup};
use clockscope_trace::Record;
use clockscope_trace::time::WallTime;

use super::seeded::{Case, conclude, some_steps};
use crate::support::*;

fn records(run: &Run) -> Vec<Record> {
    run.trace.iter().collect()
}

fn reopened(run: &Run) -> Run {
    open_session(&session_bytes(&run.trace)).unwrap()
}

#[track_caller]
fn replayed<'a>(mut replay: Replay<'a>, what: &str) -> Replay<'a> {
    while replay.next_batch().unwrap_or_else(|mismatch| panic!("{what}: {mismatch}")).is_some() {}
    replay
}

#[track_caller]
fn assert_replays(run: &Run, what: &str) {
    assert_eq!(replayed(Replay::new(&run.trace, usize::MAX).unwrap(), what).checked(), run.trace.len(), "{what}");
}

fn go_on(run: &Run, at: usize, checkpoints: &Checkpoints) -> (Engine, Run) {
    let (engine, cut) = replayed(Replay::resuming(&run.trace, at, checkpoints).unwrap(), "going on").go_on();
    (engine, Run::of(run.trace.prefix(cut)))
}

#[test]
fn a_session_replays_wherever_its_inputs_fell() {
    for seed in (1000..1450).filter(|seed| seed % 3 > 0) {
        assert_replays(&reopened(&conclude(Case::of(seed).play(some_steps))), &format!("seed {seed}"));
    }
}

#[test]
fn a_session_that_is_saved_reopened_and_forked_again_and_again_replays() {
    for seed in (2000..2300).filter(|seed| seed % 3 > 0) {
        let mut case = Case::of(seed);
        let (mut engine, mut run) = case.play(some_steps);
        for _ in 0..3 {
            let _ended = engine.apply(WallTime(engine.wall().0 + 77), Input::Paused);
            run.append(&engine.take_batch());
            let saved = reopened(&run);
            let at = if case.dice.one_in(3) { 1 + case.dice.below(saved.trace.len()) } else { saved.trace.len() };
            (engine, run) = go_on(&saved, at, &Checkpoints::default());
            for input in [case.input(&engine), Input::Detach, case.input(&engine)] {
                let _refused = engine.apply(engine.wall(), input);
                some_steps(&mut engine, &mut case.dice);
            }
        }
        assert_replays(&reopened(&finish(engine, run)), &format!("seed {seed}"));
    }
}

#[test]
fn a_pause_after_the_last_record_is_part_of_the_run_that_goes_on() {
    let text = scenario("", r#"(name: "arm", remote: true)"#);
    let (mut engine, mut run) = begin(&text, &Setup { listening: true, ..Setup::default() });
    engine.apply(WallTime::ZERO, Input::Remote("arm".into(), RemoteOp::Join { answers: false })).unwrap();
    take_steps(&mut engine, 9);
    engine.apply(WallTime(5 * MS), Input::Paused).unwrap();
    run.append(&engine.take_batch());

    let mut run = reopened(&run);
    let mut engine = replayed(Replay::new(&run.trace, usize::MAX).unwrap(), "reopened").into_engine();
    assert_eq!(engine.wall(), WallTime(5 * MS));
    engine.apply(engine.wall(), Input::Detach).unwrap();
    run.append(&engine.take_batch());
    assert_replays(&reopened(&run), "saved again");
}

#[test]
fn sessions_whose_inputs_were_placed_by_steps_replay() {
    let files: Vec<_> = std::fs::read_dir(path("tests/library/engine/first-release")).unwrap().collect();
    assert!(files.len() > 5);
    for file in files {
        let file = file.unwrap().path();
        let run = open_session(&std::fs::read(&file).unwrap()).unwrap();
        assert!(run.trace.has_inputs());
        assert_replays(&reopened(&run), &file.display().to_string());
        let halfway = go_on(&run, run.trace.len() / 2, &Checkpoints::default());
        assert_replays(&reopened(&conclude(halfway)), &format!("a fork of {}", file.display()));
    }
}

#[test]
fn a_session_cut_in_the_middle_of_a_step_goes_on_with_the_rest_of_it() {
    let whole = run(&example("key-press"), &[]);
    for length in (1..60).chain([whole.trace.len() - 1]) {
        let cut = Run::of(whole.trace.prefix(clockscope_trace::Cut { records: length, ..whole.trace.cut() }));
        assert!(records(&conclude(go_on(&cut, length, &Checkpoints::default()))) == records(&whole), "{length}");
    }
}

#[test]
fn short_cuts_stop_exactly_where_single_steps_do() {
    for seed in (3000..3300).step_by(3) {
        let mut case = Case::of(seed);
        let [mut slow, mut quick] = [(); 2].map(|()| begin(&case.text, &case.setup).0);
        while slow.outcome().is_none() {
            let target = slow.position() + 1 + case.dice.below(400);
            while slow.position() < target && slow.step() {}
            while quick.position() < target && quick.step_toward(target) {}
            assert_eq!((slow.last_step_began(), slow.due()), (quick.last_step_began(), quick.due()), "seed {seed}");
            assert!(slow.take_batch().records == quick.take_batch().records, "seed {seed}");
        }
    }
}

/// Runs to `records`, with a change now and then.
fn with_checkpoints(text: &str, records: usize) -> (Run, Checkpoints) {
    let ((mut engine, mut run), checkpoints) = (begin(text, &Setup::default()), Checkpoints::default());
    for batch in 0.. {
        if engine.position() >= records {
            break;
        }
        assert!(engine.step_batch());
        if batch % 20 == 0 {
            engine.apply(engine.wall(), Input::Change("legacy=on".parse().unwrap())).unwrap();
        }
        checkpoints.offer(&engine);
        run.append(&engine.take_batch());
    }
    (run, checkpoints)
}

fn hold_model(pending: usize) -> String {
    let again = r#"[Schedule("e", "exp(1ms)")]"#;
    scenario("", &format!(r#"(name: "a", cost: "0..1us", start: [Repeat({pending}, {again})], on: {{"e": {again}}})"#))
}

#[test]
fn a_fork_from_a_checkpoint_starts_near_its_place_and_is_the_same_as_one_from_zero() {
    let (run, checkpoints) = with_checkpoints(&hold_model(500), 150_000);
    for at in [9, 16_384, 70_001, run.trace.len()] {
        let own = checkpoints.before(at);
        assert!(at - Replay::resuming(&run.trace, at, &own).unwrap().checked() <= 20_000);
        let [near, far] = [own, Checkpoints::default()].map(|checkpoints| {
            let (mut engine, mut fork) = go_on(&run, at, &checkpoints);
            engine.apply(engine.wall(), Input::Change("clock=realtime".parse().unwrap())).unwrap();
            engine.step_batch();
            fork.append(&engine.take_batch());
            fork
        });
        assert!(records(&near) == records(&far));
        assert_replays(&near, "the fork");
    }
}

#[test]
fn checkpoints_of_a_large_engine_stay_within_their_budget() {
    let ((mut engine, _), checkpoints) = (begin(&hold_model(100_000), &Setup::default()), Checkpoints::default());
    let mut sizes = Vec::new();
    while engine.position() < 6_000_000 {
        engine.step_batch();
        engine.take_batch();
        checkpoints.offer(&engine);
        sizes.push(checkpoints.bytes());
    }
    assert!(sizes.iter().all(|bytes| *bytes <= 64 << 20));
    assert!(!sizes.is_sorted(), "they were never thinned out");
}
