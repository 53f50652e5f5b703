//! A recorded program ends as it would have ended, and what is recorded of it gives nothing away.

use std::process::Command;
#[cfg(unix)]
use std::{os::unix::process::CommandExt, process::Stdio};

use super::{folder_with, record};
#[cfg(unix)]
use super::{hearing_ctrl_c, saved};
use crate::support::*;

/// A folder with `sim.py` in it, which is `SIMPY` and then this.
fn simpy_and(rest: &str) -> Option<Folder> {
    const SIMPY: &str = "
import os, subprocess, sys, time
import simpy
def ticker(env, steps, cost=0, tick=1):
    for _ in range(steps):
        if cost: time.sleep(cost)
        yield env.timeout(tick)
def simulate(*args):
    env = simpy.Environment()
    env.process(ticker(env, *args))
    env.run()
def save(name, lines):
    with open(name, 'w') as file:
        for line in range(lines):
            print(line, file=file, flush=True)
            time.sleep(0.1)
";
    let folder = folder_with("simpy_bank.py", &["simpy"])?;
    folder.write("sim.py", format!("{SIMPY}{rest}"));
    Some(folder)
}

#[cfg(unix)]
fn signal(name: &str, target: &str) {
    assert!(Command::new("kill").args(["-s", name, "--", target]).status().unwrap().success());
}

/// In a process group of its own, as a shell starts a job, and once it has made the file `ready`.
#[cfg(unix)]
fn job(folder: &Folder, arguments: &str) -> (Running, String) {
    let mut command = hearing_ctrl_c(folder, arguments);
    let said = std::fs::File::create(folder.path("said")).unwrap();
    let running = Running::start(command.env("TMPDIR", temporary(folder)).process_group(0).stderr(said));
    eventually("it is ready", || folder.path("ready").exists());
    let pid = running.0.id().to_string();
    (running, pid)
}

#[cfg(unix)]
fn temporary(folder: &Folder) -> std::path::PathBuf {
    std::fs::create_dir_all(folder.path("tmp")).unwrap();
    folder.path("tmp")
}

#[cfg(unix)]
const SAVES_ON_CTRL_C: &str = "
import signal
signals = []
def on_ctrl_c(*_):
    signals.append(1)
    raise KeyboardInterrupt
signal.signal(signal.SIGINT, on_ctrl_c)
try:
    simulate(3)
    open('ready', 'w').close()
    simulate(10**6, 0.01)
except KeyboardInterrupt:
    save('checkpoint', int(sys.argv[1]))
    sys.exit(40 + len(signals))
";

#[cfg(unix)]
#[test]
fn one_ctrl_c_reaches_the_program_once_and_it_has_as_long_as_it_needs() {
    for sign in ["-", ""] {
        let Some(folder) = simpy_and(SAVES_ON_CTRL_C) else { return };
        let (mut running, pid) = job(&folder, "record -o run.clockscope --stall-after 1s -- python3 sim.py 40");
        signal("INT", &format!("{sign}{pid}"));
        assert_eq!((running.exit_code(), folder.read("checkpoint").lines().count()), (Some(41), 40));
        assert_says(&folder.read("said"), &["A second Ctrl+C kills it"]);
        assert_eq!(saved(&folder).report["reason"], "it was interrupted");
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_is_interrupted_long_after_its_last_step_is_said_to_have_gone_on() {
    let Some(folder) = simpy_and("simulate(3)\nsave('log', 30)\nopen('ready', 'w').close()\nsave('log', 1000)\n")
    else {
        return;
    };
    let (mut running, pid) = job(&folder, "record -o run.clockscope -- python3 sim.py");
    signal("INT", &format!("-{pid}"));
    running.exit_code();
    let (report, notices) = folder.run("report run.clockscope", 0);
    assert_says(&notices, &["Nobody had moved for", "when it was interrupted."]);
    assert!(!report.contains("never-ends"), "its run had ended by itself:\n{report}");
}

#[cfg(unix)]
#[test]
fn a_livelock_that_is_ended_by_ctrl_c_is_still_named() {
    const SPINS: &str = "
def spinner(env):
    yield env.timeout(2)
    for turn in range(10**9):
        if turn == 1000: open('ready', 'w').close()
        time.sleep(0.0001)
        yield env.timeout(0)
env = simpy.Environment()
env.process(spinner(env))
env.run(until=10)
";
    let Some(folder) = simpy_and(SPINS) else { return };
    let (mut running, pid) = job(&folder, "record -o run.clockscope -- python3 sim.py");
    signal("INT", &format!("-{pid}"));
    running.exit_code();
    assert_eq!(finding(&saved(&folder).report, "livelock")["title"], "spinner never gets past 2 s");
}

#[cfg(unix)]
#[test]
fn a_ctrl_c_that_ends_the_command_before_we_hear_of_it_is_no_death() {
    // It has no handler, and our own signal comes a moment after it has gone.
    const GOES_FIRST: &str = "
import signal
signal.signal(signal.SIGINT, signal.SIG_DFL)
simulate(3)
ours, own = os.getppid(), os.getpid()
if os.fork() == 0:
    os.kill(own, signal.SIGINT)
    time.sleep(0.03)
    os.kill(ours, signal.SIGINT)
    os._exit(0)
time.sleep(10)
";
    let Some(folder) = simpy_and(GOES_FIRST) else { return };
    hearing_ctrl_c(&folder, "record -o run.clockscope -- python3 sim.py").output().unwrap();
    let report = saved(&folder).report;
    assert_eq!((&report["reason"], &report["ending"]), (&"it was interrupted".into(), &"unfinished".into()));
}

#[cfg(unix)]
#[test]
fn a_second_ctrl_c_kills_it_and_says_so() {
    let Some(folder) = simpy_and(SAVES_ON_CTRL_C) else { return };
    let (mut running, pid) = job(&folder, "record -o run.clockscope -- python3 sim.py 5000");
    signal("INT", &pid);
    eventually("it says that it waits", || folder.read("said").contains("A second Ctrl+C"));
    signal("INT", &pid);
    assert_eq!(running.exit_code(), Some(1));
    assert_says(&folder.read("said"), &["Killing the command"]);
}

#[test]
fn a_session_replaces_no_other_file() {
    let Some(folder) = simpy_and("simulate(3)") else { return };
    let script = folder.read("sim.py");
    assert_says(&folder.run("record -o sim.py -- python3 sim.py", 2).1, &["sim.py"]);
    assert_eq!(folder.read("sim.py"), script);
}

#[cfg(unix)]
#[test]
fn a_child_that_outlives_the_command_goes_on_and_may_still_use_all_that_it_was_given() {
    const LATE: &str = "
import os, subprocess, sys, time
while not os.path.exists('go'): time.sleep(0.05)
import simpy
subprocess.run(['false'])
subprocess.run([sys.executable, '-c', 'import simpy'], check=True)
open(os.environ['CLOCKSCOPE_TRACE'], 'a').close()
os.remove(os.environ['CLOCKSCOPE_TRACE'])
print('done')
";
    let Some(folder) = simpy_and("simulate(3)") else { return };
    folder.write("late.py", LATE);
    folder.write("run.sh", "python3 late.py >late.log 2>&1 &\npython3 sim.py");
    assert_says(&record(&folder, "--stall-after 1s -- sh run.sh", 0).said, &["has left", "running"]);
    folder.write("go", "");
    eventually("it has finished", || !folder.read("late.log").is_empty());
    assert_eq!(folder.read("late.log"), "done\n");
}

#[test]
fn writing_results_is_no_stall() {
    let Some(folder) = simpy_and("simulate(20); save('results', 40)") else { return };
    record(&folder, "--stall-after 2s -- python3 sim.py", 0).assert_healthy();
    assert_eq!(folder.read("results").lines().count(), 40);
}

#[test]
fn a_run_that_counts_in_nanoseconds_is_no_livelock_and_is_scaled() {
    let Some(folder) = simpy_and("simulate(400, 0.01, 100_000_000)") else { return };
    let recorded = record(&folder, "--stall-after 2s -- python3 sim.py", 0);
    recorded.assert_healthy_but_for(&["Its times pass 8e9"]);
    assert_eq!(recorded.report["sim_ns"], 40_000 * MS);
    let grants: Vec<i64> = recorded.of_kind("grant", "ticker").map(|line| line["t"].as_i64().unwrap() / MS).collect();
    assert_eq!(grants, (0..=400).map(|step| step * 100).collect::<Vec<_>>());
}

#[test]
fn fifty_years_are_fifty_years_and_a_negative_start_is_spoken_of() {
    let Some(folder) = simpy_and("simulate(50, 0, 365 * 86400)") else { return };
    let recorded = record(&folder, "-- python3 sim.py", 0);
    recorded.assert_healthy();
    assert_eq!(recorded.report["sim_ns"], 50 * 365 * 86_400_000 * MS);

    folder.write("early.py", "def step(t): pass\nfor t in range(-5, 5): step(t)");
    let recorded = record(&folder, "--step early:step -- python3 early.py", 0);
    recorded.assert_healthy_but_for(&["Its time starts at -5 s"]);
    assert_eq!(recorded.report["sim_ns"], 9_000 * MS);
}

#[cfg(unix)]
#[test]
fn a_job_that_was_suspended_has_not_stalled() {
    let Some(folder) = simpy_and("simulate(2); open('ready', 'w').close(); simulate(20, 0.1)") else { return };
    let (mut running, pid) = job(&folder, "record -o run.clockscope --stall-after 2s -- python3 sim.py");
    signal("STOP", &format!("-{pid}"));
    std::thread::sleep(std::time::Duration::from_secs(4));
    signal("CONT", &format!("-{pid}"));
    assert_eq!(running.exit_code(), Some(0), "{}", folder.read("said"));
    assert_eq!(saved(&folder).steps("ticker"), 24);
}

#[cfg(unix)]
#[test]
fn a_program_goes_on_and_no_file_stays_when_we_are_killed() {
    const WAITS: &str = "
simulate(2); open('ready', 'w').close()
while not os.path.exists('go'): time.sleep(0.05)
simulate(50_000); save('results', 1)";
    let Some(folder) = simpy_and(WAITS) else { return };
    let (mut running, _) = job(&folder, "record -o run.clockscope --strict on -- python3 sim.py");
    assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 1);
    running.kill();
    folder.write("go", "");
    eventually("it has finished", || folder.path("results").exists());
    eventually("our files have gone", || std::fs::read_dir(folder.path("tmp")).unwrap().count() == 0);
}

#[test]
fn no_credential_and_no_folder_is_in_a_session_or_its_exports() {
    const LEAKY: &str = "
def connect(**_): raise ConnectionError('no postgres://me:' + 'FROM_URL'.lower() + '@db, nor ' + sys.argv[2])
def client(env):
    api_token = 'in_a_' + 'variable'
    yield env.timeout(5)
    connect(password='in_the_source')
env = simpy.Environment(); env.process(client(env)); env.run()";
    let Some(folder) = simpy_and(LEAKY) else { return };
    let recorded = record(&folder, "--at 5s:snapshot -- python3 sim.py --api-key in_the_command", 1);
    assert_eq!(recorded.variable(0, "client", "api_token"), "<masked>");
    let mut texts = vec![recorded.report.to_string()];
    for ending in ["html", "svg", "json", "csv", "jsonl", "ron"] {
        folder.run(&format!("export run.clockscope -o out.{ending}"), 0);
        texts.push(folder.read(&format!("out.{ending}")));
    }
    assert_says(&texts[0], &["ConnectionError", "postgres://me:<masked>@db"]);
    let own_folder = folder.path("sim.py").to_string_lossy().into_owned();
    for secret in ["from_url", "in_the_source", "in_the_command", "in_a_variable", &own_folder] {
        assert!(texts.iter().all(|text| !text.contains(secret)), "{secret}");
    }
    // The session's head is compressed, so it is read as the window reads it.
    let session =
        clockscope_formats::session::read_run(std::fs::File::open(folder.path("run.clockscope")).unwrap(), None);
    let again = clockscope::record::Request::of(&session.unwrap().run).unwrap();
    assert_eq!(again.masked(), [3]);
    assert_says(&clockscope::record::start(&again).err().unwrap().to_string(), &["type that again"]);
}

#[cfg(unix)]
#[test]
fn what_the_probes_stand_in_for_behaves_as_it_did() {
    const CURIOUS: &str = "
import copy, inspect, pickle, signal, threading
class App:
    quit, wait = sys.exit, os.waitpid
for function in (os.waitpid, os._exit, os.execv, sys.exit, simpy.Environment.run):
    print(pickle.loads(pickle.dumps(function)) is function, copy.deepcopy(function) is function)
    print(inspect.isbuiltin(function), function.__name__, function.__doc__[:30])
print(os.waitpid, inspect.signature(simpy.Environment.run))
def on_alarm(number, frame): raise TimeoutError
signal.signal(signal.SIGALRM, on_alarm)
for _ in range(100):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        simulate(10**6)
        print('the alarm was lost')
    except TimeoutError: pass
App().quit(3)";
    let Some(folder) = simpy_and(CURIOUS) else { return };
    let run = |command: &mut Command| command.current_dir(folder.path("")).stderr(Stdio::null()).output().unwrap();
    let (alone, recorded) =
        (run(Command::new("python3").arg("sim.py")), run(&mut folder.command("record -- python3 sim.py")));
    assert_eq!(alone.status.code(), Some(3));
    assert_eq!((recorded.status, String::from_utf8(recorded.stdout)), (alone.status, String::from_utf8(alone.stdout)));
}

#[test]
fn a_numba_function_can_be_the_step_and_still_be_compiled_into_others() {
    const JITTED: &str = "
from numba import njit
@njit
def step(t): return t * 2
def plain(t): return t * 3
compiled = njit(plain)
@njit
def both(): return step(1.0) + compiled(1.0)
print(both(), [step(t) for t in range(4)], plain(0), len(step.signatures))";
    let Some(folder) = folder_with("step_styles.py", &["numba"]) else { return };
    folder.write("jitted.py", JITTED);
    let recorded = record(&folder, "--step jitted:step --step jitted:plain -- python3 jitted.py", 0);
    assert_says(&recorded.said, &["5.0 [0, 2, 4, 6] 0 2"]);
    assert_eq!((recorded.steps("step"), recorded.steps("plain")), (4, 1));
}

#[cfg(unix)]
#[test]
fn a_program_that_dies_before_its_first_step_gets_its_status_and_traceback() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("early.py", "def load(): raise KeyError('no such scenario')\nload()");
    folder.write("run.sh", "python3 early.py || exit 1");
    for command in ["python3 early.py", "sh run.sh"] {
        let recorded = record(&folder, &format!("--step early:step -- {command}"), 1);
        recorded.assert_blames_in("died", "early", "load");
        assert_says(finding(&recorded.report, "died")["text"].as_str().unwrap(), &["KeyError"]);
        assert!(!recorded.said.contains("ns-3") && !recorded.said.contains("--step"), "{}", recorded.said);
    }
    assert_says(&folder.run("record -- false", 1).1, &["exited with status 1 before its first step"]);
}

#[cfg(unix)]
#[test]
fn a_pool_a_daemon_and_an_exec_are_no_deaths() {
    const DISMISSING: &str = "
import multiprocessing
if __name__ == '__main__':
    context = multiprocessing.get_context(sys.argv[1])
    with context.Pool(2) as pool: pool.map(simulate, [10] * 4)
    context.Process(target=simulate, args=[10**6, 0.01], daemon=True).start()
    subprocess.run([sys.executable, '-c', 'import os, sim; sim.simulate(3); os.execvp(\"sleep\", [\"sleep\", \"1\"])'])";
    let Some(folder) = simpy_and(DISMISSING) else { return };
    for how in ["fork", "spawn", "forkserver"] {
        let recorded = record(&folder, &format!("--fail-on error -- python3 sim.py {how}"), 0);
        assert!(recorded.lines.iter().all(|line| line["flags"] != serde_json::json!(["failed"])), "{how}");
    }
}

#[test]
fn a_child_with_a_path_or_an_environment_of_its_own_is_reached_or_spoken_of() {
    const PARENT: &str = "
if __name__ == '__main__':
    child = [sys.executable, '-c', 'import sim; sim.simulate(4)']
    subprocess.run(child, env={**os.environ, 'PYTHONPATH': '.'}, check=True)
    subprocess.run(child, env={}, check=True)
    subprocess.run([sys.executable, '-I', '-c', 'import time; time.sleep(6)'], check=True)";
    let Some(folder) = simpy_and(PARENT) else { return };
    let recorded = record(&folder, "-- python3 sim.py", 0);
    assert_eq!(["ticker", "ticker #2"].map(|lane| recorded.steps(lane)), [5; 2]);
    // Wine 8 does not give out another process's command line.
    if cfg!(unix) {
        assert_says(&recorded.said, &["was not recorded, since -I keeps the probes from starting"]);
    }
}

#[test]
fn step_is_found_under_coverage_and_under_a_debugger() {
    const MODEL: &str = "
def tick(t): pass
class Tank:
    def step(self, dt): pass
tank = Tank()
for second in range(3):
    tick(second)
    tank.step(1)";
    let Some(folder) = folder_with("step_styles.py", &["coverage"]) else { return };
    folder.write("model.py", MODEL);
    for how in ["coverage run model.py", "python3 -m coverage run model.py", "python3 -m pdb -c c -c q model.py"] {
        let recorded = record(&folder, &format!("--step model:tick --step model:Tank.step -- {how}"), 0);
        assert_eq!((recorded.steps("tick"), recorded.steps("Tank")), (3, 3), "{how}");
    }
    let covered =
        Command::new("coverage").args(["report", "--format=total", "model.py"]).current_dir(folder.path("")).output();
    assert_eq!(covered.unwrap().stdout, b"100\n");
}

#[cfg(unix)]
const WRITES_LINES: &str = "
import json, multiprocessing, os, sys, time
def run(who, cost, barrier):
    files = [open(name, 'a') for name in (os.environ['CLOCKSCOPE_TRACE'], sys.argv[1] + who + '.jsonl')]
    def line(**fields):
        text = json.dumps({**fields, 'who': who, 'wall': time.monotonic_ns()})
        for file in files: print(text, file=file)
    for second in range(100):
        barrier.wait(); line(ev='grant', t_s=second); time.sleep(cost); line(ev='request', t_s=second + 1)
    line(ev='leave')
    for file in files: file.close()
barrier = multiprocessing.Barrier(2)
for who, cost in (('slow', 0.02), ('quick', 0.002)):
    multiprocessing.get_context('fork').Process(target=run, args=(who, cost, barrier)).start()
";

#[cfg(unix)]
#[test]
fn buffered_lines_give_what_the_same_lines_give_in_a_file_also_when_run_twice() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("lines.py", WRITES_LINES);
    folder.write("twice.sh", "python3 lines.py 1; python3 lines.py 2");
    record(&folder, "-- sh twice.sh", 0);
    for run in [1, 2] {
        folder.write("all.jsonl", ["slow", "quick"].map(|who| folder.read(&format!("{run}{who}.jsonl"))).concat());
        let (file, session) =
            (folder.json("report all.jsonl", 0), folder.json(&format!("report run.clockscope --run {run}"), 0));
        for field in ["participants", "wall_ns", "fingerprint"] {
            assert_eq!(session[field], file[field], "{field} of run {run}");
        }
        assert!(session["findings"].as_array().unwrap().iter().all(|finding| finding["kind"] != "clock-jump"));
    }
}

#[cfg(unix)]
#[test]
fn a_recorder_that_falls_behind_keeps_the_program_waiting_and_its_files_bounded() {
    const FLOOD: &str = "simulate(2); open('ready', 'w').close(); time.sleep(1); simulate(10**9)";
    let Some(folder) = simpy_and(FLOOD) else { return };
    let (mut running, pid) = job(&folder, "record -o run.clockscope -- python3 sim.py");
    signal("STOP", &pid);
    let streams = std::fs::read_dir(folder.path("tmp")).unwrap().next().unwrap().unwrap().path().join("streams");
    let copies = || std::fs::read_dir(&streams).unwrap().count() - ["live", "dump"].len();
    eventually("it is 64 MB ahead", || copies() >= 256);
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(copies(), 256);
    signal("KILL", &format!("-{pid}"));
    running.kill();
}
