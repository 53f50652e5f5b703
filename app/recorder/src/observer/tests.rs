//! Deaths and lanes on virtual time, from events that are made up here.

use clockscope_trace::{Flags, Kind, Recording};

use super::*;
use crate::protocol::{LaneStyle, Stated};
use crate::system::{Exit, Fate};

const MS: i64 = 1_000_000;
const KILLED: Exit = Exit::Signal(9);
const TERMINATED: Exit = Exit::Signal(15);

/// Each process has the id of its probe as its pid, and one lane that is named after it.
struct Run {
    observer: Observer,
    now: i64,
    recording: Recording,
}

impl Run {
    fn of(names: &[&str]) -> Self {
        let request = Request { command: vec!["python".into()], ..Request::default() };
        let mut run = Self { observer: Observer::new(&request), now: MS, recording: Recording::default() };
        for (id, name) in (1..).zip(names) {
            run.observer.add_probe(id, id);
            run.note(id, r#"{"is":"hello","script":"sim","clock":"monotonic","unix_ns":0}"#);
            run.note(id, &format!(r#"{{"is":"word","id":1,"text":"{name}"}}"#));
            run.hear(id, Body::Join { time: None, name: 1, clock: 0, style: LaneStyle::empty() }).waits(id);
        }
        run
    }

    fn hear(&mut self, id: ProbeId, body: Body) -> &mut Self {
        self.observer.hear(id, Event { lane: 1, wall: self.now, body });
        self
    }

    fn note(&mut self, id: ProbeId, json: &str) -> &mut Self {
        self.hear(id, Body::Note(serde_json::from_str(json).unwrap()))
    }

    fn waits(&mut self, id: ProbeId) -> &mut Self {
        self.hear(id, Body::Request { time: Some(Stated::Float(1.0)) })
    }

    fn works(&mut self, id: ProbeId) -> &mut Self {
        self.hear(id, Body::Grant { time: Some(Stated::Float(1.0)), is_initial: false, is_at_end: false })
    }

    fn ends(&mut self, id: ProbeId, exit: Option<Exit>) -> &mut Self {
        self.observer.saw_ended(id, self.now);
        exit.inspect(|exit| self.observer.hear_of_exit(id, *exit));
        self
    }

    /// How each lane has left by then.
    fn after(&mut self, millis: i64) -> Vec<String> {
        self.now += millis * MS;
        while let Some(id) = self.observer.next_to_finish(Some(self.now)) {
            self.observer.finish_process(id, self.now);
        }
        self.observer.trace.take().inspect(|batch| self.recording.append(batch));
        let names = &self.recording.names;
        let leaves = self.recording.iter().filter(|record| record.kind == Kind::Leave);
        let how = |is_death| if is_death { "died" } else { "left" };
        leaves
            .map(|it| {
                format!("{} {} {}", names.lane(it.lane), how(it.is(Flags::FAILED)), names.word(it.note))
                    .trim()
                    .to_owned()
            })
            .collect()
    }
}

#[test]
fn a_parent_is_given_a_moment_to_say_how_its_child_ended() {
    let mut run = Run::of(&["pump"]);
    assert_eq!(run.works(1).ends(1, None).after(150), [""; 0]);
    assert_eq!(run.ends(1, Some(KILLED)).after(0), [format!("pump died its process {KILLED}")]);

    let mut run = Run::of(&["pump"]);
    assert!(run.works(1).ends(1, None).after(250)[0].starts_with("pump died its process ended with no word"));
}

#[test]
fn of_those_that_a_launcher_kills_only_the_one_at_work_died_whichever_is_seen_first() {
    let mut run = Run::of(&["waiting", "stuck"]);
    assert_eq!(run.works(2).ends(1, Some(TERMINATED)).after(50), [""; 0]);
    let leaves = run.ends(2, Some(TERMINATED)).after(200);
    assert!(
        leaves[0].starts_with("stuck died") && leaves[1].starts_with("waiting left it was killed while"),
        "{leaves:?}"
    );
}

#[test]
fn a_pools_worker_is_dismissed_and_dies_only_of_something_else() {
    for (exit, how) in [(Some(TERMINATED), "worker left"), (None, "worker left"), (Some(KILLED), "worker died")] {
        let mut run = Run::of(&["worker"]);
        assert!(run.note(1, r#"{"is":"dismissible"}"#).works(1).ends(1, exit).after(250)[0].starts_with(how));
    }
}

#[test]
fn on_windows_status_0_is_a_good_end_only_after_a_word() {
    for (last_word, how) in
        [(r#"{"is":"ending","intends":3}"#, "pump left"), (r#"{"is":"word","id":2,"text":""}"#, "pump died")]
    {
        let mut run = Run::of(&["pump"]);
        run.works(1).observer.hear_of_fate(1, Fate::ExitedOrKilled, MS);
        assert!(run.note(1, last_word).after(250)[0].starts_with(how));
    }
}

#[test]
fn a_crash_on_windows_is_named() {
    let leaves = Run::of(&["pump"]).works(1).ends(1, Some(Exit::Status(0xC000_00FD_u32 as i32))).after(0);
    assert_eq!(leaves, ["pump died its process was ended by a stack overflow (status 0xC00000FD)"]);
}

#[test]
fn an_exec_is_no_death_and_one_that_fails_is_nothing() {
    let mut run = Run::of(&["shell"]);
    assert_eq!(
        run.works(1).note(1, r#"{"is":"exec"}"#).note(1, r#"{"is":"exec","has_failed":true}"#).after(500),
        [""; 0]
    );
    assert_eq!(run.note(1, r#"{"is":"exec"}"#).after(250), ["shell left"]);
}

#[test]
fn a_federate_that_dies_after_leaving_is_still_one_lane() {
    let mut run = Run::of(&["tank"]);
    run.works(1).hear(1, Body::Leave).note(1, r#"{"is":"ending","raised":"OSError"}"#);
    let leaves = run.ends(1, Some(Exit::Status(1))).after(0);
    assert_eq!(leaves, ["tank left", "tank died it raised OSError, and its process exited with status 1"]);
    assert_eq!(run.recording.names.participants().len(), 1);
}

#[test]
fn after_ctrl_c_nobody_dies() {
    let mut run = Run::of(&["pump"]);
    run.observer.is_interrupted = true;
    assert_eq!(run.works(1).ends(1, Some(Exit::Signal(2))).after(0), ["pump left"]);
}

#[test]
fn a_second_lane_of_a_name_is_numbered_and_one_that_has_left_is_taken_up() {
    let mut run = Run::of(&["oven", "oven"]);
    run.hear(2, Body::Leave).hear(2, Body::Join { time: None, name: 1, clock: 0, style: LaneStyle::RESTARTS }).after(0);
    assert_eq!(run.recording.names.participant_names().collect::<Vec<_>>(), ["oven", "oven #2"]);
}
