//! Real programs, held at the gate.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use clockscope::record::{self, Console, Ending, GateStatus, Order, Recorder, Request, Update};
use clockscope_analysis::Breakpoint;
use clockscope_trace::time::SimTime;
use clockscope_trace::{Kind, Recording};
use serde_json::json;

use super::{folder_with, record};
use crate::support::*;

/// A recording that is given orders, as the window gives them.
pub struct Driven {
    pub recorder: Recorder,
    pub status: GateStatus,
    pub recording: Recording,
    pub said: String,
}

pub fn request(folder: &Folder, command: &str, steps: &[&str]) -> Request {
    Request {
        command: command.split(' ').map(OsString::from).collect(),
        folder: Some(folder.path("")),
        steps: steps.iter().map(|step| step.parse().unwrap()).collect(),
        console: Console::Kept,
        ..Request::default()
    }
}

impl Driven {
    pub fn start(request: &Request) -> Self {
        let recorder = record::start(request).unwrap();
        Self { recorder, status: GateStatus::default(), recording: Recording::default(), said: String::new() }
    }

    fn take_update(&mut self) -> Option<Box<Ending>> {
        let update = self.recorder.updates().recv_timeout(PATIENCE);
        match update.unwrap_or_else(|_| panic!("nothing came after {:?}", self.status)) {
            Update::Records(batch) => self.recording.append(&batch),
            Update::Replaced(whole) => self.recording = *whole,
            Update::Gate(status) => self.status = status,
            Update::Notice(text) => self.said += &text,
            Update::Output(_) => {}
            Update::Ended(ending) => return Some(ending),
        }
        None
    }

    #[track_caller]
    pub fn until(&mut self, is_so: impl Fn(&Self) -> bool) -> &mut Self {
        while !is_so(self) {
            assert!(self.take_update().is_none(), "it ended after {:?}: {}", self.status, self.said);
        }
        self
    }

    /// Until these are held, at these seconds.
    #[track_caller]
    pub fn until_held(&mut self, lanes: &[(&str, i64)]) -> &mut Self {
        let wanted: Vec<_> = lanes.iter().map(|(who, second)| (*who, SimTime(second * 1_000 * MS))).collect();
        self.until(|it| it.status.held.iter().map(|held| (&*held.who, held.time)).eq(wanted.iter().copied()))
    }

    pub fn order(&mut self, order: Order) -> &mut Self {
        self.recorder.order(order);
        self
    }

    pub fn ending(&mut self) -> Box<Ending> {
        std::iter::repeat_with(|| self.take_update()).flatten().next().unwrap()
    }

    /// Lets it stand for so long at its first breakpoint. Gives how it ends, and how long after the pause that is.
    pub fn pause_for(&mut self, length: Duration) -> (Box<Ending>, Duration) {
        self.until(|it| it.status.paused.is_some() && !it.status.held.is_empty());
        std::thread::sleep(length);
        let resumed = Instant::now();
        (self.order(Order::Breakpoints(Vec::new())).order(Order::Continue).ending(), resumed.elapsed())
    }

    pub fn steps(&self) -> usize {
        self.recording.iter().filter(|record| matches!(record.kind, Kind::Grant | Kind::Call)).count()
    }

    /// The innermost of that name in a lane's frames, once they have come.
    #[track_caller]
    pub fn variable(&mut self, who: &str, name: &str) -> String {
        let find = |it: &Self| {
            let frames = it.status.frames.iter().filter(|lane| lane.who == who).flat_map(|lane| &lane.frames);
            frames.flat_map(|frame| &frame.variables).find(|(own, _)| own == name).map(|(_, value)| value.clone())
        };
        find(self.until(|it| find(it).is_some())).unwrap()
    }
}

const TANK: &str = "
import os, sys
class Nosy:
    def __repr__(self): sys.exit('its code was run')
    __len__ = __getattr__ = __eq__ = __repr__
    __hash__ = None
class Tank:
    def __init__(self): self.level, self.history, self.nosy = 0.0, [], Nosy()
    def step(self, dt):
        self.level += 1.5
        self.history.append(self.level)
def main(episodes):
    tank = Tank()
    for second in range(10):
        tank.step(1)
    print(tank.level)
main(1)
";

fn tank() -> Option<(Folder, Request)> {
    let folder = folder_with("step_styles.py", &[])?;
    folder.write("tank.py", TANK);
    let request = request(&folder, "python3 tank.py", &["tank:Tank.step"]);
    Some((folder, request))
}

#[test]
fn a_held_lane_shows_its_stack_and_variables_and_none_of_its_code_is_run_for_them() {
    let Some((_folder, mut request)) = tank() else { return };
    request.gate.breakpoints = vec![Breakpoint::Time(SimTime(7_000 * MS))];
    let mut run = Driven::start(&request);
    run.until_held(&[("Tank", 7)]);
    assert_eq!(
        ["self.level", "self.history", "self.nosy", "second"].map(|name| run.variable("Tank", name)),
        ["10.5", "list of 7", "Nosy", "7"]
    );
    let frames = &run.status.frames[0].frames;
    assert_eq!(
        frames.iter().map(|it| (&*it.function, &*it.file)).take(2).collect::<Vec<_>>(),
        [("Tank.step", "tank.py"), ("main", "tank.py")]
    );
    assert_eq!(run.steps(), 7);

    assert_eq!(run.order(Order::Step).until_held(&[("Tank", 8)]).steps(), 8);
    assert_eq!(run.variable("Tank", "self.level"), "12.0");
    let ending = run.order(Order::Continue).ending();
    assert_eq!((ending.printed[0].trim_end(), ending.origin.recording.unwrap().exit), ("15.0", Some(0)));
}

#[test]
fn debug_from_here_holds_before_that_step_and_pauses_where_the_run_differs() {
    let Some((folder, request)) = tank() else { return };
    let mut first = Driven::start(&request);
    first.recording.origin = first.ending().origin;
    let fifth_return = (0..).zip(first.recording.iter()).filter(|(_, it)| it.kind == Kind::Return).nth(4).unwrap().0;
    let again = Request { console: Console::Kept, ..Request::of(&first.recording).unwrap() }
        .debug_from(&first.recording, fifth_return);
    let mut run = Driven::start(&again);
    assert_eq!(run.until_held(&[("Tank", 4)]).variable("Tank", "self.level"), "6.0");
    assert!(!run.said.contains("differs"));

    folder.write("tank.py", TANK.replace("tank.step(1)", "tank.step(1 if second < 2 else 0.75)"));
    let mut run = Driven::start(&again);
    run.until(|it| it.said.contains("This run differs from the recording: Tank has a step to 2.75 s"));
}

#[test]
fn a_program_that_is_killed_or_stopped_while_it_is_held_harms_nothing() {
    let Some((_folder, mut request)) = tank() else { return };
    request.gate.starts_paused = true;
    let mut run = Driven::start(&request);
    run.until_held(&[("Tank", 0)]);
    let process = run.recording.names.groups(run.recording.names.find_lane("Tank").unwrap())[0].clone();
    let pid = process.trim_end_matches(')').rsplit(' ').next().unwrap();
    assert!(
        std::process::Command::new("python3")
            .args(["-c", &format!("import os; os.kill({pid}, 9)")])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(run.ending().report.findings[0].title, "Tank died before its first step");

    let mut run = Driven::start(&request);
    run.until_held(&[("Tank", 0)]).recorder.stop();
    let ending = run.ending();
    assert_eq!((ending.exit, ending.report.reason.as_str(), ending.printed[0].as_str()), (None, "it was stopped", ""));
}

#[test]
fn a_federation_of_three_processes_is_paused_stepped_and_paced_and_gives_the_same() {
    let Some(folder) = folder_with("helics_ring.py", &["helics"]) else { return };
    let mut request = request(&folder, "python3 helics_ring.py 60", &[]);
    let plain = Driven::start(&request).ending();
    assert_eq!(plain.printed[0].lines().count(), 1);

    request.gate.breakpoints = vec![Breakpoint::Time(SimTime(5_000 * MS))];
    request.stall_after = Some(std::time::Duration::from_secs(20));
    let mut run = Driven::start(&request);
    run.until_held(&[("a", 5), ("b", 5), ("c", 5)]);
    assert_eq!(run.variable("b", "second"), "5");
    // Set this to the seconds of a long pause, to try one.
    let pause = std::env::var("CLOCKSCOPE_TEST_PAUSE").map_or(2, |seconds| seconds.parse().unwrap());
    std::thread::sleep(std::time::Duration::from_secs(pause));
    run.order(Order::Instant).until_held(&[("a", 6), ("b", 6), ("c", 6)]);
    for _ in 0..100 {
        let before = run.steps();
        assert_eq!(
            run.order(Order::Step).until(|it| it.steps() > before && !it.status.held.is_empty()).steps(),
            before + 1
        );
    }
    let change = |text: &str| Order::Change(text.parse().unwrap());
    run.order(change("clock=realtime;speed=10"))
        .order(Order::Breakpoints(vec![Breakpoint::Time(SimTime(45_000 * MS))]));
    run.order(Order::Continue).until_held(&[("a", 45), ("b", 45), ("c", 45)]);
    let ending = run.order(change("clock=fast")).order(Order::Continue).ending();

    assert_eq!((&ending.printed[0], &ending.report.fingerprint), (&plain.printed[0], &plain.report.fingerprint));
    let report = json!(ending.report);
    assert!(report["held_by_user_ns"].as_u64().unwrap() >= pause * 1_000_000_000, "{report:#}");
    let longest = |lane: &serde_json::Value| lane["steps"]["max_ns"].as_u64().unwrap();
    assert!(report["participants"].as_array().unwrap().iter().all(|lane| longest(lane) < 2_000_000_000), "{report:#}");
    assert!(report["findings"].as_array().unwrap().iter().all(|it| it["kind"] != "stall"), "{report:#}");
    let settings = run.recording.iter().filter(|record| record.kind == Kind::Setting);
    assert_eq!(
        settings.map(|it| run.recording.names.word(it.name)).collect::<Vec<_>>(),
        ["clock=realtime;speed=10", "clock=fast"]
    );
}

#[test]
fn until_ends_the_program_and_a_snapshot_keeps_every_process_of_simpy() {
    let Some(folder) = folder_with("simpy_styles.py", &["simpy"]) else { return };
    let recorded =
        record(&folder, "--until 12s --at 4s:snapshot --at 99s:strict=on -- python3 simpy_styles.py replications", 0);
    assert_eq!((&recorded.report["sim_ns"], &recorded.report["outcome"]), (&json!(12_000 * MS), &json!("finished")));
    assert_says(&recorded.said, &["The clock has reached 12 s", "without reaching --at 99 s:strict=on"]);
    assert_eq!((recorded.variable(0, "source", "job"), recorded.variable(0, "server", "cost")), ("3", "0.03"));
}

#[test]
fn real_time_holds_each_step_until_it_is_due_and_a_delay_is_the_lanes_own_work() {
    let Some((folder, _)) = tank() else { return };
    let paced = record(&folder, "--step tank:Tank.step --clock realtime --speed 10 -- python3 tank.py", 0);
    let walls: Vec<i64> = paced.of_kind("call", "Tank").map(|line| line["wall"].as_i64().unwrap()).collect();
    let held = paced.of_kind("hold", "Tank").next().unwrap()["wall"].as_i64().unwrap();
    assert!((0..).zip(&walls).all(|(step, wall)| wall - held >= step * 100 * MS), "{walls:?}");
    assert_eq!(paced.report["held_by_user_ns"].as_i64().unwrap_or(0), 0);

    let delayed = record(&folder, "--step tank:Tank.step --delay Tank=30ms -- python3 tank.py", 0);
    assert!(delayed.report["participants"][0]["busy_ns"].as_i64().unwrap() >= 300 * MS);
}

#[test]
fn what_the_gate_cannot_do_is_said_and_the_program_is_unharmed() {
    let Some((folder, _)) = tank() else { return };
    let (out, said) = folder.run("record --step tank:Tank.step --delay Tnak=5ms -- python3 tank.py", 2);
    assert_eq!(out, "15.0\n");
    assert_says(&said, &["delayed nothing", "did you mean `Tank`?"]);
    for (flags, why) in [
        ("--clock owned:Tank", "can only hold a step back"),
        ("--at 1s:gain=2ms", "only a scenario"),
        ("--paused", "--window"),
        ("--delay 5ms", "NAME=DURATION"),
    ] {
        let (out, said) = folder.run(&format!("record {flags} -- python3 tank.py"), 2);
        assert_eq!(out, "");
        assert_says(&said, &[why]);
    }
}

#[test]
fn under_strict_timing_a_lane_that_blocks_on_a_held_one_gets_it_let_through() {
    const HANDSHAKE: &str = "
import queue, threading
asks, answers = queue.Queue(), queue.Queue()
class Asker:
    def step(self, t): asks.put(t); print(answers.get())
class Helper:
    def step(self, t): answers.put(t * 2)
def help(helper):
    for t in iter(asks.get, None): helper.step(t)
threading.Thread(target=help, args=[Helper()]).start()
asker = Asker()
for t in range(3): asker.step(t)
asks.put(None)";
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("pair.py", HANDSHAKE);
    let (out, said) =
        folder.run("record --strict on --step pair:Asker.step --step pair:Helper.step -- python3 pair.py", 0);
    assert_eq!(out, "0\n2\n4\n");
    assert_says(&said, &["Asker seemed to wait for a lane that was held"]);
}

#[test]
fn replay_runs_only_a_command_that_is_given_and_names_the_first_difference() {
    let Some((folder, _)) = tank() else { return };
    record(&folder, "--step tank:Tank.step -- python3 tank.py", 0);
    let (out, said) = folder.run("replay run.clockscope", 2);
    assert_eq!(out, "");
    assert_says(&said, &["python3 tank.py", "give the command after --"]);
    assert_says(&folder.run("replay run.clockscope -- python3 tank.py", 0).0, &["The replay is the same"]);

    folder.write("tank.py", TANK.replace("tank.step(1)", "tank.step(1 if second < 4 else 2)"));
    let said = folder.run("replay run.clockscope -- python3 tank.py", 1).0;
    assert_says(&said, &["in the recording Tank has a step to 5 s"]);
}

#[test]
fn simpys_strict_real_clock_stands_still_in_a_pause() {
    const PACED: &str = "
import simpy.rt
def ticker(env):
    while True: yield env.timeout(0.25)
env = simpy.rt.RealtimeEnvironment(factor=2)
env.process(ticker(env))
env.run(until=1.1)
";
    let Some(folder) = folder_with("simpy_bank.py", &["simpy"]) else { return };
    folder.write("paced.py", PACED);
    let mut request = request(&folder, "python3 paced.py", &[]);
    request.gate.breakpoints = vec![Breakpoint::Time(SimTime(500 * MS))];
    // SimPy forgives one unit of time, which is 2 s here.
    let (ending, rest) = Driven::start(&request).pause_for(Duration::from_secs(3));
    assert_eq!(ending.origin.recording.unwrap().exit, Some(0), "{}", ending.printed[1]);
    assert!(rest > Duration::from_millis(500), "it hurried to catch up, in {rest:?}");
}
