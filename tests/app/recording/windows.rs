//! What is particular to Windows: its launchers, its ways of ending, its jobs and its consoles.

use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use clockscope::record::Order;
use serde_json::json;

use super::gate::{Driven, request};
use super::{Recorded, folder_with, record, saved};
use crate::support::*;

const CREATE_NEW_CONSOLE: u32 = 0x10;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const ACCESS_VIOLATION: i32 = 0xC000_0005_u32 as i32;
const IN_VENV: &str = r".venv\Scripts\python.exe";

/// A folder with `sim.py` in it, whose `simulate` calls a function in the sixth of its steps.
fn simpy_and(rest: &str) -> Option<Folder> {
    const SIMPY: &str = "
import ctypes, faulthandler, os, subprocess, sys, threading, time
import simpy
def pump(env, steps, sixth):
    for second in range(steps):
        if second == 5: sixth()
        yield env.timeout(1)
def simulate(steps=8, sixth=tuple):
    env = simpy.Environment()
    env.process(pump(env, steps, sixth))
    env.run()
def wait_for(name):
    while not os.path.exists(name) and os.path.exists('sim.py'): time.sleep(0.05)
def make(name): open(name, 'w').close()
";
    let folder = folder_with("simpy_bank.py", &["simpy"])?;
    folder.write("sim.py", format!("{SIMPY}{rest}"));
    Some(folder)
}

/// Its `python.exe` is only a launcher, which starts the real one.
fn make_venv(folder: &Folder) {
    let mut python = Command::new("python3");
    python.args(["-m", "venv", "--without-pip", "--system-site-packages"]).arg(folder.path(".venv"));
    assert!(python.output().unwrap().status.success());
}

fn is_running(pid: &str) -> bool {
    const ASK: &str =
        "import _winapi as w, sys; print(w.WaitForSingleObject(w.OpenProcess(w.SYNCHRONIZE, 0, int(sys.argv[1])), 0))";
    const TIMED_OUT: &[u8] = b"258";
    Command::new("python3").args(["-c", ASK, pid]).output().unwrap().stdout.starts_with(TIMED_OUT)
}

fn cause_of_death(recorded: &Recorded) -> &str {
    finding(&recorded.report, "died")["text"].as_str().unwrap()
}

#[test]
fn simpy_in_a_venv_is_recorded_paused_and_stepped() {
    let Some(folder) = simpy_and("simulate(8, lambda: time.sleep(1)); print(os.path.basename(sys.prefix))") else {
        return;
    };
    make_venv(&folder);
    record(&folder, &format!("-- {IN_VENV} sim.py"), 0).assert_healthy();

    // The path is relative to the request's folder, which is not ours.
    let mut request = request(&folder, &format!("{IN_VENV} sim.py"), &[]);
    request.gate.starts_paused = true;
    let mut run = Driven::start(&request);
    run.until_held(&[("pump", 0)]);
    for second in 1..4 {
        assert_eq!(run.order(Order::Step).until_held(&[("pump", second)]).steps(), second as usize);
    }
    assert_eq!(run.variable("pump", "second"), "2");
    assert_eq!(run.order(Order::Continue).ending().printed[0], ".venv\r\n");
}

#[test]
fn a_venvs_python_that_is_killed_with_its_launcher_died() {
    const PARENT: &str = "
if sys.argv[1:]: simulate(8, lambda: (make('ready'), time.sleep(600)))
child = subprocess.Popen([sys.executable, 'sim.py', 'child']); wait_for('ready'); child.kill()";
    let Some(folder) = simpy_and(PARENT) else { return };
    make_venv(&folder);
    let recorded = record(&folder, &format!("-- {IN_VENV} sim.py"), 0);
    recorded.assert_blames("died", "pump");
    assert_says(cause_of_death(&recorded), &["as one does that is killed"]);
}

#[test]
fn a_batch_file_is_found_by_its_bare_name_and_hides_no_death() {
    let Some(folder) = simpy_and("simulate(8, lambda: os._exit(int(sys.argv[1])))") else { return };
    folder.write("start run.bat", "@echo off\r\npython3 sim.py %1\r\nexit /b 300\r\n");
    let output = folder.command("record -o run.clockscope --").args(["start run", "7"]).output().unwrap();
    assert_eq!(output.status.code(), Some(300), "{output:?}");
    saved(&folder).assert_blames("died", "pump");
    assert_says(cause_of_death(&saved(&folder)), &["status 7"]);
}

#[test]
fn pools_and_daemons_are_dismissed_and_nobody_dies() {
    const POOLS: &str = "
import concurrent.futures, multiprocessing
def for_ever(): make('ready'); time.sleep(600)
if __name__ == '__main__':
    with multiprocessing.Pool(2) as pool: pool.map(simulate, [4] * 4)
    with concurrent.futures.ProcessPoolExecutor(2) as pool: list(pool.map(simulate, [4] * 4))
    multiprocessing.Process(target=simulate, args=[8, for_ever], daemon=True).start()
    wait_for('ready')";
    let Some(folder) = simpy_and(POOLS) else { return };
    make_venv(&folder);
    let recorded = record(&folder, &format!("--fail-on error -- {IN_VENV} sim.py"), 0);
    assert!(recorded.lines.iter().all(|line| line["flags"] != json!(["failed"])));
    let steps = recorded.lines.iter().filter(|line| line["ev"] == "grant");
    assert_eq!(steps.filter(|line| line["who"].as_str().unwrap().starts_with("pump")).count(), 8 * 5 + 6);
}

#[test]
fn a_crash_has_its_cause_its_stack_and_its_status_also_in_a_pools_worker() {
    const CRASHES: &str = "
def touch_nothing(): faulthandler._read_null()
if __name__ == '__main__' and sys.argv[1:]:
    import concurrent.futures
    concurrent.futures.ProcessPoolExecutor(1).submit(simulate, 8, touch_nothing).exception()
elif __name__ == '__main__':
    simulate(8, touch_nothing)";
    let Some(folder) = simpy_and(CRASHES) else { return };
    for (how, status) in [("", ACCESS_VIOLATION), ("in-pool", 0)] {
        let recorded = record(&folder, &format!("-- python3 sim.py {how}"), status);
        recorded.assert_blames_in("died", "pump", "touch_nothing");
        assert_says(cause_of_death(&recorded), &["an access violation (status 0xC0000005)"]);
        assert_eq!(recorded.steps("pump"), 6);
    }
}

/// `faulthandler` calls it a "Windows fatal exception" all the same.
#[test]
fn an_exception_that_c_code_handles_is_no_crash() {
    const HANDLES: &str = "
simulate()
try: ctypes.string_at(0)
except OSError: pass";
    let Some(folder) = simpy_and(HANDLES) else { return };
    record(&folder, "-- cmd /c python3 sim.py", 0).assert_healthy();
}

#[test]
fn a_hang_in_c_has_each_threads_stack_and_all_that_the_command_started_is_ended() {
    const HANGS: &str = "
def idle(): time.sleep(600)
def hold_the_lock(): ctypes.PyDLL('kernel32').Sleep(600_000)
# Its parent has ended, and it has none of our variables: only the job knows it.
orphan = 'import subprocess, sys; print(subprocess.Popen([sys.executable, \"-c\", \"import time; time.sleep(600)\"], stdout=-3, stderr=-3, env={\"SystemRoot\": sys.argv[1]}).pid)'
pid = int(subprocess.check_output([sys.executable, '-I', '-c', orphan, os.environ['SystemRoot']]))
with open('pids', 'w') as file: print(pid, os.getpid(), file=file)
threading.Thread(target=idle).start()
simulate(8, hold_the_lock)";
    let Some(folder) = simpy_and(HANGS) else { return };
    let recorded = record(&folder, "--stall-after 10s -- python3 sim.py", 1);
    recorded.assert_blames_in("stall", "pump", "hold_the_lock");
    let stack = finding(&recorded.report, "stall")["stack"].as_str().unwrap();
    let innermost = stack.split("\n\n").map(|thread| thread.rsplit(' ').next().unwrap());
    assert!(innermost.filter(|name| ["idle", "hold_the_lock"].contains(name)).count() == 2, "{stack}");
    assert!(!folder.read("pids").split_whitespace().any(is_running));
}

#[test]
fn a_child_may_leave_the_job_and_one_that_outlives_the_command_goes_on() {
    const LEAVES: &str = "
if sys.argv[1:]: wait_for('go'); sys.exit(make(sys.argv[1]))
for name, flags in [('inside', 0), ('outside', subprocess.CREATE_BREAKAWAY_FROM_JOB)]:
    subprocess.Popen([sys.executable, 'sim.py', name], creationflags=flags, stdout=-3, stderr=-3)
simulate()";
    let Some(folder) = simpy_and(LEAVES) else { return };
    // Not to a pipe, whose end would come only with theirs.
    let said = std::fs::File::create(folder.path("said")).unwrap();
    let mut running = Running::start(folder.command("record -- python3 sim.py").stdout(Stdio::null()).stderr(said));
    assert_eq!(running.exit_code(), Some(0), "{}", folder.read("said"));
    assert_eq!(folder.read("said").matches("python3.exe (pid").count(), 2, "{}", folder.read("said"));
    folder.write("go", "");
    eventually("both have finished", || folder.path("inside").exists() && folder.path("outside").exists());
}

#[test]
fn ctrl_c_reaches_the_program_once_and_it_saves_its_work() {
    const SAVES: &str = "
import signal
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
try: simulate(8, lambda: (os.kill(0, signal.CTRL_C_EVENT), [time.sleep(0.1) for _ in range(600)]))
except KeyboardInterrupt: time.sleep(2); make('saved'); sys.exit(41)";
    let Some(folder) = simpy_and(SAVES) else { return };
    // Whoever runs the tests may be ignoring Ctrl+C, and `record` would inherit that.
    const HEARING: &str = "
import ctypes, signal, subprocess, sys
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
sys.exit(subprocess.call(sys.argv[1:]))";
    let mut command = Command::new("python3");
    command.args([
        "-c",
        HEARING,
        env!("CARGO_BIN_EXE_clockscope"),
        "record",
        "-o",
        "run.clockscope",
        "python3",
        "sim.py",
    ]);
    let output = command.current_dir(folder.path("")).creation_flags(CREATE_NO_WINDOW).output().unwrap();
    assert!(output.status.code() == Some(41) && folder.path("saved").exists(), "{output:?}");
    assert_eq!(saved(&folder).report["reason"], "it was interrupted");
}

#[test]
fn a_held_program_goes_on_when_we_are_killed_and_a_later_recording_sweeps_up() {
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    use std::os::windows::fs::OpenOptionsExt;
    let Some(folder) =
        simpy_and("open('pid', 'w').write(str(os.getpid())); simulate(8, lambda: make('ready')); make('done')")
    else {
        return;
    };
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let recording = |flags: &str| {
        let mut command = folder.command(&format!("record {flags} -- python3 sim.py"));
        command.env("TMP", folder.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null());
        Running::start(&mut command)
    };
    let left = || std::fs::read_dir(folder.path("tmp")).unwrap().map(|it| it.unwrap().path()).collect::<Vec<_>>();
    let mut running = recording("--at 5s:clock=realtime;speed=0.001");
    eventually("it is ready", || folder.path("ready").exists());
    running.kill();
    eventually("it has finished", || folder.path("done").exists() && !is_running(&folder.read("pid")));

    assert_eq!((recording("").exit_code(), left().len()), (Some(0), 1));
    let old = std::fs::File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(&left()[0]);
    old.unwrap().set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(2 * 24 * 3600)).unwrap();
    assert_eq!((recording("").exit_code(), left().len()), (Some(0), 0));
}

#[test]
fn lines_of_several_processes_are_all_kept_and_share_the_probes_clock() {
    const WRITERS: &str = "
from clockscope import Trace
if sys.argv[1:]:
    with Trace(os.environ['CLOCKSCOPE_TRACE'], sys.argv[1]) as trace:
        make(sys.argv[1]); [wait_for(name) for name in 'abc']
        for t in range(1, 1001):
            with trace.step(t): pass
else:
    simulate(8, lambda: [child.wait() for child in [subprocess.Popen([sys.executable, 'sim.py', it]) for it in 'abc']])";
    let Some(folder) = simpy_and(WRITERS) else { return };
    let mut command = folder.command("record -o run.clockscope -- python3 -B sim.py");
    let output = command.env("PYTHONPATH", project_file("assets/python")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let recorded = saved(&folder);
    assert_eq!(["a", "b", "c"].map(|lane| recorded.steps(lane)), [1001; 3]);
    assert!(recorded.report["notices"].is_null(), "{:#}", recorded.report);
}

#[test]
#[ignore = "needs a desktop"]
fn started_from_the_desktop_the_window_has_no_console_and_from_a_shell_it_keeps_that() {
    // Prints whether the process has a console, once it has a window.
    const LOOK: &str = "
import ctypes, sys, time
kernel, user = ctypes.windll.kernel32, ctypes.windll.user32
while not (window := user.FindWindowW(None, 'key-press - Clockscope')): time.sleep(0.1)
pid = ctypes.c_ulong()
user.GetWindowThreadProcessId(window, ctypes.byref(pid))
kernel.FreeConsole()
print(kernel.AttachConsole(pid), end='')
user.PostMessageW(window, 0x10, 0, 0)";
    let folder = Folder::new();
    let mut shell = Command::new("cmd");
    shell.args(["/c", env!("CARGO_BIN_EXE_clockscope")]);
    for (mut command, has_console) in [(folder.command(""), b"0"), (shell, b"1")] {
        let mut running = Running::start(command.creation_flags(CREATE_NEW_CONSOLE));
        let mut look = Running::start(Command::new("python3").args(["-c", LOOK]).stdout(Stdio::piped()));
        assert_eq!((look.exit_code(), running.exit_code()), (Some(0), Some(0)));
        assert_eq!(std::io::read_to_string(look.0.stdout.take().unwrap()).unwrap().as_bytes(), has_console);
    }
}
