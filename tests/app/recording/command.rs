//! The command itself: its input, its files and its mistakes.

use std::process::Command;

use super::folder_with;
#[cfg(unix)]
use super::record;
use crate::support::*;

#[cfg(unix)]
fn files(folder: &Folder) -> Vec<String> {
    let names = std::fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[cfg(unix)]
const TRACED: &str = r#"for t in 1 2 3; do
    echo "{\"ev\":\"call\",\"who\":\"solver\",\"from\":\"shell\",\"t_s\":$t,\"wall_s\":$t}"
    echo "{\"ev\":\"return\",\"who\":\"solver\",\"wall_s\":$t.9}"
done >> "$CLOCKSCOPE_TRACE""#;

#[cfg(unix)]
#[test]
fn any_program_can_append_lines_and_no_session_is_replaced_unasked() {
    let folder = Folder::new();
    folder.write("traced.sh", TRACED);
    for _ in 0..2 {
        let (out, said) = folder.run("record -- sh traced.sh", 0);
        assert_eq!(out, "");
        assert_says(&said, &["solver is the bottleneck"]);
    }
    assert_eq!(files(&folder), ["sh-2.clockscope", "sh.clockscope", "traced.sh"]);
    assert_eq!(folder.json("report sh.clockscope", 0)["wall_ns"], 2900 * MS);
}

#[cfg(unix)]
#[test]
fn speed_says_that_the_run_had_deadlines() {
    let folder = Folder::new();
    folder.write("traced.sh", TRACED);
    record(&folder, "--speed 10 -- sh traced.sh", 0).assert_blames("lag", "solver");
}

#[cfg(unix)]
#[test]
fn a_command_that_cannot_run_or_records_nothing_leaves_the_earlier_session() {
    let folder = Folder::new();
    folder.run("run example:two-models --save run.clockscope", 0);
    let earlier = std::fs::read(folder.path("run.clockscope")).unwrap();
    let said = folder.run("record -o run.clockscope -- no-such-program", 2).1;
    assert_eq!(said, "error: there is no command `no-such-program`\n");
    let (out, said) = folder.run("record -o run.clockscope -- echo hello", 0);
    assert_eq!(out, "hello\n");
    assert_says(&said, &["Nothing was recorded", "HELICS", "--step MODULE:CALLABLE", "python -I"]);
    folder.run("record -- false", 1);
    assert_eq!((files(&folder).len(), std::fs::read(folder.path("run.clockscope")).unwrap()), (1, earlier));
    assert_says(&folder.run("record -o nowhere/run.clockscope -- touch ran", 2).1, &["cannot write nowhere/"]);
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_step_that_names_nothing_says_what_is_there() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    for (target, message) in [
        ("step_styles", "MODULE:CALLABLE"),
        ("step_styles:Part.advnce", "did you mean `Part.advance`?"),
        ("step_styles:Part", "no function or method"),
        ("styles:Part.advance", "no Python process ran a module or script called `styles`"),
    ] {
        assert_says(&folder.run(&format!("record --step {target} -- python3 step_styles.py"), 2).1, &[message]);
    }
}

#[test]
fn the_program_keeps_its_input_its_path_and_its_own_sitecustomize() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("sitecustomize.py", "GREETING = 'hello'");
    folder.write("show.py", "import sys, sitecustomize; print(sitecustomize.GREETING, input(), sys.path)");
    let output = |command: &mut Command| {
        let input = std::fs::File::open(folder.write("input", "world")).unwrap();
        let output = command.env("PYTHONPATH", folder.path("")).current_dir(folder.path("")).stdin(input).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let alone = output(Command::new("python3").arg("show.py"));
    assert!(alone.starts_with("hello world"));
    assert_eq!(output(&mut folder.command("record -- python3 show.py")), alone);
}

#[test]
fn a_library_of_an_unknown_version_is_left_alone() {
    let Some(folder) = folder_with("step_styles.py", &[]) else { return };
    folder.write("mujoco.py", "def simulate(): print('simulated')");
    folder.write("use.py", "import mujoco; mujoco.simulate()");
    let (out, said) = folder.run("record -- python3 use.py", 0);
    assert_eq!(out, "simulated\n");
    assert_says(&said, &["The mujoco probe stepped aside"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_the_program_and_its_report_go_on() {
    let folder = Folder::new();
    folder.write("traced.sh", format!("{TRACED}; echo done"));
    let (out, said) = folder.run("record -o /dev/full -- sh traced.sh", 2);
    assert_eq!(out, "done\n");
    assert_says(&said, &["cannot write /dev/full", "No space left", "solver is the bottleneck"]);
}
